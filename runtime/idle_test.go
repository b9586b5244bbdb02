package sundial_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/codec"
	"github.com/sundial-cron/sundial/runtime/internal/harness/faulty"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/sundialtest"
)

// An idle cluster writes seldom, and keeps its promises all the same.

// traffic counts what nodes ask of a store that is polled.
type traffic struct{ reads, writes atomic.Int64 }

type counted struct {
	*faulty.Link
	*traffic
}

func (c counted) Sync(ctx context.Context, app string, beat backend.Beat) (backend.Pulse, error) {
	if beat.ID == "" {
		c.reads.Add(1)
	} else {
		c.writes.Add(1)
	}
	return c.Link.Sync(ctx, app, beat)
}

func (c counted) Load(ctx context.Context, app string, keys []string) ([]backend.Record, error) {
	c.reads.Add(1)
	return c.Link.Load(ctx, app, keys)
}

func (c counted) Swap(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error) {
	c.writes.Add(1)
	return c.Link.Swap(ctx, app, writes)
}

// idle runs test on three nodes that have had nothing to do for a minute.
func idle(t *testing.T, tasks []sundial.Task, test func(cluster, *traffic), options ...sundialtest.Option) {
	t.Helper()
	links, count := map[string]*faulty.Link{}, new(traffic)
	connect := sundialtest.Configure(func(config *sundial.Config) {
		links[config.Node] = faulty.LinkOf(config.Store)
		config.Store = counted{links[config.Node], count}
	})
	sundialtest.Run(t, tasks, func(t *testing.T, c *sundialtest.Cluster) {
		c.AdvanceTo(origin.Add(time.Minute))
		count.reads.Store(0)
		count.writes.Store(0)
		test(cluster{c, t, links}, count)
	}, append(options, connect)...)
}

func twenty(cron string) (tasks []sundial.Task) {
	for i := range 20 {
		tasks = append(tasks, sundial.Task{Name: fmt.Sprint("t", i), Cron: cron, Func: nothing})
	}
	return tasks
}

const daily = "0 0 12 * * *"

// phases are moments that cover more than the time between two idle heartbeats.
func phases() (all []time.Duration) {
	for d := 10 * time.Millisecond; d < 11*time.Second; d += 370 * time.Millisecond {
		all = append(all, d)
	}
	return all
}

func (c cluster) nodesIn(state string) (names []string) {
	c.t.Helper()
	status, err := c.Scheduler().Cluster(c.t.Context())
	c.must(err)
	for _, node := range status.Nodes {
		if node.State == state {
			names = append(names, node.Name)
		}
	}
	return names
}

func TestIdleNodesWriteSeldomAndAreShownUp(t *testing.T) {
	t.Parallel()
	tasks := twenty(daily)
	tasks[0].Deadline, tasks[1].On = time.Hour, sundial.OnEach
	idle(t, tasks, func(c cluster, count *traffic) {
		c.Advance(10 * time.Minute)
		const busy = 3 * 2 * 600 // heartbeats in that time
		if reads, writes := count.reads.Load(), count.writes.Load(); writes > busy/14 || reads+writes > busy+busy/100 {
			t.Errorf("%d reads and %d writes, where busy nodes send %d heartbeats", reads, writes, busy)
		}
		for range 200 {
			if c.Advance(97 * time.Millisecond); len(c.nodesIn("up")) != 3 {
				c.t.Fatalf("at %v, %q are up", c.Now(), c.nodesIn("up"))
			}
		}
	})
}

func TestNodesStayUpAsTheyWakeAndGoIdle(t *testing.T) {
	t.Parallel()
	idle(t, []sundial.Task{{Name: "t", Every: "13100ms", Func: working(700 * time.Millisecond)}}, func(c cluster, _ *traffic) {
		for i, name := range c.Nodes() {
			c.links[name].Store.SetLatency(time.Duration(i) * 40 * time.Millisecond)
		}
		for range 1500 {
			if c.Advance(53 * time.Millisecond); len(c.nodesIn("up")) != 3 {
				c.t.Fatalf("at %v, %q are up", c.Now(), c.nodesIn("up"))
			}
		}
	})
}

func TestFailoverAfterAnIdleSpell(t *testing.T) {
	t.Parallel()
	const tick = 2 * time.Minute
	for _, before := range phases() {
		for _, victims := range [][]string{{"node1"}, {"node1", "node2"}} {
			var s spy
			tasks := twenty("0 2 0 * * *")[:1+int(before.Milliseconds())%3*9] // with one task, two nodes know of no tick
			idle(t, s.on(tasks...)(), func(c cluster, _ *traffic) {
				c.until(tick - before)
				for _, name := range victims {
					c.Kill(name)
				}
				if c.until(tick + time.Second); len(s.seen()) != len(tasks) {
					t.Errorf("%q died %v before the tick, and %d of %d tasks started within a second of it", victims, before, len(s.seen()), len(tasks))
				}
			})
		}
	}
}

