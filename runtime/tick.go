package sundial

import (
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/crew"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/stack"
)

// This file follows a tick, from the timetable's call to the release of its mutex:
//
//	due -> look -> lock -> claim -> the function -> record -> unlock -> endTurn
//
// That is a turn, and a task has one at a time. From lock to unlock it is the guard, the outermost
// advice. Each stage takes a batch of the tasks that wait for it, and calls a server once for all.

const (
	// batchSize is how many tasks go through a stage together. More would save round trips, but
	// would no longer fit in the processor's cache.
	batchSize = 256
	// crewLimit is how many tasks may wait for a server before no more are taken up. It lets one
	// batch be worked on while another travels.
	crewLimit = 2 * batchSize
)

// stages holds the tasks that wait for each stage.
type stages struct{ toLook, toLock, toClaim, toRecord, toUnlock *crew.Stage[*task] }

// newStages is given how many mutexes the locker takes in a call.
func (n *node) newStages(mutexes int) stages {
	c := crew.New[*task](crewLimit)
	return stages{ // in order of urgency: starts go ahead of outcomes
		toClaim:  c.Stage(batchSize, n.claim),
		toLock:   c.Stage(mutexes, n.lock),
		toLook:   c.Stage(batchSize, n.look),
		toUnlock: c.Stage(mutexes, n.unlock),
		toRecord: c.Stage(batchSize, n.record),
	}
}

// due is called by the timetable.
func (n *node) due(t *task) {
	if x := t.running.Load(); x != nil {
		x.attendSoon()
		return
	}
	if t.calls.Add(1) > 1 {
		return // its turn is under way
	}
	if n.busy.Add(1); t.tickIsDue(n.clock.Now()) {
		n.toLock.Add(t)
	} else {
		n.toLook.Add(t)
	}
}

// look does what needs no mutex, and finds the tasks that have something to start.
func (n *node) look(tasks []*task) {
	n.decide(tasks, func(t *task, step *policy.Step) {
		if step.NeedsMutex {
			n.toLock.Add(t)
			return
		}
		t.waiting = waiting{}
		n.endTurn(t, step.Wake)
	})
}

// lock takes each task's mutex.
func (n *node) lock(tasks []*task) {
	var refused []*task
	n.acquire(tasks, func(t *task, lock backend.Lock, ok bool) {
		if !ok {
			refused = append(refused, t)
			return
		}
		if t.known().Lane.Run != nil {
			t.stale.Store(true) // that run has most likely ended, now that its mutex is free
		}
		t.attempt = newAttempt(t, lock)
		n.toClaim.Add(t)
	})
	n.waitForMutexes(refused)
}

// claim claims each task's tick, and starts its function.
func (n *node) claim(tasks []*task) {
	n.decide(tasks, func(t *task, step *policy.Step) {
		if step.Start == nil {
			t.wake = step.Wake
			n.toUnlock.Add(t)
			return
		}
		x := t.attempt
		t.waiting, x.run, x.previousSuccess = waiting{}, step.Start, step.State.LastGoodTick
		go func() {
			stack.Grow[stack.Small]()
			defer n.toRecord.Add(t)
			if x.guarded() && !n.mayBePaused(x) {
				x.perform()
			}
		}()
	})
}

// record writes each outcome before its mutex is released, so a free mutex beside an open run
// always means that the run was lost.
func (n *node) record(tasks []*task) {
	n.updateAll(tasks, n.stopped, func(t *task, state *policy.State) policy.Step {
		x := t.attempt
		if x.ending.Outcome == 0 { // after a stall or a freeze the claim was in doubt, so the function was not called
			return policy.Unclaim(state, n.planFor(t), x.run.Fence, n.clock.Now())
		}
		return policy.Close(state, n.planFor(t), &x.ending, n.clock.Now())
	}, func(t *task, step *policy.Step, err error) {
		if err != nil {
			n.log.Error("could not record a run", "task", t.def.Name, "error", err)
		}
		t.nextTick, t.wake = step.NextTick, step.Wake
		n.toUnlock.Add(t)
	})
}

// unlock releases each task's mutex.
func (n *node) unlock(tasks []*task) {
	n.release(tasks, func(t *task) {
		t.attempt = nil
		n.endTurn(t, t.wake)
	})
}

// endTurn puts the task back in the timetable.
func (n *node) endTurn(t *task, wake clock.Millis) {
	if calledAgain := t.calls.Swap(0) > 1; calledAgain || wake == 0 {
		wake = n.clock.Now()
	}
	n.table.Wake(&t.slot, wake)
	n.workDone()
}

// decide asks the policy what each task is to do, and writes it down. With the mutex, that may claim a tick.
func (n *node) decide(tasks []*task, then func(*task, *policy.Step)) {
	if closed(n.draining) {
		for _, t := range tasks {
			then(t, &policy.Step{Wake: clock.Never})
		}
		return
	}
	n.updateAll(tasks, n.draining, n.nextStep, func(t *task, step *policy.Step, err error) {
		if err != nil {
			step.Wake = n.clock.Now() + policy.Poll
		}
		then(t, step)
	})
}

func (n *node) nextStep(t *task, state *policy.State) policy.Step {
	plan, now, x := n.planFor(t), n.clock.Now(), t.attempt
	open := state.LaneOf(&plan).Run
	switch {
	case x != nil && x.run != nil && open != nil && open.NodeID == n.id && open.Fence == x.run.Fence:
		return policy.Step{State: *state, Start: open} // the claim was written, but its answer was lost
	case !t.owned.Load() || n.witness.Load() != nil:
		return policy.Step{State: *state, Wake: clock.Never} // the heartbeat will wake it
	case !n.informed(now):
		return n.awaitNews(state)
	case x == nil:
		return policy.Next(state, plan, now)
	}
	plan.Guarded, plan.Unguarded = true, t.waiting.unguardedFor(open, now)
	step := policy.Next(state, plan, now)
	if x.run = step.Start; x.run != nil {
		t.claimed = x.run.Fence
	}
	return step
}
