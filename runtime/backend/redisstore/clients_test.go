package redisstore_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/redisstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// runFiveNodes runs a cluster until each of its tasks has had three ticks, and wants none of them twice.
func runFiveNodes(t *testing.T, client func() redis.UniversalClient) {
	var mu sync.Mutex
	starts := map[string]map[int64]int{}
	tasks := make([]sundial.Task, 10)
	for i := range tasks {
		name := fmt.Sprint("task", i)
		starts[name] = map[int64]int{}
		tasks[i] = sundial.Task{Name: name, Every: "500ms", Func: func(ctx context.Context) error {
			mu.Lock()
			defer mu.Unlock()
			starts[name][sundial.RunFrom(ctx).ScheduledAt.UnixMilli()]++
			return nil
		}}
	}
	ctx, stop := context.WithCancel(t.Context())
	var nodes sync.WaitGroup
	defer nodes.Wait()
	defer stop()
	app := fmt.Sprint("five", time.Now().UnixNano())
	var schedulers []*sundial.Scheduler
	for i := range 5 {
		config := sundial.Config{App: app, Node: fmt.Sprint("node", i), Store: redisstore.New(closing(t, client())), Logger: slog.New(slog.DiscardHandler)}
		s := must(sundial.New(config, tasks))(t)
		schedulers = append(schedulers, s)
		nodes.Go(func() {
			if err := s.Run(ctx); err != nil {
				t.Errorf("Run: %v", err)
			}
		})
	}
	eventually(t, "all nodes are healthy and every task has run three times", func() bool {
		mu.Lock()
		defer mu.Unlock()
		for _, ticks := range starts {
			if len(ticks) < 3 {
				return false
			}
		}
		for _, s := range schedulers {
			if s.Health() != nil {
				return false
			}
		}
		return true
	})
	stop()
	nodes.Wait()
	for name, ticks := range starts {
		for tick, n := range ticks {
			if n > 1 {
				t.Errorf("%s started %d times for the tick at %d", name, n, tick)
			}
		}
	}
}

// addReplica gives a master of a Cluster a replica.
func addReplica(t *testing.T, masterAddr string) {
	ctx, bus := t.Context(), strconv.Itoa(must(testserver.FreePort())(t))
	server := testserver.For(t, testserver.Redis, "--cluster-enabled", "yes", "--cluster-port", bus)
	master, replica := connect(t, masterAddr), connect(t, server.Addr)
	check(t, master.ConfigSet(ctx, "repl-diskless-sync-delay", "0").Err())
	check(t, master.Do(ctx, "CLUSTER", "MEET", "127.0.0.1", server.Port, bus).Err())
	id := must(master.ClusterMyID(ctx).Result())(t)
	eventually(t, "the replica knows its master", func() bool { return replica.ClusterReplicate(ctx, id).Err() == nil })
	eventually(t, "the replica is in step", func() bool {
		return replica.InfoMap(ctx, "replication").Item("Replication", "master_link_status") == "up"
	})
}

func TestEveryKindOfClient(t *testing.T) {
	t.Parallel()
	failover := testserver.FailoverFor(t)
	one, sentinels := failover.Master.Addr, []string{failover.Sentinel.Addr}
	var cluster []string
	for _, master := range testserver.ClusterFor(t) {
		cluster = append(cluster, master.Addr)
	}
	addReplica(t, cluster[0])
	const master = testserver.MasterName
	universal := func(options redis.UniversalOptions) func() redis.UniversalClient {
		return func() redis.UniversalClient {
			own := options
			own.Addrs = slices.Clone(own.Addrs) // a client appends to it
			return redis.NewUniversalClient(&own)
		}
	}
	// NewUniversalClient returns each of the four kinds of client, by their own constructors.
	clients := map[string]func() redis.UniversalClient{
		"Client":                       universal(redis.UniversalOptions{Addrs: []string{one}}),
		"ClientRESP2":                  universal(redis.UniversalOptions{Addrs: []string{one}, Protocol: 2, DB: 2}),
		"Failover":                     universal(redis.UniversalOptions{Addrs: sentinels, MasterName: master}),
		"FailoverClusterReplicaReads":  universal(redis.UniversalOptions{Addrs: sentinels, MasterName: master, RouteRandomly: true, Protocol: 2}),
		"FailoverClusterReplicaOnly":   universal(redis.UniversalOptions{Addrs: sentinels, MasterName: master, IsClusterMode: true, ReadOnly: true}),
		"Cluster":                      universal(redis.UniversalOptions{Addrs: cluster}),
		"ClusterRESP2WithReplicaReads": universal(redis.UniversalOptions{Addrs: cluster, Protocol: 2, RouteRandomly: true}), // RouteByLatency races inside go-redis 9.23
	}
	var all sync.WaitGroup // not t.Parallel, which would run only as many at once as there are CPUs
	for name, client := range clients {
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				runSuites(t, func(t *testing.T) redis.UniversalClient { return closing(t, client()) })
				t.Run("FiveNodes", func(t *testing.T) { runFiveNodes(t, client) })
			})
		})
	}
	for _, name := range []string{"Failover", "ClusterRESP2WithReplicaReads"} { // TestTLSAndACL has one server
		startIndexSuite(t, &all, name+"Index", func(t *testing.T) redis.UniversalClient { return closing(t, clients[name]()) })
	}
	all.Wait()
	for i, addr := range cluster {
		if must(connect(t, addr).DBSize(t.Context()).Result())(t) == 0 {
			t.Errorf("master %d got none of the apps", i)
		}
	}

	t.Run("SnapshotOnTheAppsMaster", func(t *testing.T) {
		client := closing(t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster}))
		for _, app := range []string{"a", "b", "c"} { // one on each master
			master := must(client.MasterForKey(t.Context(), app))(t)
			saves := func() string { return master.InfoMap(t.Context(), "persistence").Item("Persistence", "rdb_saves") }
			check(t, master.Save(t.Context()).Err())
			before := saves()
			must(redisstore.New(client).Sync(t.Context(), app, backend.Beat{ID: "node"}))(t)
			eventually(t, "the master of "+app+" saves", func() bool { return saves() != before })
		}
	})

	t.Run("ReplicaOnlyIsRefused", func(t *testing.T) {
		store := redisstore.New(closing(t, universal(redis.UniversalOptions{Addrs: sentinels, MasterName: master, ReadOnly: true})()))
		_, _, lockErr := store.TryLock(t.Context(), app, "job", longTTL)
		_, syncErr := store.Sync(t.Context(), app, backend.Beat{ID: "node"})
		check(t, connect(t, failover.Replica.Addr).ConfigSet(t.Context(), "replica-read-only", "no").Err())
		_, writableErr := store.Sync(t.Context(), app, backend.Beat{ID: "node"})
		wantErrors(t, "ReplicaOnly", lockErr, syncErr, writableErr)
	})
}

