package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// This file connects an on=each task's record with those of its nodes.
//
// Each node has a record of its own, with its instance in PerNode, so a tick costs it the same in any cluster.
// Operators write only the task's record, and [State.ForNode] applies their edits to a node's. What a
// node records goes the other way; see collect.go.

// An Enrolment is what a task's record holds for one of its nodes.
type Enrolment struct {
	Since clock.Millis `msg:"1,omitempty"`
	// Collected is the number of the node's first entry that is not in the task's history.
	Collected int64 `msg:"2,omitempty"`
	// Request is the last manual run that was asked of the node, until it has that in its own record.
	Request *Record        `msg:"3,omitempty"`
	Cancels []Cancellation `msg:"4,omitempty"`

	Unknown string `msg:"?,omitempty"` // see package codec
}

// A Cancellation is an operator's wish to end a run.
type Cancellation struct {
	RunID, Actor, Reason string
	At                   clock.Millis
}

// NodeMarks count the writes of a node's own record, and note which of the operators' edits it has taken in.
type NodeMarks struct {
	// Writes counts its writes, so a store that lost one shows.
	Writes int64 `msg:"1,omitempty"`
	// Requested and Rewinds are those of the last [Control] that was applied.
	Requested clock.Millis `msg:"2,omitempty"`
	Rewinds   int          `msg:"3,omitempty"`

	Unknown string `msg:"?,omitempty"` // see package codec
}

// Enrol adds the nodes with the given ids to a task's record. A node's own record is found only through that.
func Enrol(s *State, def *Definition, ids []string, now Millis) Step {
	step := Step{State: *s}
	for _, id := range ids {
		if _, inTask := s.PerNode[id]; !inTask && !s.Enrolled(id) {
			if !step.Changed {
				step.State.Name, step.State.Nodes, step.Changed = def.Name, cloneNodes(s), true
			}
			step.State.Nodes[id] = Enrolment{Since: now}
		}
	}
	return step
}

func cloneNodes(s *State) map[string]Enrolment {
	nodes := make(map[string]Enrolment, len(s.Nodes)+1)
	maps.Copy(nodes, s.Nodes)
	return nodes
}

// Enrolled reports whether the node with this id has, or may begin, a record of its own.
func (s *State) Enrolled(id string) bool {
	_, enrolled := s.Nodes[id]
	return enrolled
}

// ForNode returns a node's own state with the task's controls and edits, ready for a decision.
func (s *State) ForNode(id string, own State) State {
	enrolment, rewinds := s.Nodes[id], s.Control.orNone().Rewinds
	if own.Marks == nil {
		own = State{Marks: &NodeMarks{Rewinds: rewinds}, Last: s.Last, LastGoodTick: s.LastGoodTick}
		own.History.From[nodeList] = enrolment.Collected
	}
	own.Marks, own.Control, own.Fence = new(*own.Marks), s.Control, max(own.Fence, s.Fence)
	own.Marks.Writes++
	own.History.To[nodeList] = max(own.History.To[nodeList], enrolment.Collected)
	if rewinds > own.Marks.Rewinds {
		own.Marks.Rewinds = rewinds
		own = own.rewound(s.Rewound)
	}
	instance := own.PerNode[id]
	if instance.Cursor == 0 {
		own.Shared.Cursor = max(own.Shared.Cursor, s.Shared.Cursor)
	}
	if request := enrolment.Request; request != nil && request.Tick > own.Marks.Requested && instance.Request == nil {
		instance.Request, own.Marks.Requested = request, request.Tick
	}
	for _, c := range enrolment.Cancels {
		instance.Run, instance.Request = c.mark(instance.Run), c.mark(instance.Request)
	}
	if was := own.PerNode[id]; instance.Run != was.Run || instance.Request != was.Request {
		own.setInstance(id, instance)
	}
	return own
}

