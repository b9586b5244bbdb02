//go:build unix

package batchtest

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend/zklock"
	"github.com/sundial-cron/sundial/runtime/internal/harness/integration/nodeproc"
)

// servers say how to reach a store and, if it is not the store's own, a locker.
type servers struct {
	nodeproc.Endpoint
	ZooKeeper string
}

type settings struct {
	servers
	// App also chooses the tasks; see programs.
	App, Node, Role, Build string
	MaxRuns                int
}

var programs = map[string]func() []sundial.Task{
	"chain": chainTasks, "shards": shardTasks, "group": groupTasks, "limit": limitTasks, "links": linkTasks, "instant": instantTasks,
}

type eventKind string

const (
	started  eventKind = "started"
	ended    eventKind = "ended"
	starved  eventKind = "starved" // ended, after its node had stalled for most of a lease
	stepping eventKind = "stepping"
	saved    eventKind = "saved"
	killed   eventKind = "killed" // the test's own, just before it kills the node
)

// An event is one line on the pipe.
type event struct {
	Kind                 eventKind
	Node, Task, Key      string
	Tick, At             time.Time
	Attempt, Shard, Step int
}

func emit(run sundial.Run, kind eventKind, step int) {
	nodeproc.Report(event{kind, run.Node, run.Task, run.Key, run.ScheduledAt.UTC(), time.Now(), run.Attempt, run.Shard, step})
}

// reported returns a function that reports its start and end.
func reported(work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		run, end := sundial.RunFrom(ctx), ended
		emit(run, started, 0)
		err := work(ctx)
		if errors.Is(context.Cause(ctx), sundial.ErrMutexLost) {
			end = starved
		}
		emit(run, end, 0)
		return err
	}
}

// sleeping fails only if its context has ended before it begins, so that a stall makes no timeout.
func sleeping(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		err := ctx.Err()
		time.Sleep(d)
		return err
	}
}

func TestMain(m *testing.M) { nodeproc.Main(m, serve) }

func serve(ctx context.Context, s settings) error {
	store, _, err := s.Open()
	if err != nil {
		return err
	}
	config := sundial.Config{
		App: s.App, Node: s.Node, Store: store, Roles: []string{s.Role}, MaxRuns: s.MaxRuns,
		Lease: 3 * time.Second, Drain: 500 * time.Millisecond, HistoryCount: 1000,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if s.ZooKeeper != "" {
		config.Locker = zklock.New([]string{s.ZooKeeper})
	}
	tasks := programs[s.App]()
	tasks[0].Description = s.Build
	scheduler, err := sundial.New(config, tasks)
	if err != nil {
		return err
	}
	return scheduler.Run(ctx)
}
