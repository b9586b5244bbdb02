//go:build unix

package clustertest

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// This file holds the steps that put a long run of a rare task at risk.

// maxWait is the longest that other nodes wait for a run whose node is silent.
const maxWait = 5 * time.Minute

const nightlyTask, periodicTask, period = "nightly", "periodic", 6 * time.Second

var (
	nightlyTasks  = []extraTask{{Name: nightlyTask, Cron: tonight, Long: true}}
	periodicTasks = []extraTask{{Name: periodicTask, Every: period.String(), Long: true}}
	busyTasks     = numbered(100, extraTask{Name: "busy", Cron: tonight, Long: true})
	deployedTasks = append(numbered(8, extraTask{Name: "retried", Cron: tonight, Long: true, Retries: 3}), nightlyTasks...)
)

var startLongRuns = step{"the daily runs start", func(c *cluster) string {
	for _, task := range c.extra {
		c.tickSoon(task.Name, func() {})
	}
	for _, task := range c.extra {
		c.firstRun(task.Name)
	}
	return fmt.Sprint(len(c.extra), " are under way")
}}

func (c *cluster) firstRun(task string) report {
	c.Helper()
	return c.await("a run of "+task, time.Time{}, started, func(r report) bool { return r.Task == task })
}

// expectUndisturbed requires that each extra task has started once, and is still running.
func (c *cluster) expectUndisturbed() string {
	c.Helper()
	reports := c.ledger()
	for _, task := range c.extra {
		if ends := reports.of(task.Name, ended); len(ends) > 0 {
			c.Fatalf("%v was cancelled: %s", ends[0], ends[0].Text)
		}
		if starts := reports.of(task.Name, started); len(starts) != 1 {
			c.Fatalf("%s has the runs %v, want one", task.Name, starts)
		}
	}
	c.expectGuarded(c.extra[0].Name)
	return "undisturbed"
}

// expectGuarded requires that not even an operator can start a task beside its run.
func (c *cluster) expectGuarded(task string) {
	c.Helper()
	c.eventually(func() error {
		_, err := c.operator.RunNow(c.Context(), task, nil, sundial.Edit{})
		if err == nil {
			c.Fatalf("a manual run of %s was accepted beside its long run", task)
		}
		if errors.Is(err, sundial.ErrBusy) {
			return nil
		}
		return err
	})
}

func (c *cluster) finish() { c.check(os.WriteFile(c.spec.Finish, nil, 0o600)) }

func (c *cluster) awaitSuccess(run report) {
	c.Helper()
	if end := c.awaitEnd(run); end.Text != "" {
		c.Fatalf("attempt %d of %v was cancelled: %s", run.Attempt, run, end.Text)
	}
	c.eventually(func() error { return c.recordedAs(run, sundial.Succeeded) })
}

var finishLongRuns = step{"the daily runs end", func(c *cluster) string {
	c.expectUndisturbed()
	c.finish()
	for _, task := range c.extra {
		c.awaitSuccess(c.firstRun(task.Name))
	}
	return "recorded as succeeded"
}}

func outage(d time.Duration) step {
	return step{fmt.Sprint("the store is away for ", d), func(c *cluster) string {
		figures := c.recovery(crash(c.servers.stores), c.restart(c.servers.stores, d))
		return c.expectUndisturbed() + "; " + figures
	}}
}

var deleteMutex = step{"the run's mutex is evicted", func(c *cluster) string {
	c.eventually(func() error {
		if c.deleteMutexes(nightlyTask) != 1 {
			return errors.New("the run has no mutex")
		}
		return nil
	})
	time.Sleep(2 * c.spec.Lease)
	return c.expectUndisturbed()
}}

// deleteMutexes returns how many a task had.
func (c *cluster) deleteMutexes(task string) int64 {
	c.Helper()
	if c.servers.store.Kind != "redis" {
		return c.sql("DELETE FROM sundial_mutexes WHERE id LIKE '%task/" + task + "'")
	}
	keys, err := c.redis("KEYS", "*task/"+task).StringSlice()
	c.check(err)
	for _, key := range keys {
		c.redis("DEL", key)
	}
	return int64(len(keys))
}

var freezeHolder = step{"the run's node is frozen for three leases", func(c *cluster) string {
	holder := c.node(c.firstRun(nightlyTask).Node)
	at := c.freeze(holder)
	problem := c.awaitSilence(true)[0]
	shown := time.Since(at)
	c.promise(shown <= 3*time.Second, at, time.Now(), "status showed the silent node after %v", shown)
	c.expectWords("the problem", problem.Detail, holder.name)
	time.Sleep(time.Until(at.Add(3 * c.spec.Lease)))
	c.expectUndisturbed()

	thawed := time.Now()
	c.signal(holder, syscall.SIGCONT)
	c.awaitSilence(false)
	c.awaitTicks(thawed.Add(time.Second), c.lanes())
	return fmt.Sprintf("%s; after %v status said %q", c.expectUndisturbed(), round(shown), problem.Detail)
}}

