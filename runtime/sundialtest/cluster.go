package sundialtest

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/internal/harness/faulty"
	"github.com/sundial-cron/sundial/runtime/internal/harness/process"
)

// patience is how long functions get to return when the test is over.
const patience = 24 * time.Hour

// ErrKilled is the [context.Cause] of a run on a node that was killed.
var ErrKilled = process.ErrKilled

// A Cluster is a set of nodes that share one store. Call its methods from the test's own goroutine.
// Each returns when the nodes have done all that they can do without time passing, and fails the
// test if it names a node or a task that does not exist.
type Cluster struct {
	t        testing.TB
	settings settings
	server   *faulty.Server
	tasks    []sundial.Task
	operator *sundial.Scheduler
	client   *sundial.Client
	nodes    []*node // in the order in which they started, including those that are down
	added    int
}

type node struct {
	*process.Process
	name string
}

// Now returns the fake time, in UTC.
func (c *Cluster) Now() time.Time { return time.Now().UTC() }

// Advance lets d pass. A tick at the very end of it has started when Advance returns.
func (c *Cluster) Advance(d time.Duration) {
	c.t.Helper()
	c.AdvanceTo(c.Now().Add(d))
}

// AdvanceTo is [Cluster.Advance] up to the given time, which must not be in the past.
func (c *Cluster) AdvanceTo(to time.Time) {
	c.t.Helper()
	if to.Before(c.Now()) || to.Year() > lastYear {
		c.t.Fatalf("sundialtest: cannot go to %s: fake time runs only forward, from %s to the year %d", stamp(to), stamp(c.Now()), lastYear)
	}
	time.Sleep(time.Until(to))
	synctest.Wait()
}

// Scheduler returns a scheduler for controls and queries, such as Pause and RunNow. It has the
// tasks that were deployed last, but is not a node, so it works whichever nodes are down.
func (c *Cluster) Scheduler() *sundial.Scheduler {
	synctest.Wait()
	return c.operator
}

// Client returns a client for scheduling the instances of per= tasks. Like [Cluster.Scheduler], it is not a node.
func (c *Cluster) Client() *sundial.Client { return c.client }

// SchedulerOf returns a node's own scheduler, as for [sundial.Scheduler.Health].
func (c *Cluster) SchedulerOf(node string) *sundial.Scheduler {
	c.t.Helper()
	return c.find(node).Scheduler
}

// Nodes returns the names of the nodes that are up, oldest first.
func (c *Cluster) Nodes() (names []string) {
	for _, n := range c.nodes {
		if !n.Killed() {
			names = append(names, n.name)
		}
	}
	return names
}

// Add starts one more node, and returns its name.
func (c *Cluster) Add() string {
	c.t.Helper()
	for {
		c.added++
		if name := fmt.Sprint("node", c.added); !slices.Contains(c.Nodes(), name) {
			c.Start(name)
			return name
		}
	}
}

// Start starts a node with the tasks that were deployed last. The name may be new, or that of a node that is down.
func (c *Cluster) Start(name string) {
	c.t.Helper()
	if name == "" || slices.Contains(c.Nodes(), name) {
		c.t.Fatalf("sundialtest: cannot start node %q: it needs a name other than %q", name, c.Nodes())
	}
	link := c.server.Connect()
	p, err := process.Start(c.settings.config(name, link), c.tasks, link, c.settings.hooks...)
	if err != nil {
		c.t.Fatal(err)
	}
	c.nodes = append(c.nodes, &node{p, name})
	synctest.Wait()
}

// Stop shuts a node down gracefully, and returns what [sundial.Scheduler.Run] returned.
// Time passes while the node waits for its runs, and not otherwise.
func (c *Cluster) Stop(node string) error {
	c.t.Helper()
	n := c.find(node)
	n.Stop()
	err := n.Wait()
	n.Kill() // as its process would now exit
	synctest.Wait()
	return err
}

// Kill crashes a node: nothing more reaches the store, and its mutexes are left to expire.
// A goroutine cannot be killed, so its runs are cancelled with [ErrKilled]; what they return is ignored.
func (c *Cluster) Kill(node string) {
	c.t.Helper()
	c.find(node).Kill()
	synctest.Wait()
}

