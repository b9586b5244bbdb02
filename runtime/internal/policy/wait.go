package policy

import (
	"cmp"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// This file notes what a due tick is waiting for. The tick has not been claimed meanwhile, so any node may still take it.

// A WaitCause is something that keeps a tick from starting. The numbers are stored.
type WaitCause uint8

// The causes.
const (
	ForGroup WaitCause = iota + 1 // a slot of its group
	ForNode                       // one of the node's Config.MaxRuns
	ForRole                       // a live node that has its role
)

// A Wait is why an instance's due tick has not started, and since when.
type Wait struct {
	Cause WaitCause    `msg:"1,omitempty"`
	Since clock.Millis `msg:"2,omitempty"`
	// Name is that of the group, the node or the role.
	Name string `msg:"3,omitempty"`

	Unknown string `msg:"?,omitempty"` // see package codec
}

func (w *Wait) describe() string {
	return map[WaitCause]string{ForGroup: waitedForGroup, ForNode: waitedForNode, ForRole: waitedForRole}[w.Cause] + w.Name
}

// excuses reports whether a tick is late only because of a limit. It may then run for as long as within allows.
func (w *Wait) excuses(tick, lease Millis) bool {
	return w != nil && w.Cause != ForRole && tick > w.Since-lease
}

// NoteWait stores what the instance is waiting for. A wait that goes on keeps its beginning.
func NoteWait(s *State, p Plan, cause WaitCause, name string, now Millis) Step {
	if p.App.ClaimsSuspended(now) || p.PerID != "" && s.Booking == nil || p.Once != nil {
		return Step{State: *s, Wake: clock.Never}
	}
	var d decision
	d.begin(s, &p, now)
	next, old := Wait{Cause: cause, Since: now, Name: name}, d.instance.Wait
	if old != nil && (old.Cause == ForRole) == (cause == ForRole) {
		next.Since = old.Since
	}
	if old == nil || *old != next {
		d.instance.Wait, d.Changed = &next, true
	}
	return d.done()
}

func (d *decision) endWait() {
	if d.instance.Wait != nil && d.Once == nil {
		d.instance.Wait, d.Changed = nil, true
	}
}

// waitingSince returns the time by which a due attempt takes its place in a queue for a limit.
func (d *decision) waitingSince(run *Record) Millis {
	since := cmp.Or(run.Started, run.Tick+d.offset)
	if run.Trigger == Backfill && run.Started == 0 || len(d.After) > 0 { // its tick may be long past
		since = d.now
	}
	if wait := d.instance.Wait; wait != nil {
		since = min(since, wait.Since)
	}
	return since
}
