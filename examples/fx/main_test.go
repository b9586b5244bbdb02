package main

import (
	"errors"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"go.uber.org/fx"
	"go.uber.org/fx/fxtest"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/admin"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
	"github.com/sundial-cron/sundial/runtime/sundialtest"
)

const token = "a token that is long enough for the console"

// A ledger passes on each line that is written to it. A nil one refuses them.
type ledger chan string

var errLocked = errors.New("the ledger is locked")

func (l ledger) Write(line []byte) (int, error) {
	if l == nil {
		return 0, sundial.Permanent(errLocked)
	}
	l <- string(line)
	return len(line), nil
}

func (l ledger) expect(t *testing.T, want string) {
	t.Helper()
	select {
	case line := <-l:
		if line != want+"\n" {
			t.Errorf("the ledger got %q, want %q", line, want)
		}
	case <-time.After(time.Minute):
		t.Fatalf("the ledger never got %q", want)
	}
}

func (l ledger) inProduction() fx.Option {
	return fx.Options(production, fx.Decorate(func() io.Writer { return l }), fx.NopLogger)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWebWorkerAndJob(t *testing.T) {
	t.Setenv("REDIS_URL", testserver.For(t, testserver.Redis).DSN())
	t.Setenv("SUNDIAL_TOKEN", token)
	t.Setenv("LISTEN", "127.0.0.1:0")
	onWeb, onWorker, onJob := make(ledger, 10), make(ledger, 10), make(ledger, 10)

	var listener net.Listener
	defer fxtest.New(t, onWeb.inProduction(), web, fx.Populate(&listener)).RequireStart().RequireStop()
	url := "http://" + listener.Addr().String()
	response, err := http.Post(url+"/orders/A-17", "", nil)
	check(t, err)
	check(t, response.Body.Close())

	node := fxtest.New(t, onWorker.inProduction(), worker).RequireStart()
	onWorker.expect(t, "confirmed A-17")
	console, err := admin.NewClient(url+"/ops/sundial", token)
	check(t, err)
	if status, err := console.Overview(t.Context()); err != nil || len(status.Cluster.Nodes) != 1 || status.Cluster.Nodes[0].Tasks != 2 {
		t.Errorf("the web's console shows %+v, %v; want the worker with its two tasks", status, err)
	}

	// The Job fails, is retried, and is then started once more.
	tick := time.Date(2020, time.January, 2, 1, 0, 0, 0, time.UTC)
	if err := runOnce(t.Context(), ledger(nil).inProduction(), "billing.settle", tick); !errors.Is(err, errLocked) {
		t.Errorf("the Job's error is %v", err)
	}
	for range 2 {
		check(t, runOnce(t.Context(), onJob.inProduction(), "billing.settle", tick))
	}
	onJob.expect(t, "settled 2020-01-01")

	node.RequireStop()
	if status, err := console.Overview(t.Context()); err != nil || len(status.Cluster.Nodes) != 0 {
		t.Errorf("the worker has not left: %+v, %v", status, err)
	}
	if len(onWeb) > 0 || len(onJob) > 0 {
		t.Errorf("the web made %d runs, and the Job %d more than one", len(onWeb), len(onJob))
	}
}

func TestSchedules(t *testing.T) {
	sundialtest.Run(t, sundialtest.Schedules(t, Tasks), func(t *testing.T, c *sundialtest.Cluster) {
		c.Advance(24 * time.Hour)
		c.ExpectTicks("billing.settle", time.Date(2000, time.January, 1, 1, 0, 0, 0, time.UTC))
	})
}
