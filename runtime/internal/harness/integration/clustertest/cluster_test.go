//go:build unix

package clustertest

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// patience bounds every wait for something that must happen, however busy the machine.
const patience = 90 * time.Second

// A cluster is the servers and the node processes of one scenario.
type cluster struct {
	*testing.T
	scenario
	servers  servers
	spec     spec
	operator *sundial.Scheduler // sees and controls the cluster, and runs nothing
	editor   editor             // makes the operator's edits
	program  string             // what the next node executes
	nodes    []*node            // the live ones, oldest first
	born     int
	pipe     *os.File
	logs     *os.File

	// recorded is the time since which history must be whole.
	recorded time.Time
	// seen holds the attempts that history has shown, and must go on showing.
	seen  map[slot]sundial.Record
	slips []slip

	mu      sync.Mutex
	reports ledger
}

// An editor is an operator of either release.
type editor interface {
	Pause(ctx context.Context, task string, d time.Duration, e sundial.Edit) error
	Override(ctx context.Context, task, schedule string, e sundial.Edit) error
}

// A node is one process.
type node struct {
	name   string
	skew   time.Duration
	proxy  *testserver.Proxy // its own way to the lock server, if the scenario is proxied
	cmd    *exec.Cmd
	exited chan struct{}
}

func newCluster(t *testing.T, s scenario) *cluster {
	dir := t.TempDir()
	c := &cluster{T: t, scenario: s, servers: s.backEnd(t), seen: map[slot]sundial.Record{}}
	c.spec = spec{
		App: cmp.Or(s.app, "faults"), Node: "operator", Store: c.servers.store, Locker: c.servers.locker, Placement: s.placement, Each: s.each,
		Lease: cmp.Or(s.lease, shortLease), Instant: cmp.Or(s.instant, 10), Hold: filepath.Join(dir, "hold"),
		Drain: s.drain, Extra: s.extra, Finish: filepath.Join(dir, "finish"), Busy: filepath.Join(dir, "busy"),
	}
	patient := c.spec
	patient.Lease = 0 // the default, which gives its calls of the store the most time
	operator, open, err := patient.scheduler()
	t.Cleanup(open.close)
	c.check(err)
	c.operator, c.editor = operator, operator
	c.program, err = os.Executable()
	c.check(err)

	c.logs, err = os.OpenFile(filepath.Join(dir, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	c.check(err)
	reports, pipe, err := os.Pipe()
	c.check(err)
	c.pipe = pipe
	var reading sync.WaitGroup
	reading.Go(func() { c.read(reports) })
	t.Cleanup(func() {
		_, _ = pipe.Close(), c.logs.Close()
		reading.Wait()
		if t.Failed() {
			t.Logf("the nodes' log:\n%s", c.log())
		}
	})
	return c
}

func (c *cluster) read(pipe *os.File) {
	defer pipe.Close()
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		var r report
		if err := json.Unmarshal(lines.Bytes(), &r); err != nil {
			c.Errorf("bad report %q: %v", lines.Text(), err)
		}
		c.mu.Lock()
		c.reports = append(c.reports, r)
		c.mu.Unlock()
	}
}

func (c *cluster) ledger() ledger {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reports
}

func (c *cluster) log() string {
	written, err := os.ReadFile(c.logs.Name())
	return string(written) + text(err)
}

// spawn starts a node, and does not wait for it to join.
func (c *cluster) spawn(skew time.Duration) *node {
	c.born++
	n := &node{name: fmt.Sprint("node-", c.born), skew: skew, exited: make(chan struct{})}
	s := c.spec
	s.Node, s.Skew = n.name, skew
	if c.proxied {
		locks := &s.Locker
		if locks.Kind == "" {
			locks = &s.Store
		}
		n.proxy = testserver.ProxyFor(c, locks.Addrs[0])
		locks.Addrs = []string{n.proxy.Addr}
	}
	n.cmd = c.command(c.program, s)
	n.cmd.Stdout, n.cmd.Stderr = c.pipe, c.logs
	// A frozen node cannot see its input end, but is hung up on once its group is orphaned.
	n.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.check(n.cmd.Start())
	go func() {
		defer close(n.exited)
		if _ = n.cmd.Wait(); n.cmd.ProcessState.ExitCode() > 0 {
			c.Errorf("%s crashed: %v", n.name, n.cmd.ProcessState)
		}
	}()
	c.Cleanup(n.kill)
	c.nodes = append(c.nodes, n)
	return n
}

// command prepares a process that ends when its standard input does, and so with the test.
func (c *cluster) command(program string, s spec) *exec.Cmd {
	encoded, err := json.Marshal(s)
	c.check(err)
	cmd := exec.Command(program)
	cmd.Env = append(os.Environ(), nodeEnv+"="+string(encoded), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	_, err = cmd.StdinPipe()
	c.check(err)
	return cmd
}

func (n *node) kill() {
	_ = n.cmd.Process.Kill() // fails only if it has already ended
	<-n.exited
}

// kill returns when the signal was sent.
func (c *cluster) kill(n *node) time.Time {
	at := time.Now()
	n.kill()
	c.check(report{Kind: killed, Node: n.name}.send(c.pipe))
	c.drop(n)
	return at
}

// awaitReturn waits for the node's process to end by itself, and returns the error of its Run.
func (c *cluster) awaitReturn(n *node) string {
	c.Helper()
	r := c.awaitFrom(n, time.Time{}, returned)
	<-n.exited
	c.drop(n)
	return r.Text
}

// stop shuts a node down gracefully.
func (c *cluster) stop(n *node) {
	c.Helper()
	c.signal(n, syscall.SIGTERM)
	c.awaitCleanReturn(n)
}

func (c *cluster) awaitCleanReturn(n *node) {
	c.Helper()
	if err := c.awaitReturn(n); err != "" {
		c.Fatalf("Run on %s returned %s", n.name, err)
	}
}

// health returns the error of the node's Health.
func (c *cluster) health(n *node) string {
	c.Helper()
	asked := time.Now()
	c.signal(n, tellHealth)
	return c.awaitFrom(n, asked, health).Text
}

func (c *cluster) drop(n *node) {
	c.nodes = slices.DeleteFunc(slices.Clone(c.nodes), func(live *node) bool { return live == n })
}

func (c *cluster) signal(n *node, signal syscall.Signal) { c.check(n.cmd.Process.Signal(signal)) }

// replace starts a node with the clock of one that has gone, and waits for it to join.
func (c *cluster) replace(gone *node) {
	c.Helper()
	c.awaitJoined(c.spawn(gone.skew))
}

// spawnAll starts the scenario's nodes, and does not wait for them to join.
func (c *cluster) spawnAll() (nodes []*node) {
	for _, skew := range c.skews {
		nodes = append(nodes, c.spawn(skew))
	}
	return nodes
}

func (c *cluster) awaitJoined(nodes ...*node) {
	c.Helper()
	for _, n := range nodes {
		c.awaitFrom(n, time.Time{}, sundial.EventJoined)
	}
}

func (c *cluster) node(name string) *node {
	c.Helper()
	i := slices.IndexFunc(c.nodes, func(n *node) bool { return n.name == name })
	if i < 0 {
		c.Fatalf("%q is no live node", name)
	}
	return c.nodes[i]
}

// eventually waits until try succeeds. If it gives up, it also shows any breach of safety, which may be the cause.
func (c *cluster) eventually(try func() error) {
	c.Helper()
	deadline := time.Now().Add(patience)
	for err := try(); err != nil; err = try() {
		if c.Failed() || time.Now().After(deadline) {
			c.refute(append(c.ledger().breaches(), "gave up waiting: "+err.Error()))
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// await returns the first matching report of a kind that is made after a time.
func (c *cluster) await(what string, from time.Time, kind sundial.EventKind, matches func(report) bool) (first report) {
	c.Helper()
	c.eventually(func() error {
		found := c.ledger().since(from, kind).where(matches)
		if len(found) == 0 {
			return fmt.Errorf("no report of %s", what)
		}
		first = found[0]
		return nil
	})
	return first
}

func (c *cluster) awaitFrom(n *node, from time.Time, kind sundial.EventKind) report {
	c.Helper()
	return c.await(fmt.Sprintf("%q from %s", kind, n.name), from, kind, func(r report) bool { return r.Node == n.name })
}

func (c *cluster) check(err error) {
	c.Helper()
	must(c.T, err)
}
