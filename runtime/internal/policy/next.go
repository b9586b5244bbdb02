package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// Next decides what the owner does about a task that it is not running:
// start an attempt, account for ticks or for a lost run, or sleep.
func Next(s *State, p Plan, now Millis) Step {
	if p.App.ClaimsSuspended(now) {
		return Step{State: *s, Wake: p.App.DataLoss.Until}
	}
	if p.PerID != "" && s.Booking == nil { // it has been unscheduled
		return Step{State: *s, Wake: clock.Never}
	}
	var d decision
	d.begin(s, &p, now)
	d.dropGoneInstances()

	if run := d.instance.Run; run != nil && run.Outcome == Running {
		switch {
		case d.reserved(run):
			return Step{State: *s, Wake: min(now+Poll, run.ReservedUntil), Reload: true}
		case p.PerID != "" && run.NodeID != p.NodeID && !p.Roster.Gone(run.NodeID): // its own node checks on it
			return Step{State: *s, Wake: clock.Never}
		case !p.HoldsMutex || p.Mutex != run.Mutex:
			return Step{State: *s, NeedsMutex: true, Mutexes: mutexOf(run)}
		case !d.abandoned(run):
			return Step{State: *s, Wake: now + Poll}
		}
		d.endAbandoned(run)
	}

	run, due := d.nextRun()
	switch {
	case !due:
		d.endWait()
		return d.done()
	case !p.HoldsMutex:
		return Step{State: *s, NeedsMutex: true, Mutexes: d.mutexToStart(now), DueSince: d.waitingSince(&run)}
	case p.Unadmitted, p.Mutex != "" && !d.mutexToStart(now).Spare:
		return d.withoutStarting(s, &p)
	}
	d.endWait()
	d.claim(run)
	return d.done()
}

// withoutStarting ends a turn that found an attempt due, but has no place for it within its limits, or the
// wrong mutex. Only a run that was found lost is written, so that the next turn can get what is missing.
func (d *decision) withoutStarting(s *State, p *Plan) Step {
	now, lost := d.now, s.Instance(p.InstanceID).Run
	if lost == nil || lost.Outcome != Running {
		return Step{State: *s, Wake: now}
	}
	*d = decision{}
	d.begin(s, p, now)
	d.endAbandoned(lost)
	d.Wake = now
	return d.done()
}

func (d *decision) endAbandoned(run *Record) {
	// A run whose outcome is unknown may have been rerun already. A guest's is not for anyone else to rerun.
	if d.final = d.outcomeUnknown(run) || d.ofOtherGuest(run); !d.final && run.Details().Began != 0 {
		d.suspend()
	} else {
		d.close(d.lost(run))
	}
}

func (d *decision) lost(run *Record) *Record {
	why := "its node stopped before it recorded an outcome"
	if d.outcomeUnknown(run) {
		why = "the store lost its data, so this run's outcome is not known"
	}
	lost := run.With(func(detail *Detail) { detail.Error = why })
	lost.Outcome = Lost
	lost.Micros = max(0, min(d.Roster.LastSeen(run.NodeID), d.now)-run.Started).Duration().Microseconds()
	return lost
}

// dropGoneInstances ends the instances that no node will ever run again.
func (d *decision) dropGoneInstances() {
	end := func(instance Instance) {
		if instance.Run != nil {
			d.record(d.lost(instance.Run))
		}
		if instance.Request != nil {
			d.dropRequest(instance.Request, "no node could start it in time")
		}
		d.Changed = true
	}
	for id, instance := range d.State.PerNode {
		switch {
		case id == d.InstanceID || !d.Roster.Gone(id) || instance.Since >= d.AsOf || d.newerThanRoster(instance.Run):
		case d.reserved(instance.Run):
			d.wakeBy(instance.Run.ReservedUntil)
		default:
			end(instance)
			d.State.PerNode = maps.Clone(d.State.PerNode)
			delete(d.State.PerNode, id)
		}
	}
	// After a change to on=each, the shared instance's work is abandoned.
	shared := &d.State.Shared
	if open := cmp.Or(shared.Run, shared.Request); d.OnEach && open != nil && d.Roster.Gone(open.NodeID) && !d.reserved(open) {
		end(*shared)
		shared.Run, shared.Request = nil, nil
	}
}

// nextRun returns the attempt to start now: a waiting one, a due tick or an operator's request.
func (d *decision) nextRun() (_ Record, due bool) {
	if b := d.State.Booking; b != nil && b.Removed {
		return Record{}, false
	}
	if d.leftToGuest() {
		return Record{}, false
	}
	if d.Once != nil {
		return d.nextOnce()
	}
	if run := d.instance.Run; run != nil && !d.giveUpWaiting(run) {
		if run.Started > d.now {
			d.wakeBy(run.Started)
			return Record{}, false
		}
		if d.leftToSuccessor() {
			d.wakeBy(d.now + Poll)
			d.Reload = true
			return Record{}, false
		}
		return *d.withOutage(run), true
	}
	d.followSchedule(Missed)
	// A request would otherwise wait for the whole backlog.
	if d.instance.Request == nil || !d.instance.Queued {
		if run, due := d.dueTick(); due {
			return run, true
		}
	}
	if run, due := d.takeLink(); due {
		return run, true
	}
	if d.instance.Request != nil {
		return d.takeRequest()
	}
	return d.takeBackfill()
}

