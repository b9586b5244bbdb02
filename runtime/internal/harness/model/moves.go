package model

import (
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// A move is one kind of thing that can happen next.
type move struct {
	weight int
	make   func(*world)
}

// routine is in every history. Each seed takes only some of the troubles, so that those come thicker.
var (
	routine = []move{
		{60, func(w *world) { w.step(w.anyTurn()) }},
		{10, (*world).hurry},
		{5, func(w *world) { w.beat(pick(w, w.nodes...)) }},
		{14, (*world).wait},
		{6, (*world).endCall},
	}
	troubles = []move{
		{2, (*world).crash},
		{4, (*world).cutOrMend},
		{2, (*world).evictMutex},
		{2, (*world).wipe},
		{3, (*world).snapshotOrRestart},
		{2, (*world).pauseOrResume},
		{2, (*world).runNow},
		{1, (*world).cancelRun},
		{2, (*world).backfill},
		{4, (*world).checkpoint},
	}
	// program is in every history of a per= task.
	program = []move{
		{5, (*world).scheduleOrRepeat},
		{3, (*world).unschedule},
	}
)

func (w *world) misbehave() {
	moves, total := slices.Clone(routine), 0
	if w.instances[0].def.Per != "" {
		moves = append(moves, program...)
	}
	if w.instances[0].def.OnEach {
		moves = append(moves, move{12, (*world).collect})
	}
	for _, trouble := range troubles {
		if w.oneIn(2) {
			moves = append(moves, trouble)
		}
	}
	for _, m := range moves {
		total += m.weight
	}
	for n := 0; n < length*(1+len(w.instances))/2 && w.result.Broken == ""; n++ {
		roll, at := w.rng.IntN(total), 0
		for ; roll >= moves[at].weight; at++ {
			roll -= moves[at].weight
		}
		moves[at].make(w)
		w.pollUnschedulings()
	}
}

func (w *world) anyTurn() *turn { return pick(w, pick(w, w.nodes...).turns...) }

// hurry lets one node get ahead of the others.
func (w *world) hurry() {
	t := w.anyTurn()
	for range 5 {
		w.step(t)
	}
}

// wait lets time pass. A node that sends no heartbeat after it has stalled.
func (w *world) wait() {
	w.advance(pick(w, 1, 300, second, second, 2*second, 3*second, lease))
	for _, n := range w.nodes {
		if !w.oneIn(4) {
			w.beat(n)
		}
	}
	for _, i := range w.instances {
		w.checkDeadline(i)
	}
}

func (w *world) advance(by millis) {
	w.now += by
	for _, n := range w.nodes {
		for _, t := range n.turns {
			w.watch(t)
		}
	}
}

// crash replaces a node with a new one.
func (w *world) crash() {
	at := w.rng.IntN(len(w.nodes))
	w.note(w.nodes[at].id, "crashes")
	w.nodes = slices.Delete(w.nodes, at, at+1)
	w.startNode()
}

func (w *world) cutOrMend() {
	n := pick(w, w.nodes...)
	if n.cutOff = !n.cutOff; n.cutOff {
		w.note(n.id, "is cut off")
		return
	}
	w.note(n.id, "is back")
	n.reconnected = w.now
}

func (w *world) evictMutex() {
	w.note("the store", "evicts the mutexes")
	w.store.dropMutexes()
	w.store.evicted = w.now
}

func (w *world) wipe() {
	w.note("the store", "is emptied")
	w.lose(data{records: make([]record, len(w.instances))}, pick(w, second/20, second/20, second, lease))
	w.store.snapshot, w.store.restarted = nil, false
}

func (w *world) snapshotOrRestart() {
	if s := &w.store; s.snapshot == nil || w.oneIn(2) {
		w.note("the store", "takes a snapshot")
		s.snapshot = new(s.clone())
	} else {
		w.note("the store", "restarts from its snapshot")
		w.lose(s.snapshot.clone(), pick(w, second, 2*lease)) // a restart outlasts a view
		s.restarted = true
	}
}

// lose has the store come back, after the given time, with what is left.
func (w *world) lose(left data, after millis) {
	w.advance(after)
	s := &w.store
	s.data, s.unreported = left, true
	s.losses++
	s.dropMutexes()
	for _, i := range w.instances {
		i.pausedSince = 0 // it is back only if a node had seen it
		for _, n := range w.nodes {
			if t := n.turns[i.index]; t.run != nil && t.run.Fence <= t.instance.recorded {
				t.instance.revived = append(t.instance.revived, t.run.Tick)
			}
		}
	}
}

// edit is an operator's change of a record. Nodes hear of it with their next heartbeat.
func (w *world) edit(i *instance, what string, change func(policy.State) (policy.State, error)) {
	state := w.stored(i)
	if !w.editable(i) {
		return
	}
	state, err := policy.EditNodes(state, w.loadNodes(&state, 0), w.now, change)
	if err != nil {
		return
	}
	if i.perID != "" {
		state.ListForReview(w.now)
	}
	if w.Trace {
		w.log("an operator", what, "%s", i.name)
	}
	w.apply(i, policy.Step{State: state, Changed: true})
	w.store.edits++
}

func (w *world) editable(i *instance) bool {
	return i.perID == "" || i.parent == nil && new(w.stored(i)).Exists()
}

func (w *world) pauseOrResume() {
	i := pick(w, w.instances...)
	if !w.editable(i) {
		return
	}
	if w.stored(i).Control.PauseNow(w.now) != nil {
		w.resume(i)
		return
	}
	i.pausedSince = w.now
	w.edit(i, "pauses", func(s policy.State) (policy.State, error) {
		s.Control = s.Control.PauseFor(0, "operator", "", w.now)
		return s, nil
	})
}

func (w *world) resume(i *instance) {
	i.pausedSince = 0
	w.edit(i, "resumes", func(s policy.State) (policy.State, error) {
		s.Control = s.Control.Resume(w.now)
		return s, nil
	})
}

func (w *world) runNow() {
	i := pick(w, w.instances...)
	w.edit(i, "asks for a run", func(s policy.State) (_ policy.State, err error) {
		var args []byte
		if s.Booking != nil {
			args = s.Booking.Terms.Args
		}
		s, _, err = policy.RequestRun(s, i.def, w.nodeIDs(i), "operator", args, w.now)
		return s, err
	})
}

func (w *world) cancelRun() {
	i := pick(w, w.instances...)
	w.edit(i, "cancels", func(s policy.State) (_ policy.State, err error) {
		s, _, err = policy.Cancel(s, i.def, "", "operator", "")
		return s, err
	})
}
