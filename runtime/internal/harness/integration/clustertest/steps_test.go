//go:build unix

package clustertest

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// This file holds the steps that act on nodes. Those that act on servers are in outages_test.go.

const (
	pauseReason = "the ledger is being audited"
	evenSeconds = "*/2 * * * * *"
)

var start = step{"start", func(c *cluster) string {
	began := time.Now()
	c.awaitJoined(c.spawnAll()...)
	took := time.Since(began)
	c.eventually(c.skewsShow)
	return fmt.Sprintf("%d nodes with clocks at %v joined in %v", len(c.nodes), c.skews, round(took))
}}

// skewsShow makes sure that the nodes' clocks are as wrong as the scenario says.
func (c *cluster) skewsShow() error {
	status, err := c.operator.Cluster(c.Context())
	if err != nil || len(status.Nodes) != len(c.nodes) {
		return fmt.Errorf("the cluster has the nodes %+v: %w", status.Nodes, err)
	}
	for _, n := range status.Nodes {
		if want := c.node(n.Name).skew; (n.ClockOffset - want).Abs() > 200*time.Millisecond {
			return fmt.Errorf("the clock of %s is off by %v, want %v", n.Name, n.ClockOffset, want)
		}
	}
	return nil
}

var operate = step{"pause one task and override another", func(c *cluster) string {
	c.eventually(func() error { return c.editor.Pause(c.Context(), pausedTask, 0, sundial.Edit{Reason: pauseReason}) })
	c.check(report{Kind: paused, Task: pausedTask}.send(c.pipe))
	c.eventually(func() error { return c.editor.Override(c.Context(), overriddenTask, evenSeconds, sundial.Edit{}) })
	c.check(report{Kind: overridden, Task: overriddenTask}.send(c.pipe))
	return "done"
}}

func steady(d time.Duration) step {
	return step{"no fault", func(c *cluster) string {
		from := time.Now()
		time.Sleep(d)
		return c.expectEveryTick(from, c.instantLanes()).String()
	}}
}

var everyNodeRuns = step{"on=each", func(c *cluster) string {
	from := time.Now()
	time.Sleep(4 * time.Second)
	lanes := slices.DeleteFunc(c.lanes(), func(l lane) bool { return l.task != eachTask })
	return fmt.Sprintf("%d nodes, %v", len(lanes), c.expectEveryTick(from, lanes))
}}

// The kill comes just after the last heartbeat before a tick, when it takes longest to notice.
var killBusiest = step{"the busiest node is killed between ticks", func(c *cluster) string {
	from := time.Now()
	sleepUntilPhase(time.Second + 750*time.Millisecond)
	runs := map[string]int{}
	for _, r := range c.ledger().since(from, started) {
		runs[r.Node]++
	}
	busiest := slices.MaxFunc(c.nodes, func(a, b *node) int { return runs[a.name] - runs[b.name] })
	at := c.kill(busiest)
	time.Sleep(2 * c.spec.Lease)
	t := c.expectEveryTick(at, c.instantLanes())
	c.promise(t.lateness() <= time.Second, t.latest.Tick.Add(-time.Second), t.latest.At, "%v began %v late", t.latest, t.lateness())
	c.replace(busiest)
	return t.String()
}}

// sleepUntilPhase sleeps until that long after the start of the present second.
func sleepUntilPhase(phase time.Duration) {
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(phase)))
}

// hold makes runs of longTask last until release, and returns the start of the first.
func (c *cluster) hold() report {
	c.Helper()
	from := time.Now()
	c.check(os.WriteFile(c.spec.Hold, nil, 0o600))
	return c.await("a long run", from, started, func(r report) bool { return r.Held })
}

func (c *cluster) release() { c.check(os.Remove(c.spec.Hold)) }

// awaitSuccessor returns the next start of the run's task on another node.
func (c *cluster) awaitSuccessor(run report) report {
	c.Helper()
	return c.await("a successor to "+run.String(), run.At, started, func(r report) bool { return r.Task == run.Task && r.Node != run.Node })
}

func (c *cluster) awaitEnd(run report) report {
	c.Helper()
	return c.await("the end of "+run.String(), run.At, ended, func(r report) bool { return r.slot() == run.slot() && r.Attempt == run.Attempt })
}

// expectLost is called once a successor has started, by when the run must have its record.
func (c *cluster) expectLost(run report) {
	c.Helper()
	c.check(c.recordedAs(run, sundial.Lost))
}

func (c *cluster) recordedAs(run report, outcome sundial.Outcome) error {
	c.Helper()
	history := c.history(run.Task)
	if !slices.ContainsFunc(history, func(r sundial.Record) bool { return r.Fence == run.Fence && r.Outcome == outcome }) {
		return fmt.Errorf("%v is not recorded as %s: %+v", run, outcome, history)
	}
	return nil
}

