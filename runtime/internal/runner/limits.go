package runner

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
	"github.com/sundial-cron/sundial/runtime/internal/watchdog"
)

// This file keeps runs within Config.MaxRuns and group=. A turn waits for them before it takes its
// mutex or claims its tick, so a tick that waits has not started.

// slotPoll is how often a group's slots are tried while other nodes have them.
const slotPoll = 100 * time.Millisecond

// A group is this node's part in a group= limit. Its slots are mutexes of the lock server, which is what
// makes the limit hold in the cluster. The gate only puts this node's turns in order; placement keeps
// a group's tasks on one node where it can, so that is usually all of them.
type group struct {
	gate
	name string

	slotsMu sync.Mutex
	inUse   []bool // by this node
}

// limits is what a turn holds of the limits that apply to its instance.
type limits struct {
	group  *group // nil if it has none
	places *gate  // the node's; nil without Config.MaxRuns
	woken  wait.Signal

	admitted     bool
	slot         int
	slotLock     backend.Lock
	slotWatchdog watchdog.Watchdog
}

// newLimits returns nil for an instance that has none. The task's own run of one with shards has none: its shards have.
func (r *Runner) newLimits(i *Instance) *limits {
	def := i.Definition
	if def.Group == "" && r.places == nil || def.HasInstances() && i.PerID == "" {
		return nil
	}
	l := &limits{places: r.places, woken: wait.NewSignal()}
	if def.Group != "" {
		found, _ := r.groups.LoadOrStore(def.Group, &group{gate: gate{free: def.GroupSlots}, name: def.Group, inUse: make([]bool, def.GroupSlots)})
		l.group = found.(*group)
	}
	return l
}

// admit waits until the limits let the instance run. It gives up, and reports false, when the
// instance is woken or the node drains; the next turn takes the same place in the queue.
func (r *Runner) admit(i *Instance) bool {
	l := i.limits
	if l == nil || i.dueSince == 0 { // with nothing to start, the turn is only to check on another node's run
		return true
	}
	if i.leaveWave(); l.group == nil {
		l.admitted = r.pass(i, l.places, policy.ForNode, r.env.Name)
		return l.admitted
	}
	if !r.pass(i, &l.group.gate, policy.ForGroup, l.group.name) {
		return false
	}
	// The node's place is given back between tries, or it would be kept from tasks outside the group.
	for r.pass(i, l.places, policy.ForNode, r.env.Name) {
		if l.admitted = r.takeSlot(l); l.admitted {
			return true
		}
		if l.places != nil {
			l.places.leave()
		}
		if r.noteWait(i, policy.ForGroup, l.group.name); !awaitOrGiveUp(r, i, time.After(slotPoll)) {
			break
		}
	}
	l.group.leave()
	return false
}

// dismiss frees what admit took.
func (r *Runner) dismiss(i *Instance) {
	l := i.limits
	if l == nil || !l.admitted {
		return
	}
	if l.admitted = false; l.places != nil {
		l.places.leave()
	}
	if l.group != nil {
		i.leaveWave()
		r.member.Locker().UnlockAll([]backend.Lock{l.slotLock}, r.stopped)
		l.group.setInUse(l.slot, false)
		l.group.leave()
	}
}

// pass goes through a gate, which may be nil.
func (r *Runner) pass(i *Instance, g *gate, cause policy.WaitCause, name string) bool {
	if g == nil {
		return true
	}
	t := g.enter(i.dueSince)
	if t == nil {
		return true
	}
	if r.noteWait(i, cause, name); awaitOrGiveUp(r, i, t.granted) {
		return true
	}
	g.giveUp(t)
	return false
}

func awaitOrGiveUp[T any](r *Runner, i *Instance, ready <-chan T) bool {
	select {
	case <-ready:
		return true
	case <-i.limits.woken:
	case <-r.draining:
	}
	i.wake, i.decided = r.env.Clock.Now(), false
	return false
}

// noteWait tells operators why the tick has not started, and arranges a turn for when it would be too late.
func (r *Runner) noteWait(i *Instance, cause policy.WaitCause, name string) {
	if i.record.State().Booking.At() != 0 { // a one-off or a shard shows as due, and is never too late for a limit
		return
	}
	step, _ := i.Update(nil, func(state *policy.State) policy.Step {
		return policy.NoteWait(state, i.Plan(), cause, name, r.env.Clock.Now())
	})
	r.announce(i, &step)
	if tooLate := i.dueSince + i.Definition.CatchupWindow() + 1; tooLate > r.env.Clock.Now() {
		i.wakeAt(tooLate)
	}
}

// takeSlot tries each slot that this node is not using.
func (r *Runner) takeSlot(l *limits) bool {
	g, locker := l.group, r.member.Locker()
	for n := 0; n < len(g.inUse) && !locker.Down(); n++ {
		if !g.setInUse(n, true) {
			continue
		}
		if l.slot, l.slotLock = n, locker.TryLock(context.Background(), "group/"+g.name+"/"+strconv.Itoa(n)); l.slotLock != nil {
			return true
		}
		g.setInUse(n, false)
	}
	return false
}

// setInUse reports whether that was a change.
func (g *group) setInUse(slot int, inUse bool) bool {
	g.slotsMu.Lock()
	defer g.slotsMu.Unlock()
	changed := g.inUse[slot] != inUse
	g.inUse[slot] = inUse
	return changed
}

// hasSlot reports whether the turn holds a slot of a group. It is false for nil limits.
func (l *limits) hasSlot() bool { return l != nil && l.admitted && l.group != nil }

// A slotHolder is an attempt as the holder of its group's slot. Any task of the group may be waiting
// for that, so the attempt cannot carry on without it.
type slotHolder struct{ *Attempt }

func (slotHolder) SafeWithoutMutex() time.Duration { return 0 }
