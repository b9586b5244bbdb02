//go:build unix

package movetest

import (
	"database/sql"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/redisstore"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

type server struct {
	*testserver.Server
	driver string
}

// open connects at addr, which is the server's own or a proxy's.
func (s server) open(t *testing.T, addr string) backend.Store {
	if s.driver == "redis" {
		client, err := redisstore.NewClient("redis://" + addr)
		check(t, err)
		t.Cleanup(func() { _ = client.Close() })
		return redisstore.New(client)
	}
	db, err := sql.Open(s.driver, s.DSNVia(addr))
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	if s.driver == "mysql" {
		return sqlstore.MySQL(db)
	}
	return sqlstore.Postgres(db)
}

func TestBetweenEachPairOfServers(t *testing.T) {
	t.Parallel()
	servers := []server{
		{testserver.For(t, testserver.Redis), "redis"},
		{testserver.For(t, testserver.MariaDB, "--innodb-flush-log-at-trx-commit=2"), "mysql"},
		{testserver.For(t, testserver.Postgres, "-c", "fsync=off"), "pgx"},
	}
	var pairs sync.WaitGroup // they mostly wait, so all run at once whatever -parallel says
	for _, from := range servers {
		for _, to := range servers {
			if name := from.driver + "-to-" + to.driver; from != to {
				pairs.Go(func() { t.Run(name, func(t *testing.T) { moveWithACrash(newApp(t, name, 4*time.Second), from, to) }) })
			}
		}
	}
	pairs.Wait()
}

func moveWithACrash(a *app, from, to server) {
	const waiting = 1200
	t, ctx := a.t, a.t.Context()
	a.config.HistoryCount = 1000
	a.tasks = append(a.tasks, sundial.Task{Name: "queue", Cron: everySecond, Catchup: "all", Overlap: "queue", Func: a.note})
	oldStore, newStore := from.open(t, from.Addr), to.open(t, to.Addr)

	operator := a.scheduler("operator", oldStore, nil)
	check(t, operator.Pause(ctx, "paused", 0, sundial.Edit{}))
	check(t, a.book(oldStore, "later", waiting, time.Now().Add(time.Hour)))
	check(t, a.book(oldStore, "done", 1, time.Now()))
	old := []*node{a.start("old1", oldStore, nil), a.start("old2", oldStore, nil)}
	a.await("the old nodes to run", func() bool {
		return len(a.ran("tick", "old")) > 1 && len(a.ran("queue", "old")) > 0 && len(a.ran("orders", "old")) > 0 && old[0].Health() == nil && old[1].Health() == nil
	})
	check(t, a.book(oldStore, "soon", 1, time.Now().Add(3*time.Second)))

	// The first new node loses both connections for good, with some of the instances copied.
	fromProxy, toProxy := testserver.ProxyFor(t, from.Addr), testserver.ProxyFor(t, to.Addr)
	var writes atomic.Int32
	victim := a.start("victim", tap(to.open(t, toProxy.Addr), func() {
		if writes.Add(1) == 2 {
			fromProxy.Cut()
			toProxy.Cut()
		}
	}), from.open(t, fromProxy.Addr))
	a.await("the crash", func() bool { return writes.Load() >= 2 })
	crashed := time.Now()
	victim.stop()
	copied, err := newStore.(backend.Index).IndexedKeys(ctx, a.config.App, "", "", backend.MaxBatch)
	if len(copied) == 0 || len(copied) == backend.MaxBatch {
		t.Fatalf("%d instances were copied before the crash: %v", len(copied), err)
	}

	survivor := a.start("new1", newStore, oldStore)
	a.start("new2", newStore, oldStore)
	a.await("the move", func() bool { return len(a.ran("tick", "new")) > 0 })
	opened := time.Now()
	a.await("the ticks to be caught up", func() bool {
		past := func(run sundial.Run) bool { return run.ScheduledAt.After(opened) }
		return slices.ContainsFunc(a.ran("tick", "new"), past) && slices.ContainsFunc(a.ran("queue", "new"), past) && len(a.ran("orders", "")) > 1
	})

	// A stall of the machine may cost the plain task a tick before or after the move, but not during it.
	a.expectTicks("tick", crashed.Add(-time.Second), crashed.Add(2*time.Second))
	a.expectTicks("queue", a.ran("queue", "")[0].ScheduledAt, opened)
	if paused, ordered := len(a.ran("paused", "")), len(a.ran("orders", "")); paused != 0 || ordered != 2 {
		t.Errorf("the paused task ran %d times, and the two due orders %d times", paused, ordered)
	}
	if n, actions := a.countOrders(newStore), a.actions(survivor); n != waiting+2 || actions != "pause move move" {
		t.Errorf("%d instances; audit trail %q", n, actions)
	}
	history, err := survivor.History(ctx, "tick")
	check(t, err)
	for _, run := range a.ran("tick", "old") {
		if !slices.ContainsFunc(history, func(r sundial.Record) bool { return r.Fence == run.Fence && r.Node == run.Node }) {
			t.Errorf("the history lacks the run of %v", run.ScheduledAt)
		}
	}
	expectError(t, old[0].Resume(ctx, "paused", sundial.Edit{}), "use the new one")
}
