package sundial_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/memstore"
	"github.com/sundial-cron/sundial/runtime/internal/harness/faulty"
	"github.com/sundial-cron/sundial/runtime/sundialtest"
)

// Stores that are far away, full, wrapped or unsafe.

func TestADistantStoreWorks(t *testing.T) {
	for _, roundTrip := range []time.Duration{300 * time.Millisecond, time.Second, 4 * time.Second} {
		distant := sundialtest.Configure(func(config *sundial.Config) {
			link := faulty.LinkOf(config.Store)
			if config.Store = link; config.Node != "operator" {
				link.Store.SetLatency(roundTrip / 2)
				link.Locker.SetLatency(min(roundTrip, time.Second) / 2)
			}
		})
		period := max(5*time.Second, 5*roundTrip)
		sundialtest.Run(t, []sundial.Task{{Name: "t", Every: period.String(), Func: nothing}}, func(t *testing.T, c *sundialtest.Cluster) {
			c.Advance(3 * time.Minute)
			before := len(c.History("t"))
			for range 120 {
				c.Advance(period / 10)
				status, _ := c.Scheduler().Cluster(t.Context())
				if slices.ContainsFunc(status.Nodes, func(n sundial.NodeStatus) bool { return n.State != "up" }) || len(status.Nodes) != 3 {
					t.Fatalf("at %v: nodes = %+v", roundTrip, status.Nodes)
				}
			}
			added := c.History("t")[before:]
			if len(added) != 12 || slices.ContainsFunc(added, func(r sundial.Record) bool { return r.Count > 0 || r.Outcome == sundial.Lost }) {
				t.Errorf("at %v: history = %+v", roundTrip, added)
			}
		}, distant)
	}
}

func TestPastTheLimitTheErrorNamesTheLatency(t *testing.T) {
	for _, roundTrip := range []time.Duration{6 * time.Second, 20 * time.Second} {
		distant := sundialtest.Configure(func(config *sundial.Config) { faulty.LinkOf(config.Store).Store.SetLatency(roundTrip / 2) })
		sundialtest.Run(t, nil, func(t *testing.T, c *sundialtest.Cluster) {
			c.Advance(5 * time.Minute)
			if err := c.SchedulerOf("node1").Health(); err == nil || !strings.Contains(err.Error(), "latency") {
				t.Errorf("at %v: health = %v", roundTrip, err)
			}
		}, sundialtest.Nodes(1), distant, polled)
	}
}

// A full store takes heartbeats, which replace a row, and refuses all other writes.
type full struct {
	backend.Store
	full *atomic.Bool
}

func (f full) Swap(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error) {
	if f.full.Load() {
		return nil, errors.New("no space left on device")
	}
	return f.Store.Swap(ctx, app, writes)
}

func TestAFullDiskIsAProblemWithItsCause(t *testing.T) {
	var isFull atomic.Bool
	fills := sundialtest.Configure(func(config *sundial.Config) { config.Store = full{config.Store, &isFull} })
	tasks := []sundial.Task{{Name: "open", Every: "5s", Func: working(2 * time.Second)}, {Name: "idle", Every: "5s", Func: nothing}}
	sundialtest.Run(t, tasks, func(t *testing.T, sc *sundialtest.Cluster) {
		c := cluster{Cluster: sc, t: t}
		c.until(6 * time.Second)
		isFull.Store(true)
		c.until(16 * time.Second)
		for _, task := range tasks {
			c.expectProblems(task.Name, "node_fault")
			if why, _ := c.Scheduler().Why(t.Context(), task.Name, time.Time{}); !strings.Contains(why, "no space left") {
				t.Error(why)
			}
		}
		if got := c.clusterProblems(); !strings.Contains(got, "no space left") {
			t.Errorf("problems = %q", got)
		}
		isFull.Store(false)
		c.until(30 * time.Second)
		c.expectProblems("open", sundial.ProblemMissed)
	}, fills)
}

// A confStore has a task_conf table with one row, which disables the task t.
type confStore struct{ readOnlyConf }

func (confStore) ReadConf(context.Context) ([]backend.Conf, error) {
	return []backend.Conf{{Name: "t", Status: backend.ConfDisabled}}, nil
}

func (s confStore) Sync(ctx context.Context, app string, beat backend.Beat) (backend.Pulse, error) {
	pulse, err := s.Store.Sync(ctx, app, beat)
	pulse.Conf = s
	return pulse, err
}

func TestTaskConfIsFollowedThroughAWrapper(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ran atomic.Bool
		store := confStore{readOnlyConf{memstore.New()}}
		s, _ := start(t, sundial.Config{Store: struct{ backend.Store }{store}, Locker: store}, sundial.Task{Name: "t", Every: "1s", Func: func(context.Context) error {
			ran.Store(true)
			return nil
		}})
		advance(10 * time.Second)
		if err := s.Health(); ran.Load() || err != nil {
			t.Errorf("the disabled task ran: %t; health = %v", ran.Load(), err)
		}
	})
}

type unsafeStore struct{ *memstore.Store }

func (unsafeStore) Validate() error { return errors.New("it forgets") }

func TestNewRefusesABackEndThatCannotBeSafe(t *testing.T) {
	for field, config := range map[string]sundial.Config{
		"Store":  {App: "test", Store: unsafeStore{memstore.New()}},
		"Locker": {App: "test", Store: memstore.New(), Locker: unsafeStore{memstore.New()}},
	} {
		if _, err := sundial.New(config, nil); err == nil || err.Error() != "sundial: Config."+field+" cannot be used: it forgets" {
			t.Errorf("%s: %v", field, err)
		}
	}
}

// A tally counts the calls of Count, which on SQL read thousands of rows.
type tally struct {
	*memstore.Store
	counts *atomic.Int64
}

func (s tally) Count(ctx context.Context, app string, ranges []backend.Range) ([]backend.Count, error) {
	s.counts.Add(1)
	return s.Store.Count(ctx, app, ranges)
}

func TestCallsAboutSomeInstancesDoNotCountThemAll(t *testing.T) {
	ctx, store := t.Context(), tally{memstore.New(), new(atomic.Int64)}
	s, err := sundial.New(sundial.Config{App: "shop", Store: store}, []sundial.Task{perOrder(sundial.Task{})})
	client, clientErr := sundial.NewClient("shop", store)
	if err := errors.Join(err, clientErr); err != nil {
		t.Fatal(err)
	}
	scheduleErr := orders.Schedule(ctx, client, order{ID: "a"})
	_, _, listErr := s.Instances(ctx, "orders", sundial.InstanceQuery{})
	_, _, showErr := s.Instance(ctx, "orders", "a")
	err = errors.Join(scheduleErr, listErr, showErr, s.PauseInstance(ctx, "orders", "a", 0, sundial.Edit{Actor: "ops"}))
	if counts := store.counts.Load(); err != nil || counts != 0 {
		t.Errorf("the instances were counted %d times; error: %v", counts, err)
	}
}
