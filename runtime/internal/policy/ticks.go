package policy

import (
	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// Reasons why ticks were not run.
const (
	stillRunning   = "the last run was still going"
	pauseCameFirst = "a pause began before they could start"
)

// wanted returns the schedule that should be in force.
func (d *decision) wanted() Schedule { return d.State.Control.Effective(d.Code) }

// followSchedule moves the lane to a changed schedule, from the moment of the change.
// The old schedule's remaining ticks get the given outcome.
func (d *decision) followSchedule(outcome Outcome) {
	if control := d.State.Control.orNone(); control.Rescheduled != d.lane.Rescheduled {
		for _, edit := range control.Edits {
			if edit.At > d.lane.Rescheduled { // several may have come while the lane was busy or had no node
				d.switchTo(Schedule{Expr: edit.Expr, Zone: d.Code.Zone}, min(d.now, edit.At), outcome)
			}
		}
		d.lane.Rescheduled, d.Changed = control.Rescheduled, true
	}
	wanted := d.wanted()
	if wanted == d.lane.Schedule {
		return
	}
	if d.AsOf < d.lane.Since && d.lane.Since <= d.now {
		d.wakeBy(d.now + Poll) // another node chose this schedule from a newer roster
		return
	}
	d.switchTo(wanted, d.now, outcome)
}

// switchTo accounts for every tick of the lane's schedule up to from, even one that jitter has not yet made due.
func (d *decision) switchTo(wanted Schedule, from Millis, outcome Outcome) {
	if wanted == d.lane.Schedule {
		return
	}
	d.pass(from, outcome, "the schedule changed")
	d.lane.Schedule, d.lane.Since, d.lane.Cursor, d.lane.Queued = wanted, from, max(d.lane.Cursor, from), false
	d.calendar, d.Changed = d.Calendars.Get(wanted), true
	if d.calendar.delay > 0 && d.State.Last != nil {
		d.lane.Rested = d.State.Last.Ended()
	}
}

// dueTick returns the tick to run now, if any, with the cursor moved onto it.
// It accounts for every earlier tick.
func (d *decision) dueTick() (_ Record, due bool) {
	floor := d.passForgotten()
	if pause := d.pauseNow(); pause != nil {
		d.wakeBy(pause.End())
		return Record{}, false
	}
	if d.calendar.delay > 0 {
		return d.delayedTick(floor)
	}
	inOrder := d.lane.Queued || d.Catchup == CatchupAll
	if !inOrder {
		d.pass(d.lastResume()-1-d.offset, Missed, pauseCameFirst)
	}
	for {
		tick := d.calendar.Next(d.lane.Cursor)
		if tick > d.horizon() {
			if d.lane.Queued {
				d.lane.Queued, d.Changed = false, true
			}
			if tick != clock.Never {
				d.wakeBy(tick + d.offset)
			}
			return Record{}, false
		}
		if pause := d.pauseAt(tick + d.offset); pause != nil {
			d.pass(min(pause.End()-1-d.offset, d.horizon()), Paused, "")
			continue
		}
		latest := tick
		if d.calendar.Next(tick) <= d.horizon() {
			_, latest = d.calendar.Count(tick, d.horizon())
		}
		if tooLate := d.tooLate(latest, inOrder); tick <= tooLate {
			d.pass(tooLate, Missed, "no node could start them in time")
			continue
		}
		run := Record{Tick: tick, Trigger: OnSchedule, Attempt: 1, Backlog: d.lane.Queued || tick < latest}
		if run.Backlog || d.horizon()-tick >= d.Lease {
			run.Trigger = CatchingUp
		}
		d.lane.Cursor = tick
		return run, true
	}
}

// passForgotten passes the ticks that a store may have forgotten, and returns when they end.
func (d *decision) passForgotten() Millis {
	floor := d.App.Floor(d.now) - d.offset
	d.pass(floor, Missed, "the store lost its data, so these ticks may or may not have run")
	return floor
}

// tooLate returns the time up to which due ticks are missed, given the latest of them.
func (d *decision) tooLate(latest Millis, inOrder bool) Millis {
	limit := d.horizon() - d.Patience() - 1
	switch {
	case inOrder:
	case d.Catchup == CatchupNone || d.OnEach:
		limit = latest
	default:
		limit = max(limit, latest-1)
	}
	if d.horizon()-latest < d.Lease {
		return min(limit, latest-1)
	}
	return limit
}

// delayedTick is dueTick for a fixed delay, whose one tick is late but never missed.
func (d *decision) delayedTick(floor Millis) (_ Record, due bool) {
	tick := max(d.nextDelayed(), floor+1)
	if resumed := d.lastResume(); tick+d.offset < resumed {
		d.recordStretch(Paused, tick, tick, 1, "")
		d.lane.Cursor = resumed - 1 - d.offset
		tick = d.lane.Cursor + 1
	}
	if tick > d.horizon() {
		d.wakeBy(tick + d.offset)
		return Record{}, false
	}
	d.lane.Cursor = tick
	return Record{Tick: tick, Trigger: OnSchedule, Attempt: 1}, true
}

func (d *decision) nextDelayed() Millis {
	return max(d.lane.Rested+d.calendar.delay, d.lane.Cursor+1)
}

// pass moves the cursor to through without running anything. Paused ticks are recorded as
// such, and the others with the given outcome.
func (d *decision) pass(through Millis, outcome Outcome, why string) {
	for d.lane.Cursor < through {
		first := d.calendar.Next(d.lane.Cursor)
		if first > through {
			return
		}
		end, as, reason := min(through, d.nextPause(first+d.offset)-1-d.offset), outcome, why
		if pause := d.pauseAt(first + d.offset); pause != nil {
			end, as, reason = min(through, pause.End()-1-d.offset), Paused, pause.describe()
		}
		count, last := d.calendar.Count(d.lane.Cursor, end)
		d.recordStretch(as, first, last, count, reason)
		d.lane.Cursor = last
	}
}

func (d *decision) recordStretch(outcome Outcome, first, last Millis, count int, why string) {
	stretch := &Record{Outcome: outcome, Tick: first, Detail: &Detail{Count: count, Through: last, Error: why}}
	if d.OnEach {
		stretch.Node = d.Node
	}
	d.record(stretch)
}
