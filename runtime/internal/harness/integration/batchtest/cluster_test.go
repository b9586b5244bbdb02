//go:build unix

package batchtest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// A cluster is one app's nodes, and an operator's scheduler that runs nothing.
type cluster struct {
	testing.TB
	settings settings
	operator *sundial.Scheduler
	pipe     *os.File
	live     map[string]node
	count    int
	log      atomic.Pointer[[]event]
}

type node struct {
	*exec.Cmd
	role string
}

// newCluster starts a node for each role.
func newCluster(t testing.TB, s settings, roles ...string) *cluster {
	c := &cluster{TB: t, settings: s, live: map[string]node{}}
	c.log.Store(new([]event))
	store, connection, err := s.open()
	c.must(err)
	c.operator, err = sundial.New(sundial.Config{App: s.App, Store: store}, nil)
	c.must(err)
	var from *os.File
	from, c.pipe, err = os.Pipe()
	c.must(err)
	go func() {
		defer from.Close()
		for lines := bufio.NewScanner(from); lines.Scan(); {
			var e event
			if json.Unmarshal(lines.Bytes(), &e) == nil {
				c.log.Store(new(append(c.events(), e)))
			}
		}
	}()
	t.Cleanup(func() {
		for name := range c.live {
			c.kill(name)
		}
		_, _ = c.pipe.Close(), connection.Close()
	})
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
func (c *cluster) events() []event { return *c.log.Load() }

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
	encoded, err := json.Marshal(s)
	c.must(err)
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), nodeEnv+"="+string(encoded), "GORACE=atexit_sleep_ms=0"), c.pipe, c.Output()
	_, err = cmd.StdinPipe()
	c.must(err)
	c.must(cmd.Start())
	c.live[s.Node] = node{cmd, role}
}

func (c *cluster) awaitJoined() {
	c.await("the nodes to join", func() bool {
		status, _ := c.operator.Cluster(c.Context()) // it is asked again after an error
		absent := maps.Clone(c.live)
		for _, joined := range status.Nodes {
			delete(absent, joined.Name)
		}
		return len(absent) == 0
	})
}

func (c *cluster) kill(name string) {
	event{Kind: killed, Node: name}.write(c.pipe)
	if n := c.signal(name, syscall.SIGKILL); n.ProcessState.Exited() {
		c.Errorf("%s had ended by itself: %v", name, n.ProcessState)
	}
}

// signal returns when the node has ended.
func (c *cluster) signal(name string, signal os.Signal) node {
	n := c.live[name]
	delete(c.live, name)
	_, _ = n.Process.Signal(signal), n.Wait() // ProcessState tells what happened
	return n
}

// crash kills the node of the next event that fits, and replaces it.
func (c *cluster) crash(fits func(event) bool) {
	name := c.awaitEvent("a node to kill", func(e event) bool { return c.live[e.Node].Cmd != nil && fits(e) }).Node
	role := c.live[name].role
	c.kill(name)
	c.start(role)
}

// deploy replaces the nodes with those of a new build, one at a time.
func (c *cluster) deploy() {
	c.settings.Build += "next"
	for _, name := range slices.Sorted(maps.Keys(c.live)) {
		c.start(c.live[name].role)
		c.awaitJoined()
		if n := c.signal(name, syscall.SIGTERM); !n.ProcessState.Success() {
			c.Errorf("%s did not stop cleanly: %v", name, n.ProcessState)
		}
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
