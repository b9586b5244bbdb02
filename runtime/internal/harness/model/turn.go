package model

import "github.com/sundial-cron/sundial/runtime/internal/policy"

// A phase is the next thing that a turn does. They are the stages of runner/tick.go.
type phase uint8

const (
	looking phase = iota
	admitting
	locking
	claiming
	starting
	running
	recording
	unlocking
)

// A turn is one node's dealings with one instance.
type turn struct {
	node     *node
	instance *instance
	phase    phase

	// cached is the node's copy of the record.
	cached           record
	stale, restored  bool
	lastClaim, claim int64
	// unanswered is a write that must be sent until its answer comes.
	unanswered *write

	// mutexUntil is how long the node believes that it has the mutex, and reservedUntil what the store has confirmed.
	mutexUntil, reservedUntil millis
	mayTake                   policy.MutexChoice
	// spare names the mutex, if that is not the instance's own. keeps says that the node is to keep it
	// after the turn, and keptUntil how long it believes that it has kept the instance's own.
	spare     string
	keeps     bool
	keptUntil millis
	// freeSince is when the mutex was first seen free beside the open run with the fence freeOf.
	freeSince millis
	freeOf    int64
	// lockedBeside is the fence of the run that was known to be open when the mutex was taken.
	lockedBeside int64

	// task is its copy of the task's record under on=each, where cached is the node's own.
	task       policy.State
	collecting collecting
	// local is the mutex under on=each, and started says that the node has seen its instance stored.
	local   mutex
	started bool
	// slot is that of its group, if it has taken one. waits says that it is to note that it found none.
	slot      *mutex
	slotUntil millis
	waits     bool

	run *policy.Record // as it was claimed
	// claimLosses is the store's losses when the claim was decided, and claimedUnwarned says that no word of
	// the last had reached the node. Only checks read them.
	claimLosses     int
	claimedUnwarned bool
	// cancelled is what the attempt is recorded as if it stops now. It is zero while its context lives.
	cancelled policy.Outcome
	result    policy.Result
	// saving is a checkpoint that is still to be stored, and checkpointed says that the attempt has had one.
	saving       []byte
	checkpointed bool
	// gatherer is set while a run waits for its shards, and suspended if it has left that to another node.
	gatherer  *gatherer
	suspended bool
}

// step makes at most one call of the server.
func (w *world) step(t *turn) {
	n := t.node
	switch {
	case t.phase == starting:
		w.start(t)
	case n.cutOff:
	case t.unanswered != nil:
		w.send(t)
	case t.phase == admitting:
		w.admit(t)
	case t.phase == locking:
		w.lock(t)
	case t.phase == unlocking:
		w.unlock(t)
		w.endTurn(t)
	case t.phase == looking && t.instance.perID != "" && t.cached.state == nil:
		w.scan(t)
	case t.gatherer != nil && !w.oneIn(4):
		w.gather(t)
	case t.stale:
		if t.stale = false; t.instance.def.OnEach {
			w.loadTask(t)
		}
		w.accept(t)
	case t.phase <= claiming && !n.viewFresh(w.now):
		w.beat(n)
	default:
		w.decide(t)
	}
}

// scan begins the turn of an instance in the index if its listing is due, or now and then as a review would.
func (w *world) scan(t *turn) {
	if stored := w.store.records[t.instance.index]; stored.state != nil && (stored.state.Listing.Due <= w.now || !w.calm && w.oneIn(10)) {
		t.cached, t.stale = stored, false
	}
}

// endTurn drops the copy of an instance that is in the index.
func (w *world) endTurn(t *turn) {
	w.dismiss(t)
	if t.phase, t.run, t.mutexUntil, t.reservedUntil = looking, nil, 0, 0; t.instance.perID != "" {
		t.cache(record{}, false)
	}
}

