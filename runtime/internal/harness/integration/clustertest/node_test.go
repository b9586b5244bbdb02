//go:build unix

package clustertest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
)

// This file, connect_test.go, call_test.go and ledger_test.go are also built against the first
// release, so they use only the API that it had.

// nodeEnv holds a spec as JSON, and makes the test binary a node.
const nodeEnv = "SUNDIAL_TEST_NODE"

// The signals that a node answers, beside SIGTERM.
const (
	tellHealth   = syscall.SIGUSR1
	setClockBack = syscall.SIGUSR2 // sets clockEnv
)

// clockEnv sets time.Now back a minute, in a program from buildWithLooseClock.
const clockEnv = "SUNDIAL_TEST_CLOCK_BACK"

// The regular tasks that a cluster has beside its instant ones.
const (
	longTask       = "long"       // runs for as long as the file spec.Hold exists
	pausedTask     = "paused"     // the operator pauses it
	overriddenTask = "overridden" // the operator moves it from the odd seconds to the even ones
	eachTask       = "each"       // on=each
)

// A spec is all that a node is told.
type spec struct {
	App, Node     string
	Store, Locker endpoint
	Placement     sundial.Placement
	Lease, Skew   time.Duration
	Instant       int  // how many instant tasks there are
	Each          bool // whether there is an eachTask
	Hold          string
	Drain         time.Duration
	Extra         []extraTask
	Finish        string // the file that ends the long runs of extra tasks
	Busy          string // the file that makes long runs compute instead of sleep
	Build         string // tells one deploy's tasks from another's
	CPUs          int    // GOMAXPROCS, unless zero
	LogInfo       bool   // whether to log more than warnings
	DieAtWrite    int    // the node kills itself after this many writes to the store, unless zero
	Call          *call  // what to do instead of being a node
}

// An extraTask is one that only some scenarios have. Its history is not audited.
type extraTask struct {
	Name, Cron, Every, Delay string
	Retries                  int
	Catchup                  sundial.Catchup
	Long                     bool // it runs until the file spec.Finish exists
}

func TestMain(m *testing.M) {
	encoded, isNode := os.LookupEnv(nodeEnv)
	if !isNode {
		m.Run()
		return
	}
	if err := serve(encoded); err != nil {
		log.Fatal(err)
	}
}

// serve is the life of a node. SIGTERM drains it.
func serve(encoded string) error {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // ends when the test does, however it does
		os.Exit(1)
	}()
	var s spec
	if err := json.Unmarshal([]byte(encoded), &s); err != nil {
		return err
	}
	runtime.GOMAXPROCS(s.CPUs)
	scheduler, _, err := s.scheduler()
	if err != nil {
		return err
	}
	if s.Call != nil {
		return s.Call.answer(scheduler)
	}
	go s.watchMachine()
	s.answerSignals(scheduler)
	scheduler.OnEvent(func(e sundial.Event) {
		if e.Record.Task == "" {
			s.tell(report{Kind: e.Kind, Text: text(scheduler.Health())})
		}
	})
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	s.tell(report{Kind: running})
	s.tell(report{Kind: returned, Text: text(scheduler.Run(ctx))})
	return nil
}

func (s spec) answerSignals(scheduler *sundial.Scheduler) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, tellHealth, setClockBack)
	go func() {
		for received := range signals {
			if received == tellHealth {
				s.tell(report{Kind: health, Text: text(scheduler.Health())})
			} else if err := os.Setenv(clockEnv, "1"); err != nil {
				log.Fatal(err)
			}
		}
	}()
}

// A dyingStore kills its process just after a number of writes.
type dyingStore struct {
	backend.Store
	writesLeft atomic.Int64
}

func (s *dyingStore) Sync(ctx context.Context, app string, beat backend.Beat) (backend.Pulse, error) {
	if beat.ID != "" {
		defer s.countWrite()
	}
	return s.Store.Sync(ctx, app, beat)
}

