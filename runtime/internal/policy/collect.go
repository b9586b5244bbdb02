package policy

import (
	"cmp"
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// This file brings what nodes have recorded of an on=each task into that task's one history.
//
// One node collects for all, every few seconds, and then drops the entries from the nodes' own records.
// A report makes the same decision without writing it, so it shows no delay.

// nodeList is the only list of the history in a node's own record, so its entries keep their order.
const nodeList = 0

// A NodeRecord is a node's own record of a task, as it was loaded. The zero value is a missing one.
type NodeRecord struct {
	State
	Version int64
	// Entries are those numbered from First on. One that is gone is empty.
	First   int64
	Entries []Record
}

// Uncollected sets First, and returns the ids of up to limit entries that the task's history lacks.
func (n *NodeRecord) Uncollected(e Enrolment, limit int) (ids []int64) {
	n.First = max(e.Collected, n.History.From[nodeList])
	for number := n.First; number < n.History.To[nodeList] && len(ids) < limit; number++ {
		ids = append(ids, entryID(nodeList, number))
	}
	return ids
}

// Overtaken reports whether some entries may have been collected and dropped since the enrolment was read.
func (n *NodeRecord) Overtaken(e Enrolment) bool {
	return n.First > e.Collected || n.Version == 0 && e.Collected > 0 || slices.ContainsFunc(n.Entries, func(r Record) bool { return r.Outcome == 0 })
}

// Combine returns a task's state as if its record held the instances and the history of all its nodes.
// It also returns the entries of that history which are not stored.
func Combine(s *State, nodes map[string]NodeRecord, p Plan, now Millis) (State, []Entry) {
	for list := range lists { // the nodes may keep more than this program's Config says
		p.HistoryCount = max(p.HistoryCount, int(s.History.To[list]-s.History.From[list]))
	}
	d := collect(s, nodes, p, now)
	d.State.addInstances(nodes)
	return d.State, d.Blocks
}

// Collect adds the nodes' entries to the task's history, and removes what the task no longer needs to hold for them.
func Collect(s *State, nodes map[string]NodeRecord, p Plan, now Millis) Step {
	d := collect(s, nodes, p, now)
	for id, enrolment := range d.State.Nodes {
		node, loaded := nodes[id]
		own := s.ForNode(id, node.State).PerNode[id]
		if loaded && node.Version == 0 && own.Request == nil && d.forgotten(id, enrolment) {
			delete(d.State.Nodes, id)
			d.Changed = true
			continue
		}
		if request := enrolment.Request; request != nil && node.Marks != nil && request.Tick <= node.Marks.Requested {
			enrolment.Request, d.Changed = nil, true
		}
		// A recent cancellation is kept: it may be of a run that began after the node's record was loaded.
		spent := func(c Cancellation) bool { return c.At < now-minute && !c.matches(own.Run) && !c.matches(own.Request) }
		if slices.ContainsFunc(enrolment.Cancels, spent) {
			enrolment.Cancels, d.Changed = slices.DeleteFunc(slices.Clone(enrolment.Cancels), spent), true
		}
		d.State.Nodes[id] = enrolment
	}
	if p.OnEach { // otherwise Next does this
		d.dropGoneInstances()
	}
	return d.Step
}

// Tidy drops the collected entries from a node's own record. It ends the instance of a node that is gone,
// and deletes the record once that node has also left the roster.
func Tidy(s *State, id string, node NodeRecord, p Plan, now Millis) Step {
	own, enrolment := s.ForNode(id, node.State), s.Nodes[id]
	d := aboutRecord(&own, p, now)
	if enrolment.Since < p.AsOf {
		d.dropGoneInstances()
	}
	if !d.Changed { // the node is to apply the edits itself
		d.State = node.State
	}
	h := &d.State.History
	for ; h.From[nodeList] < min(enrolment.Collected, h.To[nodeList]); h.From[nodeList]++ {
		d.Dropped, d.Changed = append(d.Dropped, entryID(nodeList, h.From[nodeList])), true
	}
	if node.Version != 0 && len(d.State.PerNode) == 0 && h.From == h.To && d.forgotten(id, enrolment) {
		d.Changed, d.Delete = true, true
	}
	return d.Step
}

// forgotten reports whether the node has left the roster, or has been silent for so long that it was dropped.
func (d *decision) forgotten(id string, e Enrolment) bool {
	return e.Since < d.AsOf && d.Roster.Gone(id) && d.Roster.LastSeen(id) == 0
}

// aboutRecord begins a decision about the record as a whole. Unlike [decision.begin], it creates no instance.
func aboutRecord(s *State, p Plan, now Millis) *decision {
	p.InstanceID = ""
	d := &decision{Step: Step{State: *s, Wake: clock.Never}, Plan: p, instance: s.Shared, now: now}
	d.setTicks(s.Shared.Schedule)
	return d
}

// collect puts the collected entries in Blocks, not Added, because their nodes have already logged them and told the hooks.
func collect(s *State, nodes map[string]NodeRecord, p Plan, now Millis) *decision {
	d := aboutRecord(s, p, now)
	d.State.Nodes, d.Definition = cloneNodes(s), &Definition{Name: p.Name, Key: p.Key, OnEach: true} // they ran under on=each, even if the task no longer has that
	entries, was := d.takeEntries(nodes), s.Shared
	switched := d.followNodes(nodes)
	for _, record := range entries {
		if record.Tick <= switched {
			d.record(record)
		}
	}
	if shared := d.State.Shared; shared.Schedule != was.Schedule {
		d.State.History.Stretches = withSchedule(d.State.History.Stretches, was.Schedule, switched)
		d.setTicks(shared.Schedule)
	}
	for _, record := range entries {
		if record.Tick > switched {
			d.record(record)
		}
	}
	d.State.Overdue = d.State.Overdue && len(entries) == 0
	d.Definition, d.Blocks, d.Added, d.Recovered = p.Definition, append(d.Blocks, d.Added...), nil, false
	return d
}

// takeEntries marks the nodes' new entries as collected. It returns them by the time of their end, but each node's in its own order.
func (d *decision) takeEntries(nodes map[string]NodeRecord) (records []*Record) {
	ended := map[*Record]Millis{}
	for _, id := range d.State.NodeIDs() {
		node, enrolment, latest := nodes[id], d.State.Nodes[id], Millis(0)
		for n := max(enrolment.Collected-node.First, 0); n < int64(len(node.Entries)); n++ {
			if record := &node.Entries[n]; record.Outcome != 0 {
				latest = max(latest, record.Ended())
				records, ended[record] = append(records, record), latest
			}
		}
		if end := node.First + int64(len(node.Entries)); end > enrolment.Collected {
			enrolment.Collected, d.Changed = end, true
			d.State.Nodes[id] = enrolment
		}
	}
	slices.SortStableFunc(records, func(a, b *Record) int { return cmp.Compare(ended[a], ended[b]) })
	return records
}

// followNodes has the shared instance keep up with the node that is furthest, so that a change to on=one
// repeats no tick. If that changes the schedule, it returns when the first node took up the new one.
func (d *decision) followNodes(nodes map[string]NodeRecord) (switched Millis) {
	s, was := &d.State, d.State.Shared
	since := map[ScheduleText]Millis{}
	for _, id := range s.NodeIDs() {
		if nodes[id].Shared.Cursor == 0 {
			continue
		}
		own, shared := s.ForNode(id, nodes[id].State), s.Shared
		node := own.Shared
		since[node.Schedule] = min(node.Since, cmp.Or(since[node.Schedule], clock.Never))
		if cmp.Or(cmp.Compare(node.Cursor, shared.Cursor), cmp.Compare(node.Since, shared.Since), cmp.Compare(node.Rescheduled, shared.Rescheduled)) > 0 {
			shared.Schedule, shared.Since, shared.Rescheduled, shared.Cursor = node.Schedule, node.Since, node.Rescheduled, node.Cursor
			d.Changed = d.Changed || shared.Run == nil
		}
		if shared.LastFinished = max(shared.LastFinished, node.LastFinished); shared.Run == nil {
			s.Shared = shared
		}
		s.Fence = max(s.Fence, own.Fence)
	}
	if s.Shared.Schedule == was.Schedule || was.Cursor == 0 {
		return 0
	}
	return since[s.Shared.Schedule]
}
