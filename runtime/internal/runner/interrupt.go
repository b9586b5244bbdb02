package runner

import (
	"context"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/hooks"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// This file holds what happens beside a running function: it is kept in step with its record,
// and cancelled when it must be.

// interrupt cancels the attempt, and reports whether that is the first time.
func (a *Attempt) interrupt(cause error) bool {
	a.cancel(cause)
	return a.interrupted.CompareAndSwap(0, int64(a.runner.env.Clock.Now()))
}

// heldMutexThroughout also asks the context, because a late renewal can make the watchdog safe
// again after its alarm has cancelled the attempt.
func (a *Attempt) heldMutexThroughout() bool {
	i := a.instance
	return (!a.watched || i.watchdog.Safe()) && (!i.limits.hasSlot() || i.limits.slotWatchdog.Safe()) && a.Err() == nil
}

// WantsMutex implements watchdog.Holder. A node that is cut off from the store, and is only waiting
// for that, must not keep the task from the others.
func (a *Attempt) WantsMutex() bool { return a.inFunction() || !a.runner.member.CutOff() }

// SafeWithoutMutex implements watchdog.Holder. Like the watchdog, it leaves the function a tenth of a lease in which to stop.
func (a *Attempt) SafeWithoutMutex() time.Duration {
	if !a.inFunction() || a.checkpointed.Load() {
		return 0
	}
	env := a.runner.env
	return env.Clock.Until(clock.Millis(a.reservedUntil.Load())-env.Lease/10, time.Hour)
}

// Retake implements watchdog.Holder.
func (a *Attempt) Retake(ctx context.Context) bool { return a.instance.held.Retake(ctx) }

// MutexLost implements watchdog.Holder.
func (a *Attempt) MutexLost() {
	if a.interrupt(ErrMutexLost) && a.inFunction() {
		env, task := a.runner.env, a.instance.Definition.Name
		env.Log.Warn("cancelling a run because its mutex may be lost", "task", task, "tick", a.run.Tick.Time())
		env.Hooks.Emit(hooks.Event{Kind: hooks.MutexLost, Task: task, Instance: a.instance.PerID, Record: a.run})
	}
}

// LockServerAnswered implements watchdog.Holder.
func (a *Attempt) LockServerAnswered(err error) { a.runner.member.Locker().Answered(err) }

// syncSoon starts sync, unless one is under way.
func (a *Attempt) syncSoon() {
	r := a.runner
	if a.syncing.Swap(true) {
		a.instance.wakeAt(r.env.Clock.Now() + clock.Of(wait.Backoff(0)))
		return
	}
	r.busy.Add(1)
	go func() {
		defer r.workDone()
		defer a.syncing.Store(false)
		a.sync()
	}()
}

// sync publishes the attempt's output, renews its reservation, and cancels it if an operator or the next tick says so.
func (a *Attempt) sync() {
	r, i := a.runner, a.instance
	output, changed := a.output.take()
	if !changed {
		output = nil
	}
	now := r.env.Clock.Now()
	renew := changed || now >= a.renewAt || len(i.Definition.After) > 0 // a follower also reads on meanwhile
	if renew {
		a.renewAt = now + r.env.Lease
	}
	step, err := i.Update(r.stopped, func(state *policy.State) policy.Step {
		if !renew {
			return policy.Step{State: *state}
		}
		return policy.Renew(state, i.Plan(), a.run.Fence, output, r.env.Clock.Now())
	})
	if run := step.State.Instance(i.ID).Run; run != nil && run.Fence == a.run.Fence {
		if a.reservedUntil.Store(int64(run.ReservedUntil)); run.ReservedUntil > now {
			a.renewAt = min(a.renewAt, run.ReservedUntil) // it may end at a tick, which the run then outlasts
		}
	}
	r.logUnrecorded(i, err)
	r.announce(i, &step)
	if !a.inFunction() {
		i.Wake() // what was just loaded is for the next turn to act on
		return
	}
	switch reason, again := policy.Interrupt(new(i.record.State()), i.Plan(), a.run.Fence, r.env.Clock.Now()); reason {
	case policy.Superseded:
		a.reservedUntil.Store(0)
		a.MutexLost()
	case policy.CancelRequested:
		a.interrupt(ErrCancelled)
	case policy.Replaced:
		a.interrupt(ErrReplaced)
	case policy.CarryOn:
		i.wakeAt(min(again, a.renewAt))
	}
}
