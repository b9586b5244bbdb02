//go:build unix

package clustertest

import (
	"path/filepath"
	"testing"

	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

const password = "correct-horse-battery"

// servers are the parts of one back end, and the way to them.
type servers struct {
	store, locker   endpoint // no locker: the store's own
	stores, lockers []*testserver.Server
	failover        testserver.Failover
}

// Durable servers here write before they answer but do not wait for the disk. That loses nothing
// when only the process is killed, and keeps a slow disk, which no node can measure, out of the timings.
var appendOnly = []string{"--appendonly", "yes", "--appendfsync", "no"}

func storeOn(kind string, stores ...*testserver.Server) servers {
	return servers{store: endpointOf(kind, stores), stores: stores}
}

func (s servers) locksOn(kind string, lockers ...*testserver.Server) servers {
	s.locker, s.lockers = endpointOf(kind, lockers), lockers
	return s
}

func endpointOf(kind string, servers []*testserver.Server) endpoint {
	e := endpoint{Kind: kind, DSN: servers[0].DSN()}
	for _, s := range servers {
		e.Addrs = append(e.Addrs, s.Addr)
	}
	return e
}

func newRedis(t testing.TB, args ...string) *testserver.Server {
	return testserver.For(t, testserver.Redis, args...)
}

func plainRedis(t testing.TB) servers { return storeOn("redis", newRedis(t)) }

// stockRedis has the server's default settings: snapshots, and no append-only file.
func stockRedis(t testing.TB) servers {
	return storeOn("redis", newRedis(t, "--save", "3600 1 300 100 60 10000"))
}

func durableRedis(t testing.TB) servers { return storeOn("redis", newRedis(t, appendOnly...)) }

func redisWithPassword(t testing.TB) servers {
	s := storeOn("redis", newRedis(t, "--requirepass", password))
	s.store.Password = password
	return s
}

func redisWithLocksApart(t testing.TB) servers { return plainRedis(t).locksOn("redlock", newRedis(t)) }

func redlock(t testing.TB) servers {
	return durableRedis(t).locksOn("redlock", newRedis(t), newRedis(t), newRedis(t))
}

func redisSentinel(t testing.TB) servers {
	f := testserver.FailoverFor(t)
	s := storeOn("sentinel", f.Sentinel)
	s.stores, s.failover = []*testserver.Server{f.Master}, f
	return s
}

func redisCluster(t testing.TB) servers {
	return storeOn("cluster", testserver.ClusterFor(t, appendOnly...)...)
}

func mariaDB(t testing.TB) servers {
	return storeOn("mysql", testserver.For(t, testserver.MariaDB, "--innodb-flush-log-at-trx-commit=2"))
}

func mariaDBWithZooKeeper(t testing.TB) servers {
	return mariaDB(t).locksOn("zookeeper", testserver.For(t, testserver.ZooKeeper, "forceSync=no"))
}

func postgres(t testing.TB) servers {
	return storeOn("pgx", testserver.For(t, testserver.Postgres, "-c", "fsync=off"))
}

func postgresWithTaskConf(t testing.TB) servers {
	s := postgres(t)
	s.store.TaskConf = true
	return s
}

func sqlite(t testing.TB) servers {
	return servers{store: endpoint{Kind: "sqlite", DSN: filepath.Join(t.TempDir(), "sundial.db") + "?_pragma=synchronous(off)"}}
}
