package policy

import (
	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// A Step is a decision: what to write, if anything, and what to do next.
type Step struct {
	// State is to be written if Changed, together with the changes to the history.
	State   State
	Changed bool
	// Delete says that the record is to be deleted instead.
	Delete  bool
	Added   []Entry
	Dropped []int64
	// Blocks are entries like Added, but of the summary, so they are no news.
	Blocks []Entry
	// Audit is the encoded [AuditEntry] that announces the write to other nodes, if they must know of it.
	Audit []byte

	// NeedsMutex asks for the same decision to be made again while holding one of Mutexes.
	NeedsMutex bool
	Mutexes    MutexChoice
	// DueSince is set with NeedsMutex if an attempt would start. It is that attempt's place in a queue for a limit.
	DueSince Millis
	// Reload says that another node may change the record before Wake, without announcing it.
	Reload bool
	// Start is the attempt that the write claims for this node.
	Start *Record
	// Wake is when to decide again, or Never.
	Wake Millis
	// NextTick is set by [Close] when the next thing to do is to start the tick that falls due then, under one of Mutexes.
	NextTick Millis
	// KeepMutex is set by [Close] if the node is to keep the attempt's mutex for a later one.
	KeepMutex bool
	// Recovered says that the write is the first success after a final failure or an overdue tick.
	Recovered bool
	// BecameOverdue says that the write is the first to note that a due tick cannot start.
	BecameOverdue bool
}

// A decision is a Step being worked out, on a copy of one instance.
type decision struct {
	Step
	Plan
	instance Instance
	ticks    ticks // of instance.Schedule
	now      Millis
	// offset is the task's jitter: a tick falls due at its time plus offset.
	offset Millis
	// whyLate, if set, is why no node could start the ticks that are too late.
	whyLate string
	// outages are those of the run for which ticks are being skipped.
	outages []Outage
	// final says that the attempt which is being closed must not be retried.
	final bool
	// retryAfter, if set, is the wait before its retry.
	retryAfter *Millis
	// excusing says that the stretch which is being recorded had nothing to do.
	excusing bool
}

func (d *decision) begin(s *State, p *Plan, now Millis) {
	d.State, d.Wake, d.Plan, d.instance, d.now, d.offset = *s, clock.Never, *p, s.Instance(p.InstanceID), now, p.Offset()
	if d.instance.Cursor == 0 { // a new task has no backlog
		d.instance.Schedule, d.instance.Since, d.instance.Rescheduled = d.wanted(), now, s.Control.orNone().Rescheduled
		if s.Expected != 0 && s.Expected < now && p.InstanceID == "" { // followSchedule then applies each edit from its own time
			d.instance.Schedule, d.instance.Since, d.instance.Rescheduled = p.Code, s.Expected, 0
		}
		// Under on=each the node may have had an instance before, and the store's clock may have gone back since.
		d.instance.Cursor = max(d.instance.Since, s.Shared.Cursor)
		if s.Control.orNone().Override != nil {
			d.instance.LastFinished = d.instance.Rescheduled // see delayFromEdit
		}
		d.Changed = true
	}
	d.setTicks(d.instance.Schedule)
	if s.Booking != nil {
		d.acceptTerms()
	}
	d.followUpstreams()
	if p.Starting && s.Instance(p.InstanceID).Cursor == 0 && d.pauseNow() == nil {
		startup := &Record{Outcome: Waiting, Tick: now, Started: now, Trigger: Startup, Attempt: 1}
		if d.instance.Request == nil {
			d.instance.Request = startup
		} else { // an operator was quicker than the node's first turn
			d.instance.Run = startup
		}
	}
}

// dueThrough is the latest time at which a tick is due by now.
func (d *decision) dueThrough() Millis { return d.now - d.offset }

func (d *decision) setTicks(text ScheduleText) {
	d.ticks = ticks{schedule: d.Schedules.Get(text)}
	if b := d.State.Booking; b != nil {
		d.ticks.from, d.ticks.until = max(b.Terms.From, b.NotBefore), b.Terms.Until
	}
}

func (d *decision) wakeBy(at Millis) { d.Wake = min(d.Wake, at) }

func (d *decision) done() Step {
	if d.State.Booking != nil {
		d.relist()
	} else {
		d.State.Name = d.Name
	}
	if len(d.instance.Taken) > 0 {
		d.dropTaken()
	}
	d.State.setInstance(d.InstanceID, d.instance)
	// The shared instance keeps up, so that a change to on=one repeats no tick.
	if shared := &d.State.Shared; d.InstanceID != "" && shared.Run == nil {
		shared.Schedule, shared.Since, shared.Rescheduled = d.instance.Schedule, d.instance.Since, d.instance.Rescheduled
		shared.Cursor, shared.LastFinished = max(shared.Cursor, d.instance.Cursor), d.instance.LastFinished
	}
	return d.Step
}
