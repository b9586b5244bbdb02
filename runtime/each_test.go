package sundial_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/harness/faulty"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/sundialtest"
)

// Under on=each every node has a record of its own, and the task still looks like one.

// weighed counts the bytes of the records and entries that go to and from a store.
type weighed struct {
	backend.Store
	bytes *atomic.Int64
}

func (w weighed) Load(ctx context.Context, app string, keys []string) ([]backend.Record, error) {
	records, err := w.Store.Load(ctx, app, keys)
	for i, record := range records {
		w.bytes.Add(int64(len(keys[i]) + len(record.Value)))
	}
	return records, err
}

func (w weighed) Entries(ctx context.Context, app string, refs []backend.EntryRef) ([][]byte, error) {
	values, err := w.Store.Entries(ctx, app, refs)
	w.bytes.Add(int64(len(slices.Concat(values...))))
	return values, err
}

func (w weighed) Swap(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error) {
	results, err := w.Store.Swap(ctx, app, writes)
	for i, result := range results {
		w.bytes.Add(int64(len(writes[i].Key) + len(writes[i].Value) + len(result.Current.Value)))
		for _, entry := range writes[i].Put {
			w.bytes.Add(int64(len(entry.Value)))
		}
	}
	return results, err
}

func TestOnEachCostsEachNodeTheSameInAnyCluster(t *testing.T) {
	t.Parallel()
	perRun := func(nodes int) int64 {
		var bytes, runs atomic.Int64
		task := sundial.Task{Name: "t", Cron: everySecond, On: sundial.OnEach, Func: func(context.Context) error { runs.Add(1); return nil }}
		sundialtest.Run(t, []sundial.Task{task}, func(t *testing.T, c *sundialtest.Cluster) {
			c.Advance(10500 * time.Millisecond)
			bytes.Store(0)
			runs.Store(0)
			if c.Advance(20 * time.Second); runs.Load() != int64(20*nodes) {
				t.Errorf("%d nodes made %d runs in 20 s", nodes, runs.Load())
			}
		}, sundialtest.Nodes(nodes), sundialtest.Configure(func(config *sundial.Config) {
			config.Store = weighed{faulty.LinkOf(config.Store), &bytes}
		}))
		return bytes.Load() / runs.Load()
	}
	few, many := perRun(4), perRun(32)
	if t.Logf("a run moves %d bytes among 4 nodes, and %d among 32", few, many); many > few*11/10 {
		t.Error("the cost of a run grows with the number of nodes")
	}
}

func each(task sundial.Task) sundial.Task {
	task.Name, task.On = "t", sundial.OnEach
	return task
}

func (c cluster) store() storage.App { return storage.New(c.links["operator"], "", time.Second) }

func (c cluster) damage(key string) {
	c.t.Helper()
	record, err := c.store().LoadOne(c.t.Context(), key)
	c.must(err)
	_, err = c.store().SwapOne(c.t.Context(), backend.Write{Key: key, Old: record.Version, New: 1, Value: []byte("junk")})
	c.must(err)
}

func (c cluster) expectNodeRecords(want int) {
	c.t.Helper()
	keys, err := c.links["operator"].Keys(c.t.Context(), "")
	c.must(err)
	if keys = slices.DeleteFunc(keys, func(key string) bool { return !strings.HasPrefix(key, "node/") }); len(keys) != want {
		c.t.Errorf("at %v, the nodes' records are %q, want %d", c.Now(), keys, want)
	}
}

func TestOnEachIsReportedAtOnceAndKeepsOneHistory(t *testing.T) {
	failsOnNode2 := func(ctx context.Context) error {
		if sundial.RunFrom(ctx).Node == "node2" {
			return errors.New("no")
		}
		return working(100 * time.Millisecond)(ctx)
	}
	simulate(t, only(each(sundial.Task{Every: "2s", Func: failsOnNode2})), func(t *testing.T, c cluster) {
		for tick := 1; tick <= 12; tick++ {
			c.until(time.Duration(tick)*2*time.Second + 50*time.Millisecond)
			if status := c.status("t"); len(status.Open) != 2 || status.Failures != 1 {
				t.Fatalf("in tick %d, status = %+v", tick, status)
			}
			c.Advance(time.Second)
			c.ExpectCount("t", sundial.Failed, min(tick, 50))
			if status := c.status("t"); len(status.Open) != 0 || status.Failures != 0 || status.Last.ScheduledAt != at(2*tick) ||
				len(status.Problems) != 1 || !strings.Contains(status.Problems[0].Detail, "1 of 3 nodes") {
				t.Fatalf("after tick %d, status = %+v", tick, status)
			}
		}
	})
	simulate(t, only(each(sundial.Task{Every: "2s", Func: nothing})), func(t *testing.T, c cluster) {
		c.until(61 * time.Second)
		all, err := c.Scheduler().FullHistory(t.Context(), "t")
		c.must(err)
		if len(all) != 7 || all[0].ScheduledAt != at(60) || all[6].Count != 28 {
			t.Errorf("want 6 records and then a summary of 28 ticks: %+v", all)
		}
	}, keeping(6))
}