// LeaveToOthers is [Next] for a node that has come to leave the task to others, and is not running it.
// It ends the node's open runs, since no other node can start them.
func LeaveToOthers(s *State, p Plan, now Millis) Step {
	if p.App.ClaimsSuspended(now) {
		return Step{State: *s, Wake: p.App.DataLoss.Until}
	}
	if own := s.Instance(p.InstanceID); own.Run == nil && own.Request == nil {
		return Step{State: *s, Wake: clock.Never}
	}
	const why = "the task is off on this node, and another node now has a schedule for it"
	var d decision
	d.begin(s, &p, now)
	if run := d.instance.Run; run != nil && run.Outcome == Running {
		d.endAbandoned(run)
	}
	if run := d.instance.Run; run != nil && !d.giveUpWaiting(run) {
		d.close(d.cancelled(run, why))
	}
	if request := d.instance.Request; request != nil {
		d.instance.Request = nil
		d.dropRequest(request, why)
	}
	d.Wake = clock.Never
	return d.done()
}

func (c Cancellation) matches(run *Record) bool { return run != nil && run.RunID() == c.RunID }

func (c Cancellation) mark(run *Record) *Record {
	if !c.matches(run) {
		return run
	}
	return run.With(func(detail *Detail) { detail.CancelledBy, detail.CancelReason = c.Actor, c.Reason })
}

// EditNodes makes an operator's edit of a task's instances, as if its record held those of all its nodes.
// What the edit asks of a node goes into that node's enrolment.
func EditNodes(s State, nodes map[string]NodeRecord, now Millis, edit func(State) (State, error)) (State, error) {
	whole := s
	for _, own := range whole.addInstances(nodes) {
		whole.Shared.Cursor = max(whole.Shared.Cursor, own.Shared.Cursor)
	}
	edited, err := edit(whole)
	if err != nil {
		return s, err
	}
	edited.Shared.Cursor, edited.Overdue = min(edited.Shared.Cursor, s.Shared.Cursor), s.Overdue
	instances := edited.PerNode
	edited.PerNode, edited.Nodes = nil, cloneNodes(&s)
	for id, instance := range instances {
		if _, inTask := s.PerNode[id]; inTask && !s.Enrolled(id) { // an earlier release kept this instance in the task's record
			edited.setInstance(id, instance)
			continue
		}
		enrolment := s.Nodes[id]
		enrolment.Since, enrolment.Cancels = cmp.Or(enrolment.Since, now), nil
		if request := instance.Request; request != nil && whole.PerNode[id].Request == nil {
			enrolment.Request = request
		}
		for _, run := range []*Record{instance.Run, instance.Request} {
			if run != nil && run.Details().CancelledBy != "" {
				enrolment.Cancels = append(enrolment.Cancels, Cancellation{run.RunID(), run.Detail.CancelledBy, run.Detail.CancelReason, now})
			}
		}
		edited.Nodes[id] = enrolment
	}
	if len(edited.Nodes) == 0 {
		edited.Nodes = nil
	}
	return edited, nil
}

// addInstances puts the instance of each enrolled node into PerNode. It returns the nodes' states, in the order of their ids.
func (s *State) addInstances(nodes map[string]NodeRecord) (states []State) {
	if len(s.Nodes) == 0 {
		return nil
	}
	perNode := make(map[string]Instance, len(s.Nodes))
	maps.Copy(perNode, s.PerNode)
	for _, id := range s.NodeIDs() {
		own := s.ForNode(id, nodes[id].State)
		maps.Copy(perNode, own.PerNode)
		states, s.Overdue = append(states, own), s.Overdue || own.Overdue && len(own.PerNode) > 0
	}
	s.PerNode = perNode
	return states
}

// NodeIDs returns the ids of the enrolled nodes, in order.
func (s *State) NodeIDs() []string { return slices.Sorted(maps.Keys(s.Nodes)) }

// RestoreNode returns a node's own record with what the store has lost of it, and reports whether that is anything.
// Only that node runs its instance, so its copy lacks nothing.
func (c *Copy) RestoreNode(stored State, now Millis) (_ State, lost bool) {
	if c.Marks == nil || stored.Marks != nil && stored.Marks.Writes >= c.Marks.Writes {
		return stored, false
	}
	restored := c.mapInstances(func(instance Instance) Instance { return c.markRestored(instance, now) })
	if h := &restored.History; stored.Marks != nil {
		h.From[nodeList], h.To[nodeList] = min(h.From[nodeList], stored.History.From[nodeList]), max(h.To[nodeList], stored.History.To[nodeList])
	}
	return restored, true
}
