//go:build unix

package movetest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
	"github.com/sundial-cron/sundial/runtime/internal/harness/integration/nodeproc"
)

// A copier is a node in a process of its own, which is killed during its copy.
type copier struct {
	App      string
	Lease    time.Duration
	From, To nodeproc.Endpoint
}

func TestMain(m *testing.M) { nodeproc.Main(m, runCopier) }

// runCopier reports when it begins its second write of instances. It never makes a third, so it cannot finish before it is killed.
func runCopier(ctx context.Context, c copier) error {
	from, _, fromErr := c.From.Open()
	to, _, toErr := c.To.Open()
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	var writes atomic.Int32
	store := tap(to, func() {
		if n := writes.Add(1); n == 2 {
			nodeproc.Report(time.Now())
		} else if n > 2 {
			<-ctx.Done()
		}
	})
	config := sundial.Config{App: c.App, Node: "copier", Store: store, MoveFrom: from, Lease: c.Lease, Zone: time.UTC}
	s, err := sundial.New(config, tasksOf(func(context.Context) error { panic("the copier has joined") }))
	if err != nil {
		return err
	}
	return s.Run(ctx)
}

func TestBetweenEachPairOfServers(t *testing.T) {
	t.Parallel()
	servers := []nodeproc.Endpoint{
		nodeproc.Serve(t, testserver.Redis),
		nodeproc.Serve(t, testserver.MariaDB, "--innodb-flush-log-at-trx-commit=2"),
		nodeproc.Serve(t, testserver.Postgres, "-c", "fsync=off"),
	}
	var pairs sync.WaitGroup // they mostly wait, so all run at once whatever -parallel says
	for _, from := range servers {
		if name := from.Driver + "-transactions"; from.Driver != "redis" {
			pairs.Go(func() {
				t.Run(name, func(t *testing.T) { moveUnderTransactions(newApp(t, name, 4*time.Second), from, servers[0]) })
			})
		}
		for _, to := range servers {
			if name := from.Driver + "-to-" + to.Driver; from != to {
				pairs.Go(func() { t.Run(name, func(t *testing.T) { moveWithACrash(newApp(t, name, 4*time.Second), from, to) }) })
			}
		}
	}
	pairs.Wait()
}

func moveWithACrash(a *app, from, to nodeproc.Endpoint) {
	const waiting = 1200
	t, ctx := a.t, a.t.Context()
	a.config.HistoryCount = 1000
	a.tasks = append(a.tasks, sundial.Task{Name: "queue", Cron: everySecond, Catchup: "all", Overlap: "queue", Func: a.note})
	oldStore, _ := from.OpenFor(t)
	newStore, _ := to.OpenFor(t)

	operator := a.scheduler("operator", oldStore, nil)
	check(t, operator.Pause(ctx, "paused", 0, sundial.Edit{}))
	check(t, a.book(oldStore, "later", waiting, time.Now().Add(time.Hour)))
	check(t, a.book(oldStore, "done", 1, time.Now()))
	old := []*node{a.start("old1", oldStore, nil), a.start("old2", oldStore, nil)}
	a.await("the old nodes to run", func() bool {
		return len(a.ran("tick", "old")) > 1 && len(a.ran("queue", "old")) > 0 && len(a.ran("orders", "old")) > 0 && old[0].Health() == nil && old[1].Health() == nil
	})
	check(t, a.book(oldStore, "soon", 1, time.Now().Add(3*time.Second)))

	// The first new node is killed with some of the instances copied.
	processes := nodeproc.NewGroup[time.Time](t, a)
	processes.Start("copier", copier{a.config.App, a.config.Lease, from, to})
	a.await("the copy to be half done", func() bool { return len(processes.Events()) > 0 })
	processes.Kill("copier")
	crashed := time.Now()
	if copied := countKeys(a, newStore); copied == 0 || copied >= waiting {
		t.Fatalf("%d instances were copied before the crash", copied)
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

// countKeys counts the instances in a store, even one that refuses clients.
func countKeys(a *app, store backend.Store) (n int) {
	for after := ""; ; {
		keys, err := store.(backend.Index).IndexedKeys(a.t.Context(), a.config.App, "", after, backend.MaxBatch)
		if check(a.t, err); len(keys) == 0 {
			return n
		}
		n, after = n+len(keys), keys[len(keys)-1]
	}
}