// awaitSilence waits until status says that the nightly run's node is silent, or no longer does.
func (c *cluster) awaitSilence(silent bool) (problems []sundial.Problem) {
	c.Helper()
	c.eventually(func() error {
		status, err := c.operator.Task(c.Context(), nightlyTask)
		if err != nil {
			return err
		}
		if problems = ofKind(status.Problems, sundial.ProblemSilent); len(problems) > 0 != silent {
			return fmt.Errorf("the problems of a silent node are %+v", problems)
		}
		return nil
	})
	return problems
}

// awaitTakeover promises that the run of a dead node is declared lost between two times, and returns when it was.
func (c *cluster) awaitTakeover(run report, died, earliest, latest time.Time) time.Time {
	c.Helper()
	time.Sleep(time.Until(earliest.Add(-time.Second)))
	early := c.recordedAs(run, sundial.Lost) == nil && time.Now().Before(earliest)
	c.promise(!early, died.Add(-time.Second), died, "%v was taken over before %s", run, stamp(earliest))
	c.eventually(func() error { return c.recordedAs(run, sundial.Lost) })
	at := time.Now()
	c.promise(at.Before(latest), earliest, at, "%v was taken over at %s, want by %s", run, stamp(at), stamp(latest))
	return at
}

// The kill comes a lease after a tick, by when the run's node has told the others to wait for the next.
var takeOverAtNextTick = step{"a node is killed mid-run, well before the next tick", func(c *cluster) string {
	c.firstRun(periodicTask)
	phase := c.spec.Lease + 300*time.Millisecond
	time.Sleep(time.Until(time.Now().Add(-phase).Truncate(period).Add(period + phase)))
	runs := c.ledger().of(periodicTask, started)
	run := runs[len(runs)-1]
	victim := c.node(run.Node)
	at := c.kill(victim)
	tick := at.Truncate(period).Add(period)
	takenOver := c.awaitTakeover(run, at, tick, tick.Add(c.spec.Lease))
	next := c.awaitSuccessor(run)
	c.promise(next.Tick.Equal(tick), at, next.At, "the next run was %v, want that of %s", next, stamp(tick))
	c.replace(victim)
	return fmt.Sprintf("taken over %v after the kill; the next tick began %v late", round(takenOver.Sub(at)), round(next.At.Sub(next.Tick)))
}}

var takeOverAfterMaxWait = step{"a node is killed in a daily run", func(c *cluster) string {
	run := c.firstRun(nightlyTask)
	victim := c.node(run.Node)
	at := c.kill(victim)
	takenOver := c.awaitTakeover(run, at, at.Add(maxWait-c.spec.Lease), at.Add(maxWait+c.spec.Lease))
	if starts := c.ledger().of(nightlyTask, started); len(starts) != 1 {
		c.Fatalf("the runs are %v, want one", starts)
	}
	c.replace(victim)
	return fmt.Sprint("recorded as lost after ", round(takenOver.Sub(at)))
}}

// The runs get busy, and a rival node comes, once all of them are on the first node.
var starve = step{"busy runs share one CPU for a minute", func(c *cluster) string {
	c.spec.CPUs = 1
	c.awaitJoined(c.spawn(0))
	startLongRuns.do(c)
	c.check(os.WriteFile(c.spec.Busy, nil, 0o600))
	from := time.Now()
	c.spec.CPUs = 0
	c.awaitJoined(c.spawn(0))
	time.Sleep(time.Minute)
	worst := slices.MaxFunc(c.ledger().since(from, lagged), func(a, b report) int { return int(a.Lag - b.Lag) })
	return fmt.Sprintf("%d runs %s; the node was woken up to %v late", len(c.extra), finishLongRuns.do(c), round(worst.Lag))
}}

// Each old node stops once a new one has joined, so the first to stop could hand its runs to the second.
var deployMidRun = step{"a rolling deploy during long runs", func(c *cluster) string {
	old := c.nodes
	c.spec.Build = "the next build"
	for _, n := range old {
		c.replace(n)
		c.stop(n)
	}
	var reruns []report
	for _, task := range c.extra {
		c.expectLost(c.firstRun(task.Name))
		if task.Retries == 0 {
			continue
		}
		rerun := c.await("attempt 2 of "+task.Name, time.Time{}, started, func(r report) bool { return r.Task == task.Name && r.Attempt == 2 })
		if slices.ContainsFunc(old, func(n *node) bool { return n.name == rerun.Node }) {
			c.Fatalf("attempt 2 of %v is on an old node", rerun)
		}
		reruns = append(reruns, rerun)
	}
	c.finish()
	for _, rerun := range reruns {
		c.awaitSuccess(rerun)
	}
	c.awaitTicks(time.Now().Add(time.Second), c.lanes())
	if starts := c.ledger().of(nightlyTask, started); len(starts) != 1 {
		c.Fatalf("a task without retries has the runs %v, want one", starts)
	}
	return fmt.Sprintf("%d second attempts succeeded on new nodes", len(reruns))
}}
