//go:build unix

package clustertest

import (
	"database/sql"
	"io"
	"net/url"
	"slices"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
	_ "modernc.org/sqlite"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/redisstore"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
	"github.com/sundial-cron/sundial/runtime/backend/zklock"
)

// An endpoint says how to reach a store or a locker.
type endpoint struct {
	Kind     string // for SQL, the driver's name
	Addrs    []string
	DSN      string
	Password string
	TaskConf bool
}

// connections opens back ends as a user would, with each client's defaults, and closes them together.
type connections []io.Closer

func (c *connections) close() {
	for _, closer := range slices.Backward(*c) {
		_ = closer.Close() // its server may be gone
	}
}

func (c *connections) both(store, locker endpoint) (backend.Store, backend.Locker, error) {
	s, err := c.store(store)
	if err != nil {
		return nil, nil, err
	}
	l, err := c.locker(locker)
	return s, l, err
}

func (c *connections) store(e endpoint) (backend.Store, error) {
	dialects := map[string]func(*sql.DB, ...sqlstore.Option) sqlstore.Store{
		"mysql": sqlstore.MySQL, "pgx": sqlstore.Postgres, "sqlite": sqlstore.SQLite,
	}
	if dialect := dialects[e.Kind]; dialect != nil {
		db, err := c.database(e)
		if err != nil {
			return nil, err
		}
		if e.TaskConf {
			return dialect(db, sqlstore.WithTaskConf()), nil
		}
		return dialect(db), nil
	}
	client, err := c.redis(e, 0)
	if err != nil {
		return nil, err
	}
	return redisstore.New(client), nil
}

func (c *connections) database(e endpoint) (*sql.DB, error) {
	db, err := sql.Open(e.Kind, e.DSN)
	if err == nil {
		*c = append(*c, db)
	}
	return db, err
}

func (c *connections) locker(e endpoint) (backend.Locker, error) {
	switch e.Kind {
	case "zookeeper":
		locker := zklock.New(e.Addrs)
		*c = append(*c, locker)
		return locker, nil
	case "redlock":
		clients := make([]redis.UniversalClient, len(e.Addrs))
		for i := range clients {
			var err error
			if clients[i], err = c.redis(e, i); err != nil {
				return nil, err
			}
		}
		return redisstore.Redlock(clients...), nil
	}
	return nil, nil
}

// redis returns a client of the whole Sentinel or Cluster, or else of the endpoint's server i.
func (c *connections) redis(e endpoint, i int) (client redis.UniversalClient, err error) {
	switch e.Kind {
	case "sentinel":
		client = redis.NewFailoverClient(&redis.FailoverOptions{MasterName: testserver.MasterName, SentinelAddrs: e.Addrs})
	case "cluster":
		client = redis.NewClusterClient(&redis.ClusterOptions{Addrs: e.Addrs})
	default:
		address := url.URL{Scheme: "redis", User: url.UserPassword("", e.Password), Host: e.Addrs[i]}
		if client, err = redisstore.NewClient(address.String()); err != nil {
			return nil, err
		}
	}
	*c = append(*c, client)
	return client, nil
}
