package policy

import (
	"cmp"
	"strings"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// A Result is how an attempt on this node ended.
type Result struct {
	Fence   int64
	Outcome Outcome
	// Shutdown says that it was lost to its node's orderly shutdown.
	Shutdown bool
	// Permanent says that it failed in a way that another attempt cannot mend.
	Permanent bool
	// RetryAfter, if set, is how long a retry must wait.
	RetryAfter *Millis
	Started    Millis
	Took       time.Duration
	Error      string
	Stack      string
	Output     *Output
}

// beginOwn begins a decision about this node's running attempt. It reports false if the attempt is
// no longer open: a run is changed only under its own fence.
func (d *decision) beginOwn(s *State, p *Plan, fence int64, now Millis) bool {
	run := s.Instance(p.InstanceID).Run
	if run == nil || run.Outcome != Running || run.Fence != fence || run.NodeID != p.NodeID {
		return false
	}
	d.begin(s, p, now)
	return true
}

// Close records the end of this node's attempt, and arranges a retry or moves the cursor.
func Close(s *State, p Plan, result *Result, now Millis) Step {
	var d decision
	if !d.beginOwn(s, &p, result.Fence, now) {
		return Step{State: *s}
	}
	ended := *d.instance.Run
	ended.Outcome, ended.Started, ended.Micros = result.Outcome, result.Started, result.Took.Microseconds()
	if result.Error != "" || result.Output != nil || result.Outcome == Skipped {
		ended = *ended.With(func(detail *Detail) {
			detail.Error, detail.Stack, detail.Output = result.Error, result.Stack, result.Output
			if detail.Excused = result.Outcome == Skipped; result.Shutdown {
				detail.Handovers, detail.HandedOver = detail.Handovers+1, true
			}
		})
	}
	d.final, d.retryAfter = result.Permanent || result.Shutdown && p.Once != nil, result.RetryAfter
	d.close(&ended)
	// Most often nothing is left but the next tick. Anything else is for Next to decide, at once.
	if tick := d.ticks.next(d.instance.Cursor); d.instance.Run != nil || d.instance.Request != nil || d.instance.Backfill != nil || tick == clock.Never {
		d.wakeBy(now)
	} else {
		d.NextTick = tick + d.offset
		d.wakeBy(d.NextTick)
	}
	d.keepMutex(&ended)
	d.Mutexes = d.mutexToStart(d.NextTick)
	return d.done()
}

// Unclaim puts back an attempt whose function was never called, for any node to start.
func Unclaim(s *State, p Plan, fence int64, now Millis) Step {
	var d decision
	if !d.beginOwn(s, &p, fence, now) {
		return Step{State: *s}
	}
	// It keeps the time of its claim, and no restore mark: if the store has lost data since, another node may have run it.
	run := d.instance.Run.With(func(detail *Detail) {
		if detail.RestoredBy = ""; !detail.UnderWay {
			detail.Began = 0
		}
	})
	d.instance.Run, d.Changed, d.Wake = waiting(*run, min(run.Started, now)), true, now
	if b := s.Booking; b.removedUnder(run) {
		d.instance.Run = nil
	} else if b.At() != 0 && run.StartsTick() && run.Details().CancelledBy == "" {
		d.instance.Run = nil // as if it had never been claimed, so that a pause or new terms apply to it
		d.State.changeBooking(func(b *Booking) { b.Pending = true })
	}
	return d.done()
}

// An Interruption is a reason to cancel a running attempt.
type Interruption uint8

// The interruptions.
const (
	CarryOn    Interruption = iota
	Superseded              // another node has recorded it as lost
	CancelRequested
	Replaced
)

// Interrupt says whether this node's attempt must be cancelled, and if not, when to ask again.
func Interrupt(s *State, p Plan, fence int64, now Millis) (Interruption, Millis) {
	var d decision
	switch {
	case p.PerID != "" && s.Booking == nil: // the store has lost it, so nobody else will start it
		return CarryOn, clock.Never
	case !d.beginOwn(s, &p, fence, now):
		return Superseded, clock.Never
	case d.instance.Run.Details().CancelledBy == ByNextTick && d.instance.Run.Detail.Shards > 0:
		return Replaced, clock.Never
	case d.instance.Run.Details().CancelledBy != "":
		return CancelRequested, clock.Never
	}
	at := d.replacedAt()
	if at <= now {
		return Replaced, clock.Never
	}
	return CarryOn, at
}

// replacedAt returns when a tick will replace the open run, as things stand.
func (d *decision) replacedAt() Millis {
	if d.Overlap != Replace || d.instance.Run.Details().UnderWay && d.PerID != "" || d.instance.Run.Backlog || d.heldUp(d.instance.Run.Tick) || d.instance.Run.Trigger == Backfill {
		return clock.Never
	}
	ahead := *d // nothing that this looks ahead at is written
	ahead.Added, ahead.Dropped, ahead.Blocks = nil, nil, nil
	ahead.followSchedule(Skipped)
	tick := ahead.nextToRun()
	if tick == clock.Never {
		return tick
	}
	return tick + d.offset
}

// close ends the instance's open attempt.
func (d *decision) close(ended *Record) {
	if by := ended.Details().CancelledBy; by != "" && ended.Outcome != Succeeded && ended.Outcome != Skipped && ended.Outcome != Lost {
		ended = cancelledBy(ended, by)
	}
	d.instance.Run = d.retry(ended)
	if booked := d.State.Booking != nil; booked || ended.Details().Checkpoint != nil {
		ended = ended.With(func(detail *Detail) { // these may be large, and an instance's terms show its arguments
			if detail.Checkpoint = nil; booked {
				detail.Args = nil
			}
		})
		ended.StartBy = 0
	}
	if d.instance.Run != nil {
		d.record(ended.With(func(detail *Detail) { detail.Retrying = true }))
		return
	}
	d.record(ended)

	// The same write accounts for the ticks that found the run open, so none is replayed later.
	if ended.Detail != nil {
		d.outages = ended.Detail.Outages
	}
	d.followSchedule(Skipped)
	end := ended.Ended() - d.offset
	switch {
	case ended.Trigger == Backfill:
		if first := d.ticks.next(d.instance.Cursor); first <= end && d.holdsUp(ended, first) {
			d.instance.BackfillFrom, d.instance.BackfillEnded = first, end
		}
	case d.ticks.delay() > 0:
		d.instance.LastFinished = ended.Ended()
	case ended.Backlog || d.Overlap == Queue:
		d.instance.Queued = d.ticks.next(d.instance.Cursor) <= d.dueThrough()
	case d.heldUp(d.ticks.next(d.instance.Cursor)):
	case !ended.Trigger.HasTick() && d.Overlap == Skip:
		// A manual run does other work than a tick, so it must not cost the tick its turn.
		if count, latest := d.ticks.count(d.instance.Cursor, end); count > 0 {
			if d.instance.ManualEnded = end; d.Catchup != CatchupAll {
				d.passOver(latest-1, Skipped, manualRunning)
			}
		}
	case d.Overlap == Replace:
		_, latest := d.ticks.count(d.instance.Cursor, end)
		d.passOver(latest-1, Skipped, replacedRunning)
	default:
		d.passOver(end, Skipped, stillRunning)
	}
}

// cancelledBy names the operator in the attempt's error, and keeps what the function returned.
func cancelledBy(ended *Record, actor string) *Record {
	returned := ended.Details().Error
	if ended.Outcome == Cancelled { // the error begins with the cause of the cancellation
		_, returned, _ = strings.Cut(returned, ": ")
	}
	cancelled := ended.With(func(detail *Detail) { detail.Error = strings.TrimSuffix("cancelled by "+actor+": "+returned, ": ") })
	cancelled.Outcome = Cancelled
	return cancelled
}

// retry returns the attempt that follows ended, or nil if the run is over.
func (d *decision) retry(ended *Record) *Record {
	was := *ended.Details()
	failures, at := ended.Attempt-was.Reruns, ended.Ended()
	switch {
	case was.CancelledBy != "" || d.final || d.State.Booking.removedUnder(ended):
		return nil
	case ended.Outcome == Lost && d.wouldRerun(ended):
		was.Reruns++
	case (ended.Outcome == Failed || ended.Outcome == TimedOut) && failures <= d.Retries:
		at += *cmp.Or(d.retryAfter, new(d.backoff(failures)))
	default:
		return nil
	}
	next := *ended
	next.Attempt++
	next.Detail = &Detail{
		Reruns: was.Reruns, Handovers: was.Handovers, HandedOver: was.HandedOver,
		Actor: was.Actor, Args: was.Args, Replacements: was.Replacements, Origin: was.Origin, Guest: was.Guest,
		Shards: was.Shards, UnderWay: was.UnderWay, Checkpoint: was.Checkpoint, RerunsBefore: was.RerunsBefore, HandoversBefore: was.HandoversBefore,
		RestoredBy: was.RestoredBy, RestoredAt: was.RestoredAt, Outages: was.Outages,
	}
	return waiting(next, at)
}

func waiting(run Record, until Millis) *Record {
	run.Outcome, run.Started, run.Micros, run.Fence, run.Node, run.NodeID = Waiting, until, 0, 0, "", ""
	run.Mutex, run.ReservedUntil, run.StartBy = "", 0, 0
	return &run
}
