package control

import (
	"context"
	"fmt"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// The methods of sundial.Scheduler with the same names document these.

// Pause pauses a task for d, or until it is resumed if that is zero.
func (ed Editor) Pause(ctx context.Context, name string, d time.Duration, e Edit) error {
	detail, err := describePause(d)
	if err != nil {
		return err
	}
	return ed.editTask(ctx, name, "pause", e, func(t *taskEdit) error {
		t.detail = detail
		return t.setControl(t.State.Control.PauseFor(clock.Of(d), t.Actor, t.Reason, t.Now))
	})
}

func describePause(d time.Duration) (string, error) {
	switch {
	case d < 0:
		return "", refusal.Invalid("a pause must last a positive time, not %v", d)
	case d == 0:
		return "until resumed", nil
	}
	return "for " + clock.Of(d).Rough(), nil
}

// Resume ends a task's own pause.
func (ed Editor) Resume(ctx context.Context, name string, e Edit) error {
	return ed.editTask(ctx, name, "resume", e, func(t *taskEdit) error { return t.setControl(t.State.Control.Resume(t.Now)) })
}

// Override gives a task a schedule that wins over its code.
func (ed Editor) Override(ctx context.Context, name, text string, e Edit) error {
	return ed.editTask(ctx, name, "override", e, func(t *taskEdit) error {
		if len(t.Plan.After) > 0 {
			return refusal.Invalid("task %q runs after others, so its ticks are those of %q; give that the schedule", t.Plan.Name, t.Plan.RootName)
		}
		schedule, err := ed.Catalog.ParseSchedule(t.Plan.Definition, text)
		if err != nil {
			return refusal.Invalid("%v", err)
		}
		if !policy.Overrides(&t.State, &t.Plan, schedule) {
			return storage.ErrUnchanged
		}
		override := &policy.Override{Expr: schedule.String(), Actor: t.Actor, Replaced: t.Plan.Code.Expr}
		t.detail = t.ScheduleText().Expr + " → " + override.Expr
		return t.setControl(t.State.Control.Reschedule(override, t.Now))
	})
}

// Reset removes a task's override.
func (ed Editor) Reset(ctx context.Context, name string, e Edit) error {
	return ed.editTask(ctx, name, "reset", e, func(t *taskEdit) error {
		t.detail = t.ScheduleText().Expr + " → " + t.Plan.Code.Expr
		return t.setControl(policy.Reset(&t.State, &t.Plan, t.Now))
	})
}

// RunNow asks for a manual run, and returns its id.
func (ed Editor) RunNow(ctx context.Context, name string, rawArgs []byte, e Edit) (id string, err error) {
	err = ed.editTask(ctx, name, "run", e, func(t *taskEdit) error {
		if t.Plan.Per != "" {
			return refusal.Invalid("task %q runs for each %s, so name the instance to run", t.Plan.Name, t.Plan.Per)
		}
		args, err := ed.readArgs(t.Plan.Definition, rawArgs)
		if err != nil {
			return refusal.Invalid("%v", err)
		}
		instances := t.Roster.Instances(t.Plan.Definition)
		if t.Orphaned || instances == nil {
			return refusal.Busy("no live node can run task %q", t.Plan.Name)
		}
		return t.editInstances(func(state policy.State) (policy.State, error) {
			state, request, err := policy.RequestRun(state, t.Plan.Definition, instances, t.Actor, args, t.Now)
			if err == nil {
				id = request.RunID()
				t.detail, t.args = id, args
			}
			return state, err
		})
	})
	if err != nil {
		return "", err
	}
	return id, nil
}

// readArgs checks a manual run's arguments, and returns them compacted, or nil if there are none.
func (ed Editor) readArgs(def *policy.Definition, raw []byte) ([]byte, error) {
	args, err := spec.CompactArgs(raw)
	switch own := ed.Catalog.Task(spec.FoldName(def.Name)); {
	case args == nil:
	case !def.TakesArgs:
		err = spec.CheckArgs(nil, args)
	case own != nil && own.TakesArgs:
		err = spec.CheckArgs(own.ArgsType, args)
	default: // only the node that runs it can tell the rest
		err = spec.CheckDurations(def.Args, args)
	}
	return args, err
}

// Cancel ends a task's open run with the given id, or any for "".
func (ed Editor) Cancel(ctx context.Context, name, id string, e Edit) error {
	return ed.editTask(ctx, name, "cancel", e, func(t *taskEdit) error {
		return t.editInstances(func(state policy.State) (_ policy.State, err error) {
			state, t.detail, err = policy.Cancel(state, t.Plan.Definition, id, t.Actor, t.Reason)
			return state, err
		})
	})
}

// Forget deletes the record and history of a task that no live node has.
func (ed Editor) Forget(ctx context.Context, name string, e Edit) error {
	return ed.editTask(ctx, name, "forget", e, func(t *taskEdit) error {
		switch {
		case !t.Orphaned && t.Damage != nil:
			return t.Damage
		case !t.Orphaned:
			return refusal.Busy("a live node still has task %q", t.Plan.Name)
		case t.write.Old == 0:
			return storage.ErrUnchanged
		}
		if err := ed.Store.DeleteNodes(ctx, t.Plan.Key); err != nil {
			return err
		}
		if t.write.New, t.write.Drop = 0, t.State.History.IDs(); t.Instances != nil {
			t.detail = fmt.Sprintf("with its %d instances", t.Instances.Total())
			return ed.removeInstances(ctx, t.Task)
		}
		return nil
	})
}

// Rewind moves a task's cursor from the future back to now.
func (ed Editor) Rewind(ctx context.Context, name string, e Edit) error {
	return ed.editTask(ctx, name, "rewind", e, func(t *taskEdit) error {
		return t.editInstances(func(state policy.State) (policy.State, error) {
			t.detail = "from " + state.Shared.Cursor.Time().Format(time.RFC3339)
			return policy.Rewind(state, &t.Plan, t.Now)
		})
	})
}

// Repair replaces a task's damaged record with a new one that is paused.
func (ed Editor) Repair(ctx context.Context, name string, e Edit) error {
	return ed.editTask(ctx, name, "repair", e, func(t *taskEdit) error {
		if t.Damage == nil {
			return refusal.Invalid("the record of task %q is not damaged", t.Plan.Name)
		}
		nodes, err := ed.Store.NodeIDs(ctx, t.Plan.Key)
		if err != nil {
			return err
		}
		repaired := policy.State{Control: policy.RepairPause(t.Actor, t.Now), Fence: int64(t.Now), Repaired: t.Now}
		t.State = policy.Enrol(&repaired, t.Plan.Definition, nodes, t.Now).State // or nobody would delete the records of those that are gone
		t.detail = "its damaged record was replaced, and it is paused"
		return nil
	})
}