// giveUpWaiting closes a waiting run that should no longer start, and reports whether it did.
func (d *decision) giveUpWaiting(run *Record) bool {
	// A run with shards must be carried on with even then, to cancel those.
	if detail := run.Details(); detail.CancelledBy != "" && (detail.Began == 0 || !detail.UnderWay) {
		d.close(d.cancelled(run, ""))
		return true
	}
	if d.outcomeUnknown(run) {
		d.instance.Run = nil
		d.record(d.lostWithData(run))
		return true
	}
	if run.Details().Began != 0 && !d.gathers() {
		ended := d.cancelled(run, "the task no longer has shards, so this run's are not waited for")
		ended.Outcome, d.final = Lost, true
		d.close(ended)
		return true
	}
	if run.StartsTick() && d.outdated(run) {
		d.instance.Run = nil
		if pause := d.pauseNow(); pause != nil && len(d.After) > 0 { // as if the link had never been claimed
			d.recordStretch(Paused, run.Tick, run.Tick, 1, pause.describe())
		} else {
			d.recordStretch(Missed, run.Tick, run.Tick, 1, stalled)
		}
		return true
	}
	at := d.replacedAt()
	if at <= d.now && run.Details().Began == 0 {
		d.close(d.cancelled(run, "the next tick replaced the run"))
		return true
	}
	d.wakeBy(at)
	return false
}

// outdated reports whether a tick that was claimed, but never started, would not be chosen now.
func (d *decision) outdated(run *Record) bool {
	late := d.dueThrough() - run.Tick
	switch {
	case d.pauseNow() != nil:
		return true
	case len(d.After) > 0:
		return false
	case run.Backlog || d.Catchup == CatchupAll || d.heldUp(run.Tick):
		return late > max(d.CatchupWindow(), d.Lease)
	case d.ticks.next(run.Tick) <= d.dueThrough():
		return true
	}
	return late >= d.Lease && (!d.catchesUp(run.Tick) || late > d.CatchupWindow())
}

// cancelled returns the record of a waiting attempt that will not start.
func (d *decision) cancelled(run *Record, why string) *Record {
	ended := run.With(func(detail *Detail) { detail.Error = why })
	ended.Outcome, ended.Started = Cancelled, d.now
	return ended
}

// dropRequest records a request that its node will not start.
func (d *decision) dropRequest(request *Record, why string) {
	if d.outcomeUnknown(request) {
		d.record(d.lostWithData(request))
	} else {
		d.record(d.cancelled(request, why))
	}
}

func (d *decision) takeRequest() (_ Record, due bool) {
	request := d.instance.Request
	d.instance.Request, d.Changed = nil, true
	switch by := request.Details().CancelledBy; {
	case by != "":
		d.record(d.cancelled(request, "cancelled by "+by))
	case d.outcomeUnknown(request):
		d.record(d.lostWithData(request))
	case d.now-request.Tick > max(d.CatchupWindow(), d.Lease):
		d.record(d.cancelled(request, "no node could start it in time"))
	default:
		run := *request
		run.Backlog = d.instance.Queued
		return run, true
	}
	d.wakeBy(d.now)
	return Record{}, false
}

func (d *decision) claim(run Record) {
	// The store's time keeps fences growing even after the store has lost the last one.
	d.State.Fence = max(d.State.Fence+1, int64(d.now))
	run.Outcome, run.Fence, run.Started = Running, d.State.Fence, d.now
	if run.Details().HandedOver {
		run = *run.With(func(detail *Detail) { detail.HandedOver = false })
	}
	if b := d.State.Booking; b != nil {
		if run.StartBy = d.now + startWithin + 3*d.Latency; run.Detail == nil {
			run.Detail = b.runDetail()
		}
	}
	if d.gathers() && run.Details().Began == 0 {
		run = *run.With(func(detail *Detail) { detail.Shards, detail.Began = d.Shards, run.Fence })
	}
	run.Node, run.NodeID, run.Mutex, run.ReservedUntil = d.Node, d.NodeID, d.Mutex, d.reservation(&run)
	d.instance.Run, d.Start, d.State.Overdue = &run, &run, false
	d.Changed, d.Wake = true, clock.Never
}

// MarkOverdue notes that a due tick cannot start. Only the first note until it does is a change.
func MarkOverdue(s *State) Step {
	step := Step{State: *s, Changed: !s.Overdue, BecameOverdue: !s.Overdue}
	step.State.Overdue, step.State.Shared.Alerting = true, true
	return step
}

// Postpone is [Next] while every node that has the task is still in its initial delay, which on this node
// ends at until. It starts nothing, but accounts for the ticks that are too late by now. Without it, nodes
// that are replaced before their delay is over would leave no trace of them.
// An until of Never says that no live node has the task's role, which is only noted.
func Postpone(s *State, p Plan, until, now Millis) Step {
	idle := Step{State: *s, Wake: clock.Never}
	switch isNew := s.Shared.Cursor == 0; {
	case p.App.ClaimsSuspended(now):
		idle.Wake = p.App.DataLoss.Until
		return idle
	case until == clock.Never && p.InstanceID == "":
		idle = NoteWait(s, p, ForRole, p.Role, now)
		idle.Wake = clock.Never
		return idle
	case until == clock.Never:
		return idle
	case isNew && s.Expected == 0:
		idle.State.Name, idle.State.Expected, idle.Changed = p.Name, until, true
		return idle
	case isNew && now <= s.Expected, p.InstanceID != "", s.Shared.Run != nil:
		return idle
	}
	d := decision{whyLate: initialDelay}
	d.begin(s, &p, now)
	d.followSchedule(Missed)
	run, due := d.dueTick()
	if due {
		d.instance.Cursor = run.Tick - 1 // it stays due
	}
	missed := slices.ContainsFunc(d.Added, func(entry Entry) bool { return entry.Record.Details().Error == d.whyLate })
	if !s.Overdue && (missed || due && d.dueThrough()-run.Tick > 2*p.Lease) {
		d.State.Overdue, d.instance.Alerting, d.Changed, d.BecameOverdue = true, true, true, true
	}
	d.Wake = clock.Never
	return d.done()
}
