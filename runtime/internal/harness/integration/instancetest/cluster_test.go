//go:build unix

package instancetest

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/harness/integration/nodeproc"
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

	nodes   *nodeproc.Group[report]
	started int
}

func newCluster(t testing.TB, config nodeConfig) *cluster {
	c := &cluster{TB: t, config: config}
	c.store, c.connection = config.Store.OpenFor(t)
	var err error
	c.client, err = sundial.NewClient(config.App, c.store)
	c.check(err)
	c.operator, err = sundial.New(sundial.Config{App: config.App, Store: c.store}, nil)
	c.check(err)
	log, err := os.Create(filepath.Join(t.TempDir(), "nodes.log"))
	c.check(err)
	t.Cleanup(func() {
		if text, _ := os.ReadFile(log.Name()); c.Failed() || *full {
			c.Logf("the nodes logged %d bytes, ending:\n%s", len(text), text[max(0, len(text)-2000):])
		}
		_ = log.Close()
	})
	c.nodes = nodeproc.NewGroup[report](t, log)
	return c
}

func (c *cluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// seen returns the reports so far. The caller must not change them.
func (c *cluster) seen() []report { return c.nodes.Events() }

func (c *cluster) alive(name string) bool { return slices.Contains(c.nodes.Live(), name) }

func (c *cluster) start() (name string) {
	c.started++
	config := c.config
	config.Name = fmt.Sprint("node", c.started)
	c.nodes.Start(config.Name, config)
	return config.Name
}

// startAll starts nodes, and returns when they have all joined.
func (c *cluster) startAll(count int) {
	for range count {
		c.start()
	}
	c.await("the nodes to join", func() bool {
		status, err := c.operator.Cluster(c.Context())
		return err == nil && len(slices.DeleteFunc(status.Nodes, func(n sundial.NodeStatus) bool { return !c.alive(n.Name) })) == len(c.nodes.Live())
	})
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
