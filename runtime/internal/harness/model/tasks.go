package model

import (
	"maps"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// This file draws the tasks of a history.

// An instance is one sequence of ticks, with a record and a mutex of its own.
type instance struct {
	index int
	name  string
	def   *policy.Definition
	// period is that of its own ticks or its chain's. It is zero for a fixed delay, and for one that is in the index.
	period millis
	offset millis // its jitter

	// perID is set if it is in the index: it belongs to a per= task, or is a shard of parent.
	perID             string
	parent            *instance
	shards, upstreams []*instance
	ancestors         map[string]bool
	// Under on=each, perNode holds the task's instances, and nodeID is set in those.
	perNode []*instance
	nodeID  string
	// nodeEntries counts the entries that were written to its nodes' records.
	nodeEntries int
	// terms holds what each call of Schedule asked for.
	terms []*terms
	ledger
}

func (w *world) drawTasks() {
	switch w.rng.IntN(11) {
	case 0, 1, 2:
		w.addPerTask()
	case 3, 4:
		w.addChain()
	case 5:
		w.addShards(w.addScheduled(w.anyPeriod()))
	case 6:
		w.addGroup()
	case 7:
		def := w.addScheduled(w.anyPeriod()).def
		def.OnEach, def.Startup, def.Rerun, def.Catchup, def.Deadline = true, !w.oneIn(3), false, policy.CatchupLast, 0
	default:
		for range pick(w, 1, 1, 1, 2) {
			if i := w.addScheduled(w.anyPeriod()); w.oneIn(6) {
				i.def.Role = "worker"
			}
		}
	}
	for _, i := range w.instances {
		if i.offset = (&policy.Plan{Definition: i.def, PerID: i.perID}).Offset(); w.Trace {
			w.log(i.name, "is defined", "%+v offset=%d", *i.def, i.offset)
		}
	}
}

func (w *world) anyPeriod() millis { return pick(w, 2*second, 6*second, 20*second, 0) }

func every(period millis) string { return "every " + period.Rough() }

func (w *world) add(def *policy.Definition, perID string) *instance {
	i := &instance{index: len(w.instances), name: def.Name + perID, def: def, perID: perID}
	w.instances = append(w.instances, i)
	w.store.records, w.store.mutexes = append(w.store.records, record{}), append(w.store.mutexes, mutex{})
	return i
}

// addTask draws the keys that need no schedule.
func (w *world) addTask(period millis) *instance {
	name := string(rune('a' + len(w.instances)))
	i := w.add(&policy.Definition{
		Name: name, Key: name, Schedule: policy.ScheduleText{Expr: spec.NoSchedule, Zone: "UTC"}, Retries: pick(w, 0, 0, 2), Rerun: w.oneIn(3),
	}, "")
	if i.period = period; period != 0 {
		i.def.Within, i.def.Deadline, i.def.Except = pick(w, 0, 0, 5*second), pick(w, 0, 0, 3*second), pick(w, "", "", "", "holidays")
	}
	return i
}

func (w *world) addScheduled(period millis) *instance {
	i := w.addTask(period)
	if i.def.Jitter = pick(w, 0, 0, second); period == 0 {
		i.def.Schedule.Expr = pick(w, "delay 1s", "delay 10s")
		return i
	}
	i.def.Schedule.Expr = every(period)
	i.def.Overlap = pick(w, policy.Skip, policy.Queue, policy.Replace)
	i.def.Catchup = pick(w, policy.CatchupLast, policy.CatchupNone, policy.CatchupAll)
	return i
}

// addPerTask adds one instance of a per= task. Instances share nothing, so a second would only thin out the races.
func (w *world) addPerTask() {
	i := w.addScheduled(defaultPeriod)
	i.perID, i.period = "1", 0
	i.def.Per, i.def.Keep, i.def.Deadline = "order", pick(w, 0, 3*second), 0
	w.schedule(i)
}

// addChain adds two or three tasks in a row, or a task that follows two others, which may have one root.
func (w *world) addChain() {
	period := pick(w, 2*second, 6*second)
	first := w.addScheduled(period)
	switch w.rng.IntN(5) {
	case 0:
		w.addFollower(first)
	case 1:
		w.addFollower(w.addFollower(first))
	case 2:
		w.addFollower(first, w.addScheduled(period))
	case 3:
		w.addFollower(first, w.addFollower(first))
	default:
		w.addFollower(w.addFollower(first), w.addFollower(first))
	}
}

func (w *world) addFollower(upstreams ...*instance) *instance {
	i := w.addTask(upstreams[0].period)
	i.upstreams, i.ancestors = upstreams, map[string]bool{}
	for _, upstream := range upstreams {
		i.def.After, upstream.def.HasFollowers = append(i.def.After, upstream.name), true
		i.ancestors[upstream.name] = true
		maps.Copy(i.ancestors, upstream.ancestors)
	}
	return i
}

func (w *world) addShards(task *instance) {
	task.def.Shards = 2
	for n := range task.def.Shards {
		shard := w.add(task.def, policy.ShardID(n))
		shard.parent, task.shards = task, append(task.shards, shard)
	}
}

// addGroup adds one task more than the group has slots.
func (w *world) addGroup() {
	slots := pick(w, 1, 1, 2)
	w.store.slots = make([]mutex, slots)
	for range slots + 1 {
		def := w.addScheduled(w.anyPeriod()).def
		def.Group, def.GroupSlots = "partner", slots
	}
}

// isHoliday is the one calendar. It picks single ticks and series of them, whatever the period.
func isHoliday(tick time.Time) bool { return tick.Unix()/2%7 < 3 }

func (i *instance) excepts(tick millis) bool { return i.def.Except != "" && isHoliday(tick.Time()) }

// gathers reports whether the instance's runs book shards, instead of calling a function.
func (i *instance) gathers() bool { return len(i.shards) > 0 }
