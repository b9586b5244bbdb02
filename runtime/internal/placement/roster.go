package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

const (
	// silentAfter is how long a node may be silent before the next choice steps in: one missed heartbeat.
	silentAfter clock.Millis = 850
	// lateAfter is more than the silence between two heartbeats.
	lateAfter clock.Millis = 600
)

// A Node is a member of the roster.
type Node struct {
	ID string
	policy.Info
	Seen     clock.Millis
	Watching bool
	// Departed says that an earlier roster had given it up, and it has not been seen since.
	Departed bool
	// Tasks is its build. It is empty while that is unknown.
	Tasks *Build
	// quietUntil is the time from which its silence counts. It is Seen, unless the node is quiet.
	quietUntil clock.Millis
}

// A Roster is the cluster as one heartbeat saw it. It is not changed once made.
type Roster struct {
	Now   clock.Millis
	Nodes []*Node // newest build first
	// Members is Nodes with the guests, which have no build and are given nothing to run.
	Members []*Node
	// NeedsLeader says that tasks wait for a leader while there is none.
	NeedsLeader bool
	lease       clock.Millis
	// reconnected is when this node last came back to the store. Silence before then may have been the store's.
	reconnected clock.Millis
	leader      *Node
	builds      []*Node // one live node of each build, newest first
}

// NewRoster returns the roster of the given nodes.
func NewRoster(nodes []*Node, needsLeader bool, lease, reconnected, now clock.Millis) *Roster {
	r := &Roster{Now: now, Members: nodes, NeedsLeader: needsLeader, lease: max(lease, 2*silentAfter), reconnected: reconnected}
	slices.SortFunc(nodes, func(a, b *Node) int {
		return cmp.Or(cmp.Compare(b.BuildSeen, a.BuildSeen), cmp.Compare(a.Build, b.Build), cmp.Compare(a.ID, b.ID))
	})
	r.Nodes = make([]*Node, 0, len(nodes))
	for _, node := range nodes {
		node.quietUntil = quietUntil(node, nodes)
		if node.Build == policy.GuestBuild {
			node.Tasks = &Build{}
			continue
		}
		r.Nodes = append(r.Nodes, node)
		if node.Leading != 0 && r.Present(node) && (r.leader == nil || node.Leading > r.leader.Leading) {
			r.leader = node
		}
		if last := len(r.builds) - 1; r.Present(node) && (last < 0 || r.builds[last].Build != node.Build) {
			r.builds = append(r.builds, node)
		}
	}
	return r
}

// quietUntil returns the end of the quiet time that a node has announced, or when another node cut that short by waking.
func quietUntil(node *Node, nodes []*Node) clock.Millis {
	if node.Quiet == 0 {
		return node.Seen
	}
	until := node.Seen + node.Quiet
	for _, other := range nodes {
		if other.Woke > node.Seen-lateAfter { // their two heartbeats may have crossed
			until = min(until, max(other.Woke, node.Seen))
		}
	}
	return until
}

// Quiet reports whether the node with this id is expected to send no heartbeat yet.
func (r *Roster) Quiet(id string) bool {
	node := r.Node(id)
	return node != nil && node.Seen <= r.Now && r.Now < node.quietUntil
}

// Idle reports whether no live node has work under way or near.
func (r *Roster) Idle() bool {
	return !slices.ContainsFunc(r.Members, func(node *Node) bool { return !node.Idle && r.Present(node) })
}

// Settled reports whether each node is either responsive or gone.
func (r *Roster) Settled() bool {
	return !r.Reconnecting() && !slices.ContainsFunc(r.Members, func(node *Node) bool { return r.Present(node) && !r.Responsive(node) })
}

// silence also grows for a node last seen in the future, as after the store's clock went back.
func (r *Roster) silence(node *Node) clock.Millis {
	if node.Watching {
		return 0
	}
	return max(r.Now-node.quietUntil, node.Seen-r.Now, 0)
}

// Responsive reports whether the node has missed no heartbeat.
func (r *Roster) Responsive(node *Node) bool { return r.silence(node) <= silentAfter+node.Latency }

// Present reports whether the node may still be alive.
func (r *Roster) Present(node *Node) bool {
	return r.silence(node) < r.lease+node.Latency || r.Reconnecting() && !node.Departed
}

// HadDeparted reports whether the node was already gone in this roster, which may be nil, and has been silent since.
// An outage then does not bring it back, nor the schedules of its build.
func (r *Roster) HadDeparted(node *Node) bool {
	if r == nil {
		return false
	}
	was := r.Node(node.ID)
	return was != nil && was.Seen == node.Seen && !r.Present(was)
}

// Reconnecting reports whether other nodes may still be finding their way back after an outage.
func (r *Roster) Reconnecting() bool { return r.reconnected <= r.Now && r.Now < r.reconnected+r.lease }

// BuildsInDoubt reports whether some build counts as live only because its nodes may yet come back after an outage.
func (r *Roster) BuildsInDoubt() bool {
	return r.Reconnecting() && slices.ContainsFunc(r.builds, func(build *Node) bool {
		return !slices.ContainsFunc(r.Nodes, func(node *Node) bool { return node.Build == build.Build && r.silence(node) < r.lease+node.Latency })
	})
}

// Gone reports whether the node with this id has been silent for a lease.
func (r *Roster) Gone(id string) bool {
	if node := r.Node(id); node != nil {
		return !r.Present(node)
	}
	return !r.Reconnecting()
}

// LastSeen returns the time of the node's last heartbeat, or zero.
func (r *Roster) LastSeen(id string) clock.Millis {
	if node := r.Node(id); node != nil {
		return node.Seen
	}
	return 0
}

// Reporting reports whether the node with this id is sending heartbeats and can record its runs.
func (r *Roster) Reporting(id string) bool {
	node := r.Node(id)
	return node != nil && r.Responsive(node) && node.Fault == ""
}

// Node returns the node with this id, or nil.
func (r *Roster) Node(id string) *Node {
	for _, node := range r.Members {
		if node.ID == id {
			return node
		}
	}
	return nil
}

// Leader returns the node that leads, or nil.
func (r *Roster) Leader() *Node { return r.leader }

// Signature is equal for two rosters that place every task alike, so that a heartbeat which
// changes nothing costs nothing for each task.
func (r *Roster) Signature() string {
	var b strings.Builder
	fmt.Fprintln(&b, r.Reconnecting()) // when that ends, nodes that are not in the roster are gone
	for _, node := range r.Members {
		if !r.Present(node) {
			continue
		}
		delaysOver := 0
		for delaysOver < len(node.Tasks.initials) && r.pastInitialDelay(node, node.Tasks.initials[delaysOver]) {
			delaysOver++
		}
		fmt.Fprintln(&b, node.ID, len(node.Tasks.ByKey), delaysOver, r.Responsive(node), node.Draining, node.Degraded, node.Full, node == r.leader)
	}
	return b.String()
}

// NextChange returns when time alone will change the placement, or Never: an initial delay ends,
// or a node that is late with its heartbeat comes to count as silent.
func (r *Roster) NextChange() clock.Millis {
	next := clock.Never
	for _, node := range r.Nodes {
		if r.silence(node) > lateAfter+node.Latency && r.Responsive(node) {
			next = min(next, node.quietUntil+silentAfter+node.Latency+1)
		}
		for _, initial := range node.Tasks.initials {
			if !r.pastInitialDelay(node, initial) {
				next = min(next, node.Started+initial)
				break
			}
		}
	}
	return next
}
