//go:build unix

package featuretest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/admin"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/harness/integration/nodeproc"
)

const token = "the-benchmark's-own-token-0123456789"

type order struct{ Number int }

var orders = sundial.Handle[order]{Task: "orders"}

// An app is one running node, and each interface to it.
type app struct {
	size
	b       *testing.B
	ctx     context.Context
	config  sundial.Config
	tasks   []sundial.Task
	next    backend.Store // where it moves to
	node    *sundial.Scheduler
	client  *sundial.Client
	remote  *admin.Client
	server  *httptest.Server
	command string
	dir     string
	later   time.Time
}

func startApp(b *testing.B, size size, from, to nodeproc.Endpoint, command string) *app {
	a := &app{size: size, b: b, ctx: b.Context(), tasks: size.tasks(), command: command, dir: b.TempDir(), later: time.Now().Add(24 * time.Hour)}
	a.config = sundial.Config{App: fmt.Sprint("shop", size.instances), Zone: time.UTC, Drain: time.Millisecond, Logger: slog.New(slog.DiscardHandler)}
	a.config.Store, _ = from.OpenFor(b)
	a.next, _ = to.OpenFor(b)
	must(b, a.join())
	handler, err := admin.New(a.node, admin.Config{Auth: admin.Token(token)})
	must(b, err)
	a.server = httptest.NewServer(handler)
	a.remote, err = admin.NewClient(a.server.URL, token)
	must(b, err)
	a.client, err = sundial.NewClient(a.config.App, a.config.Store)
	must(b, err)
	must(b, a.schedule("o", size.instances-size.failed, a.later))
	must(b, a.fail())
	return a
}

func (s size) tasks() []sundial.Task {
	const yearly = "0 0 0 1 1 ?"
	succeed := func(context.Context) error { return nil }
	tasks := []sundial.Task{
		{Name: "orders", Per: "order", Func: func(context.Context) error { return errors.New("declined") }},
		{Name: "ledger", Cron: "0 0 0 * * ?", Func: func(ctx context.Context) error { <-ctx.Done(); return nil }}, // so a backfill stays
		{Name: "link0", Cron: yearly, Func: succeed},
		{Name: "once", Cron: yearly, Func: succeed},
	}
	for n := 1; n < s.chain; n++ {
		tasks = append(tasks, sundial.Task{Name: fmt.Sprint("link", n), After: []string{fmt.Sprint("link", n-1)}, Func: succeed})
	}
	for n := range s.controls {
		tasks = append(tasks, sundial.Task{Name: fmt.Sprint("t", n), Cron: yearly, Func: succeed})
	}
	return tasks
}

// join starts a node, and waits until the store lists it.
func (a *app) join() (err error) {
	if a.node, err = sundial.New(a.config, a.tasks); err != nil {
		return err
	}
	if err := a.node.Start(a.ctx); err != nil {
		return err
	}
	return await(func() (bool, error) {
		cluster, err := a.node.Cluster(a.ctx)
		return len(cluster.Nodes) > 0, err
	})
}

func (a *app) stop() {
	a.server.Close()
	must(a.b, a.node.Shutdown(a.ctx))
}

func await(done func() (bool, error)) error {
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if ok, err := done(); ok && err == nil {
			return nil
		} else if time.Since(began) > time.Minute {
			return errors.Join(errors.New("waited for a minute"), err)
		}
	}
}

func (a *app) schedule(prefix string, count int, at time.Time) error {
	instances := make([]sundial.Instance[order], count)
	for n := range instances {
		instances[n] = sundial.Instance[order]{ID: fmt.Sprint(prefix, n), At: at, Args: order{n}}
	}
	return orders.Schedule(a.ctx, a.client, instances...)
}

// fail returns once the app has its failed instances, and none is about to run.
func (a *app) fail() error {
	return await(func() (bool, error) {
		status, err := a.node.Task(a.ctx, orders.Task)
		if err != nil || status.Instances.Due+status.Instances.Running > 0 {
			return false, err
		}
		if status.Instances.Failed == a.failed {
			return true, nil
		}
		return false, a.schedule("failed", a.failed, time.Now().Add(-time.Second))
	})
}

func (a *app) execute(line string) error {
	cmd := exec.CommandContext(a.ctx, a.command, strings.Fields(line)...)
	cmd.Dir, cmd.Env = a.dir, append(os.Environ(), "SUNDIAL_URL="+a.server.URL, "SUNDIAL_TOKEN="+token)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}
