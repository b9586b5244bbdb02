package model

import (
	"fmt"
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// A Promise names one thing that is checked. Most are checked when a function is called or a write is made.
type Promise string

// The promises.
const (
	StartsOnce       Promise = "a tick starts once"
	NoOverlap        Promise = "a task does not overlap itself"
	FencesGrow       Promise = "fences grow"
	NotEarly         Promise = "nothing starts early"
	AccountedFor     Promise = "every tick is accounted for"
	Resumes          Promise = "nothing stops for good"
	Obeys            Promise = "no tick is claimed during a pause"
	StaysUnscheduled Promise = "nothing starts after Unschedule has returned"
	KeepsTerms       Promise = "an instance runs as it was scheduled"
	Kept             Promise = "a finished instance is kept"
	Follows          Promise = "a link runs if its tick succeeded upstream, and only then"
	Excepts          Promise = "a calendar leaves out its ticks, and only those"
	AllShards        Promise = "a run succeeds only with all its shards"
	WithinLimit      Promise = "a group has no more runs than slots"
	WaitsItsTurn     Promise = "a wait for a slot or a backfill costs no tick"
	SaysWhy          Promise = "a missed tick names what it waited for"
	Heeded           Promise = "a function's word on retries is heeded"
	CarriesOn        Promise = "a run carries on from its last checkpoint"
	OnlyAsked        Promise = "a backfill runs only what was asked for"
	StartsUp         Promise = "a node makes its run at start-up"
	MeetsDeadline    Promise = "a tick is late if it has not succeeded by its deadline, and only then"
)

// A ledger is what really happened to an instance, whatever the store remembers.
type ledger struct {
	calls []*call
	// claims holds the terms of each attempt of a per= task, by fence.
	claims map[int64]*terms
	// begun is when its record was first written.
	begun, lastTickStarted millis
	// accounted is the last tick in the history, and recorded the fence of the last attempt there.
	accounted millis
	recorded  int64
	// ticks holds the latest outcome of each tick in the history, for a task in a chain.
	ticks map[millis]policy.Outcome
	// lastGood is the last tick there that succeeded or had nothing to do.
	lastGood    millis
	toBackfill  []millis
	pausedSince millis
	// startup is the time of the run that was asked for at its start, and owesStartup says that it has no record yet.
	startup     millis
	owesStartup bool
	// revived holds the ticks of attempts whose ends had been recorded, unknown to their nodes, when the store lost that.
	revived []millis
}

type call struct {
	*policy.Record
	terms  *terms
	losses int // the store's, when it was claimed
	// checkpoint is the last that the store took from it.
	checkpoint []byte

	// These are zero until it returns.
	outcome               policy.Outcome
	ended                 millis
	permanent, retryAfter bool
	// recorded says that the history has what it returned.
	recorded bool
}

func (l *ledger) call(fence int64) *call {
	for _, c := range slices.Backward(l.calls) {
		if c.Fence == fence {
			return c
		}
	}
	return &call{}
}

func (c *call) sameRun(other *call) bool {
	return (c.Tick == other.Tick || c.Trigger == policy.Startup) && (c.Trigger == other.Trigger || scheduled(c.Record) && scheduled(other.Record)) &&
		(c.terms == other.terms || !c.terms.oneOff() && !other.terms.oneOff())
}

// scheduled reports whether nobody asked for the run. That is so for a stretch too.
func scheduled(run *policy.Record) bool {
	return run.Trigger.HasTick() && run.Trigger != policy.Backfill
}

func isTick(run *policy.Record) bool { return run.Attempt <= 1 && scheduled(run) }

func (w *world) violate(promise Promise, format string, args ...any) {
	if w.result.Broken == "" {
		w.result.Broken, w.result.Detail = promise, fmt.Sprintf(format, args...)
		w.note("a promise", "is broken")
	}
}

func (w *world) checkStart(t *turn) {
	i, run := t.instance, t.run
	next := &call{Record: run, terms: i.termsOf(run), losses: t.claimLosses}
	if !i.gathers() { // such a run calls nothing, and may move from node to node
		w.checkOnce(t, next)
		w.checkEarlierAttempts(i, next)
	}
	if i.def.Per != "" {
		w.checkTerms(i, next)
	}
	if i.def.Group != "" {
		w.checkGroup(t)
	}
	if isTick(run) {
		i.lastTickStarted = w.now
	}
	switch {
	case !run.Trigger.HasTick():
	case isTick(run) && w.now < run.Tick+i.offset:
		w.violate(NotEarly, "%s started at %d", describe(run), w.now-origin)
	case i.excepts(run.Tick) && !next.terms.oneOff():
		w.violate(Excepts, "%s started on a holiday", describe(run))
	case run.Trigger == policy.Backfill && !w.backfilled[run.Tick]:
		w.violate(OnlyAsked, "%s started", describe(run))
	case run.Details().Actor == "" && !i.succeededUpstream(run.Tick):
		w.violate(Follows, "%s of %s started with no success upstream", describe(run), i.name)
	}
	i.calls = append(i.calls, next)
	w.progress++
}

func (w *world) checkOnce(t *turn, next *call) {
	i, run := t.instance, t.run
	for _, c := range i.calls {
		if c.sameRun(next) && c.Attempt >= run.Attempt && !w.excusesRepeat(t) {
			w.violate(StartsOnce, "%s started after %s", describe(run), describe(c.Record))
		}
	}
	if run.Attempt > 1+i.def.Retries && !i.def.Rerun && run.Details().Checkpoint == nil {
		w.violate(StartsOnce, "%s is one attempt too many", describe(run))
	}
	for _, n := range w.nodes {
		if other := n.turns[i.index]; other != t && other.instance == i && other.phase == running && other.cancelled == 0 && !w.excusesOverlap(other, t) {
			w.violate(NoOverlap, "%s started during %s", describe(run), describe(other.run))
		}
	}
	if last := len(i.calls) - 1; last >= 0 && run.Fence <= i.calls[last].Fence {
		w.violate(FencesGrow, "%s started after %s", describe(run), describe(i.calls[last].Record))
	}
}

// excusesRepeat lists when an attempt may start a second time. Each takes a store that has lost the first.
func (w *world) excusesRepeat(t *turn) bool {
	// A node that restores its own attempt cannot know that the next one was made meanwhile.
	// The only way to be sure would be to give every run that spans a loss no further attempt.
	further := t.run.Attempt > 1 && slices.Contains(t.instance.revived, t.run.Tick)
	return further || t.claimedUnwarned
}

// excusesOverlap lists when an attempt may start beside another. Each takes a store that has lost the old one's claim.
func (w *world) excusesOverlap(old, next *turn) bool {
	evicted := w.now < old.mutexUntil && w.store.evicted > w.now-lease // so neither its record nor its mutex shows it
	asked := !scheduled(next.run) || next.instance.def.Per != ""       // a reservation lasts only until the next tick that was known
	return old.claimLosses != w.store.losses && (next.claimedUnwarned || evicted || asked)
}

// checkWrite is given each write that a turn makes, and the state that it replaces.
func (w *world) checkWrite(t *turn, write *write, old *policy.State) {
	i, task, step := t.instance, w.instances[t.instance.index], &write.step
	if i.begun == 0 {
		if i.begun = w.now; i.def.OnEach {
			w.checkStartup(i, write)
		}
	}
	if run := step.Start; run != nil && !write.restores {
		unheard := i.def.OnEach && write.decided < task.pausedSince+second // the claim is not in the record that has the pause
		if isTick(run) && !run.Details().UnderWay && task.pausedSince != 0 && !unheard {
			w.violate(Obeys, "%s was claimed in the pause from %d", describe(run), task.pausedSince-origin)
		}
		if i.def.Per != "" {
			set(&i.claims, run.Fence, i.termsOf(run))
		}
	}
	if write.checkpoint != nil {
		w.note(t.node.id, "stores a checkpoint")
		t.instance.call(t.run.Fence).checkpoint = write.checkpoint
	}
	for _, entry := range step.Added {
		r := entry.Record
		if i.def.OnEach {
			w.checkNodeRecord(task, r)
			continue
		}
		w.checkRecord(i, r)
		if wait := old.Shared.Wait; wait != nil && r.Outcome == policy.Missed && old.Shared.Run == nil && w.store.losses == 0 {
			w.checkWait(i, r, wait, write.decided)
		}
	}
	if step.Delete && i.def.Per != "" && w.store.losses == 0 {
		w.checkExpiry(i)
	}
}

func (w *world) checkRecord(i *instance, r *policy.Record) {
	cause, _ := r.Cause()
	if w.Trace {
		w.log(i.name, "gains "+r.Outcome.String(), "%s", describe(r))
		w.result.Reached["names "+cause] = true
	}
	c := i.call(r.Fence)
	if c.recorded = c.outcome == r.Outcome; r.Outcome == policy.Lost {
		c.ended = min(c.ended, r.Ended()) // as far as anybody can know
	}
	if returned := r.Outcome == policy.Succeeded || r.Outcome == policy.Failed || r.Outcome == policy.Skipped && !r.IsStretch(); returned && !c.recorded {
		w.violate(AccountedFor, "%s is not what the function returned", describe(r))
	}
	if r.Outcome == policy.Succeeded && i.gathers() {
		w.checkShards(i, r)
	}
	if cause == "calendar" && (!i.excepts(r.Tick) || !i.excepts(r.Detail.Through)) {
		w.violate(Excepts, "%s is no holiday", describe(r))
	}
	if w.store.losses == 0 { // history is not restored
		if cause == "still_running" {
			w.checkNotForBackfill(i, r)
		}
		if d := r.Details(); r.Outcome == policy.Lost && c.checkpoint != nil && !d.Retrying && d.CancelledBy == "" && (c.terms == nil || !c.terms.removed) && !i.def.OnEach {
			w.violate(CarriesOn, "%s is not rerun", describe(r))
		}
		w.checkSequence(i, r)
		i.noteTicks(r)
	}
	i.recorded = max(i.recorded, r.Fence)
	w.progress++
}

// checkSequence wants the history to take each attempt once, and each tick once and in order.
func (w *world) checkSequence(i *instance, r *policy.Record) {
	if r.Fence != 0 && r.Fence <= i.recorded {
		w.violate(AccountedFor, "%s is recorded twice, or out of order", describe(r))
	}
	through, count := max(r.Tick, r.Details().Through), max(1, r.Details().Count)
	switch {
	case !isTick(r):
	case i.def.Per != "":
		w.checkBookedRecord(i, r)
	case i.period == 0:
	case through != r.Tick+millis(count-1)*i.period:
		w.violate(AccountedFor, "%s has not %d ticks", describe(r), count)
	case len(i.upstreams) > 0:
		w.checkLinkRecord(i, r)
	case r.Tick <= i.accounted, i.accounted != 0 && r.Tick != i.accounted+i.period && !i.def.OnEach: // a node that was silent starts anew
		w.violate(AccountedFor, "%s follows tick %d", describe(r), i.accounted-origin)
	default:
		i.accounted = through
	}
}

func (i *instance) noteTicks(r *policy.Record) {
	if !r.Trigger.HasTick() {
		return
	}
	through := max(r.Tick, r.Details().Through)
	if r.Outcome == policy.Succeeded || r.Details().Excused {
		i.lastGood = max(i.lastGood, through)
	}
	if r.Trigger == policy.Backfill {
		i.toBackfill = slices.DeleteFunc(i.toBackfill, func(tick millis) bool { return tick == r.Tick })
	}
	for tick := r.Tick; tick <= through && (i.def.HasFollowers || len(i.upstreams) > 0); tick += i.period {
		set(&i.ticks, tick, r.Outcome)
	}
}

// checkDeadline asks what the problems of a task with deadline= would say.
func (w *world) checkDeadline(i *instance) {
	if i.def.Deadline == 0 || i.period == 0 || i.begun == 0 || w.store.losses > 0 {
		return
	}
	state, plan := w.stored(i), w.plan(w.nodes[0].turns[i.index])
	if plan.Upstreams = nil; w.Before != nil {
		state, plan = w.sabotaged(state, plan)
	}
	tick := w.now - i.def.Deadline
	tick -= tick % i.period
	switch late := policy.LateTick(&state, plan, w.now); {
	case late != 0 && (late != tick || tick <= i.lastGood || i.excepts(tick)):
		w.violate(MeetsDeadline, "tick %d of %s is called late", late-origin, i.name)
	case late != 0:
		w.note(i.name, "misses its deadline")
	case tick > max(i.begun, i.lastGood, state.Shared.ExceptedThrough) && !i.excepts(tick):
		w.violate(MeetsDeadline, "tick %d of %s is not called late", tick-origin, i.name)
	}
}

func set[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
