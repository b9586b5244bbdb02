package runner

import (
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/catalog"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/records"
)

// A node has two instances of an on=each task. Its own instance runs the ticks, in the node's record.
// The task's instance runs nothing: its turns load operators' edits from the task's record, and enrol the node there.

// newTask returns the instance that has a task's record.
func (r *Runner) newTask(instance catalog.Instance, record *records.Record) *Instance {
	if instance.ID == "" {
		return r.newInstance(instance, r.tasks, record)
	}
	own := r.newInstance(instance, r.tasks, records.OpenNode(record, instance.ID))
	instance.ID = ""
	own.task = r.newInstance(instance, r.tasks, record)
	own.task.own = own
	return own.task
}

// withOwn returns the instances, followed by this node's own instance of each on=each task among them.
func withOwn(instances []*Instance) []*Instance {
	all := slices.Clip(instances)
	for _, i := range instances {
		if i.own != nil {
			all = append(all, i.own)
		}
	}
	return all
}

// nextTaskStep is [Runner.nextStep] for the task's instance.
func (r *Runner) nextTaskStep(i *Instance, state *policy.State) policy.Step {
	plan, now, roster := i.own.Plan(), r.env.Clock.Now(), r.member.View().Roster
	step := policy.Step{State: *state}
	switch delayedUntil := clock.Millis(i.own.delayedUntil.Load()); {
	case r.member.Restoring():
	case delayedUntil != 0:
		return policy.Postpone(state, plan, delayedUntil, now)
	case i.own.Owned() && !state.Enrolled(r.env.ID): // one write serves all nodes that start together
		step = policy.Enrol(state, i.Definition, append(roster.Instances(i.Definition), r.env.ID), now)
	}
	step.Wake = clock.Never
	return step
}

// readyForOwn reports whether the node has loaded the task's last edit, and is enrolled in it.
func (i *Instance) readyForOwn() bool {
	return i.record.Current() && new(i.record.State()).Enrolled(i.runner.env.ID)
}

// knowsTask is knowsControls for the node's own instance. If it reports false, the task's next turn wakes that instance.
func (i *Instance) knowsTask() bool {
	ready := i.task.readyForOwn()
	if !ready {
		i.task.Wake()
	}
	return ready
}

// endEachTurn passes on what a turn of either instance has found or written.
func (i *Instance) endEachTurn() {
	if i.task != nil {
		i.task.collectIn(collectPeriod)
		return
	}
	if i.record.Current() {
		i.collectIn(0)
	}
	if i.readyForOwn() {
		i.own.Wake()
	}
}