func TestADeadIdleNodeIsShownSilentForGood(t *testing.T) {
	t.Parallel()
	for _, phase := range phases() {
		idle(t, twenty(daily)[:2], func(c cluster, count *traffic) {
			c.Advance(phase)
			c.Kill("node1")
			c.Advance(8200 * time.Millisecond)
			for range 60 {
				if silent := c.nodesIn("silent"); !slices.Equal(silent, []string{"node1"}) {
					c.t.Fatalf("at %v, %q are silent", c.Now(), silent)
				}
				c.Advance(450 * time.Millisecond)
			}
			count.writes.Store(0)
			if c.Advance(time.Minute); count.writes.Load() > 20 {
				t.Errorf("the others made %d writes in a minute", count.writes.Load())
			}
		})
	}
}

func TestIdleNodesFollowOperators(t *testing.T) {
	t.Parallel()
	for _, phase := range phases() {
		var s spy
		idle(t, s.on(sundial.Task{Name: "t", Cron: daily, Func: nothing})(), func(c cluster, _ *traffic) {
			runsWithin := func(limit time.Duration) {
				t.Helper()
				before := len(s.seen())
				_, err := c.Scheduler().RunNow(c.t.Context(), "t", nil, ana)
				c.must(err)
				if c.Advance(limit); len(s.seen()) != before+1 {
					t.Errorf("at %v, a manual run did not start within %v", phase, limit)
				}
			}
			c.Advance(phase)
			runsWithin(500 * time.Millisecond)
			c.Advance(20*time.Second + phase)
			c.Kill(c.status("t").Owner)
			runsWithin(1500 * time.Millisecond)
		})
	}
}

func TestIdleNodesStartOneOffsInTime(t *testing.T) {
	t.Parallel()
	for _, phase := range phases() {
		var s spy
		idle(t, s.on(perOrder(sundial.Task{}))(), func(c cluster, _ *traffic) {
			c.Advance(phase)
			c.schedule(order{ID: "now", At: c.Now()}, order{ID: "later", At: at(120)})
			if c.Advance(500 * time.Millisecond); len(s.seen()) != 1 {
				t.Errorf("at %v, a one-off that was due did not start in half a second", phase)
			}
			c.until(2*time.Minute - phase)
			c.Kill(s.seen()[0].Node)
			if c.until(121 * time.Second); len(s.seen()) != 2 {
				t.Errorf("a node died %v before a one-off, which did not start within a second", phase)
			}
		})
	}
}

func TestAnIdleLeaderIsReplacedWithinALease(t *testing.T) {
	t.Parallel()
	leader := sundialtest.Configure(func(config *sundial.Config) { config.Placement = sundial.Leader })
	for _, phase := range phases() {
		idle(t, twenty(daily)[:1], func(c cluster, _ *traffic) {
			c.Advance(phase)
			first := c.status("t0").Owner
			c.Kill(first)
			if c.Advance(15500 * time.Millisecond); c.status("t0").Owner == first || c.status("t0").Owner == "" {
				t.Errorf("at %v, the owner is %q a lease after %s died", phase, c.status("t0").Owner, first)
			}
		}, leader)
	}
}

func TestIdleNodesNoticeLostData(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*faulty.Server, faulty.Snapshot){
		"wipe":     func(s *faulty.Server, _ faulty.Snapshot) { s.Wipe() },
		"failover": (*faulty.Server).RollBack,
		"restart":  (*faulty.Server).Restart,
	} {
		journal := sundialtest.Configure(func(config *sundial.Config) {
			if config.Node == "operator" {
				faulty.LinkOf(config.Store).Server.KeepJournal()
			}
		})
		idle(t, twenty(daily), func(c cluster, _ *traffic) {
			server := c.links["node1"].Server
			snapshot := server.Snapshot()
			c.Advance(10 * time.Second)
			lose(server, snapshot)
			c.Advance(500 * time.Millisecond)
			if err := c.SchedulerOf("node1").Health(); err == nil {
				t.Errorf("a %s was not noticed in half a second", name)
			}
		}, journal)
	}
}

// A node of an earlier version takes any other for silent that has not beaten in the last second.
func TestNoNodeIsQuietBesideOneThatCannotBe(t *testing.T) {
	t.Parallel()
	idle(t, twenty(daily), func(c cluster, _ *traffic) {
		link, info := c.links["operator"], codec.Encode(&policy.Info{Name: "old", Format: backend.Format})
		for n := range 40 {
			pulse, err := link.Sync(c.t.Context(), "", backend.Beat{ID: "old", Info: info})
			c.must(err)
			if n > 0 && slices.ContainsFunc(pulse.Members, func(m backend.Member) bool { return pulse.Now.Sub(m.Seen) > 500*time.Millisecond }) {
				c.t.Fatalf("at %v, members = %+v", pulse.Now, pulse.Members)
			}
			c.Advance(500 * time.Millisecond)
		}
	})
}
