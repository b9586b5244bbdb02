// Package placement says which node should run each task. That is a hint which saves work, never a
// safety device: two nodes that disagree meet at the mutex and the claim.
package placement

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/spec"
)

func hasRole(node *Node, def *policy.Definition) bool {
	return def.Role == "" || slices.Contains(node.Roles, def.Role)
}

// RoleMissing reports whether live nodes have the task, but none that has its role is up.
func (r *Roster) RoleMissing(key string) bool {
	if def := r.Definition(key); def == nil || def.Role == "" {
		return false
	}
	return !slices.ContainsFunc(r.Nodes, func(node *Node) bool {
		def := node.Tasks.ByKey[key]
		return def != nil && hasRole(node, def) && r.Responsive(node)
	})
}

// deployTime is how long two builds may be live together before that no longer looks like a deploy.
const deployTime clock.Millis = 10 * 60 * 1000

func hasSchedule(def *policy.Definition) bool {
	return def != nil && def.Schedule.Expr != spec.NoSchedule
}

// Definition returns the task as the build that decides its schedule has it, or nil. That is the newest
// live build which gives it a schedule or, if none does, the newest which has it.
func (r *Roster) Definition(key string) (newest *policy.Definition) {
	for _, node := range r.builds {
		def := node.Tasks.ByKey[key]
		if hasSchedule(def) {
			return def
		}
		newest = cmp.Or(newest, def)
	}
	return newest
}

// Dissenter returns a node that gives the task another schedule than the one that applies, although
// both builds have been live for longer than a deploy takes. Otherwise it returns nil.
func (r *Roster) Dissenter(key string) *Node {
	if len(r.builds) < 2 {
		return nil
	}
	applies := r.Definition(key)
	var agreed bool
	var dissenter *Node
	for _, node := range r.Nodes {
		switch def := node.Tasks.ByKey[key]; {
		case !hasSchedule(def) || !r.Responsive(node) || r.Now-node.Started < deployTime:
		case def.Schedule == applies.Schedule:
			agreed = true
		default:
			dissenter = cmp.Or(dissenter, node)
		}
	}
	if !agreed {
		return nil
	}
	return dissenter
}

// CanRun reports whether the node has the task, and would start it now.
func (r *Roster) CanRun(node *Node, key string) bool {
	def := r.offered(node, key)
	return def != nil && r.pastInitialDelay(node, def.Initial)
}

// InitialDelayEnd returns when the node can run the task, if only its initial delay keeps it from that. Otherwise it returns zero.
func (r *Roster) InitialDelayEnd(node *Node, key string) clock.Millis {
	if def := r.offered(node, key); def != nil && !r.pastInitialDelay(node, def.Initial) {
		return node.Started + def.Initial
	}
	return 0
}

// LeavesToOthers reports whether the task is off on the node, while another live node has a schedule for it.
func (r *Roster) LeavesToOthers(node *Node, key string) bool {
	def := node.Tasks.ByKey[key]
	return def != nil && !hasSchedule(def) && hasSchedule(r.Definition(key))
}

// offered returns the node's definition of a task that it is willing to run, or nil.
func (r *Roster) offered(node *Node, key string) *policy.Definition {
	def := node.Tasks.ByKey[key]
	if def == nil || !hasRole(node, def) || node.Draining || !r.Responsive(node) || r.LeavesToOthers(node, key) {
		return nil
	}
	return def
}

func (r *Roster) pastInitialDelay(node *Node, initial clock.Millis) bool {
	return initial == 0 || r.Now >= node.Started+initial || r.Now < node.Started-r.lease
}

// Owner returns the first choice for the task, or nil. That is the leader if it has the task,
// and otherwise the winner of rendezvous hashing, which moves few tasks when nodes come and go.
func (r *Roster) Owner(key string) *Node { return r.InstanceOwner(key, "") }

// InstanceOwner is [Roster.Owner] for the instance with an id of a per= task.
func (r *Roster) InstanceOwner(key, id string) (owner *Node) {
	switch leader := r.leader; {
	case leader == nil && r.NeedsLeader:
		return nil
	case leader != nil && (r.CanRun(leader, key) || !r.Responsive(leader) && leader.Tasks.ByKey[key] != nil):
		return leader
	}
	var best uint64
	var seed [8]byte
	binary.LittleEndian.PutUint64(seed[:], xxhash.Sum64String(r.placedBy(key, id)))
	for _, node := range r.Nodes {
		if !r.CanRun(node, key) {
			continue
		}
		score := xxhash.Sum64(append(append(make([]byte, 0, 80), seed[:]...), node.ID...)) >> 2
		if !node.Degraded {
			score |= 1 << 63
		}
		if !node.Full {
			score |= 1 << 62
		}
		if owner == nil || score > best {
			owner, best = node, score
		}
	}
	return owner
}

// placedBy returns what is hashed to place an instance. A group shares one queue if it is on one node,
// and a chain's links start at once. Only a group also keeps its instances together.
func (r *Roster) placedBy(key, id string) string {
	if def := r.Definition(key); def != nil && def.PlaceWith != "" && (id == "" || def.Group != "") {
		return def.PlaceWith
	}
	return key + id
}

// Instances returns the ids of the task's instances that could run now: "" for the shared one or,
// under on=each, those of the nodes.
func (r *Roster) Instances(def *policy.Definition) (ids []string) {
	if !def.OnEach {
		return []string{""}
	}
	for _, node := range r.Nodes {
		if r.CanRun(node, def.Key) {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

// Successor returns the node that is least likely to be stopped by a deploy that is under way: of the
// newest build that can run the task, the one that started last. Under a leader there is none.
func (r *Roster) Successor(key string) (id string, started clock.Millis) {
	var best *Node
	for _, node := range r.Nodes {
		if !r.NeedsLeader && !node.Degraded && r.CanRun(node, key) && (best == nil || node.Build == best.Build && node.Started > best.Started) {
			best = node
		}
	}
	if best == nil {
		return "", 0
	}
	return best.ID, best.Started
}