func (w *world) plan(t *turn) policy.Plan {
	n, i, def := t.node, t.instance, t.instance.def
	plan := policy.Plan{
		Definition: def, Code: def.Schedule, AsOf: n.asOf, Roster: n, App: &n.app, NodeID: n.id, Node: n.id,
		InstanceID: i.nodeID, Starting: def.Startup && !t.started,
		Settings: policy.Settings{Schedules: &schedules, Lease: lease, HistoryCount: 50},
	}
	plan.Foreign = i.perID != "" && n == w.nodes[0]
	if plan.Unadmitted = def.Group != "" && t.slot == nil; def.Except != "" {
		plan.Excepts = isHoliday
	}
	for _, upstream := range i.upstreams {
		plan.Root = w.instances[0].def.Schedule
		plan.Upstreams = append(plan.Upstreams, policy.Upstream{
			Name: upstream.name, Key: upstream.name, Verdicts: n.turns[upstream.index].cached.read().Verdicts, Ancestors: upstream.ancestors,
		})
	}
	switch {
	case i.parent != nil:
		return plan.ForInstance(i.perID, n.turns[i.parent.index].cached.read().Control)
	case i.perID != "":
		return plan.ForInstance(i.perID, nil)
	}
	return plan
}

// decide asks the policy. Its write is sent in a later step.
func (w *world) decide(t *turn) {
	state, plan := t.state(), w.plan(t)
	open := state.Instance(t.instance.nodeID).Run
	plan.Mutex = t.spare
	if plan.HoldsMutex = t.phase == claiming && t.cancelled == 0; plan.HoldsMutex && open != nil && open.Fence == t.lockedBeside {
		if open.Fence != t.freeOf {
			t.freeOf, t.freeSince = open.Fence, w.now
		}
		plan.MutexFreeFor = w.now - t.freeSince
	}
	if w.Before != nil {
		state, plan = w.sabotaged(state, plan)
	}
	var step policy.Step
	var checkpoint []byte
	switch {
	case t.saving != nil:
		var open bool
		if step, open = policy.SaveCheckpoint(&state, plan, t.run.Fence, t.saving, w.now); open {
			checkpoint = t.saving
		}
	case t.phase == running:
		step = policy.Renew(&state, plan, t.run.Fence, nil, w.now)
	case t.phase == recording && t.suspended:
		step = policy.Suspend(&state, plan, t.run.Fence, w.now)
	case t.phase == recording && t.result.Outcome == 0:
		step = policy.Unclaim(&state, plan, t.run.Fence, w.now)
	case t.phase == recording:
		step = policy.Close(&state, plan, &t.result, w.now)
	case t.run != nil && open != nil && open.NodeID == t.node.id && open.Fence == t.run.Fence:
		w.note(t.node.id, "finds its own claim")
		step = policy.Step{State: state, Start: open}
	case t.phase == claiming && !plan.HoldsMutex:
		step = policy.Step{State: state}
	case t.waits:
		step = policy.NoteWait(&state, plan, policy.ForGroup, plan.Group, w.now)
	case plan.Role != "" && !t.node.hasRole:
		step = w.withoutRole(t, &state, plan)
	default:
		step = policy.Next(&state, plan, w.now)
		t.run, t.claimLosses, t.claimedUnwarned = step.Start, w.store.losses, t.node.unwarned || t.node.losses != w.store.losses
	}
	if step.Start != nil {
		t.lastClaim, t.claim = step.Start.Fence, step.Start.Fence
	}
	if !step.Changed && !t.restored {
		w.proceed(t, &step)
		return
	}
	t.unanswered = &write{step, t.cached.version, w.store.newVersion(), t.restored, w.now, checkpoint}
	if w.After != nil {
		w.After(&t.unanswered.step)
	}
}

// sabotaged takes copies, so that without sabotage neither has to be on the heap.
func (w *world) sabotaged(state policy.State, plan policy.Plan) (policy.State, policy.Plan) {
	w.Before(&state, &plan)
	return state, plan
}

func (w *world) send(t *turn) {
	write := t.unanswered
	made := w.swap(t, write)
	if w.Trace && made {
		shared := write.step.State.Instance(t.instance.nodeID)
		w.log(t.node.id, "writes", "%s: cursor %d, run %s", t.instance.name, shared.Cursor-origin, describe(shared.Run))
	}
	if !w.calm && w.oneIn(8) {
		w.note(t.node.id, "loses the reply")
		return
	}
	if t.unanswered = nil; !made {
		w.note(t.node.id, "loses a race")
		w.accept(t)
		return
	}
	t.cache(written(&write.step, write.new), false)
	w.proceed(t, &write.step)
}

