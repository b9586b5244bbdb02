//go:build unix

package instancetest

import (
	"context"
	"log/slog"
	"os"
	"sync/atomic"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/internal/harness/integration/nodeproc"
)

type nodeConfig struct {
	App, Name string
	Store     nodeproc.Endpoint
	Lease     time.Duration
	Parallel  int
}

// work is an instance's arguments.
type work struct {
	Sleep time.Duration `json:"sleep,omitempty"`
	// Hang makes the first attempt last until its context ends.
	Hang bool `json:"hang,omitempty"`
}

type (
	handle   = sundial.Handle[work]
	instance = sundial.Instance[work]
)

// The two tasks differ only in that a lost run of the second is rerun.
var once, retried = handle{Task: "once"}, handle{Task: "retried"}

// A report is one line on the pipe: a start or, with no Node, a removal.
type report struct {
	Task, ID, Node, Key string
	Tick, At            time.Time
	Attempt             int
	Running             int64 // the task's runs on that node, with this one
}

func TestMain(m *testing.M) { nodeproc.Main(m, runNode) }

func runNode(ctx context.Context, config nodeConfig) error {
	store, _, err := config.Store.Open()
	if err != nil {
		return err
	}
	scheduler, err := sundial.New(sundial.Config{
		App: config.App, Node: config.Name, Store: store, Lease: config.Lease,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}, []sundial.Task{
		{Name: once.Task, Per: "order", Parallel: config.Parallel, Func: reportAndWork()},
		{Name: retried.Task, Per: "order", Parallel: config.Parallel, Func: reportAndWork(), Retries: 3},
	})
	if err != nil {
		return err
	}
	return scheduler.Run(ctx)
}

func reportAndWork() func(context.Context) error {
	var running atomic.Int64
	return sundial.AdaptArgs(func(ctx context.Context, w work) error {
		count, run := running.Add(1), sundial.RunFrom(ctx)
		defer running.Add(-1)
		nodeproc.Report(report{run.Task, run.Instance, run.Node, run.Key, run.ScheduledAt, time.Now(), run.Attempt, count})
		if w.Hang && run.Attempt == 1 {
			<-ctx.Done()
			return context.Cause(ctx)
		}
		time.Sleep(w.Sleep)
		return nil
	})
}
