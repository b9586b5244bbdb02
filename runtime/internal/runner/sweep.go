package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// Sweep drops the records of this node's tasks as they pass maxAge or their task's keep, until ctx ends.
// The cap by count needs no sweep: each write keeps it.
func (r *Runner) Sweep(ctx context.Context, maxAge time.Duration) {
	period := min(max(maxAge/10, time.Second), time.Hour)
	for pause := min(period, time.Minute); wait.Sleep(pause, ctx.Done()); pause = period {
		r.sweep(ctx, clock.Of(maxAge))
	}
}

func (r *Runner) sweep(ctx context.Context, maxAge clock.Millis) {
	for _, i := range r.Instances() {
		if i.own != nil { // the owner's own run may have hung, so that nothing else sets this off
			i.collectIn(0)
		}
		before := r.env.Clock.Now() - cmp.Or(i.Definition.Keep, maxAge)
		if oldest := i.record.State().History.Oldest; !i.Owned() || oldest == 0 || oldest >= before {
			continue
		}
		if ctx.Err() != nil || r.member.StoreDown() {
			return // the next sweep catches up
		}
		if err := r.prune(ctx, i, before); err != nil && ctx.Err() == nil {
			r.env.Log.Warn("cannot prune a task's history", "task", i.Definition.Name, "error", err)
		}
	}
}

func (r *Runner) prune(ctx context.Context, i *Instance, before clock.Millis) error {
	ids := i.record.State().History.IDs()
	entries, err := r.env.Store.History(ctx, storage.TaskKey(i.Definition.Key), ids)
	if err != nil {
		return err
	}
	ended := make(map[int64]clock.Millis, len(ids))
	for n, id := range ids {
		ended[id] = entries[n].Ended()
	}
	_, err = i.Update(ctx.Done(), func(state *policy.State) policy.Step { return policy.Prune(state, ended, before) })
	return err
}
