package storage

import (
	"context"
	"strings"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/codec"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

const nodePrefix = "node/"

// NodeKey returns the key of a node's own record of an on=each task.
func NodeKey(task, nodeID string) string { return nodePrefix + nodeID + "/" + task }

// IsNodeKey reports whether a key is a [NodeKey].
func IsNodeKey(key string) bool { return strings.HasPrefix(key, nodePrefix) }

// DecodeNode reads a node's own record. A damaged one counts as empty, since its node has a copy.
func DecodeNode(record backend.Record) policy.State {
	state, err := decode[policy.State]("", record)
	if err != nil {
		return policy.State{}
	}
	return state
}

// Nodes holds the nodes' own records of one task, by id.
type Nodes = map[string]policy.NodeRecord

// LoadNodes returns the records of the nodes that are enrolled in each task, by key, with two calls of the store for all.
// Each has up to limit of the entries that its task has not collected.
func (a App) LoadNodes(ctx context.Context, tasks map[string]*policy.State, limit int) (map[string]Nodes, error) {
	type place struct{ task, id string }
	var places []place
	var keys []string
	all := make(map[string]Nodes, len(tasks))
	for task, state := range tasks {
		all[task] = make(Nodes, len(state.Nodes))
		for id := range state.Nodes {
			places, keys = append(places, place{task, id}), append(keys, NodeKey(task, id))
		}
	}
	stored, err := a.Load(ctx, keys)
	if err != nil {
		return nil, err
	}
	var refs []backend.EntryRef
	var entries []*policy.Record
	for i, at := range places {
		node := policy.NodeRecord{State: DecodeNode(stored[i]), Version: stored[i].Version}
		ids := node.Uncollected(tasks[at.task].Nodes[at.id], limit)
		node.Entries = make([]policy.Record, len(ids))
		for n, id := range ids {
			refs, entries = append(refs, backend.EntryRef{Key: keys[i], ID: id}), append(entries, &node.Entries[n])
		}
		all[at.task][at.id] = node
	}
	values, err := a.Entries(ctx, refs)
	for i, value := range values {
		*entries[i], _ = codec.Decode[policy.Record](value)
	}
	return all, err
}

// EditNodes makes a decision about each of a task's loaded nodes, and writes them together, deciding again after each
// lost race. It returns the steps that were written.
func (a App) EditNodes(ctx context.Context, task string, nodes Nodes, decide func(id string, node policy.NodeRecord) policy.Step) (written []policy.Step, _ error) {
	for len(nodes) > 0 {
		var encoder Encoder
		var ids []string
		var steps []policy.Step
		for id, node := range nodes {
			if step := decide(id, node); step.Changed {
				encoder.Add(NodeKey(task, id), "", node.Version, &step)
				ids, steps = append(ids, id), append(steps, step)
			}
		}
		results, err := swap(ctx, a, a.Store.Swap, encoder.Writes)
		if err != nil {
			return written, err
		}
		nodes = Nodes{}
		for i, result := range results {
			if current := result.Current; !result.Conflict {
				written = append(written, steps[i])
			} else if current.Version != encoder.Writes[i].Old { // otherwise it is locked, and is left for the next time
				nodes[ids[i]] = policy.NodeRecord{State: DecodeNode(current), Version: current.Version}
			}
		}
	}
	return written, nil
}

// NodeIDs returns the ids of all nodes that have a record of a task, even those that the task's record no longer names.
func (a App) NodeIDs(ctx context.Context, task string) (ids []string, _ error) {
	keys, err := a.keys(ctx, nodePrefix)
	for _, key := range keys {
		if id, of, _ := strings.Cut(key, "/"); of == task {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// DeleteNodes deletes every node's record of a task.
func (a App) DeleteNodes(ctx context.Context, task string) error {
	ids, err := a.NodeIDs(ctx, task)
	found := policy.State{Nodes: map[string]policy.Enrolment{}}
	for _, id := range ids {
		found.Nodes[id] = policy.Enrolment{}
	}
	var loaded map[string]Nodes
	if err == nil {
		loaded, err = a.LoadNodes(ctx, map[string]*policy.State{task: &found}, 0)
	}
	if err == nil {
		_, err = a.EditNodes(ctx, task, loaded[task], func(_ string, node policy.NodeRecord) policy.Step {
			return policy.Step{Changed: node.Version != 0, Delete: true, Dropped: node.History.IDs()}
		})
	}
	return err
}
