package redisstore_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
)

func (r *restartTest) peek() backend.Pulse {
	r.Helper()
	return must(r.store.Sync(r.Context(), app, backend.Beat{Peek: true}))(r.T)
}

// calls returns how often the server has been sent a command.
func (r *restartTest) calls(command string) (n int) {
	_, _ = fmt.Sscanf(r.info("Commandstats", "cmdstat_"+command), "calls=%d", &n) // it is absent if there were none
	return n
}

func (r *restartTest) scripts() int { return r.calls("eval") + r.calls("evalsha") }

func TestAPeekRunsNoScript(t *testing.T) {
	r := newRestartTest(t, releasedRights)
	pulse(t, r.store)
	before := r.scripts()
	if got := r.peek(); len(got.Members) != 1 || got.IndexVersion == 0 || before == 0 || r.scripts() != before {
		t.Errorf("pulse = %+v, after %d scripts", got, r.scripts()-before)
	}
}

func TestAPeekLeavesTroubleToTheScript(t *testing.T) {
	r := newRestartTest(t, leastRights(t))
	first := pulse(t, r.store)
	for _, damage := range [][]any{
		{"hset", prefix + "members", "short", "x"}, {"hset", prefix + "members", "timeless", "not a time at all"}, {"set", prefix + "members", "x"},
		{"hset", prefix + "state", "revision", "x"},
	} {
		check(t, r.admin.Do(t.Context(), damage...).Err())
		if got := r.peek(); got.Epoch != first.Epoch || len(got.Members) > 1 {
			t.Errorf("after %q, pulse = %+v", damage, got)
		}
	}
	check(t, r.admin.FlushAll(t.Context()).Err())
	if got := r.peek(); got.Epoch == first.Epoch || got.Epoch == 0 {
		t.Errorf("on an empty server, pulse = %+v", got)
	}
	check(t, r.admin.HSet(t.Context(), prefix+"state", "format", backend.Format+1).Err())
	if _, err := r.store.Sync(t.Context(), app, backend.Beat{Peek: true}); !errors.As(err, new(*backend.FormatError)) {
		t.Errorf("on newer data, error = %v", err)
	}
}

// A restart that a new node has found must reach the quiet ones while it waits for them.
func TestAPeekReportsARestartThatIsKnown(t *testing.T) {
	r := newRestartTest(t, leastRights(t))
	survivor, copied := r.store, pulse(t, r.store).Now
	r.save()
	crashed := time.Now()
	r.crash()
	look(t, r.store)
	r.store = survivor
	r.wantRestart(r.peek(), copied, crashed)
}

func TestIdleNodesRunFewScripts(t *testing.T) {
	r := newRestartTest(t, leastRights(t))
	var ran atomic.Bool
	work := func(context.Context) error { ran.Store(true); return nil }
	tasks := []sundial.Task{{Name: "orders", Per: "order", Func: work}, {Name: "yearly", Cron: "0 0 0 29 2 *", Func: work}}
	config := sundial.Config{App: app, Logger: slog.New(slog.DiscardHandler)}
	for i := range 3 {
		config.Store, config.Node = r.newStore(r.server.Addr), strings.Repeat("n", i+1)
		node := must(sundial.New(config, tasks))(t)
		stopped := make(chan error)
		go func() { stopped <- node.Run(t.Context()) }()
		t.Cleanup(func() { check(t, <-stopped) })
	}
	var scripts, looks int
	eventually(t, "the nodes have looked 18 times with no script", func() bool {
		if now := r.scripts(); now != scripts {
			scripts, looks = now, r.calls("hgetall")
		}
		return r.calls("hgetall") >= looks+18
	})
	client := must(sundial.NewClient(app, config.Store))(t)
	check(t, sundial.Handle[struct{}]{Task: "orders"}.Schedule(t.Context(), client, sundial.Instance[struct{}]{ID: "1", At: time.Now()}))
	eventually(t, "the one-off has run", ran.Load)
}
