package runner

import (
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/membership"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/records"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// This file follows one tick from top to bottom. An instance's turn is
//
//	due -> look -> guard(admit -> takeMutex -> claim -> the function -> record -> releaseMutex) -> endTurn
//
// Each step that calls a server is a stage; see stages.go. It takes all the instances that wait
// for it at that moment, and makes one call for them.

// due is called by the timetable when an instance needs a turn.
func (r *Runner) due(i *Instance) {
	// The wake-up is counted before running is read, and Attempt.register does the reverse, so one sees the other.
	if i.wakes.Add(1) > 1 {
		if a := i.running.Load(); a != nil {
			a.syncSoon()
		} else if i.limits != nil {
			i.limits.woken.Raise()
		}
		return
	}
	if r.busy.Add(1); i.takeNextTick(r.env.Clock.Now()) {
		go r.guard(i, (*Attempt).call)
	} else {
		i.toLook.Add(i, i.takeWave())
	}
}

// look does what needs no mutex, and finds the instances that have something to start.
func (r *Runner) look(batch []*Instance) {
	r.decide(batch, func(i *Instance, step *policy.Step) {
		if i.dueSince, i.mayTake = step.DueSince, step.Mutexes; step.NeedsMutex {
			go r.guard(i, (*Attempt).call)
			return
		}
		i.blocked, i.wake = blocked{}, step.Wake
		r.endTurn(i)
	})
}

// guard is the advice around every function. The mutex keeps an instance from overlapping itself,
// and the claim keeps a tick from starting twice.
func (r *Runner) guard(i *Instance, next func(*Attempt)) {
	defer r.endTurn(i)

	if !r.admit(i) {
		return
	}
	defer r.dismiss(i)

	if !r.takeMutex(i) {
		r.tryAgainSoon(i)
		return
	}
	defer r.releaseMutex(i)

	if i.await(i.toClaim); i.attempt.run == nil {
		return
	}
	// The outcome is recorded before the mutex is released, so a free mutex beside an open run means that the run lost it.
	defer i.await(i.toRecord)

	if i.PerID != "" {
		i.await(i.toConfirm)
	}
	if r.mayStart(i.attempt) {
		i.leaveWave()
		next(i.attempt)
	}
}

// claim gives each attempt its run, if one is due and this node wins it.
func (r *Runner) claim(batch []*Instance) {
	r.decide(batch, func(i *Instance, step *policy.Step) {
		if i.attempt.run, i.wake = step.Start, step.Wake; step.Start != nil {
			i.blocked, i.attempt.previousSuccess = blocked{}, step.State.LastGoodTick
			i.attempt.zone = step.State.Instance(i.ID).Schedule.Zone
		}
		i.resume()
	})
}

// decide asks the policy what each instance is to do, and writes that down.
func (r *Runner) decide(batch []*Instance, then func(*Instance, *policy.Step)) {
	if wait.Closed(r.draining) {
		for _, i := range batch {
			then(i, &policy.Step{Wake: clock.Never})
		}
		return
	}
	records.UpdateAll(batch[0].records, batch, r.draining, r.nextStep, func(i *Instance, step *policy.Step, err error) {
		if err != nil {
			step.Wake = r.env.Clock.Now() + policy.Poll
		}
		i.decided, i.changed = i.decided && err == nil && !step.NeedsMutex, i.changed || step.Changed
		if i.Definition.Startup && i.stored().Cursor != 0 {
			i.started.Store(true)
		}
		if step.Reload {
			i.record.Invalidate()
		}
		r.announce(i, step)
		then(i, step)
	})
}

func (r *Runner) nextStep(i *Instance, state *policy.State) policy.Step {
	if i.own != nil {
		return r.nextTaskStep(i, state)
	}
	plan, now, a := i.Plan(), r.env.Clock.Now(), i.attempt
	stored, delayedUntil := state.Instance(i.ID), clock.Millis(i.delayedUntil.Load())
	open, mine := stored.Run, i.Owned() || i.successor.Load() && stored.HandedOver()
	off := i.off.Load()
	i.decided = false
	switch {
	case a != nil && a.run != nil && open != nil && open.NodeID == r.env.ID && open.Fence == a.run.Fence:
		return policy.Step{State: *state, Start: open} // the claim was written, but its answer was lost
	case !mine && !off && delayedUntil == 0 || r.member.Restoring() || !i.knowsControls():
		return policy.Step{State: *state, Wake: clock.Never} // a heartbeat will wake it
	case !r.member.ViewFresh(now):
		r.member.AwaitFreshView()
		return policy.Step{State: *state, Wake: clock.Never}
	case a == nil && i.awaitsCollecting(state):
		return policy.Step{State: *state, Wake: clock.Never}
	case !mine && off:
		return policy.LeaveToOthers(state, plan, now)
	case !mine:
		return policy.Postpone(state, plan, delayedUntil, now)
	case a != nil && !a.heldMutexThroughout(): // another node may have it by now, and a run of its own
		a.run = nil
		return policy.Step{State: *state, Wake: now + policy.Poll}
	}
	if i.decided = true; a == nil {
		return policy.Next(state, plan, now)
	}
	if plan.HoldsMutex, plan.Mutex = true, i.held.Spare; open != nil && open.Fence == a.lockedBeside { // a later run may have the mutex, if this one's was evicted
		plan.MutexFreeFor = i.blocked.mutexFreeFor(open, now)
	}
	plan.Unadmitted = i.limits != nil && !i.limits.admitted
	step := policy.Next(state, plan, now)
	a.run = step.Start
	return step
}

// confirm checks that claims of instances or shards were not made on a store that has just lost data. A task's
// claim would have failed against the node's copy of its record, but these records were only read for this turn.
func (r *Runner) confirm(batch []*Instance) {
	intact := r.member.DataIntact(r.base)
	for _, i := range batch {
		i.attempt.unconfirmed = !intact
		i.resume()
	}
}

// mayStart checks a claim once more, because its answer may have been slow to come. Meanwhile the
// mutex may have expired, the store may have lost data, or an operator may have paused the task.
func (r *Runner) mayStart(a *Attempt) bool {
	i, now, app := a.instance, r.env.Clock.Now(), r.member.View().App
	switch {
	case a.unconfirmed || !a.heldMutexThroughout() || !r.member.ViewFresh(now) || r.member.Restoring() || app.ClaimsSuspended(now):
		return false
	case a.run.StartBy != 0 && now+i.Plan().Latency >= a.run.StartBy:
		return false
	case !a.run.StartsTick(): // a pause stops only ticks
		return true
	case i.PerID != "" && (!i.knowsControls() || i.Plan().Parent.PauseNow(now) != nil):
		return false
	case i.task != nil && (!i.knowsControls() || i.record.State().Control.PauseNow(now) != nil):
		return false
	}
	edited := now-a.run.Started >= membership.MaxViewAge && i.record.Stale()
	return app.Control.PauseNow(now) == nil && !edited
}

// record writes each attempt's result. One whose function was never called goes back for any node to start.
func (r *Runner) record(batch []*Instance) {
	records.UpdateAll(batch[0].records, batch, r.stopped, func(i *Instance, state *policy.State) policy.Step {
		a := i.attempt
		switch {
		case a.suspended:
			return policy.Suspend(state, i.Plan(), a.run.Fence, r.env.Clock.Now())
		case a.result.Outcome == 0:
			return policy.Unclaim(state, i.Plan(), a.run.Fence, r.env.Clock.Now())
		}
		return policy.Close(state, i.Plan(), &a.result, r.env.Clock.Now())
	}, func(i *Instance, step *policy.Step, err error) {
		r.logUnrecorded(i, err)
		r.announce(i, step)
		i.nextTick, i.mayTake, i.wake, i.attempt.keepMutex = step.NextTick, step.Mutexes, step.Wake, step.KeepMutex
		i.resume()
	})
}

// endTurn puts the instance back in the timetable. One of a per= task is dropped, since the index lists it.
func (r *Runner) endTurn(i *Instance) {
	defer r.workDone()
	if i.leaveWave(); i.feed != nil {
		if i.feed.turnEnded(i); i.PerID != "" {
			return
		}
	}
	if i.chain != nil {
		i.tellFollowers()
	}
	if i.Definition.OnEach {
		i.endEachTurn()
	}
	wake := i.wake
	if wokenAgain := i.wakes.Swap(0) > 1; wokenAgain || wake == 0 {
		wake = r.env.Clock.Now()
	}
	i.wakeAt(wake)
}
