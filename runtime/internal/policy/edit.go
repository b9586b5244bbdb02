package policy

import (
	"github.com/cespare/xxhash/v2"

	"github.com/sundial-cron/sundial/runtime/internal/refusal"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// This file decides whether an operator's edit of a task is allowed, and what it changes.

// RequestRun asks for a manual run of the instances with the given ids. It also returns the waiting run.
func RequestRun(s State, def *Definition, instances []string, actor string, args []byte, now Millis) (State, *Record, error) {
	switch open := s.Open(); {
	case len(open) > 0 && open[0].Outcome == Running:
		return s, nil, refusal.Busy("task %q is busy: run %s is running on %s", def.Name, open[0].RunID(), open[0].Node)
	case len(open) > 0:
		return s, nil, refusal.Busy("task %q is busy: run %s is waiting to start", def.Name, open[0].RunID())
	case s.Control.repeats(args, now):
		return s, nil, refusal.Busy("task %q is busy: the same run was asked for less than a second ago", def.Name)
	}
	s.Control = s.Control.Copy()
	tick := max(now, s.Control.Requested+1)
	s.Control.Requested, s.Control.RequestedArgs = tick, xxhash.Sum64(args)
	request := &Record{Outcome: Waiting, Tick: tick, Started: now, Trigger: Manual, Attempt: 1, Detail: &Detail{Actor: actor, Args: args}}
	for _, id := range instances {
		instance := s.Instance(id)
		instance.Request = request
		s.setInstance(id, instance)
	}
	return s, request, nil
}

// Cancel marks the open run with the given id, or every open run for "". It also returns that run's id.
func Cancel(s State, def *Definition, id, actor, reason string) (_ State, cancelled string, _ error) {
	mark := func(run *Record) *Record {
		if run == nil || id != "" && id != run.RunID() {
			return run
		}
		cancelled = run.RunID()
		return Cancellation{RunID: cancelled, Actor: actor, Reason: reason}.mark(run)
	}
	s = s.mapInstances(func(instance Instance) Instance {
		instance.Run, instance.Request = mark(instance.Run), mark(instance.Request)
		return instance
	})
	switch {
	case cancelled != "":
		return s, cancelled, nil
	case id != "":
		return s, "", refusal.NotFound("run %.80q of task %q is not running or waiting", id, def.Name)
	}
	return s, "", refusal.NotFound("task %q has no run that is running or waiting", def.Name)
}

// Reset returns the task's control without its override. It also clears a cron in task_conf that could
// not be used, and drops a schedule that no live node has. With nothing to do, it returns the same control.
func Reset(s *State, p *Plan, now Millis) *Control {
	control := s.Control.orNone()
	switch off := p.CodeOff && s.Shared.Cursor != 0 && s.Shared.Schedule.Expr != spec.NoSchedule; {
	case control.Override != nil || off:
		return control.reschedule(nil, p.Code.Expr, now)
	case control.Conf.Cron != "":
		next := control.Copy()
		next.Version++
		next.Rescheduled = now
		return next
	}
	return s.Control
}

// RepairPause is the pause that follows a repair, since the damaged record may have held one.
func RepairPause(actor string, now Millis) *Control {
	return new(Control).PauseFor(0, actor, "its damaged record was replaced; check its settings, then resume it", now)
}

// Rewind brings everything that lies in the future back to now.
func Rewind(s State, p *Plan, now Millis) (State, error) {
	if !s.Shared.AheadOf(now, p.Lease) {
		return s, refusal.Invalid("the cursor of task %q is not in the future", p.Name)
	}
	s.Control = s.Control.Copy()
	s.Control.Version++
	s.Control.Rewinds++
	s.Rewound = now
	return s.rewound(now), nil
}

func (s State) rewound(now Millis) State {
	return s.mapInstances(func(instance Instance) Instance {
		instance.Cursor, instance.Since, instance.LastFinished = min(instance.Cursor, now), min(instance.Since, now), min(instance.LastFinished, now)
		if instance.Run != nil && instance.Run.Outcome == Waiting {
			instance.Run = waiting(*instance.Run, min(instance.Run.Started, now))
		} else if instance.Run != nil {
			run := *instance.Run
			run.ReservedUntil, instance.Run = min(run.ReservedUntil, now+maxReservation), &run
		}
		instance.LocalTick, instance.ManualEnded = min(instance.LocalTick, now), min(instance.ManualEnded, now)
		return instance
	})
}
