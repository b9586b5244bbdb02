//go:build unix

// Package nodeproc runs a test's nodes as real processes, which can be killed. A node is the test
// binary, executed again. The nodes and the test report on one pipe, which puts their events in order.
package nodeproc

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
)

// configEnv holds a node's configuration when the test binary is to be that node.
const configEnv = "SUNDIAL_TEST_NODE"

// Main is a package's TestMain. In a node it calls serve, whose context ends with SIGTERM.
func Main[Config any](m *testing.M, serve func(context.Context, Config) error) {
	encoded, isNode := os.LookupEnv(configEnv)
	if !isNode {
		m.Run()
		return
	}
	go func() { // a node must not outlive its test
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	var config Config
	err := json.Unmarshal([]byte(encoded), &config)
	if err == nil {
		err = serve(ctx, config)
	}
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// Report sends an event from a node to its test.
func Report(event any) { write(os.Stdout, event) }

// write makes one short write, which a pipe keeps whole.
func write(pipe *os.File, event any) {
	if err := json.NewEncoder(pipe).Encode(event); err != nil {
		panic(err)
	}
}

// A Group is one test's nodes. Any goroutine may call Events and Report; the other methods are for one at a time.
type Group[Event any] struct {
	t      testing.TB
	log    io.Writer
	pipe   *os.File
	live   map[string]*exec.Cmd
	events atomic.Pointer[[]Event]
}

// NewGroup returns a Group with no nodes. They log to log, and are killed when the test ends.
func NewGroup[Event any](t testing.TB, log io.Writer) *Group[Event] {
	from, to, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	g := &Group[Event]{t: t, log: log, pipe: to, live: map[string]*exec.Cmd{}}
	g.events.Store(new([]Event))
	go g.read(from)
	t.Cleanup(func() {
		for _, name := range g.Live() {
			g.Kill(name)
		}
		_ = to.Close()
	})
	return g
}

func (g *Group[Event]) read(pipe *os.File) {
	defer pipe.Close()
	for decoder := json.NewDecoder(pipe); ; {
		var event Event
		if decoder.Decode(&event) != nil {
			return
		}
		g.events.Store(new(append(g.Events(), event)))
	}
}

// Events returns those so far, in order. The caller must not change them.
func (g *Group[Event]) Events() []Event { return *g.events.Load() }

// Report adds an event of the test's own, after all that the nodes have reported.
func (g *Group[Event]) Report(event Event) { write(g.pipe, event) }

// Start starts a node, whose serve function is given config.
func (g *Group[Event]) Start(name string, config any) {
	g.t.Helper()
	encoded, err := json.Marshal(config)
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), configEnv+"="+string(encoded), "GORACE=atexit_sleep_ms=0"), g.pipe, g.log
	if err == nil {
		_, err = cmd.StdinPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		g.t.Fatal(err)
	}
	g.live[name] = cmd
}

// Live returns the names of the nodes that have not been ended, sorted.
func (g *Group[Event]) Live() []string { return slices.Sorted(maps.Keys(g.live)) }

// Pid returns the process id of a live node.
func (g *Group[Event]) Pid(name string) int { return g.live[name].Process.Pid }

// Kill ends a node with SIGKILL. It fails the test if the node had ended by itself.
func (g *Group[Event]) Kill(name string) {
	if state := g.end(name, syscall.SIGKILL); state.Exited() {
		g.t.Errorf("%s had ended by itself: %v", name, state)
	}
}

// Stop ends a node with SIGTERM. It fails the test unless the node stops cleanly.
func (g *Group[Event]) Stop(name string) {
	if state := g.end(name, syscall.SIGTERM); !state.Success() {
		g.t.Errorf("%s did not stop cleanly: %v", name, state)
	}
}

func (g *Group[Event]) end(name string, signal os.Signal) *os.ProcessState {
	cmd := g.live[name]
	delete(g.live, name)
	_, _ = cmd.Process.Signal(signal), cmd.Wait() // ProcessState tells what happened
	return cmd.ProcessState
}
