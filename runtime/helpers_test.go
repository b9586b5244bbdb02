package sundial_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/harness/faulty"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/sundialtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const everySecond = "* * * * * *"

// origin is when each fake-time test starts.
var origin = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

type cluster struct {
	*sundialtest.Cluster
	t *testing.T
	// links holds each node's last connection to the store.
	links map[string]*faulty.Link
}

// simulate runs test twice: with a store that pushes changes, and with one that is polled as Redis is.
// tasks is called anew for each.
func simulate(t *testing.T, tasks func() []sundial.Task, test func(t *testing.T, c cluster), options ...sundialtest.Option) {
	t.Helper()
	for _, mode := range []string{"pushed", "polled"} {
		t.Run(mode, func(t *testing.T) {
			links := map[string]*faulty.Link{}
			var firstUse, journal sync.Once
			connect := sundialtest.Configure(func(config *sundial.Config) {
				links[config.Node] = faulty.LinkOf(config.Store)
				journal.Do(links[config.Node].Server.KeepJournal)
				if mode == "polled" {
					config.Store = links[config.Node]
					firstUse.Do(func() { markUsed(config) })
				}
			})
			sundialtest.Run(t, tasks(), func(t *testing.T, c *sundialtest.Cluster) {
				test(t, cluster{c, t, links})
			}, append([]sundialtest.Option{connect}, options...)...)
		})
	}
}

// markUsed makes a new store look as if nodes had run on it, so that the first ones need not wait for survivors.
func markUsed(config *sundial.Config) {
	_, _ = storage.New(config.Store, config.App, time.Second).EditApp(context.Background(), func(app *policy.App, _ *backend.Write) error {
		app.Format, app.Builds = backend.Format, map[string]policy.Millis{"earlier": 1}
		return nil
	})
}

func only(tasks ...sundial.Task) func() []sundial.Task {
	return func() []sundial.Task { return tasks }
}

var shortLease = sundialtest.Configure(func(config *sundial.Config) { config.Lease = 2 * time.Second })

// until advances to the given time after the start.
func (c cluster) until(d time.Duration) { c.AdvanceTo(origin.Add(d)) }

func (c cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
	synctest.Wait()
}

func (c cluster) refused(err, want error) {
	c.t.Helper()
	if !errors.Is(err, want) {
		c.t.Errorf("got error %v, want %v", err, want)
	}
}

func (c cluster) status(task string) sundial.TaskStatus {
	c.t.Helper()
	status, err := c.Scheduler().Task(c.t.Context(), task)
	c.must(err)
	return status
}

func (c cluster) expectProblems(task string, want ...sundial.ProblemKind) {
	c.t.Helper()
	var got []sundial.ProblemKind
	for _, problem := range c.status(task).Problems {
		got = append(got, problem.Kind)
	}
	if !slices.Equal(got, want) {
		c.t.Errorf("problems of %s = %v, want %v", task, got, want)
	}
}

// expectHealth wants a node's health to hold the given text, or to be nil for "".
func (c cluster) expectHealth(node, want string) {
	c.t.Helper()
	if err := c.SchedulerOf(node).Health(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		c.t.Errorf("health of %s = %v, want %q", node, err, want)
	}
}

// expectSeconds is ExpectTicks in seconds after the start.
func (c cluster) expectSeconds(task string, seconds ...int) {
	c.t.Helper()
	var ticks []time.Time
	for _, s := range seconds {
		ticks = append(ticks, origin.Add(time.Duration(s)*time.Second))
	}
	c.ExpectTicks(task, ticks...)
}

func (c cluster) stopAll() {
	for _, node := range c.Nodes() {
		c.must(c.Stop(node))
	}
}

func (c cluster) setAll(fault faulty.Fault) {
	for _, node := range c.Nodes() {
		c.links[node].Set(fault)
	}
}

func nothing(context.Context) error { return nil }

// working returns a function that takes d, or stops when it is cancelled.
func working(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// A spy notes each call of a task's function, as its advice.
type spy struct {
	mu    sync.Mutex
	calls []call
}

type call struct {
	sundial.Run
	started, ended time.Time
	cause          error
}

// on returns tasks for simulate that the spy watches, each time from a clean slate.
func (s *spy) on(tasks ...sundial.Task) func() []sundial.Task {
	for i := range tasks {
		tasks[i].Around = []sundial.Advice{s.note}
	}
	return func() []sundial.Task {
		s.calls = nil
		return tasks
	}
}

func (s *spy) note(ctx context.Context, next func(context.Context) error) error {
	s.mu.Lock()
	i := len(s.calls)
	s.calls = append(s.calls, call{Run: sundial.RunFrom(ctx), started: time.Now()})
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.calls[i].ended, s.calls[i].cause = time.Now(), context.Cause(ctx)
	}()
	return next(ctx)
}

func (s *spy) seen() []call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// expectSafe wants no early start, no repeat, no overlap and growing fences, for one task.
func (s *spy) expectSafe(t *testing.T) {
	t.Helper()
	calls := s.seen()
	if len(calls) == 0 {
		t.Error("the task never ran")
	}
	attempts := map[string]int{}
	for i, c := range calls {
		if attempts[c.Key] >= c.Attempt || c.started.Before(c.ScheduledAt) {
			t.Errorf("attempt %d of %s started again or early, at %v", c.Attempt, c.Key, c.started)
		}
		attempts[c.Key] = c.Attempt
		if i > 0 && (calls[i-1].ended.IsZero() || c.started.Before(calls[i-1].ended) || c.Fence <= calls[i-1].Fence) {
			t.Errorf("%+v does not follow %+v", c, calls[i-1])
		}
	}
}
