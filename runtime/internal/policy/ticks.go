package policy

import (
	"cmp"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// wanted returns the schedule that should be in force.
func (d *decision) wanted() ScheduleText { return d.ScheduleOf(&d.State) }

// followSchedule moves the instance to a changed schedule, from the moment of the change.
// The old schedule's remaining ticks get the given outcome.
func (d *decision) followSchedule(outcome Outcome) {
	if d.Once != nil && !d.App.NeverJoined() { // a guest leaves that to the nodes, if there have been any
		return
	}
	if control := d.State.Control.orNone(); control.Rescheduled != d.instance.Rescheduled {
		for _, edit := range control.Edits {
			if edit.At > d.instance.Rescheduled && !d.scheduleless(&d.State) { // several may have come while the instance was busy or had no node
				was, at := d.instance.Schedule, min(d.now, edit.At)
				if d.switchTo(ScheduleText{Expr: edit.Expr, Zone: d.wanted().Zone}, at, outcome); d.instance.Schedule.Expr != was.Expr {
					d.delayFromEdit(at)
				}
			}
		}
		d.instance.Rescheduled, d.Changed = control.Rescheduled, true
	}
	wanted := d.wanted()
	if wanted == d.instance.Schedule {
		return
	}
	if d.offHere() {
		d.setTicks(wanted)
		return
	}
	if b := d.State.Booking; b != nil {
		if changed := max(b.Since, d.Parent.orNone().Rescheduled); changed > d.instance.Since {
			d.switchTo(wanted, min(d.now, max(changed, d.instance.Cursor)), outcome)
			return
		}
	}
	if d.AsOf < d.instance.Since && d.instance.Since <= d.now || d.CodeInDoubt {
		d.wakeBy(d.now + Poll) // another node chose this schedule from a newer roster, or from a surer one
		return
	}
	d.switchTo(wanted, d.now, outcome)
}

// delayFromEdit keeps an operator's fixed delay from starting a run at once. If it has already
// passed since the last run, or there was none, it counts from the edit.
func (d *decision) delayFromEdit(at Millis) {
	if delay := d.ticks.delay(); delay > 0 && d.instance.LastFinished+delay <= at {
		d.instance.LastFinished = at
	}
}

// offHere reports whether the instance has a schedule that no live node's configuration gives it.
// Those nodes leave it alone, so that a node which has the schedule catches up when it is back.
func (d *decision) offHere() bool {
	return d.CodeOff && d.State.Control.orNone().Override == nil && d.instance.Schedule.Expr != spec.NoSchedule &&
		d.wanted().Expr == spec.NoSchedule && !d.scheduleless(&d.State)
}

// switchTo accounts for every tick of the instance's schedule up to from, even one that jitter has not yet made due.
func (d *decision) switchTo(wanted ScheduleText, from Millis, outcome Outcome) {
	if wanted == d.instance.Schedule {
		return
	}
	if wanted.Expr != d.instance.Schedule.Expr {
		d.instance.LocalTick, d.instance.LocalOffset = 0, 0
	} else if d.Schedules.Zone(wanted.Zone) == d.ticks.schedule.Zone { // only the zone's name has changed
		d.instance.Schedule, d.Changed = wanted, true
		return
	}
	d.passOver(from, outcome, scheduleChanged)
	d.State.History.Stretches = withSchedule(d.State.History.Stretches, d.instance.Schedule, max(from, d.instance.Cursor))
	d.instance.Schedule, d.instance.Since, d.instance.Cursor, d.instance.Queued = wanted, from, max(d.instance.Cursor, from), false
	d.setTicks(wanted)
	d.instance.ExceptedThrough, d.Changed = 0, true
	if d.ticks.delay() > 0 && d.State.Last != nil {
		d.instance.LastFinished = d.State.Last.Ended()
	}
}

// dueTick returns the tick to run now, if any, with the cursor moved onto it.
// It accounts for every earlier tick.
func (d *decision) dueTick() (_ Record, due bool) {
	unknown := d.passOverUnknown()
	if repaired := d.App.Repaired; repaired <= d.now {
		d.passOver(repaired-d.offset, Missed, "the app's damaged record may have held a pause")
	}
	if pause := d.pauseNow(); pause != nil {
		d.wakeBy(pause.End())
		return Record{}, false
	}
	if d.State.Booking.At() != 0 {
		return d.oneOffTick()
	}
	if d.ticks.delay() > 0 {
		return d.delayedTick(unknown)
	}
	d.passOver(min(d.repeatedThrough(), d.dueThrough()), Skipped, localTimeRan)
	queued := d.instance.Queued || d.Catchup == CatchupAll
	inOrder := queued || (d.App.Upgraded != 0 || d.instance.BackfillEnded > d.instance.Cursor) && d.heldUp(d.ticks.next(d.instance.Cursor))
	if !inOrder {
		d.passOver(d.lastResume()-1-d.offset, Missed, pauseCameFirst)
	}
	for {
		tick := d.ticks.next(d.instance.Cursor)
		if tick > d.dueThrough() {
			if d.instance.Queued {
				d.instance.Queued, d.Changed = false, true
			}
			if tick != clock.Never {
				d.wakeBy(tick + d.offset)
			}
			return Record{}, false
		}
		if d.passTaken(tick) {
			continue
		}
		if pause := d.pauseAt(tick + d.offset); pause != nil {
			d.passOver(min(pause.End()-1-d.offset, d.dueThrough()), Paused, "")
			continue
		}
		if left, waits := d.leaveOut(tick); waits {
			return Record{}, false
		} else if left {
			continue
		}
		latest := tick
		if d.ticks.next(tick) <= d.dueThrough() {
			_, latest = d.ticks.count(tick, d.dueThrough())
		}
		if tooLate := d.tooLate(latest, inOrder); tick <= tooLate && tick > d.instance.BackfillEnded {
			d.passOver(tooLate, Missed, d.whyTooLate(tick))
			continue
		}
		run := Record{Tick: tick, Trigger: OnSchedule, Attempt: 1, Backlog: d.instance.Queued || queued && tick < latest}
		if run.Backlog || tick < latest || d.dueThrough()-tick >= d.Lease {
			run.Trigger = CatchingUp
		}
		if d.instance.Cursor = tick; d.ticks.schedule.Local() {
			d.instance.LocalTick, d.instance.LocalOffset = tick, d.ticks.zoneOffset(tick)
		}
		return run, true
	}
}

// repeatedThrough returns the time up to which ticks would repeat a local time that has run, or zero.
// That happens when the node that claimed the last tick knew the zone by other rules than this one.
func (d *decision) repeatedThrough() Millis {
	tick := d.instance.LocalTick
	if tick == 0 {
		return 0
	}
	if earlier := d.instance.LocalOffset - d.ticks.zoneOffset(tick); earlier > 0 {
		return tick + earlier
	}
	return 0
}

// catchesUp reports whether a tick may still run when it is more than a lease late.
func (d *decision) catchesUp(tick Millis) bool {
	return d.Catchup != CatchupNone && d.InstanceID == "" || tick <= d.instance.ManualEnded || d.instance.Wait.excuses(tick, d.Lease)
}

func (d *decision) whyTooLate(tick Millis) string {
	if tick <= d.instance.ManualEnded {
		return manualTooLong
	}
	if wait := d.instance.Wait; wait != nil {
		return wait.describe()
	}
	return cmp.Or(d.whyLate, noNode)
}

// passOverUnknown records the ticks that may have run before a loss of data, and returns when they end.
func (d *decision) passOverUnknown() Millis {
	unknown := d.App.UnknownThrough(d.now) - d.offset
	d.passOver(unknown, Missed, mayHaveRun)
	return unknown
}

// tooLate returns the time up to which due ticks are missed, given the latest of them.
func (d *decision) tooLate(latest Millis, inOrder bool) Millis {
	limit := d.dueThrough() - d.CatchupWindow() - 1
	switch {
	case inOrder:
	case !d.catchesUp(latest):
		limit = latest
	default:
		limit = max(limit, latest-1)
	}
	if d.dueThrough()-latest < d.Lease {
		return min(limit, latest-1)
	}
	return limit
}

// delayedTick is dueTick for a fixed delay, whose one tick is late but never missed.
func (d *decision) delayedTick(unknown Millis) (_ Record, due bool) {
	tick := d.nextDelayed()
	if tick == clock.Never {
		return Record{}, false
	}
	if tick <= unknown && d.instance.LastFinished != 0 { // it may have run, and may have ended as late as unknown
		d.recordStretch(Missed, tick, tick, 1, mayHaveRun)
		d.instance.Cursor, d.instance.LastFinished = tick, unknown
		return d.delayedTick(unknown)
	}
	// A node that is cut off may still be running a run that the store has lost, under its reservation.
	tick = max(tick, max(unknown, d.State.Repaired)+min(d.ticks.delay(), maxReservation))
	if resumed := d.lastResume(); tick+d.offset < resumed {
		d.recordPausedDelay(tick)
		d.instance.Cursor = resumed - 1 - d.offset
		tick = d.instance.Cursor + 1
	}
	if tick > d.dueThrough() {
		d.wakeBy(tick + d.offset)
		return Record{}, false
	}
	if d.passTaken(tick) {
		d.instance.LastFinished = tick
		return d.delayedTick(unknown)
	}
	d.instance.Cursor = tick
	return Record{Tick: tick, Trigger: OnSchedule, Attempt: 1}, true
}

// recordPausedDelay records the tick of a fixed delay that a pause has kept from running.
func (d *decision) recordPausedDelay(tick Millis) {
	var why string
	if pause := cmp.Or(d.pauseAt(tick+d.offset), d.pauseAt(d.nextPause(tick+d.offset))); pause != nil {
		why = pause.describe()
	}
	d.recordStretch(Paused, tick, tick, 1, why)
}

func (d *decision) nextDelayed() Millis {
	tick := max(d.instance.LastFinished+d.ticks.delay(), d.instance.Cursor+1, d.ticks.from)
	if d.ticks.over(tick) {
		return clock.Never
	}
	return tick
}

// passOver moves the cursor to through without running anything. Paused ticks are recorded as
// such, and the others with the given outcome.
func (d *decision) passOver(through Millis, outcome Outcome, why string) {
	for d.instance.Cursor < through {
		first := d.ticks.next(d.instance.Cursor)
		if first > through {
			return
		}
		if d.passTaken(first) {
			continue
		}
		end, as, reason := min(through, d.nextPause(first+d.offset)-1-d.offset), outcome, why
		if outcome == Skipped {
			until, inOutage := d.outageAt(first)
			if end = min(end, until); inOutage {
				as, reason = Missed, noNode
			}
		}
		if pause := d.pauseAt(first + d.offset); pause != nil {
			end, as, reason = min(through, pause.End()-1-d.offset), Paused, pause.describe()
		}
		excepted := as != Paused && first <= d.instance.ExceptedThrough
		if excepted {
			end = min(end, d.instance.ExceptedThrough)
		}
		count, last := d.ticks.count(d.instance.Cursor, min(end, d.nextTaken(first)-1))
		if excepted {
			d.recordExcepted(first, last, count)
		} else {
			d.recordStretch(as, first, last, count, reason)
		}
		d.instance.Cursor = last
	}
}

func (d *decision) recordStretch(outcome Outcome, first, last Millis, count int, why string) {
	stretch := &Record{Outcome: outcome, Tick: first, Detail: &Detail{Count: count, Through: last, Error: why, Excused: d.excusing}}
	if count > 1 {
		if stretch.Detail.Schedule = new(d.instance.Schedule); len(d.After) > 0 {
			stretch.Detail.Schedule = new(d.Root)
		}
	}
	if d.InstanceID != "" {
		stretch.Node = d.Node
	}
	d.record(stretch)
}
