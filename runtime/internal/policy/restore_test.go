package policy

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sundial-cron/sundial/runtime/internal/codec"
)

func claimed(cursor Millis, fence int64, run *Record) State {
	return State{Shared: Instance{Cursor: cursor, Run: run}, Fence: fence}
}

func runningOn(node string) *Record { return &Record{Outcome: Running, NodeID: node, Fence: 5} }

func restoredBy(run *Record, node string, at Millis) *Record {
	return run.With(func(detail *Detail) { detail.RestoredBy, detail.RestoredAt = node, at })
}

func controlled(s State, control Control) State {
	s.Control = &control
	return s
}

func TestANodeRestoresOnlyWhatItsOwnRecordLost(t *testing.T) {
	own := func(writes int64, cursor Millis, from, to int64) State {
		return State{Marks: &NodeMarks{Writes: writes}, PerNode: map[string]Instance{"me": {Cursor: cursor}}, History: History{From: [3]int64{from}, To: [3]int64{to}}}
	}
	known := Copy{State: own(5, 20, 2, 4), NodeID: "me"}
	for name, c := range map[string]struct {
		stored, want State
		lost         bool
	}{
		"missing":              {State{}, known.State, true},
		"an older copy":        {own(3, 10, 1, 3), own(5, 20, 1, 4), true},
		"entries collected":    {own(5, 20, 4, 4), own(5, 20, 4, 4), false},
		"its instance ended":   {own(6, 0, 2, 5), own(6, 0, 2, 5), false},
		"older, and then that": {own(4, 0, 2, 5), own(5, 20, 2, 5), true},
	} {
		if got, lost := known.RestoreNode(c.stored, 30); lost != c.lost || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, %t", name, got, lost)
		}
	}
}

func TestLostIn(t *testing.T) {
	known := claimed(20, 5, nil)
	for name, c := range map[string]struct {
		cached, stored State
		lost           bool
	}{
		"nothing has changed":       {known, known, false},
		"another node has moved on": {known, claimed(30, 6, nil), false},
		"there was nothing to lose": {State{}, State{}, false},
		"the record is gone":        {known, State{}, true},
		"an older fence":            {known, claimed(20, 4, nil), true},
		"an older cursor":           {known, claimed(10, 5, nil), true},
		"a cursor that was rewound": {known, controlled(claimed(10, 5, nil), Control{Rewinds: 1}), false},
		"a rewind that was known":   {controlled(known, Control{Rewinds: 1}), controlled(claimed(10, 5, nil), Control{Rewinds: 1}), true},
		"a rewind excuses no fence": {known, controlled(claimed(10, 4, nil), Control{Rewinds: 1}), true},
		"a pause is gone":           {controlled(known, Control{PausesEdited: 7}), known, true},
		"a later resume":            {controlled(known, Control{PausesEdited: 7}), controlled(known, Control{PausesEdited: 8}), false},
		"an override is gone":       {controlled(known, Control{Rescheduled: 7}), controlled(known, Control{PausesEdited: 9}), true},
		"a repair":                  {known, State{Repaired: 40}, false},
		"a repair that was known":   {State{Repaired: 40, Fence: 50}, State{Repaired: 40, Fence: 40}, true},
	} {
		if lost := (&Copy{State: c.cached, NodeID: "me"}).LostIn(&c.stored); lost != c.lost {
			t.Errorf("%s: LostIn = %t", name, lost)
		}
	}
}

