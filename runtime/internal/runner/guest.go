package runner

import (
	"context"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/catalog"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// This file is the runner of a guest, which has one instance and runs one tick of it; see package once.

// AddGuest is [Runner.Add] for a guest's instance. It starts nothing until [Instance.Ask] is called.
func (r *Runner) AddGuest(ctx context.Context, instance catalog.Instance) (*Instance, error) {
	loaded, err := r.tasks.records.Load(ctx, []*policy.Definition{instance.Definition})
	if err != nil {
		return nil, err
	}
	i := r.newInstance(instance, r.tasks, loaded[0])
	i.once.Store(new(policy.Once))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.instances, r.byKey[i.Definition.Key] = []*Instance{i}, i
	return i, nil
}

// Ask gives a guest's instance a turn in which it may claim the tick.
func (i *Instance) Ask(once policy.Once) {
	i.once.Store(&once)
	i.reload()
}

// DrainGuest is [Runner.Drain] that cancels the attempt as soon as ctx ends. No node would make
// a retry that is still waiting, so it ends that too.
func (r *Runner) DrainGuest(ctx context.Context, i *Instance, limit time.Duration) error {
	defer context.AfterFunc(ctx, r.cancelNow.Raise)()
	stuck := r.Drain(limit)
	if stuck != nil || r.busy.Load() > 0 || !i.stored().Run.RunsFor(r.env.ID) {
		return stuck
	}
	step, err := i.Update(nil, func(state *policy.State) policy.Step { return policy.Withdraw(state, i.Plan(), r.env.Clock.Now()) })
	r.logUnrecorded(i, err)
	r.announce(i, &step)
	return nil
}