// Deploy replaces the nodes one by one with nodes that have the given tasks, under the same names.
// Time passes as for [Cluster.Stop]. It fails the test if a run outlives its node's shutdown.
func (c *Cluster) Deploy(tasks []sundial.Task) {
	c.t.Helper()
	c.Stage(tasks)
	for _, name := range c.Nodes() {
		if err := c.Stop(name); err != nil {
			c.t.Errorf("sundialtest: stopping %s: %v", name, err)
		}
		c.Start(name)
	}
}

// Stage makes these the tasks of nodes that start from now on, and leaves the others alone,
// so that two builds can be tested side by side.
func (c *Cluster) Stage(tasks []sundial.Task) {
	c.t.Helper()
	operator, err := sundial.New(c.settings.config("operator", c.server.Connect()), tasks)
	if err != nil {
		c.t.Fatal(err)
	}
	c.tasks, c.operator = tasks, operator
}

// RunOnce calls [sundial.Scheduler.RunOnce] in a process of its own, named "once", that has the tasks
// that were deployed last. Time passes until it returns.
func (c *Cluster) RunOnce(task string, tick time.Time, options ...sundial.OnceOption) error {
	c.t.Helper()
	s, err := sundial.New(c.settings.config("once", c.server.Connect()), c.tasks)
	if err != nil {
		c.t.Fatal(err)
	}
	for _, hook := range c.settings.hooks {
		s.OnEvent(hook)
	}
	synctest.Wait()
	defer synctest.Wait()
	return s.RunOnce(c.t.Context(), task, tick, options...)
}

// Skew sets a node's wall clock ahead, or behind if that is negative, until it next starts.
// Ticks follow the store's clock, and time.Now in a task is not changed.
func (c *Cluster) Skew(node string, ahead time.Duration) {
	c.t.Helper()
	c.find(node).Skew(ahead)
}

// Disconnect cuts a node off from the store and the mutexes. Its runs go on until another
// attempt could start, and are then cancelled with [sundial.ErrMutexLost]: after one lease if they would
// be rerun, and otherwise at their next tick or after five minutes.
func (c *Cluster) Disconnect(node string) {
	c.t.Helper()
	c.find(node).Link.Set(faulty.Cut)
	synctest.Wait()
}

// Reconnect undoes [Cluster.Disconnect].
func (c *Cluster) Reconnect(node string) {
	c.t.Helper()
	c.find(node).Link.Set(faulty.None)
	synctest.Wait()
}

// WipeStore loses all state, history and mutexes, as a Redis without persistence does when it restarts.
func (c *Cluster) WipeStore() {
	synctest.Wait()
	c.server.Wipe()
	synctest.Wait()
}

// RunningOn returns the node that is inside the task's function now, or "" if none is.
// Under on=each it is the oldest such node.
func (c *Cluster) RunningOn(task string) string {
	c.t.Helper()
	status, err := c.Scheduler().Task(c.t.Context(), task)
	if err != nil {
		c.t.Fatalf("sundialtest: %v", err)
	}
	for _, n := range c.nodes {
		if !n.Killed() && slices.ContainsFunc(n.Calls(), func(run sundial.Run) bool { return run.Task == status.Name }) {
			return n.name
		}
	}
	return ""
}

func (c *Cluster) find(name string) *node {
	c.t.Helper()
	synctest.Wait()
	i := slices.IndexFunc(c.nodes, func(n *node) bool { return n.name == name && !n.Killed() })
	if i < 0 {
		c.t.Fatalf("sundialtest: node %q is not up; those that are up are %q", name, c.Nodes())
	}
	return c.nodes[i]
}

// close waits for every goroutine, because fake time stops when the test returns.
func (c *Cluster) close() {
	c.t.Helper()
	for _, n := range c.nodes {
		n.Kill()
	}
	deadline := time.Now().Add(patience)
	for _, n := range c.nodes {
		_ = n.Wait() // it can only name the calls that are waited for here
		for len(n.Calls()) > 0 && time.Now().Before(deadline) {
			time.Sleep(time.Minute)
		}
		for _, run := range n.Calls() {
			c.t.Errorf("sundialtest: task %q is still running on %s, %v after its context was cancelled", run.Task, n.name, patience)
		}
	}
	time.Sleep(10 * time.Minute) // longer than any call of the store can last
}
