//go:build unix

package oncetest

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/memstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
	"github.com/sundial-cron/sundial/runtime/internal/harness/integration/nodeproc"
	"github.com/sundial-cron/sundial/runtime/internal/harness/parts"
)

var errLedger = errors.New("the ledger is locked")

func TestBesideARunningCluster(t *testing.T) {
	onServer := func(kind testserver.Kind, args ...string) func(*testing.T) func() backend.Store {
		return func(t *testing.T) func() backend.Store {
			endpoint := nodeproc.Serve(t, kind, args...)
			return func() backend.Store {
				store, _ := endpoint.OpenFor(t)
				return store
			}
		}
	}
	var all sync.WaitGroup // they mostly wait, so all run at once whatever -parallel says
	for name, start := range map[string]func(*testing.T) func() backend.Store{
		"Redis": onServer(testserver.Redis), "PostgreSQL": onServer(testserver.Postgres, "-c", "fsync=off"),
		"memstore": func(*testing.T) func() backend.Store {
			return sync.OnceValue(func() backend.Store { return memstore.New() })
		},
	} {
		all.Go(func() { t.Run(name, func(t *testing.T) { testBesideACluster(t, start(t)) }) })
	}
	all.Wait()
}

// A ledger is an every-second task that fails for the ticks before 2020.
type ledger struct {
	t       *testing.T
	running atomic.Int32
	mu      sync.Mutex
	runs    []sundial.Run
}

func (l *ledger) settle(ctx context.Context) error {
	run := sundial.RunFrom(ctx)
	if l.running.Add(1) > 1 {
		l.t.Errorf("%+v overlaps another run", run)
	}
	defer l.running.Add(-1)
	time.Sleep(100 * time.Millisecond)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.runs = append(l.runs, run); run.ScheduledAt.Year() < 2020 {
		return errLedger
	}
	return nil
}

func (l *ledger) nodesOf(tick time.Time) (nodes []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, run := range l.runs {
		if run.ScheduledAt.Equal(tick) {
			nodes = append(nodes, run.Node)
		}
	}
	return nodes
}

func testBesideACluster(t *testing.T, connect func() backend.Store) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	l := &ledger{t: t}
	tasks := []sundial.Task{{Name: "settle", Every: "1s", Catchup: "all", Overlap: "queue", Retries: 1, Backoff: 700 * time.Millisecond, Func: l.settle}}
	process := func(name string) *sundial.Scheduler {
		s, err := sundial.New(sundial.Config{App: "shop", Node: name, Store: connect(), HistoryCount: 1000, Logger: slog.New(slog.DiscardHandler)}, tasks)
		parts.Check(t, err)
		return s
	}
	awaitRun := func(tick func() time.Time) {
		for len(l.nodesOf(tick())) == 0 {
			parts.Check(t, ctx.Err())
			time.Sleep(20 * time.Millisecond)
		}
	}
	for range 2 {
		node := process("node")
		parts.Check(t, node.Start(ctx))
		defer func() { parts.Check(t, node.Shutdown(t.Context())) }()
	}
	awaitRun(func() time.Time { return time.Now().Truncate(time.Second) })

	// Jobs race with each other, and for the coming ticks with the cluster too.
	first := time.Now().Truncate(time.Second).Add(time.Second)
	yesterday := first.Add(-24 * time.Hour)
	var jobs sync.WaitGroup
	for _, tick := range []time.Time{yesterday, yesterday, yesterday, first, first, first.Add(time.Second)} {
		job := process("job")
		jobs.Go(func() {
			if err := job.RunOnce(ctx, "settle", tick); err != nil {
				t.Errorf("the tick at %v: %v", tick, err)
			}
		})
	}
	jobs.Wait()
	failing, job := time.Date(2019, 1, 1, 0, 0, 0, 0, time.UTC), process("job")
	if err := job.RunOnce(ctx, "settle", failing); !errors.Is(err, errLedger) {
		t.Errorf("error = %v", err)
	}

	last := time.Now().Truncate(time.Second).Add(time.Second)
	awaitRun(func() time.Time { return last })
	for tick := first; !tick.After(last); tick = tick.Add(time.Second) {
		if nodes := l.nodesOf(tick); len(nodes) != 1 {
			t.Errorf("the tick at %v ran on %q", tick, nodes)
		}
	}
	if once, twice := l.nodesOf(yesterday), l.nodesOf(failing); !slices.Equal(once, []string{"job"}) || !slices.Equal(twice, []string{"job", "job"}) {
		t.Errorf("yesterday's tick ran on %q, and the failing one on %q", once, twice)
	}
	history, err := job.History(ctx, "settle")
	if !slices.ContainsFunc(history, func(r sundial.Record) bool {
		return r.Once && r.ScheduledAt.Equal(yesterday) && r.Outcome == sundial.Succeeded
	}) {
		t.Errorf("history %+v, %v", history, err)
	}
}
