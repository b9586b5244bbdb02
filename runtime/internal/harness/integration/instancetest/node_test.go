//go:build unix

package instancetest

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"log/slog"
	"os"
	"sync/atomic"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// asNode holds a nodeConfig when the test binary is to be a node.
const asNode = "INSTANCETEST_NODE"

type nodeConfig struct {
	App, Name string
	Store     endpoint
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

func (r report) send(pipe *os.File) error { return json.NewEncoder(pipe).Encode(r) } // one short write, which a pipe keeps whole

func TestMain(m *testing.M) {
	if config := os.Getenv(asNode); config == "" {
		m.Run()
	} else if err := runNode(config); err != nil {
		log.Fatal(err)
	}
}

func runNode(encoded string) error {
	var config nodeConfig
	if err := json.Unmarshal([]byte(encoded), &config); err != nil {
		return err
	}
	go func() { // it must not outlive the test
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	store, _, err := config.Store.open()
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
	return scheduler.Run(context.Background())
}

func reportAndWork() func(context.Context) error {
	var running atomic.Int64
	return sundial.AdaptArgs(func(ctx context.Context, w work) error {
		count, run := running.Add(1), sundial.RunFrom(ctx)
		defer running.Add(-1)
		err := report{run.Task, run.Instance, run.Node, run.Key, run.ScheduledAt, time.Now(), run.Attempt, count}.send(os.Stdout)
		if w.Hang && run.Attempt == 1 {
			<-ctx.Done()
			return context.Cause(ctx)
		}
		time.Sleep(w.Sleep)
		return err
	})
}
