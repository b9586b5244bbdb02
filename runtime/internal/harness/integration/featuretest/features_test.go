//go:build unix

package featuretest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/admin"
)

// A feature is one call, through each interface that has it. prepare comes before each, and is not timed.
type feature struct {
	name               string
	prepare, api, http func() error
	command            string
}

func failure[T any](_ T, err error) error          { return err }
func failure2[T, U any](_ T, _ U, err error) error { return err }

// features are timed in this order. The move is last, since it closes the store.
func (a *app) features() []feature {
	ctx, edit := a.ctx, sundial.Edit{Actor: "bench"}
	var serial atomic.Int64
	scheduleNew := func() error { return a.schedule(fmt.Sprint("new", serial.Add(1), "-"), 1, a.later) }
	scheduleSpare := func() error { return a.schedule("spare", 1, a.later) }
	return append([]feature{
		{name: "start of the command", command: "version"},
		{name: "Schedule", api: scheduleNew},
		{name: "Unschedule", prepare: scheduleSpare, api: func() error { return orders.Unschedule(ctx, a.client, "spare0") }},
		{name: "Get", api: func() error { return failure(orders.Get(ctx, a.client, "o7")) }},
		{name: "List of all", api: a.list},
		a.page("page of instances", sundial.InstanceQuery{}, ""),
		a.page("search by prefix", sundial.InstanceQuery{Prefix: "o4"}, "--prefix o4"),
		a.page("page of failed", sundial.InstanceQuery{State: sundial.InstanceFailed}, "--state failed"),
		{
			name: "show one", command: "instances orders failed7",
			api:  func() error { return failure2(a.node.Instance(ctx, "orders", "failed7")) },
			http: func() error { return failure(a.remote.Instance(ctx, "orders", "failed7")) },
		},
		{
			name: "pause one", command: "pause orders -i o7",
			prepare: func() error { return a.node.ResumeInstance(ctx, "orders", "o7", edit) },
			api:     func() error { return a.node.PauseInstance(ctx, "orders", "o7", 0, edit) },
			http:    func() error { return failure(a.remote.PauseInstance(ctx, "orders", "o7", 0, admin.Edit{})) },
		},
		{
			name: "remove one", command: "remove orders -i spare0", prepare: scheduleSpare,
			api:  func() error { return a.node.RemoveInstance(ctx, "orders", "spare0", edit) },
			http: func() error { return failure(a.remote.RemoveInstance(ctx, "orders", "spare0", admin.Edit{})) },
		},
		{
			name: "status of all", command: "status",
			api:  func() error { return failure(a.node.Tasks(ctx)) },
			http: func() error { return failure(a.remote.Tasks(ctx, admin.TaskQuery{})) },
		},
		{name: "overview", http: func() error { return failure(a.remote.Overview(ctx)) }},
		{
			name: "retry all", command: "retry orders --all", prepare: a.fail,
			api:  func() error { return a.allFailed(a.node.RetryInstances(ctx, "orders", "", edit)) },
			http: func() error { return a.allFailed(a.remote.RetryAll(ctx, "orders", admin.Edit{})) },
		},
		{
			name: "dismiss all", command: "dismiss orders --all", prepare: a.fail,
			api:  func() error { return a.allFailed(a.node.DismissInstances(ctx, "orders", "", edit)) },
			http: func() error { return a.allFailed(a.remote.DismissAll(ctx, "orders", admin.Edit{})) },
		},
		{name: "640 Schedules, 64 at once", api: func() error { return inParallel(scheduleNew) }},
		{name: "640 Gets, 64 at once", api: func() error {
			return inParallel(func() error { return failure(orders.Get(ctx, a.client, fmt.Sprint("o", serial.Add(1)%64))) })
		}},
		{name: "chain", command: "status link0", http: func() error { return failure(a.remote.Chain(ctx, "link0", time.Time{})) }},
	}, append(a.backfill(edit), []feature{
		{name: "apply", command: "apply controls.yaml", prepare: func() error { return a.writeControls(serial.Add(1)) }},
		{name: "apply, no change", command: "apply controls.yaml"},
		{name: "export", command: "export"},
		{name: "RunOnce", api: func() error { return sundial.RunOnce(ctx, a.config, a.tasks, "once", time.Time{}, sundial.Again) }},
		{name: "move", prepare: a.leave, api: a.join},
	}...)...)
}

func (a *app) list() error {
	for _, err := range orders.List(a.ctx, a.client) {
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *app) page(name string, q sundial.InstanceQuery, flags string) feature {
	return feature{
		name: name, command: "instances orders " + flags,
		api:  func() error { return failure2(a.node.Instances(a.ctx, "orders", q)) },
		http: func() error { return failure(a.remote.Instances(a.ctx, "orders", q)) },
	}
}

func (a *app) allFailed(count int, err error) error {
	if err == nil && count != a.failed {
		return fmt.Errorf("it changed %d instances of %d", count, a.failed)
	}
	return err
}

func inParallel(call func() error) error {
	var callers sync.WaitGroup
	errs := make([]error, 64)
	for n := range errs {
		callers.Go(func() {
			for range 10 {
				errs[n] = errors.Join(errs[n], call())
			}
		})
	}
	callers.Wait()
	return errors.Join(errs...)
}

func (a *app) backfill(edit sundial.Edit) []feature {
	last := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -1)
	span := sundial.Backfill{From: last.AddDate(0, 0, 1-a.ticks), To: last}
	ask := func(name, flag string, dryRun bool) feature {
		span := sundial.Backfill{From: span.From, To: span.To, DryRun: dryRun}
		return feature{
			name: name, command: fmt.Sprintf("backfill ledger --from %s --to %s %s", span.From.Format(time.DateOnly), span.To.Format(time.DateOnly), flag),
			api:  func() error { return failure(a.node.Backfill(a.ctx, "ledger", span, edit)) },
			http: func() error { return failure(a.remote.Backfill(a.ctx, "ledger", span, admin.Edit{})) },
		}
	}
	start := ask("backfill start", "--yes", false)
	cancel := feature{
		name: "backfill cancel", command: "backfill ledger --cancel", prepare: start.api,
		api:  func() error { return a.node.CancelBackfill(a.ctx, "ledger", edit) },
		http: func() error { return failure(a.remote.CancelBackfill(a.ctx, "ledger", admin.Edit{})) },
	}
	start.prepare = func() error { return errors.Join(cancel.prepare(), cancel.api()) }
	return []feature{ask("backfill preview", "--dry-run", true), start, cancel}
}

// writeControls pauses half of the tasks and overrides the rest, differently for each serial number.
func (a *app) writeControls(serial int64) error {
	text := fmt.Appendf(nil, "app: %s\nid: bench\ntasks:\n", a.config.App)
	for n := 0; n < a.controls; n += 2 {
		text = fmt.Appendf(text, "  t%d: {paused: true, reason: change %d}\n  t%d: {schedule: \"%d 0 0 2 1 ?\"}\n", n, serial, n+1, serial%60)
	}
	return os.WriteFile(filepath.Join(a.dir, "controls.yaml"), text, 0o600)
}

// leave stops the node, and has the next one move the app.
func (a *app) leave() error {
	a.config.Store, a.config.MoveFrom = a.next, a.config.Store
	return a.node.Shutdown(a.ctx)
}