// accept makes the stored record the node's copy, keeping whatever the store has lost.
func (w *world) accept(t *turn) {
	if t.instance.def.OnEach {
		w.acceptOwn(t)
		return
	}
	stored, n := w.store.records[t.instance.index], t.node
	if stored.version == t.cached.version {
		return
	}
	known, state := policy.Copy{State: t.cached.read(), NodeID: n.id, Claim: t.claim}, stored.read()
	if !known.LostIn(&state) {
		t.cache(stored, false)
		return
	}
	known.Current = known.Fence != 0 && known.Fence == t.lastClaim || w.oneIn(2) // placement may have made it the owner
	merged, write := known.Restore(state, w.now)
	t.cache(record{&merged, stored.version}, write)
	n.restoring = n.restoring || !n.app.ClaimsSuspended(w.now)
	if w.Trace {
		w.log(n.id, "restores a record", "current %t", known.Current)
	}
}

func (t *turn) cache(r record, restored bool) {
	if t.cached, t.restored = r, restored; r.state == nil || !r.state.Runs(t.node.id, t.claim) {
		t.claim = 0
	}
}

// proceed moves on from a decision that is written, or needed no write.
func (w *world) proceed(t *turn, step *policy.Step) {
	t.stale, t.started = t.stale || step.Reload, t.started || step.State.Instance(t.instance.nodeID).Cursor != 0
	switch t.phase {
	case looking:
		switch t.waits, t.mayTake = false, step.Mutexes; {
		case step.DueSince != 0 && t.instance.def.Group != "":
			t.phase = admitting
		case step.NeedsMutex:
			t.phase = locking
		default:
			w.endTurn(t)
		}
	case claiming:
		if t.phase, t.run = unlocking, step.Start; t.run != nil {
			t.phase = starting
		}
	case running:
		t.saving = nil
		w.followRecord(t, &step.State)
	default:
		t.phase, t.keeps = unlocking, step.KeepMutex && t.cancelled == 0
	}
}

// start calls the function, unless the claim's answer came too late.
func (w *world) start(t *turn) {
	t.result, t.checkpointed, t.suspended = policy.Result{Fence: t.run.Fence, Started: w.now}, false, false
	if n := t.node; t.cancelled != 0 || !n.viewFresh(w.now) || n.app.ClaimsSuspended(w.now) || t.run.StartBy != 0 && w.now >= t.run.StartBy {
		w.note(t.node.id, "gives its claim back")
		t.phase = recording
		return
	}
	t.phase, t.reservedUntil = running, t.run.ReservedUntil
	if w.Trace {
		w.log(t.node.id, "calls", "%s %s", t.instance.name, describe(t.run))
		w.result.Reached["calls for "+t.run.Trigger.String()] = true
		if len(t.instance.upstreams) > 0 {
			w.result.Reached["calls a link"] = true
		}
	}
	if t.instance.gathers() {
		t.gatherer = &gatherer{Gathering: policy.NewGathering(t.run)}
	}
	w.checkStart(t)
}

func (w *world) followRecord(t *turn, state *policy.State) {
	if run := state.Instance(t.instance.nodeID).Run; run != nil && run.Fence == t.run.Fence && !t.checkpointed {
		t.reservedUntil = run.ReservedUntil
	}
	switch reason, _ := policy.Interrupt(state, w.plan(t), t.run.Fence, w.now); reason {
	case policy.Superseded:
		w.cancel(t, policy.Lost)
	case policy.CancelRequested, policy.Replaced:
		w.cancel(t, policy.Cancelled)
	case policy.CarryOn:
	}
}

// watch is the watchdog. It cancels an attempt that is about to have neither its mutex nor its reservation.
func (w *world) watch(t *turn) {
	switch soon := w.now + lease/10; {
	case t.phase < claiming || t.cancelled != 0:
	case soon >= max(t.mutexUntil, t.reservedUntil), t.slot != nil && soon >= t.slotUntil:
		w.cancel(t, policy.Lost)
	case soon >= t.mutexUntil:
		w.note(t.node.id, "outlives its mutex")
	}
}

func (w *world) cancel(t *turn, as policy.Outcome) {
	if t.cancelled == 0 {
		w.note(t.node.id, "is cancelled")
		t.cancelled = as
	}
}
