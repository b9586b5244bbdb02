//go:build unix

package batchtest

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/internal/harness/integration/nodeproc"
)

// A cluster is one app's nodes, and an operator's scheduler that runs nothing.
type cluster struct {
	testing.TB
	settings settings
	operator *sundial.Scheduler
	nodes    *nodeproc.Group[event]
	roles    map[string]string // of the live nodes
	count    int
}

// newCluster starts a node for each role.
func newCluster(t testing.TB, s settings, roles ...string) *cluster {
	store, _ := s.OpenFor(t)
	operator, err := sundial.New(sundial.Config{App: s.App, Store: store}, nil)
	c := &cluster{TB: t, settings: s, operator: operator, nodes: nodeproc.NewGroup[event](t, t.Output()), roles: map[string]string{}}
	c.must(err)
	for _, role := range roles {
		c.start(role)
	}
	c.awaitJoined()
	return c
}

func (c *cluster) must(err error) {
	if c.Helper(); err != nil {
		c.Fatal(err)
	}
}

// events returns those so far, in order.
func (c *cluster) events() []event { return c.nodes.Events() }

func (c *cluster) await(what string, done func() bool) {
	c.Helper()
	for begun := time.Now(); !done(); time.Sleep(10*time.Millisecond + time.Since(begun)/50) {
		if time.Since(begun) > 2*time.Minute {
			c.Fatalf("still waiting for %s, after %d events", what, len(c.events()))
		}
	}
}

// awaitEvent returns the first event from now on that fits.
func (c *cluster) awaitEvent(what string, fits func(event) bool) (found event) {
	c.Helper()
	from := len(c.events())
	c.await(what, func() bool {
		for events := c.events(); from < len(events); from++ {
			if found = events[from]; fits(found) {
				return true
			}
		}
		return false
	})
	return found
}

func (c *cluster) start(role string) {
	c.count++
	s := c.settings
	s.Node, s.Role = fmt.Sprint(s.App, c.count), role
	c.nodes.Start(s.Node, s)
	c.roles[s.Node] = role
}

func (c *cluster) awaitJoined() {
	c.await("the nodes to join", func() bool {
		status, _ := c.operator.Cluster(c.Context()) // it is asked again after an error
		absent := maps.Clone(c.roles)
		for _, joined := range status.Nodes {
			delete(absent, joined.Name)
		}
		return len(absent) == 0
	})
}

// crash kills the node of the next event that fits, and replaces it.
func (c *cluster) crash(fits func(event) bool) {
	name := c.awaitEvent("a node to kill", func(e event) bool { return slices.Contains(c.nodes.Live(), e.Node) && fits(e) }).Node
	role := c.roles[name]
	c.nodes.Report(event{Kind: killed, Node: name})
	c.nodes.Kill(name)
	delete(c.roles, name)
	c.start(role)
}

// deploy replaces the nodes with those of a new build, one at a time.
func (c *cluster) deploy() {
	c.settings.Build += "next"
	for _, name := range c.nodes.Live() {
		c.start(c.roles[name])
		c.awaitJoined()
		c.nodes.Stop(name)
		delete(c.roles, name)
	}
}

// history returns a task's records, newest first.
func (c *cluster) history(task string) (records []sundial.Record) {
	c.await("the history of "+task, func() bool {
		var err error
		records, err = c.operator.History(c.Context(), task)
		return err == nil
	})
	return records
}

// awaitEnd returns the record that ends a task's run.
func (c *cluster) awaitEnd(task string, tick time.Time) (last sundial.Record) {
	c.Helper()
	c.await(fmt.Sprint("the end of ", task, " at ", tick), func() bool {
		return slices.ContainsFunc(c.history(task), func(r sundial.Record) bool {
			last = r
			return r.ScheduledAt.Equal(tick) && !r.EndedAt.IsZero() && r.Outcome != sundial.Lost
		})
	})
	return last
}

// An attempt identifies one call of a function.
type attempt struct {
	key    string
	number int
}

// mostAtOnce returns the most runs that went on together under one name. It leaves out those that were
// cancelled for a lost mutex, since a node that is starved of CPU cannot stop them in time.
func mostAtOnce(events []event, name func(event) string) (most int) {
	open, dead, left := map[attempt]event{}, map[string]bool{}, map[attempt]bool{}
	for _, e := range events {
		left[attempt{e.Key, e.Attempt}] = e.Kind == starved
	}
	for _, e := range events {
		switch id := (attempt{e.Key, e.Attempt}); {
		case e.Kind == killed:
			dead[e.Node] = true
			maps.DeleteFunc(open, func(_ attempt, start event) bool { return start.Node == e.Node })
		case e.Kind == ended:
			delete(open, id)
		case e.Kind == started && !dead[e.Node] && !left[id]:
			open[id] = e
			together := 0
			for _, other := range open {
				if name(other) == name(e) {
					together++
				}
			}
			most = max(most, together)
		}
	}
	return most
}
