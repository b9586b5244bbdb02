package catalog

import (
	"strconv"

	"github.com/sundial-cron/sundial/runtime/internal/placement"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// An Instance is one sequence of a task's ticks, as a node is to run it. A plain task has one, which
// all nodes share. An on=each task has one for each node. A per= task has one for each id,
// beside its own, which has no ticks. This file is all that tells them apart
// for the runner.
type Instance struct {
	Task *Task
	// Definition is the task's, under the key that renames give it.
	Definition *policy.Definition
	// ID is "" for the shared instance, and otherwise the id of the node that it belongs to.
	ID string
	// PerID is the id that the program gave to an instance of a per= task.
	PerID string
	// Guest is the id of the guest that is to run one tick of the shared instance, if this is that guest's.
	Guest string
}

func newInstance(task *Task, def *policy.Definition, nodeID string) Instance {
	if def.OnEach {
		return Instance{Task: task, Definition: def, ID: nodeID}
	}
	return Instance{Task: task, Definition: def}
}

// Owner returns the node that should run the instance, or nil.
func (i *Instance) Owner(roster *placement.Roster) *placement.Node {
	if i.Guest != "" {
		return roster.Node(i.Guest)
	}
	if i.ID == "" {
		owner := roster.Owner(i.Definition.Key)
		if ids := i.nodesWithoutOwner(roster, owner); len(ids) > 0 {
			return roster.Node(ids[0])
		}
		return owner
	}
	if node := roster.Node(i.ID); node != nil && roster.CanRun(node, i.Definition.Key) {
		return node
	}
	return nil
}

// nodesWithoutOwner returns the nodes that run an on=each task although it has no owner, as while there is no leader.
// One of them must collect their history.
func (i *Instance) nodesWithoutOwner(roster *placement.Roster, owner *placement.Node) []string {
	if owner != nil || !i.Definition.OnEach {
		return nil
	}
	return roster.Instances(i.Definition)
}

// IsSuccessor reports whether the node is the one to carry on a run of the instance that a shutdown cuts short.
func (i *Instance) IsSuccessor(roster *placement.Roster, nodeID string) bool {
	if !i.Definition.Rerun || i.Definition.Per != "" {
		return false
	}
	id, _ := roster.Successor(i.Definition.Key)
	return id == nodeID
}

// FollowsRoster reports whether any change of the roster leaves work for the instance's owner.
// Under on=each, the task's owner ends the instances of the nodes that have gone.
func (i *Instance) FollowsRoster() bool { return i.Definition.OnEach && i.ID == "" }

// RunKey returns what is the same for all attempts of a run, and differs for any other run of any app.
func (i *Instance) RunKey(app, nodeName, runID string, run *policy.Record) string {
	key := app + "/" + i.Definition.Key + "/" + runID
	if replacements := run.Details().Replacements; replacements > 0 {
		key += "+" + strconv.Itoa(replacements)
	}
	switch {
	case i.ID != "":
		key += "/" + nodeName + "/" + i.ID
	case i.PerID != "":
		key += "/" + i.PerID
	}
	return key
}
