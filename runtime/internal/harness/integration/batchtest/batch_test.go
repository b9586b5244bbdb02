//go:build unix

package batchtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
	"github.com/sundial-cron/sundial/runtime/internal/harness/integration/nodeproc"
)

func serversOf(t testing.TB, kind testserver.Kind, args ...string) servers {
	return servers{Endpoint: nodeproc.Serve(t, kind, args...)}
}

func TestRedis(t *testing.T) {
	t.Parallel()
	together(t, serversOf(t, testserver.Redis), allScenarios)
}

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	together(t, serversOf(t, testserver.Postgres, "-c", "fsync=off", "-c", "max_connections=300"), allScenarios)
}

func TestOtherLockers(t *testing.T) {
	t.Parallel()
	together(t, serversOf(t, testserver.MariaDB, "--innodb-flush-log-at-trx-commit=2"), map[string]func(*testing.T, servers){
		"MariaDB": testGroup,
		"ZooKeeper": func(t *testing.T, _ servers) {
			s := serversOf(t, testserver.Redis)
			s.ZooKeeper = testserver.For(t, testserver.ZooKeeper, "forceSync=no").Addr
			testGroup(t, s)
		},
	})
}

var allScenarios = map[string]func(*testing.T, servers){"chain": testChain, "shards": testShards, "group": testGroup, "limit": testLimit}

// together is not bound by -parallel, since the scenarios mostly wait.
func together(t *testing.T, s servers, scenarios map[string]func(*testing.T, servers)) {
	var running sync.WaitGroup
	for name, scenario := range scenarios {
		running.Go(func() { t.Run(name, func(t *testing.T) { scenario(t, s) }) })
	}
	running.Wait()
}

func isStart(e event) bool { return e.Kind == started }

func startOf(task string) func(event) bool {
	return func(e event) bool { return isStart(e) && e.Task == task }
}

// The roles put the first link between two nodes.
func chainTasks() []sundial.Task {
	work := reported(sleeping(100 * time.Millisecond))
	return []sundial.Task{
		{Name: "close", Every: "500ms", Catchup: sundial.CatchupAll, Overlap: sundial.OverlapQueue, Role: "web", Recover: sundial.RecoverRerun, Func: work},
		{Name: "export", After: []string{"close"}, Role: "worker", Recover: sundial.RecoverRerun, Func: work},
		{Name: "mail", After: []string{"export"}, Recover: sundial.RecoverRerun, Func: work},
	}
}

func testChain(t *testing.T, s servers) {
	c := newCluster(t, settings{servers: s, App: "chain"}, "web", "worker", "worker")
	first := c.awaitEvent("a whole chain", startOf("mail")).Tick
	c.crash(startOf("export"))
	c.crash(func(e event) bool { return e.Kind == ended && e.Task == "close" }) // about when it stores its verdict
	c.deploy()
	last := time.Now().UTC().Truncate(time.Second)
	c.awaitEnd("mail", last)

	events, endOfUpstream := c.events(), map[time.Time]int{}
	for _, task := range []string{"close", "export", "mail"} {
		history := c.history(task)
		for tick := first; !tick.After(last); tick = tick.Add(500 * time.Millisecond) {
			outcomes := map[int]sundial.Outcome{} // by attempt
			for _, r := range history {
				if r.ScheduledAt.Equal(tick) {
					outcomes[r.Attempt] = r.Outcome
				}
			}
			var latest event
			upstreamEnded := endOfUpstream[tick]
			for n, e := range events {
				switch {
				case e.Task != task || !e.Tick.Equal(tick):
				case !isStart(e):
					endOfUpstream[tick] = n
				case n < upstreamEnded:
					t.Errorf("%+v started before its upstream task had ended", e)
				case latest.Attempt != 0 && (e.Attempt <= latest.Attempt || outcomes[latest.Attempt] != sundial.Lost):
					t.Errorf("%+v repeats %+v, which was not lost", e, latest)
				default:
					latest = e
				}
			}
			if outcomes[latest.Attempt] != sundial.Succeeded {
				t.Errorf("%s at %v: the last start is %+v, and the outcomes are %v", task, tick, latest, outcomes)
			}
		}
	}
}

type reindexArgs struct {
	// Until names a file. The shards step on until it exists, so that every fault finds them running.
	Until string `json:"until"`
}

func shardTasks() []sundial.Task {
	reindex := func(ctx context.Context, args reindexArgs) error {
		run, done := sundial.RunFrom(ctx), 0
		if _, err := run.Restore(&done); err != nil {
			return err
		}
		for ; ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
			done++
			emit(run, stepping, done)
			if err := run.Checkpoint(ctx, done); err != nil {
				return err
			}
			emit(run, saved, done)
			if _, err := os.Stat(args.Until); err == nil {
				return nil
			}
		}
		return ctx.Err()
	}
	return []sundial.Task{{Name: "reindex", Shards: 64, Args: sundial.ArgsOf(reindex), Func: sundial.AdaptArgs(reindex)}}
}