func (c *cluster) expectMutexLost(run report) (end report) {
	c.Helper()
	if end = c.awaitEnd(run); end.Text != sundial.ErrMutexLost.Error() {
		c.Fatalf("%v ended with %q, want %q", run, end.Text, sundial.ErrMutexLost)
	}
	return end
}

func outlastLease(d time.Duration) step {
	return step{"a run outlasts its lease", func(c *cluster) string {
		run := c.hold()
		time.Sleep(d)
		copies := c.ledger().since(run.At, started).where(func(r report) bool { return r.Task == longTask })
		c.release()
		end := c.awaitEnd(run)
		c.promise(end.Text == "", end.At.Add(-c.spec.Lease), end.At, "%v was cancelled: %s", run, end.Text)
		return fmt.Sprintf("%d copy in %v with a lease of %v; other tasks: %v", 1+len(copies), d, c.spec.Lease, c.expectEveryTick(run.At, c.instantLanes()))
	}}
}

// The kill comes as the run begins, when its mutex has longest to live and other claims are under way.
var killMidRun = step{"a node is killed mid-run", func(c *cluster) string {
	run := c.hold()
	victim := c.node(run.Node)
	if c.placement == sundial.Leader {
		terms := c.ledger().all(sundial.EventLeading)
		leader := terms[len(terms)-1].Node
		c.promise(leader == run.Node, run.At.Add(-2*c.spec.Lease), time.Now(), "%v ran while %s led", run, leader)
	}
	at := c.kill(victim)
	c.release()
	next := c.awaitSuccessor(run)
	c.expectLost(run)
	wait, limit := next.At.Sub(at), c.spec.Lease+1500*time.Millisecond
	c.promise(0 < wait && wait <= limit, run.At, next.At, "the next start came after %v, want at most %v", wait, limit)
	c.replace(victim)
	return fmt.Sprintf("recorded as lost; next start after %v with a lease of %v", round(wait), c.spec.Lease)
}}

var rollingRestart = step{"rolling restart", func(c *cluster) string {
	from := time.Now()
	for i, n := range c.nodes {
		// The stops are spread over the second, and the first meets a tick.
		sleepUntilPhase(time.Second + time.Duration(i)*time.Second/time.Duration(len(c.skews)))
		c.stop(n)
		c.replace(n)
	}
	return c.expectEveryTick(from, c.instantLanes()).String()
}}

var killAll = step{"all nodes are killed and started again", func(c *cluster) string {
	sleepUntilPhase(time.Second)
	for _, n := range c.nodes {
		c.kill(n)
	}
	return c.recovery(time.Now(), func() { c.spawnAll() })
}}

// freeze returns when the node was stopped.
func (c *cluster) freeze(n *node) time.Time {
	c.signal(n, syscall.SIGSTOP)
	c.check(report{Kind: frozen, Node: n.name}.send(c.pipe))
	return time.Now()
}

var freeze = step{"a node is frozen mid-run and thawed", func(c *cluster) string {
	run := c.hold()
	victim := c.node(run.Node)
	at := c.freeze(victim)
	next := c.awaitSuccessor(run)
	time.Sleep(2 * c.spec.Lease)

	thawed := time.Now()
	c.signal(victim, syscall.SIGCONT)
	end := c.expectMutexLost(run)
	c.promise(end.At.After(thawed), run.At, at, "%v ended before the freeze", run)
	c.release()
	c.expectLost(run)
	c.await("new work on the thawed node", thawed, started, func(r report) bool { return r.Node == victim.name && r.Tick.After(thawed) })
	for _, r := range c.ledger().since(thawed, started) {
		if r.Node == victim.name && r.Tick.After(at) && r.Tick.Before(thawed.Add(-time.Second)) {
			c.Fatalf("the thawed node ran %v, which it had slept through", r)
		}
	}
	return fmt.Sprintf("next start after %v; cancelled %v after the thaw; %v", round(next.At.Sub(at)), round(end.At.Sub(thawed)), c.count(at))
}}

var cutOff = step{"the holder is cut off from the lock server", func(c *cluster) string {
	run := c.hold()
	proxy, at := c.node(run.Node).proxy, time.Now()
	proxy.Stall()
	next := c.awaitSuccessor(run)
	c.refute(c.ledger().overlaps())
	end := c.expectMutexLost(run)
	c.release()
	c.expectLost(run)
	proxy.Heal()
	healed := time.Now()
	c.await("new work on "+run.Node, healed, started, func(r report) bool { return r.Node == run.Node })
	return fmt.Sprintf("cancelled after %v with a lease of %v, and %v before the next start", round(end.At.Sub(at)), c.spec.Lease, round(next.At.Sub(end.At)))
}}