func (s *dyingStore) Swap(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error) {
	defer s.countWrite()
	return s.Store.Swap(ctx, app, writes)
}

func (s *dyingStore) countWrite() {
	if s.writesLeft.Add(-1) <= 0 {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL) // a process may always kill itself
		select {}
	}
}

func (s spec) scheduler() (*sundial.Scheduler, *connections, error) {
	open := new(connections)
	store, locker, err := open.both(s.Store, s.Locker)
	if err != nil {
		return nil, open, err
	}
	if s.DieAtWrite > 0 {
		dying := &dyingStore{Store: store}
		dying.writesLeft.Store(int64(s.DieAtWrite))
		store, locker = dying, store.(backend.Locker)
	}
	level := slog.LevelWarn
	if s.LogInfo {
		level = slog.LevelInfo
	}
	scheduler, err := sundial.New(sundial.Config{
		App: s.App, Drain: s.Drain, Node: s.Node, Store: store, Locker: locker, Placement: s.Placement, Lease: s.Lease,
		Zone: time.UTC, HistoryCount: 10_000,
		Now:    func() time.Time { return time.Now().Add(s.Skew) },
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})),
	}, s.tasks())
	return scheduler, open, err
}

const everySecond = "* * * * * *"

func (s spec) tasks() []sundial.Task {
	tasks := s.regularTasks()
	for _, e := range s.Extra {
		tasks = append(tasks, sundial.Task{
			Name: e.Name, Description: s.Build, Cron: e.Cron, Every: e.Every, Delay: e.Delay, Retries: e.Retries, Catchup: e.Catchup,
			Func: func(ctx context.Context) error {
				return s.workWhile(ctx, func() bool { return e.Long && !exists(s.Finish) })
			},
		})
	}
	return tasks
}

func (s spec) regularTasks() []sundial.Task {
	tasks := []sundial.Task{
		{Name: longTask, Cron: everySecond, Func: s.work},
		{Name: pausedTask, Cron: everySecond, Func: s.work},
		{Name: overriddenTask, Cron: "1/2 * * * * *", Func: s.work},
	}
	if s.Each {
		tasks = append(tasks, sundial.Task{Name: eachTask, Cron: everySecond, On: sundial.OnEach, Func: s.work})
	}
	for _, name := range s.instantTasks() {
		tasks = append(tasks, sundial.Task{Name: name, Cron: everySecond, Func: s.work})
	}
	return tasks
}

func (s spec) instantTasks() (names []string) {
	for i := range s.Instant {
		names = append(names, fmt.Sprintf("instant-%02d", i))
	}
	return names
}

// work is the function of every regular task.
func (s spec) work(ctx context.Context) error {
	return s.workWhile(ctx, func() bool { return sundial.RunFrom(ctx).Task == longTask && exists(s.Hold) })
}

func (s spec) workWhile(ctx context.Context, held func() bool) (err error) {
	run := sundial.RunFrom(ctx)
	r := report{Kind: started, Task: run.Task, Tick: run.ScheduledAt, Fence: run.Fence, Attempt: run.Attempt, Held: held()}
	s.tell(r)
	for r.Held && err == nil && held() {
		until := time.Now().Add(50 * time.Millisecond)
		for busy := exists(s.Busy); busy && time.Now().Before(until); {
			continue
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(until)):
		}
		err = context.Cause(ctx)
	}
	r.Kind, r.Text = ended, text(err)
	s.tell(r)
	return err
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// watchMachine reports whenever this process is woken late.
func (s spec) watchMachine() {
	const nap, worthTelling = 50 * time.Millisecond, 10 * time.Millisecond
	for {
		before := time.Now()
		time.Sleep(nap)
		if lag := time.Since(before) - nap; lag > worthTelling {
			s.tell(report{Kind: lagged, Lag: lag})
		}
	}
}

func (s spec) tell(r report) {
	r.Node = s.Node
	if err := r.send(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func text(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