func TestNodesThatAreGoneLeaveOnlyTheirHistory(t *testing.T) {
	task := each(sundial.Task{Every: "1m", Func: working(2 * time.Second)})
	simulate(t, only(task), func(t *testing.T, c cluster) {
		c.until(63 * time.Second)
		c.Deploy([]sundial.Task{task})
		c.until(121 * time.Second)
		c.expectNodeRecords(3)
		c.Kill("node1")
		c.until(14*time.Minute + 30*time.Second)
		c.expectNodeRecords(2)
		c.ExpectCount("t", sundial.Lost, 1)
		c.ExpectCount("t", sundial.Succeeded, 3+2*13)

		c.Deploy(nil)
		c.must(c.Scheduler().Forget(t.Context(), "t", ana))
		c.expectNodeRecords(0)
	})
}

func TestAnOperatorReachesEachNode(t *testing.T) {
	var s spy
	simulate(t, s.on(each(sundial.Task{Every: "1m", Func: working(30 * time.Second)})), func(t *testing.T, c cluster) {
		c.until(5 * time.Second)
		id, err := c.Scheduler().RunNow(t.Context(), "t", nil, ana)
		c.must(err)
		c.Advance(2 * time.Second)
		_, err = c.Scheduler().RunNow(t.Context(), "t", nil, ana)
		c.refused(err, sundial.ErrBusy)
		c.must(c.Scheduler().Cancel(t.Context(), "t", id, ana))
		c.Advance(time.Second)
		c.ExpectCount("t", sundial.Cancelled, 3)

		c.until(61 * time.Second)
		c.must(c.Scheduler().Cancel(t.Context(), "t", "", ana))
		c.must(c.Scheduler().Override(t.Context(), "t", "every 40s", ana))
		c.until(115 * time.Second)
		c.ExpectCount("t", sundial.Cancelled, 6)
		c.expectSeconds("t", 60, 60, 60, 80, 80, 80)
		if len(s.seen()) != 9 {
			t.Errorf("calls = %+v", s.seen())
		}
	})
}

func TestOnEachIsRewound(t *testing.T) {
	simulate(t, only(each(sundial.Task{Every: "10s", Func: nothing})), func(t *testing.T, c cluster) {
		c.until(101 * time.Second)
		c.links["operator"].Server.StepClock(-time.Minute)
		c.Advance(2 * time.Second)
		c.expectProblems("t", sundial.ProblemFutureCursor)
		c.must(c.Scheduler().Rewind(t.Context(), "t", ana))
		c.Advance(20 * time.Second)
		c.expectProblems("t")
		c.ExpectCount("t", sundial.Succeeded, 3*12)
	})
}

func TestAChangeToOnOneRepeatsNoTick(t *testing.T) {
	simulate(t, only(each(sundial.Task{Every: "10s", Func: nothing})), func(t *testing.T, c cluster) {
		c.until(10100 * time.Millisecond)
		c.stopAll()
		c.Stage([]sundial.Task{{Name: "t", Every: "10s", Func: nothing}})
		c.Add()
		c.until(25 * time.Second)
		c.expectSeconds("t", 10, 10, 10, 20)
		c.expectNodeRecords(0)
	})
}

