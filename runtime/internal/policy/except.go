package policy

import (
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// This file leaves out the ticks that a task's calendar picks.

const (
	// A series of such ticks is found ahead of time and becomes one record, up to these limits.
	exceptedSpan  = 24 * hour
	exceptedTicks = 100_000
)

// excepts reports whether the task's calendar leaves out a tick.
func (d *decision) excepts(tick Millis) bool {
	return d.Excepts != nil && d.Excepts(time.UnixMilli(int64(tick)).In(d.rootTicks().schedule.Zone))
}

// LeavesOut reports whether the task's calendar leaves out a tick.
func (p *Plan) LeavesOut(tick Millis) bool {
	return p.Excepts != nil && p.Excepts(tick.Time().In(p.Schedules.Zone(p.Code.Zone)))
}

// leaveOut accounts for a due tick and those after it that the calendar leaves out, and reports whether
// there were any. While the last of them has not come, waits is set and they are left for later.
func (d *decision) leaveOut(tick Millis) (left, waits bool) {
	if tick > d.instance.ExceptedThrough {
		if !d.excepts(tick) {
			return false, false
		}
		last := tick
		for range exceptedTicks {
			next := d.ticks.next(last)
			// Followers must hear of each tick as it comes, or they would pass their deadlines waiting for it.
			if next >= tick+exceptedSpan || d.HasFollowers && next > d.dueThrough() || !d.excepts(next) {
				break
			}
			last = next
		}
		d.instance.ExceptedThrough, d.Changed = last, true
	}
	if through := d.instance.ExceptedThrough; through > d.dueThrough() {
		d.wakeBy(through + d.offset)
		return true, true
	}
	d.passOver(d.instance.ExceptedThrough, Skipped, "")
	return true, false
}

func (d *decision) recordExcepted(first, last Millis, count int) {
	d.excusing = true
	d.recordStretch(Skipped, first, last, count, leftOutBy+d.Except)
	d.excusing = false
}

// firstKept returns the first of a series of ticks that no guest has taken and the calendar does not leave out, as far as it is known here.
func (d *decision) firstKept(tick Millis, next func(Millis) Millis) Millis {
	for n := 0; n < exceptedTicks && tick != clock.Never && (tick <= d.instance.ExceptedThrough || d.excepts(tick) || d.instance.WasTaken(tick)); n++ {
		tick = next(tick)
	}
	return tick
}
