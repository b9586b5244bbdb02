package runner

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/placement"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/records"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
)

const (
	defaultParallel = 100
	// refillGap is the longest that a free slot waits for the turns that are calling the store.
	// The next instances then start together, and share their round trips.
	refillGap clock.Millis = 20
)

// A feed is the feeder's state for one per= task. It keeps the task within its parallel limit.
type feed struct {
	feeder *feeder
	task   *Instance
	names  storage.Names

	// These belong to the feeder's goroutine.
	queue    []string // the ids that the last scan chose, in order
	queuedAt clock.Millis
	refillAt clock.Millis // Never unless a slot is waiting for others
	scanner
	reviewer

	running atomic.Int64 // functions

	mu     sync.Mutex
	active map[string]*Instance
	// resting holds until when to leave out each instance whose turn changed nothing. Otherwise
	// one that cannot start, such as when a dead node has its mutex, would get turn after turn.
	resting   map[string]clock.Millis
	undecided []string // see takeUndecided
	scanAt    clock.Millis
}

func newFeed(f *feeder, task *Instance) *feed {
	return &feed{
		feeder: f, task: task, names: storage.NamesOf(task.Definition.Key), refillAt: clock.Never,
		active: map[string]*Instance{}, resting: map[string]clock.Millis{},
	}
}

func (f *feed) now() clock.Millis { return f.task.runner.env.Clock.Now() }

func (f *feed) parallel() int { return cmp.Or(f.task.Definition.Parallel, defaultParallel) }

// mayRun reports whether this node can start the task's instances now. If not, a heartbeat or the task's own turn will tell when it can.
func (f *feed) mayRun() bool {
	r := f.task.runner
	view := r.member.View()
	self := view.Roster.Node(r.env.ID)
	return self != nil && view.Roster.CanRun(self, f.task.Definition.Key) && !f.task.removed.Load() && f.knowsControls() &&
		!r.member.StoreDown() && !r.member.Locker().Down() && !r.member.Restoring() && !view.App.ClaimsSuspended(f.now())
}

// knowsControls reports whether the node has loaded the task's last edit. Shards need not wait for that, since no
// control stops them, and they must not: a node that is polling the task's record seldom has a current copy.
func (f *feed) knowsControls() bool { return f.task.Definition.Per == "" || f.task.record.Current() }

// startQueued fills the free slots from the last scan, unless that is so old that the order may have changed.
func (f *feed) startQueued() {
	if len(f.queue) > 0 && f.now()-f.queuedAt > policy.Poll {
		f.queue = nil
		f.scanBy(0)
	}
	free := f.freeSlots()
	if free > 0 && free < min(len(f.queue), f.parallel()-int(f.running.Load())) && f.now() < f.refillAt {
		f.refillAt = min(f.refillAt, f.now()+refillGap)
		return
	}
	f.refillAt = clock.Never
	ids := f.queue[:min(free, len(f.queue))]
	together := f.task.runner.booked.pipeline.Wave(len(ids))
	for _, id := range ids {
		f.start(id, together, false)
	}
	if f.queue = f.queue[len(ids):]; len(f.queue) > 0 && f.freeSlots() > 0 {
		f.refillAt = f.now() + refillGap
	}
}

func (f *feed) freeSlots() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.parallel() - len(f.active)
}

// start gives an instance its turn, unless it is having one. It reports false if no slot is free.
func (f *feed) start(id string, together *wave, forReview bool) bool {
	f.mu.Lock()
	if taken := f.active[id] != nil; taken || len(f.active) >= f.parallel() {
		f.mu.Unlock()
		together.Leave()
		return taken
	}
	r, booked := f.task.runner, f.task.Instance
	booked.PerID = id
	i := r.newInstance(booked, r.booked, records.OpenInstance(booked.Definition, f.names, id))
	i.feed, i.reviewed, i.foreign = f, forReview, !f.owns(r.member.View().Roster, id)
	i.wave = together
	i.owned.Store(true)
	i.deciding.Store(f.task.deciding.Load())
	f.active[id] = i
	f.mu.Unlock()

	r.due(i)
	r.member.WorkBegan()
	return true
}

func (f *feed) owns(roster *placement.Roster, id string) bool {
	owner := roster.InstanceOwner(f.task.Definition.Key, id)
	return owner != nil && owner.ID == f.task.runner.env.ID
}

// turnEnded frees an instance's slot. After a turn of the task itself, its controls may have changed.
func (f *feed) turnEnded(i *Instance) {
	if i == f.task {
		f.scanBy(0)
		return
	}
	state, now := i.record.State(), f.now()
	due := clock.Never
	if state.Booking != nil && state.Listing.List != policy.RunningList {
		due = state.Listing.Due
	}
	f.mu.Lock()
	if delete(f.active, i.PerID); !i.decided || due <= now && !i.changed {
		due = now + policy.Poll
		f.resting[i.PerID] = due
		if i.reviewed && !i.decided {
			f.undecided = append(f.undecided, i.PerID)
		}
	}
	f.mu.Unlock()
	f.scanBy(due)
}

// scanBy asks for a scan no later than the given time.
func (f *feed) scanBy(at clock.Millis) {
	f.mu.Lock()
	f.scanAt = min(f.scanAt, at)
	f.mu.Unlock()
	f.feeder.woken.Raise()
}

// takeScan reports whether to scan now, and if so clears the request.
func (f *feed) takeScan() bool {
	now := f.now()
	f.mu.Lock()
	defer f.mu.Unlock()
	if now < f.nextScanLocked() {
		return false
	}
	f.scanAt = clock.Never
	maps.DeleteFunc(f.resting, func(_ string, until clock.Millis) bool { return until <= now })
	return true
}

// nextScan returns when to scan. It is Never while nothing more could be started; a turn that ends then wakes the feeder.
func (f *feed) nextScan() clock.Millis {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.nextScanLocked()
}

func (f *feed) nextScanLocked() clock.Millis {
	if len(f.queue) > 0 || len(f.active) >= f.parallel() {
		return clock.Never
	}
	return f.scanAt
}

// free reports whether an instance is neither having its turn nor resting.
func (f *feed) free(id string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.active[id] == nil && f.resting[id] == 0
}

func (f *feed) busy() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.active) + len(f.resting)
}

// instance returns the instance with an id if it is having its turn. A nil feed has none.
func (f *feed) instance(id string) *Instance {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.active[id]
}

func (f *feed) appendActive(instances []*Instance) []*Instance {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.AppendSeq(instances, maps.Values(f.active))
}