// Earlier versions kept every node's instance in the task's record.
func TestOnEachCarriesOnFromOneRecord(t *testing.T) {
	simulate(t, only(each(sundial.Task{Every: "10s", Func: nothing})), func(t *testing.T, c cluster) {
		c.must(c.store().EditTask(t.Context(), "t", func(state *policy.State, _ error, _ *backend.Write) error {
			start := policy.Millis(origin.UnixMilli())
			old := policy.Instance{Schedule: policy.ScheduleText{Expr: "every 10s", Zone: "UTC"}, Since: start - 60_000, Cursor: start - 10_000}
			state.Shared, state.Fence, state.LastGoodTick = old, int64(start)+3_600_000, start-20_000
			old.Run = &policy.Record{Outcome: policy.Running, Tick: old.Cursor, Started: old.Cursor, Attempt: 1, Node: "old", NodeID: "old"}
			state.PerNode = map[string]policy.Instance{"old": old}
			return nil
		}))
		c.Advance(time.Second)
		c.Add()
		c.until(11 * time.Second)
		c.ExpectOutcomes("t", sundial.Lost, sundial.Succeeded)
		if last := c.status("t").Last; last.Fence <= origin.Add(time.Hour).UnixMilli() {
			t.Errorf("the fence went back: %+v", last)
		}
	}, sundialtest.Nodes(0))
}

func TestANodeMendsItsOwnRecord(t *testing.T) {
	var s spy
	simulate(t, s.on(each(sundial.Task{Every: "10s", Func: nothing})), func(t *testing.T, c cluster) {
		c.until(18 * time.Second)
		status, err := c.Scheduler().Cluster(t.Context())
		c.must(err)
		c.damage(storage.NodeKey("t", status.Nodes[0].ID))
		c.until(35 * time.Second)
		c.expectSeconds("t", 10, 20, 30)
		s.expectSafe(t)
	}, sundialtest.Nodes(1))
}

func TestARetryEndsOnANodeThatLeavesTheTaskToOthers(t *testing.T) {
	profile := sundialtest.Configure(func(config *sundial.Config) {
		config.Lookup = func(string) (string, bool) { return daily, config.Node == "worker" }
	})
	failsOnWeb := func(ctx context.Context) error {
		if time.Sleep(5 * time.Second); sundial.RunFrom(ctx).Node == "web" {
			return errors.New("no")
		}
		return nil
	}
	task := each(sundial.Task{Cron: "${CRON:-}", Retries: 2, Backoff: time.Hour, Func: failsOnWeb})
	for _, workerJoins := range []time.Duration{4 * time.Second, 10 * time.Second} { // during the first attempt, and after it
		simulate(t, only(task), func(t *testing.T, c cluster) {
			c.Start("web")
			c.until(2 * time.Second)
			_, err := c.Scheduler().RunNow(t.Context(), "t", nil, ana)
			c.must(err)
			c.until(workerJoins)
			c.Start("worker")
			c.until(12 * time.Second)
			c.ExpectOutcomes("t", sundial.Failed, sundial.Cancelled)
			_, err = c.Scheduler().RunNow(t.Context(), "t", nil, ana)
			c.must(err)
			c.until(20 * time.Second)
			c.ExpectOutcomes("t", sundial.Failed, sundial.Cancelled, sundial.Succeeded)
		}, sundialtest.Nodes(0), profile)
	}
}

func TestARepairLeavesNoRecordsOfNodesThatAreGone(t *testing.T) {
	simulate(t, only(each(sundial.Task{Every: "10s", Func: nothing})), func(t *testing.T, c cluster) {
		c.until(18 * time.Second)
		c.stopAll()
		c.damage(storage.TaskKey("t"))
		c.Add()
		c.until(22 * time.Second)
		c.must(c.Scheduler().Repair(t.Context(), "t", ana))
		c.must(c.Scheduler().Resume(t.Context(), "t", ana))
		c.until(55 * time.Second)
		c.expectSeconds("t", 30, 40, 50)
		c.until(3 * time.Minute)
		c.expectNodeRecords(1)
	})
}

func TestChangesOfOnAndOfNameLeaveNoRecordsOfNodes(t *testing.T) {
	task := each(sundial.Task{Every: "1h", Func: working(time.Minute)})
	renamed, onOne := task, sundial.Task{Name: "u", Every: "1h", Func: nothing}
	renamed.Name, renamed.Was = "u", "t"
	simulate(t, only(task), func(_ *testing.T, c cluster) {
		c.until(62 * time.Minute)
		c.Deploy([]sundial.Task{renamed})
		c.until(2*time.Hour + 30*time.Second)
		c.expectNodeRecords(3)
		for _, node := range c.Nodes() {
			c.Kill(node)
		}
		c.Stage([]sundial.Task{onOne})
		c.Add()
		c.until(2*time.Hour + 15*time.Minute)
		c.expectNodeRecords(0)
		c.ExpectCount("u", sundial.Succeeded, 3)
		c.ExpectCount("u", sundial.Lost, 3)
	})
}
