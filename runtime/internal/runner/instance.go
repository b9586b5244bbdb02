package runner

import (
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/catalog"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/mutexes"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/records"
	"github.com/sundial-cron/sundial/runtime/internal/timetable"
	"github.com/sundial-cron/sundial/runtime/internal/watchdog"
)

// An Instance is a [catalog.Instance] with this node's state for it.
type Instance struct {
	catalog.Instance
	*stages
	runner *Runner
	// feed is set for a per= task and for each of its instances.
	feed     *feed
	limits   *limits // nil if none apply
	chain    *chain  // nil if it is in none
	foreign  bool    // see policy.Plan.Foreign
	reviewed bool    // the feed began its turn for a review
	record   *records.Record
	// own is set for an on=each task, and task for this node's own instance of it; see each.go.
	own, task *Instance
	collector collector
	slot      timetable.Slot[*Instance]

	// The heartbeat sets these.
	owned   atomic.Bool
	removed atomic.Bool
	started atomic.Bool // its stored instance has been begun, so startup=true has had its effect
	// successor says that this node is to carry on a run that a shutdown cuts short.
	successor atomic.Bool
	// off says that this is the node's own instance of an on=each task, which the node now leaves to others.
	off atomic.Bool
	// delayedUntil is, while the task has no owner, when this node's initial delay ends, or Never if no live node has its role.
	delayedUntil atomic.Int64
	deciding     atomic.Pointer[policy.Definition] // of the build that decides the schedule

	once atomic.Pointer[policy.Once] // set for a guest; see guest.go

	// wakes counts the times that it fell due during the present turn. It is zero between turns.
	wakes   atomic.Int32
	running atomic.Pointer[Attempt]

	// These belong to the present turn.
	attempt   *Attempt // while it holds the mutex
	held      mutexes.Held
	watchdog  watchdog.Watchdog
	longRun   *time.Timer
	stageDone chan struct{}
	wave      *wave        // of the batch that it was last in
	wake      clock.Millis // when the next turn is
	nextTick  clock.Millis // when that falls due, if the last turn ended with a run
	dueSince  clock.Millis // when the attempt that the turn is for fell due; see policy.Step.DueSince
	mayTake   policy.MutexChoice
	blocked   blocked
	// decided says that the policy's last word has been carried out, and changed that the turn wrote something.
	decided, changed bool
}

func (r *Runner) newInstance(instance catalog.Instance, stages *stages, record *records.Record) *Instance {
	i := &Instance{Instance: instance, stages: stages, runner: r, record: record}
	i.slot.Item, i.limits = i, r.newLimits(i)
	i.deciding.Store(instance.Definition)
	return i
}

// Record returns the node's copy of the task's record.
func (i *Instance) Record() *records.Record { return i.record }

// Owned reports whether this node is the one to run the instance.
func (i *Instance) Owned() bool { return i.owned.Load() }

// Schedule returns the schedule in force, as this node last saw it.
func (i *Instance) Schedule() policy.ScheduleText {
	if i.Definition.Per != "" && i.PerID != "" {
		return i.stored().Schedule
	}

	return i.record.State().Control.Effective(i.deciding.Load().Schedule)
}

// Wake gives the instance a turn now.
func (i *Instance) Wake() { i.wakeAt(i.runner.env.Clock.Now()) }

func (i *Instance) wakeAt(at clock.Millis) { i.runner.table.Wake(&i.slot, at) }

func (i *Instance) reload() {
	i.record.Invalidate()
	i.Wake()
}

// Update changes the task's record outside a turn. See [records.UpdateAll] for giveUp.
func (i *Instance) Update(giveUp <-chan struct{}, decide func(*policy.State) policy.Step) (policy.Step, error) {
	return records.Update(i.records, i, giveUp, decide)
}

// Plan returns what decisions about the instance depend on.
func (i *Instance) Plan() policy.Plan {
	env := i.runner.env
	plan := i.runner.member.View().Plan(i.Definition, i.deciding.Load(), env.Settings)
	plan.InstanceID, plan.NodeID, plan.Node = i.ID, env.ID, env.Name
	plan.Excepts, plan.Starting = i.Task.Excepts, i.Definition.Startup && !i.started.Load()
	if plan.Once = i.once.Load(); plan.Once != nil {
		plan.Root = plan.Once.Root
	}
	i.chain.addToPlan(&plan)
	if i.PerID != "" {
		plan = plan.ForInstance(i.PerID, i.feed.task.record.State().Control)
		plan.Foreign = i.foreign
		if self := i.runner.member.View().Roster.Node(env.ID); self != nil {
			plan.Latency = self.Latency
		}
	}
	return plan
}

// knowsControls reports whether the node has loaded the last edit of a task whose controls cover this instance.
func (i *Instance) knowsControls() bool {
	if i.task != nil {
		return i.knowsTask()
	}
	return i.PerID == "" || i.feed.knowsControls()
}

func (i *Instance) stored() policy.Instance {
	state := i.record.State()
	return state.Instance(i.ID)
}

// takeNextTick reports whether the cached next tick is due and still valid. It clears the cache.
// That spares a busy task one decision in three. The one made under the mutex is what counts.
func (i *Instance) takeNextTick(now clock.Millis) bool {
	due := i.nextTick != 0 && i.nextTick <= now && i.Owned() && !i.record.Stale()
	i.dueSince, i.nextTick = i.nextTick, 0
	return due
}
