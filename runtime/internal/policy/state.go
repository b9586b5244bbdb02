// Package policy holds what is stored about a task, and every decision about it.
//
// Each decision is a pure function from a [State], a [Plan] and the time to a [Step].
// It never changes its input, so the runtime can make it again after a lost race.
package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// Millis is an instant on the store's clock, or a duration.
type Millis = clock.Millis

// State is a task's record in the store. Controls and claims share it, so that one
// compare-and-swap decides between a pause and a tick.
type State struct {
	Name    string   `msg:"1,omitempty"`
	Control *Control `msg:"2,omitempty"`
	// Shared is the instance that all nodes share. Under on=each it only follows the others' cursors.
	Shared Instance `msg:"3"`
	// PerNode holds instances of an on=each task, by node id. A node's own record has that node's. The task's
	// record has only those that earlier versions left; see [Combine].
	PerNode map[string]Instance `msg:"4,omitempty"`
	Fence   int64               `msg:"5,omitempty"`

	Last         *Record      `msg:"6,omitempty"`
	LastSuccess  clock.Millis `msg:"7,omitempty"`
	LastGoodTick clock.Millis `msg:"8,omitempty"`
	Recent       []Outcome    `msg:"9,omitempty"`
	Failures     int          `msg:"10,omitempty"`
	// Overdue says that an event has been raised for the tick that is due.
	Overdue bool `msg:"12,omitempty"`

	History History `msg:"13"`
	// Edit identifies the last operator's change, so that its replay is recognised.
	Edit int64 `msg:"14,omitempty"`

	// LastTickSuccess is LastSuccess without manual runs.
	LastTickSuccess clock.Millis `msg:"15,omitempty"`
	// Expected is when a new task's first initial delay ends. Its ticks count from then.
	Expected clock.Millis `msg:"16,omitempty"`
	// Repaired is when an operator replaced the record because it was damaged.
	Repaired clock.Millis `msg:"17,omitempty"`
	Misses   *Misses      `msg:"30,omitempty"`

	// Verdicts is kept for a task that others run after.
	Verdicts *Verdicts `msg:"22,omitempty"`
	// LastExcused is the last tick for which there was nothing to do.
	LastExcused clock.Millis `msg:"23,omitempty"`
	// Late is the last tick for which an event was raised because it had passed the task's deadline.
	Late clock.Millis `msg:"31,omitempty"`

	// KeptUntil is the time until which a node may have the task's mutex although no run is open; see mutex.go.
	KeptUntil clock.Millis `msg:"40,omitempty"`

	// Nodes is set in the record of an on=each task, by node id, and Marks in each node's own; see each.go.
	Nodes map[string]Enrolment `msg:"50,omitempty"`
	Marks *NodeMarks           `msg:"51,omitempty"`
	// Rewound is the time to which an operator last moved the cursors back.
	Rewound clock.Millis `msg:"52,omitempty"`

	// Booking and Listing are set for an instance of a per= task. Expected is then when it was created.
	Booking *Booking `msg:"18,omitempty"`
	Listing Listing  `msg:"19,omitempty"`
	// HasInstances and ListedBy are set for such a task itself. The latter is what
	// [Plan.ListedBy] returned when its instances last had their listings checked.
	HasInstances bool   `msg:"20,omitempty"`
	ListedBy     string `msg:"21,omitempty"`

	Unknown string `msg:"?,omitempty"` // see package codec
}

// An Instance is one sequence of ticks, of which one at a time runs.
type Instance struct {
	Schedule ScheduleText `msg:"1"`
	// Since is when Schedule took effect, and Rescheduled the Control.Rescheduled that the instance has seen.
	Since       clock.Millis `msg:"2,omitempty"`
	Rescheduled clock.Millis `msg:"3,omitempty"`
	// Cursor is the claim: every tick up to it is accounted for. It is zero in a new instance.
	Cursor clock.Millis `msg:"4,omitempty"`
	// LastFinished is when the last run of a fixed-delay task ended.
	LastFinished clock.Millis `msg:"5,omitempty"`
	// Queued says that the due ticks are a backlog, to be run in order.
	Queued bool `msg:"6,omitempty"`
	// Run is the open run, running or waiting. Request is a manual run that comes after it.
	Run     *Record `msg:"7,omitempty"`
	Request *Record `msg:"8,omitempty"`
	// Alerting is set from a final failure or an overdue tick until the next success.
	Alerting bool `msg:"9,omitempty"`
	// ManualEnded is when the last manual run ended that a tick had to wait for.
	ManualEnded clock.Millis `msg:"10,omitempty"`
	// LocalTick is the last tick claimed of a schedule that depends on its zone, and LocalOffset
	// that zone's offset from UTC as the claiming node knew it.
	LocalTick   clock.Millis `msg:"11,omitempty"`
	LocalOffset clock.Millis `msg:"12,omitempty"`

	// Wait is set while a due tick waits for a limit or a role.
	Wait *Wait `msg:"13,omitempty"`
	// ExceptedThrough ends a series of ticks after the cursor that the task's calendar leaves out.
	ExceptedThrough clock.Millis `msg:"14,omitempty"`
	// Followed holds the last verdict that was read of each upstream task, by key, and Links the runs that are to follow.
	Followed map[string]clock.Millis `msg:"15,omitempty"`
	Links    []Link                  `msg:"16,omitempty"`
	// Backfill is nil if it would be empty. The ticks from BackfillFrom through BackfillEnded waited for one of its runs.
	Backfill      *BackfillList `msg:"17,omitempty"`
	BackfillFrom  clock.Millis  `msg:"18,omitempty"`
	BackfillEnded clock.Millis  `msg:"19,omitempty"`
	// Taken is in the order of its ticks.
	Taken []Taken `msg:"40,omitempty"`

	Unknown string `msg:"?,omitempty"` // see package codec
}

// Instance returns the instance with an id. The shared one's is "".
func (s *State) Instance(id string) Instance {
	if id != "" {
		return s.PerNode[id]
	}
	return s.Shared
}

// setInstance leaves alone any other State that shares s's map.
func (s *State) setInstance(id string, instance Instance) {
	if id == "" {
		s.Shared = instance
		return
	}
	perNode := make(map[string]Instance, len(s.PerNode)+1)
	maps.Copy(perNode, s.PerNode)
	perNode[id], s.PerNode = instance, perNode
}

// Open returns the attempts that are running or waiting, in any instance. Those that are running come first.
func (s *State) Open() (open []*Record) {
	collect := func(instance Instance) {
		for _, run := range []*Record{instance.Run, instance.Request} {
			if run != nil {
				open = append(open, run)
			}
		}
	}
	collect(s.Shared)
	for _, instance := range s.PerNode {
		collect(instance)
	}
	slices.SortStableFunc(open, func(a, b *Record) int { return cmp.Or(cmp.Compare(b.Outcome, a.Outcome), cmp.Compare(a.Node, b.Node)) })
	return open
}

// FailingInstances counts the nodes whose last run of an on=each task failed.
func (s *State) FailingInstances() (n int) {
	for _, instance := range s.PerNode {
		if instance.Alerting {
			n++
		}
	}
	return n
}

func (s State) mapInstances(change func(Instance) Instance) State {
	s.Shared, s.PerNode = change(s.Shared), maps.Clone(s.PerNode)
	for id, instance := range s.PerNode {
		s.PerNode[id] = change(instance)
	}
	return s
}
