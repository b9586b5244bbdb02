//go:build unix

package instancetest

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
)

var full = flag.Bool("full", false, "run 100,000 instances, with the default lease")

func sized[T any](small, large T) T {
	if *full {
		return large
	}
	return small
}

// A cluster is one app: its nodes, and the test's own client and scheduler, which run nothing.
type cluster struct {
	testing.TB
	config     nodeConfig
	store      backend.Store
	connection io.Closer
	client     *sundial.Client
	operator   *sundial.Scheduler

	pipe, log *os.File
	nodes     map[string]*exec.Cmd // those that are alive
	started   int

	mu      sync.Mutex
	reports []report
}

func newCluster(t testing.TB, config nodeConfig) *cluster {
	c := &cluster{TB: t, config: config, nodes: map[string]*exec.Cmd{}}
	var err error
	c.store, c.connection, err = config.Store.open()
	c.check(err)
	c.client, err = sundial.NewClient(config.App, c.store)
	c.check(err)
	c.operator, err = sundial.New(sundial.Config{App: config.App, Store: c.store}, nil)
	c.check(err)
	c.log, err = os.Create(filepath.Join(t.TempDir(), "nodes.log"))
	c.check(err)
	var reports *os.File
	reports, c.pipe, err = os.Pipe()
	c.check(err)
	go c.read(reports)
	t.Cleanup(c.close)
	return c
}

func (c *cluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) read(pipe *os.File) {
	defer pipe.Close()
	for decoder := json.NewDecoder(pipe); ; {
		var r report
		if decoder.Decode(&r) != nil {
			return
		}
		c.mu.Lock()
		c.reports = append(c.reports, r)
		c.mu.Unlock()
	}
}

// seen returns the reports so far. The caller must not change them.
func (c *cluster) seen() []report {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reports
}

func (c *cluster) close() {
	for name := range c.nodes {
		c.kill(name)
	}
	if text, _ := os.ReadFile(c.log.Name()); c.Failed() || *full {
		c.Logf("the nodes logged %d bytes, ending:\n%s", len(text), text[max(0, len(text)-2000):])
	}
	_, _, _ = c.pipe.Close(), c.log.Close(), c.connection.Close()
}

func (c *cluster) start() (name string) {
	c.started++
	config := c.config
	config.Name = fmt.Sprint("node", c.started)
	encoded, err := json.Marshal(config)
	c.check(err)
	node := exec.Command(os.Args[0])
	node.Env, node.Stdout, node.Stderr = append(os.Environ(), asNode+"="+string(encoded)), c.pipe, c.log
	_, err = node.StdinPipe()
	c.check(err)
	c.check(node.Start())
	c.nodes[config.Name] = node
	return config.Name
}

// startAll starts nodes, and returns when they have all joined.
func (c *cluster) startAll(count int) {
	for range count {
		c.start()
	}
	c.await("the nodes to join", func() bool {
		status, err := c.operator.Cluster(c.Context())
		return err == nil && len(slices.DeleteFunc(status.Nodes, func(n sundial.NodeStatus) bool { return c.nodes[n.Name] == nil })) == len(c.nodes)
	})
}

func (c *cluster) kill(name string) {
	node := c.nodes[name]
	delete(c.nodes, name)
	_ = node.Process.Kill() // Wait tells if it had ended
	if _ = node.Wait(); node.ProcessState.Exited() {
		c.Errorf("%s had ended by itself: %v", name, node.ProcessState)
	}
}

// await polls, and spends at most a fifth of its time on that.
func (c *cluster) await(what string, done func() bool) {
	c.Helper()
	patience := 2 * time.Minute
	if _, benchmark := c.TB.(*testing.B); benchmark || *full {
		patience = time.Hour
	}
	for deadline := time.Now().Add(patience); ; {
		began := time.Now()
		if done() {
			return
		}
		if began.After(deadline) {
			c.Fatalf("gave up waiting for %s, after %d reports", what, len(c.seen()))
		}
		time.Sleep(min(5*time.Millisecond+4*time.Since(began), 2*time.Second))
	}
}

// awaitStart returns the first start of an instance.
func (c *cluster) awaitStart(id string) (start report) {
	c.Helper()
	c.await(id+" to start", func() bool {
		reports := c.seen()
		n := slices.IndexFunc(reports, func(r report) bool { return r.ID == id })
		if n >= 0 {
			start = reports[n]
		}
		return n >= 0
	})
	return start
}

// persist repeats a call after an error, as any caller may. It is safe outside the test's goroutine.
func (c *cluster) persist(call func() error) {
	c.Helper()
	for tries := 1; ; tries++ {
		err := call()
		if err == nil || c.Context().Err() != nil {
			return
		}
		if c.Logf("a call failed: %v", err); tries == 20 {
			c.Errorf("it failed %d times", tries)
			return
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func (c *cluster) schedule(task handle, instances ...instance) {
	c.Helper()
	for batch := range slices.Chunk(instances, backend.MaxBatch) {
		c.persist(func() error { return task.Schedule(c.Context(), c.client, batch...) })
	}
}

// idOf gives ids whose byte order is that of their numbers.
func idOf(n int) string { return fmt.Sprintf("order-%010d", n) }

func numberOf(id string) (n int) {
	_, _ = fmt.Sscanf(id, "order-%d", &n) // any other id counts as 0
	return n
}