func wantErrors(t *testing.T, want string, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("call %d: error = %v, want one with %q", i, err, want)
		}
	}
}

func validate(v any) error {
	if validator, ok := v.(backend.Validator); ok {
		return validator.Validate()
	}
	return nil
}

func TestUnsafeClientsAreRefused(t *testing.T) {
	safe, direct := start(t)
	ctx, addr := t.Context(), direct.Options().Addr
	check(t, validate(safe))
	check(t, validate(redisstore.Redlock(direct)))
	ring := closing(t, redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": addr}}))
	for _, test := range []struct {
		want   string
		client redis.UniversalClient
	}{{"Ring", ring}, {"Ring", struct{ *redis.Ring }{ring}}, {"nil", nil}, {"nil", (*redis.Client)(nil)}} {
		store, redlock := redisstore.New(test.client), redisstore.Redlock(direct, test.client, direct)
		_, syncErr := store.Sync(ctx, app, backend.Beat{ID: "node"})
		_, loadErr := store.Load(ctx, app, []string{"job"})
		_, swapErr := store.Swap(ctx, app, write(1))
		_, keysErr := store.Keys(ctx, app)
		_, entriesErr := store.Entries(ctx, app, []backend.EntryRef{{Key: "job"}})
		_, eventsErr := store.Events(ctx, app, 0, 1)
		_, batchErr := store.TryLockAll(ctx, app, []string{"job"}, longTTL)
		_, _, lockErr := store.TryLock(ctx, app, "job", longTTL)
		_, _, redlockErr := redlock.TryLock(ctx, app, "job", longTTL)
		wantErrors(t, test.want, validate(store), validate(redlock), syncErr, loadErr, swapErr, keysErr, entriesErr, eventsErr, batchErr, lockErr, redlockErr)
	}
	if keys := must(direct.Keys(ctx, "*").Result())(t); len(keys) > 0 {
		t.Errorf("refused clients wrote %q", keys)
	}
}

func TestTasksCannotUseUpTheConnections(t *testing.T) {
	_, direct := start(t)
	client := closing(t, redis.NewClient(&redis.Options{Addr: direct.Options().Addr, PoolSize: 2, PoolTimeout: time.Hour}))
	store := redisstore.New(client)
	lock := take(t, store, "job", longTTL)
	for range 2 {
		go client.BLPop(t.Context(), 0, "empty")
	}
	eventually(t, "the tasks hold the whole pool", func() bool {
		return direct.InfoMap(t.Context(), "clients").Item("Clients", "blocked_clients") == "2"
	})
	wantExtend(t, lock, true)
	pulse(t, store)
	apply(t, store, write(1))
	check(t, lock.Unlock(t.Context()))
}

// Each call gets three seconds, as from a node, which is less than a new connection needs.
func TestOneSecondRoundTrip(t *testing.T) {
	_, direct := start(t)
	proxy := testserver.ProxyFor(t, direct.Options().Addr)
	proxy.SetDelay(time.Second)
	var clients sync.WaitGroup
	for name, client := range map[string]*redis.Client{
		"NewClient": connect(t, proxy.Addr+"/1"),
		"Default":   closing(t, redis.NewClient(&redis.Options{Addr: proxy.Addr})),
	} {
		clients.Go(func() {
			t.Run(name, func(t *testing.T) {
				store := redisstore.New(client)
				for _, call := range []func(context.Context) error{
					func(ctx context.Context) error { _, err := store.Sync(ctx, app, backend.Beat{ID: "node"}); return err },
					func(ctx context.Context) error { _, err := store.Swap(ctx, app, write(1)); return err },
				} {
					eventually(t, "a call ends in time", func() bool {
						ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
						defer cancel()
						return call(ctx) == nil && ctx.Err() == nil
					})
				}
				lock := take(t, store, "job", 15*time.Second)
				wantExtend(t, lock, true)
				check(t, lock.Unlock(t.Context()))
			})
		})
	}
	clients.Wait()
}