func testShards(t *testing.T, s servers) {
	c := newCluster(t, settings{servers: s, App: "shards"}, "", "", "")
	until := filepath.Join(t.TempDir(), "enough")
	c.runNow("reindex", fmt.Appendf(nil, `{"until": %q}`, until))
	resumable := map[int]bool{}
	c.await("each shard's first checkpoint", func() bool {
		for _, e := range c.events() {
			if e.Kind == saved {
				resumable[e.Shard] = true
			}
		}
		return len(resumable) == 64
	})
	run := c.history("reindex")[0]
	c.crash(func(e event) bool { return e.Node == run.Node }) // it also gathers the shards
	c.deploy()
	c.must(os.WriteFile(until, nil, 0o600))
	if end := c.awaitEnd("reindex", run.ScheduledAt); end.Outcome != sundial.Succeeded || len(c.history("reindex")) != 1 {
		t.Errorf("history = %+v", c.history("reindex"))
	}

	var begun, stored, attempts [64]int
	for _, e := range c.events() {
		switch {
		case e.Kind == saved:
			stored[e.Shard] = max(stored[e.Shard], e.Step)
		case e.Kind != stepping || e.Attempt < attempts[e.Shard]: // the latter is of a node that has stalled
		case e.Step <= stored[e.Shard] || e.Step > begun[e.Shard]+1:
			t.Errorf("%+v follows step %d and checkpoint %d", e, begun[e.Shard], stored[e.Shard])
		default:
			begun[e.Shard], attempts[e.Shard] = e.Step, e.Attempt
		}
	}
	if slices.Min(attempts[:]) < 2 {
		t.Errorf("not every shard was cut short: %v", attempts)
	}
}

func (c *cluster) runNow(task string, args []byte) {
	c.await("a manual run of "+task, func() bool {
		_, err := c.operator.RunNow(c.Context(), task, args, sundial.Edit{Actor: "test"})
		return err == nil
	})
}

// The roles keep the group off any one node, so that only the lock server can enforce it.
func groupTasks() (tasks []sundial.Task) {
	for n, role := range []string{"a", "b", "c", "a", "b"} {
		tasks = append(tasks, sundial.Task{Name: fmt.Sprint("call", n), Every: "500ms", Group: "partner:2", Role: role, Func: reported(sleeping(300 * time.Millisecond))})
	}
	return tasks
}

func testGroup(t *testing.T, s servers) {
	c := newCluster(t, settings{servers: s, App: "group"}, "a", "b", "c")
	inCluster := func(event) string { return "" }
	c.await("two runs at once", func() bool { return mostAtOnce(c.events(), inCluster) >= 2 })
	c.crash(isStart)
	c.deploy()
	from := len(c.events())
	c.await("both slots to be in use again, and each task to have had one", func() bool {
		since := c.events()[from:]
		return mostAtOnce(since, inCluster) >= 2 &&
			!slices.ContainsFunc(groupTasks(), func(task sundial.Task) bool { return !slices.ContainsFunc(since, startOf(task.Name)) })
	})
	if most := mostAtOnce(c.events(), inCluster); most != 2 {
		t.Errorf("%d ran at once", most)
	}
}

// Only each task's first tick is the test's. Most of them wait for longer than their timeout.
func limitTasks() (tasks []sundial.Task) {
	work := reported(sleeping(250 * time.Millisecond))
	firstOnly := func(ctx context.Context) error {
		if !sundial.RunFrom(ctx).PreviousSuccess.IsZero() {
			return nil
		}
		return work(ctx)
	}
	for n := range 300 {
		tasks = append(tasks, sundial.Task{
			Name: fmt.Sprint("job", n), Every: "3s", Catchup: sundial.CatchupAll, Timeout: 2 * time.Second, Recover: sundial.RecoverRerun, Func: firstOnly,
		})
	}
	return tasks
}

func testLimit(t *testing.T, s servers) {
	c := newCluster(t, settings{servers: s, App: "limit", MaxRuns: 5}, "", "", "")
	c.crash(isStart)
	c.deploy()
	ticks := map[string]time.Time{}
	c.await("300 starts", func() bool {
		for _, e := range c.events() {
			if isStart(e) {
				ticks[e.Task] = e.Tick
			}
		}
		return len(ticks) == 300
	})
	for task, tick := range ticks {
		if end := c.awaitEnd(task, tick); end.Outcome != sundial.Succeeded {
			t.Errorf("%s ended with %+v", task, end)
		}
	}
	if most := mostAtOnce(c.events(), func(e event) string { return e.Node }); most != 5 {
		t.Errorf("at most %d ran at once on a node", most)
	}
}
