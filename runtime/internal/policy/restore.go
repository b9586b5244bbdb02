package policy

import "maps"

// A Copy is a task's state as one node last read or wrote it.
type Copy struct {
	State
	NodeID string
	// Current says that the node owns the task or made its last claim. Any other node's copy may
	// show a run that has ended since.
	Current bool
	// Claim is the fence of the attempt that the node has claimed and has not yet seen end, or zero.
	// After an earlier loss, the copy may also show an attempt of the node's that is long over.
	Claim int64
}

// Runs reports whether the node's attempt with this fence is open.
func (s *State) Runs(nodeID string, fence int64) bool {
	is := func(run *Record) bool { return run != nil && run.NodeID == nodeID && run.Fence == fence }
	return is(s.Shared.Run) || is(s.PerNode[nodeID].Run)
}

// LostIn reports whether the store has lost something that it had confirmed in this copy.
func (c *Copy) LostIn(stored *State) bool {
	// An instance that is gone, or was created anew, may simply have been unscheduled.
	if stored.Repaired > c.Repaired || c.Booking != nil && stored.Expected != c.Expected {
		return false
	}
	rewound := stored.Control.orNone().Rewinds > c.Control.orNone().Rewinds
	wentBack := stored.Shared.Cursor < c.Shared.Cursor
	return stored.Fence < c.Fence || wentBack && !rewound || stored.Control.Lacks(c.Control)
}

// Restore merges the copy into a record that lost data, and reports whether the result must be written.
//
// One rule decides: each part comes from whichever side is newer. For a control that is the later
// edit, and for a cursor the later time. For runs it is the higher fence, but only a current copy
// can know about runs.
func (c *Copy) Restore(stored State, now Millis) (merged State, write bool) {
	if stored.Booking != nil && c.Booking != nil && stored.Booking.Run > c.Booking.Run {
		return stored, false // a later run has booked this shard, and would take the copy's outcome for its own
	}
	cached := c.mapInstances(func(instance Instance) Instance { return c.markRestored(instance, now) })
	switch merged = stored; {
	case c.Current && cached.Fence >= stored.Fence:
		merged = cached
	case !c.Current && stored.Shared.Cursor == 0:
		// Perhaps no node is current. A new instance would drop the outage's ticks with no record.
		merged.Shared = cached.Shared
		merged.Shared.Run, merged.Shared.Request, merged.Shared.Queued = nil, stored.Shared.Request, false
	}
	merged.Nodes = withEdits(merged.Nodes, stored.Nodes, cached.Nodes)
	merged.Shared.Cursor = max(stored.Shared.Cursor, cached.Shared.Cursor)
	merged.Control, merged.Name = newest(stored.Control, cached.Control), cached.Name
	if stored.Booking != nil && merged.Booking != nil {
		merged.keepProgramsWord(&stored)
		merged.ListForReview(now)
	}
	return merged, c.Current || merged.Control != stored.Control || merged.Shared.Cursor != stored.Shared.Cursor
}

// withEdits returns the enrolments with every node, request and cancellation that the others have.
// Each node takes a request only once. What was collected goes with the history, so it stays as it is.
func withEdits(nodes map[string]Enrolment, others ...map[string]Enrolment) map[string]Enrolment {
	merged := map[string]Enrolment{}
	maps.Copy(merged, nodes)
	for _, other := range others {
		for id, from := range other {
			e := merged[id]
			if from.Request != nil && (e.Request == nil || e.Request.Tick < from.Request.Tick) {
				e.Request = from.Request
			}
			if e.Since = max(e.Since, from.Since); e.Cancels == nil {
				e.Cancels = from.Cancels
			}
			merged[id] = e
		}
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}

// keepProgramsWord keeps a restored copy from undoing a call of Schedule or Unschedule that came after the loss.
func (s *State) keepProgramsWord(stored *State) {
	if stored.Booking.Removed || stored.Booking.Since > s.Booking.Since {
		s.Booking = stored.Booking
	}
	if stored.Booking.removedUnder(stored.Shared.Run) {
		s.endRuns()
	}
}

// markRestored marks the run that this node is running, and clears the marks left by earlier losses.
func (c *Copy) markRestored(instance Instance, now Millis) Instance {
	switch run := instance.Run; {
	case run == nil:
	case run.NodeID == c.NodeID && run.Fence == c.Claim:
		instance.Run = run.With(func(detail *Detail) { detail.RestoredBy, detail.RestoredAt = c.NodeID, now })
	case run.Details().RestoredBy != "":
		instance.Run = run.With(func(detail *Detail) { detail.RestoredBy = "" })
	}
	return instance
}

// Lacks reports whether other holds a newer edit than c.
func (c *Control) Lacks(other *Control) bool {
	c, other = c.orNone(), other.orNone()
	return c.PausesEdited < other.PausesEdited || c.Rescheduled < other.Rescheduled
}

// newest merges two controls: for the pause and for the schedule, the newer edit wins.
func newest(stored, cached *Control) *Control {
	if !stored.Lacks(cached) {
		return stored
	}
	merged := stored.Copy()
	merged.Version = max(merged.Version, cached.Version)
	if merged.PausesEdited < cached.PausesEdited {
		merged.Pauses, merged.Resumed, merged.PausesEdited = cached.Pauses, cached.Resumed, cached.PausesEdited
	}
	if merged.Rescheduled < cached.Rescheduled {
		merged.Override, merged.Rescheduled, merged.Edits = cached.Override, cached.Rescheduled, cached.Edits
	}
	return merged
}
