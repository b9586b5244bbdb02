package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// This file decides for a guest: a process that joins the cluster only to run one tick; see package once.
// Its run is a backfill's, except that no other node makes any of its attempts.

// maxTaken is how many ticks an instance remembers as taken by guests.
const maxTaken = 1000

// A Guest is the process that a run belongs to.
type Guest struct {
	NodeID string `msg:"1,omitempty"`
	// Since is when it claimed the tick.
	Since clock.Millis `msg:"2,omitempty"`
	// Ahead says that the cluster had not yet accounted for the tick.
	Ahead bool `msg:"3,omitempty"`

	Unknown string `msg:"?,omitempty"` // see package codec
}

// Taken is a tick that a guest claimed, and when. The cluster neither runs it nor records it as not run.
type Taken struct{ Tick, At clock.Millis }

// Once is what a guest asks for.
type Once struct {
	Tick Millis
	// Seen is the task's state at the time when the guest read its history and chose to run the tick.
	// The choice holds only until something else is claimed or recorded.
	Seen         *State
	DespitePause bool
	// Served says that a live node is there to run the task's other ticks.
	Served bool
	// Root is [Plan.Root].
	Root ScheduleText
}

// RunsFor reports whether the record is an attempt of the guest with this id. A nil record is not.
func (r *Record) RunsFor(nodeID string) bool {
	return r != nil && r.Details().Guest != nil && r.Detail.Guest.NodeID == nodeID
}

// ofOtherGuest reports whether the run belongs to a guest that is not this node.
func (d *decision) ofOtherGuest(run *Record) bool {
	return run != nil && run.Details().Guest != nil && !run.RunsFor(d.NodeID)
}

// leftToGuest reports whether another guest's run is waiting for that guest. If it has gone, the run is ended.
func (d *decision) leftToGuest() bool {
	run := d.instance.Run
	if !d.ofOtherGuest(run) {
		return false
	}
	if guest := run.Detail.Guest; !d.Roster.Gone(guest.NodeID) || guest.Since > d.AsOf-Poll {
		d.wakeBy(d.now + Poll)
		d.Reload = true
		return true
	}
	d.endGuestRun(Lost)
	return false
}

func (d *decision) endGuestRun(outcome Outcome) {
	ended := d.cancelled(d.instance.Run, "its process stopped before this attempt")
	ended.Outcome, d.final = outcome, true
	d.close(ended)
}

// Withdraw ends this guest's run if that is waiting for an attempt.
func Withdraw(s *State, p Plan, now Millis) Step {
	if run := s.Shared.Run; !run.RunsFor(p.NodeID) || run.Outcome != Waiting {
		return Step{State: *s}
	}
	var d decision
	d.begin(s, &p, now)
	d.endGuestRun(Cancelled)
	return d.done()
}

// nextOnce is nextRun for a guest. It starts nothing but its own tick.
func (d *decision) nextOnce() (_ Record, due bool) {
	switch run, once := d.instance.Run, d.Once; {
	case run.RunsFor(d.NodeID):
		if d.giveUpWaiting(run) {
			return Record{}, false
		}
		d.wakeBy(run.Started)
		return *run, run.Started <= d.now
	case run != nil:
		if run.Details().CancelledBy != "" { // there may be no node to act on that
			d.giveUpWaiting(run)
		}
		return Record{}, false
	case once.Seen == nil || once.Seen.Fence != d.State.Fence || once.Seen.History.To != d.State.History.To:
		return Record{}, false
	case d.pauseNow() != nil && !once.DespitePause:
		return Record{}, false
	}
	d.followSchedule(Missed)
	tick := d.Once.Tick
	guest := &Guest{NodeID: d.NodeID, Since: d.now, Ahead: tick > d.instance.Cursor && !d.instance.WasTaken(tick)}
	d.take(tick)
	// The entry also has the task's owner reload the record, so it notices if this process dies.
	d.Audit = AuditEntry{
		At: d.now, Actor: d.Node, Action: "run", Key: d.Key, Task: d.Name, Detail: "once, for the tick at " + tick.Time().Format(time.RFC3339Nano),
	}.Encode()
	return Record{Tick: tick, Trigger: Backfill, Attempt: 1, Detail: &Detail{Actor: d.Node, Guest: guest}}, true
}

// take keeps the cluster from running a tick, whether that is still due, in the backfill, or a link to come.
// The cursor stays, since earlier ticks may be due.
func (d *decision) take(tick Millis) {
	if old := d.instance.Backfill; old != nil {
		list := *old
		list.Ticks = slices.DeleteFunc(slices.Clone(list.Ticks), func(listed Millis) bool { return listed == tick })
		if d.instance.Backfill = &list; len(list.Ticks) == 0 {
			d.instance.Backfill = nil
		}
	}
	taken := slices.DeleteFunc(slices.Clone(d.instance.Taken), func(t Taken) bool { return t.Tick == tick })
	if len(taken) >= maxTaken { // no node has run the task for that many ticks
		d.passOver(taken[0].Tick, Missed, noNode)
		taken = taken[1:]
	}
	at, _ := searchTaken(taken, tick)
	d.instance.Taken = slices.Insert(taken, at, Taken{tick, d.now})
}

func searchTaken(taken []Taken, tick Millis) (int, bool) {
	return slices.BinarySearchFunc(taken, tick, func(t Taken, tick Millis) int { return cmp.Compare(t.Tick, tick) })
}

// WasTaken reports whether a guest has claimed a tick that the cluster has yet to pass.
func (i *Instance) WasTaken(tick Millis) bool {
	_, found := searchTaken(i.Taken, tick)
	return found
}

// nextTaken returns the first tick from the given one on that a guest has taken, or Never.
func (d *decision) nextTaken(from Millis) Millis {
	if at, _ := searchTaken(d.instance.Taken, from); at < len(d.instance.Taken) {
		return d.instance.Taken[at].Tick
	}
	return clock.Never
}

// passTaken moves the cursor over the next tick if a guest has taken it, and reports whether it did.
func (d *decision) passTaken(tick Millis) bool {
	if !d.instance.WasTaken(tick) {
		return false
	}
	d.instance.Cursor, d.Changed = tick, true
	return true
}

// linkTaken reports whether a guest has run the link's tick. Only a later run upstream then asks for another.
func (d *decision) linkTaken(link Link) bool {
	at, found := searchTaken(d.instance.Taken, link.Tick)
	return found && (!link.Backfill || link.At <= d.instance.Taken[at].At)
}

// dropTaken forgets the taken ticks that can no longer fall due. A follower's can, until their verdicts are gone.
func (d *decision) dropTaken() {
	d.instance.Taken = slices.DeleteFunc(slices.Clone(d.instance.Taken), func(t Taken) bool {
		if len(d.After) > 0 {
			return t.At < d.now-verdictAge
		}
		return t.Tick <= d.instance.Cursor
	})
}

// holdsUp reports whether a backfill's run is what has kept a tick from starting. A guest's is not
// if the tick was late already, or if there was no node to start it.
func (d *decision) holdsUp(run *Record, tick Millis) bool {
	guest := run.Details().Guest
	return guest == nil || tick+d.offset >= guest.Since-d.Lease && (d.Once == nil || d.Once.Served)
}