func TestRestore(t *testing.T) {
	const now = 99
	mine, yours, request := runningOn("me"), runningOn("you"), &Record{Outcome: Waiting, Trigger: Manual}
	over := &Record{Outcome: Running, NodeID: "me", Fence: 4}
	paused := Control{Version: 3, Pauses: []Pause{{Since: 7}}, PausesEdited: 7}
	overridden := Control{Version: 1, Override: &Override{Expr: "@daily"}, Rescheduled: 8, Edits: []Rescheduling{{8, "@daily"}}}
	both := overridden
	both.Version, both.Pauses, both.PausesEdited = 3, paused.Pauses, 7
	resumed := Control{Version: 1, Resumed: true, PausesEdited: 9}

	for name, c := range map[string]struct {
		current              bool
		cached, stored, want State
		write                bool
	}{
		"a current copy comes back whole": {
			true, controlled(claimed(20, 5, yours), paused), State{}, controlled(claimed(20, 5, yours), paused), true,
		},
		"the node marks its own run": {
			true, claimed(20, 5, mine), State{}, claimed(20, 5, restoredBy(mine, "me", now)), true,
		},
		"an attempt of its own that it has seen end gets no mark": {
			true, claimed(20, 5, over), State{}, claimed(20, 5, over), true,
		},
		"another node's old mark is cleared": {
			true, claimed(20, 5, restoredBy(yours, "you", 3)), State{}, claimed(20, 5, restoredBy(yours, "", 3)), true,
		},
		"the higher fence has the runs, and the later cursor stays": {
			true, claimed(20, 5, mine), claimed(10, 6, yours), claimed(20, 6, yours), true,
		},
		"a current copy takes no cursor back": {
			true, claimed(20, 5, nil), claimed(30, 0, nil), claimed(30, 5, nil), true,
		},
		"any copy gives a lost instance its cursor, but no run": {
			false, State{Shared: Instance{Cursor: 20, Since: 2, Run: yours, Queued: true}, Fence: 5}, State{Shared: Instance{Request: request}},
			State{Shared: Instance{Cursor: 20, Since: 2, Request: request}}, true,
		},
		"a copy that is not current leaves the runs alone": {
			false, claimed(20, 5, yours), claimed(10, 4, nil), claimed(20, 4, nil), true,
		},
		"with nothing to add, it does not write": {
			false, claimed(20, 5, yours), claimed(20, 0, nil), claimed(20, 0, nil), false,
		},
		"the pause and the override merge separately": {
			false, controlled(claimed(20, 5, nil), paused), controlled(claimed(20, 5, nil), overridden), controlled(claimed(20, 5, nil), both), true,
		},
		"a later resume beats a current copy's pause": {
			true, controlled(claimed(20, 5, nil), paused), controlled(State{}, resumed), controlled(claimed(20, 5, nil), resumed), true,
		},
	} {
		known := Copy{State: c.cached, NodeID: "me", Current: c.current, Claim: 5}
		cached, _ := codec.Decode[State](codec.Encode(&c.cached))
		stored, _ := codec.Decode[State](codec.Encode(&c.stored))
		got, write := known.Restore(c.stored, now)
		if diff := cmp.Diff(c.want, got); diff != "" || write != c.write {
			t.Errorf("%s: write = %t (-want +got)\n%s", name, write, diff)
		}
		if !cmp.Equal(cached, known.State) || !cmp.Equal(stored, c.stored) {
			t.Errorf("%s: it changed its input", name)
		}
	}
}

func TestARestoredRunIsRerunOnlyIfItsNodeSawThisLoss(t *testing.T) {
	const lost = noon + minute
	for name, c := range map[string]struct {
		by    string
		at    Millis
		rerun bool
	}{
		"restored after this loss":       {"you", lost, true},
		"restored after an earlier loss": {"you", noon, false},
		"not restored by its node":       {"", 0, false},
	} {
		plan := planFor("every 1h")
		plan.Rerun, plan.Roster, plan.AsOf = true, allGone{}, lost+minute
		*plan.App = RestoreApp(App{}, App{}, LossReport{NodeID: "you", LastContact: lost}, plan.Lease, lost)
		state := idleSince(plan, noon)
		state.Shared.Run = restoredBy(&Record{Outcome: Running, Tick: noon, Started: noon, Attempt: 1, NodeID: "you"}, c.by, c.at)
		if step := Next(&state, plan, lost+minute); (step.Start != nil) != c.rerun {
			t.Errorf("%s: it starts %+v", name, step.Start)
		}
	}
}
