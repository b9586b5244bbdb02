package movetest

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/harness/parts"
)

const everySecond = "* * * * * *"

var (
	orders = sundial.Handle[struct{}]{Task: "orders"}
	check  = parts.Check
)

// An app is the program under test, and what its nodes have done.
type app struct {
	t      *testing.T
	config sundial.Config
	tasks  []sundial.Task

	mu   sync.Mutex
	runs []sundial.Run
	log  strings.Builder
}

func newApp(t *testing.T, name string, lease time.Duration) *app {
	a := &app{t: t}
	a.config = sundial.Config{App: name, Lease: lease, Zone: time.UTC, Logger: slog.New(slog.NewTextHandler(a, nil))}
	a.tasks = tasksOf(a.note)
	return a
}

func tasksOf(work func(context.Context) error) []sundial.Task {
	return []sundial.Task{
		{Name: "tick", Cron: everySecond, Func: work},
		{Name: "paused", Cron: everySecond, Func: work},
		{Name: "orders", Per: "order", Func: work},
	}
}

func (a *app) Write(line []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.log.Write(line)
}

func (a *app) logged(text string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return strings.Contains(a.log.String(), text)
}

func (a *app) note(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.runs = append(a.runs, sundial.RunFrom(ctx))
	return nil
}

// ran returns a task's runs on the nodes whose names begin with prefix.
func (a *app) ran(task, prefix string) []sundial.Run {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.runs), func(run sundial.Run) bool { return run.Task != task || !strings.HasPrefix(run.Node, prefix) })
}

// expectTicks checks that no tick of an every-second task ran twice, that its fences grew, and that all in a span ran.
func (a *app) expectTicks(task string, from, through time.Time) {
	a.t.Helper()
	times, fence := map[int64]int{}, int64(0)
	for _, run := range a.ran(task, "") {
		if times[run.ScheduledAt.Unix()]++; times[run.ScheduledAt.Unix()] > 1 || run.Fence <= fence {
			a.t.Errorf("%s repeated the tick %v, or its fence %d is not above %d", task, run.ScheduledAt, run.Fence, fence)
		}
		fence = run.Fence
	}
	for tick := from.Unix(); tick <= through.Unix(); tick++ {
		if times[tick] == 0 {
			a.t.Fatalf("%s did not run the tick %v", task, time.Unix(tick, 0).UTC())
		}
	}
}

type node struct {
	*sundial.Scheduler
	cancel func()
	ended  chan struct{}
	err    error
}

func (a *app) scheduler(name string, store, from backend.Store) *sundial.Scheduler {
	config := a.config
	config.Node, config.Store, config.MoveFrom = name, store, from
	s, err := sundial.New(config, a.tasks)
	check(a.t, err)
	return s
}

func (a *app) start(name string, store, from backend.Store) *node {
	n := &node{Scheduler: a.scheduler(name, store, from), ended: make(chan struct{})}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(n.ended)
		n.err = n.Run(ctx)
	}()
	n.cancel = cancel
	a.t.Cleanup(n.stop)
	return n
}

func (n *node) stop() {
	n.cancel()
	<-n.ended
}

func (a *app) client(store backend.Store) *sundial.Client {
	client, err := sundial.NewClient(a.config.App, store)
	check(a.t, err)
	return client
}

// book schedules n orders.
func (a *app) book(store backend.Store, prefix string, n int, at time.Time) error {
	instances := make([]sundial.Instance[struct{}], n)
	for i := range instances {
		instances[i] = sundial.Instance[struct{}]{ID: fmt.Sprint(prefix, i), At: at}
	}
	return orders.Schedule(a.t.Context(), a.client(store), instances...)
}

func (a *app) countOrders(store backend.Store) (n int) {
	for _, err := range orders.List(a.t.Context(), a.client(store)) {
		check(a.t, err)
		n++
	}
	return n
}

// actions returns the audit trail's actions, oldest first.
func (a *app) actions(n *node) string {
	entries, err := n.Audit(a.t.Context(), 0, 100)
	check(a.t, err)
	var actions []string
	for _, entry := range slices.Backward(entries) {
		actions = append(actions, entry.Action)
	}
	return strings.Join(actions, " ")
}

func (a *app) await(what string, done func() bool) {
	a.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.t.Fatalf("still waiting for %s:\n%s", what, &a.log)
		}
	}
}

func expectError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want %q", err, text)
	}
}

// A tapped store calls before ahead of each write of instances.
type tapped struct {
	backend.Store
	backend.Index
	backend.Locker
	before func()
}

func tap(store backend.Store, before func()) tapped {
	return tapped{store, store.(backend.Index), store.(backend.Locker), before}
}

func (s tapped) SwapIndexed(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error) {
	s.before()
	return s.Index.SwapIndexed(ctx, app, writes)
}
