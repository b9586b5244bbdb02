package model

import (
	"maps"
	"math"
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// This file holds what is special about on=each. Each node has an instance in a record of its own, and a copy of the task's.

// on returns the instance that a node runs.
func (i *instance) on(n *node) *instance {
	if !i.def.OnEach {
		return i
	}
	own := &instance{index: i.index, name: i.name, def: i.def, period: i.period, offset: i.offset, nodeID: n.id}
	i.perNode = append(i.perNode, own)
	return own
}

// nodeIDs returns the ids of the instances that a manual run is for.
func (w *world) nodeIDs(i *instance) (ids []string) {
	if !i.def.OnEach {
		return []string{""}
	}
	for _, n := range w.nodes {
		ids = append(ids, n.id)
	}
	return ids
}

// A nodeRecord is a node's own record, with the entries that it holds.
type nodeRecord struct {
	record
	entries map[int64]*policy.Record
}

// A collecting is a node's round of collecting, between its calls of the store.
type collecting struct {
	nodes map[string]policy.NodeRecord
	task  *policy.State // once that is written
}

// state returns what the turn decides from.
func (t *turn) state() policy.State {
	if t.instance.def.OnEach {
		return t.task.ForNode(t.node.id, t.cached.read())
	}
	return t.cached.read()
}

// loadTask is a turn of an on=each task itself, which restores its record and enrols the node.
func (w *world) loadTask(t *turn) {
	task, known := w.instances[t.instance.index], policy.Copy{State: t.task, NodeID: t.node.id, Current: w.oneIn(2)}
	state := w.stored(task)
	if known.LostIn(&state) {
		state, _ = known.Restore(state, w.now)
		t.node.restoring = t.node.restoring || !t.node.app.ClaimsSuspended(w.now)
		w.store.edits++
	}
	step := policy.Enrol(&state, task.def, []string{t.node.id}, w.now)
	w.put(task, &step, w.store.newVersion())
	t.task = step.State
}

// acceptOwn is [world.accept] for a node's own record.
func (w *world) acceptOwn(t *turn) {
	stored := w.store.nodes[t.node.id]
	if stored.version == t.cached.version {
		return
	}
	known := policy.Copy{State: t.cached.read(), NodeID: t.node.id, Claim: t.claim}
	state, lost := known.RestoreNode(stored.read(), w.now)
	t.cache(record{&state, stored.version}, lost)
}

func (w *world) putOwn(task *instance, id string, step *policy.Step, version int64) {
	entries := map[int64]*policy.Record{}
	maps.Copy(entries, w.store.nodes[id].entries)
	for _, entry := range step.Added {
		entries[entry.ID] = entry.Record
	}
	for _, dropped := range step.Dropped {
		delete(entries, dropped)
	}
	task.nodeEntries += len(step.Added)
	set(&w.store.nodes, id, nodeRecord{written(step, version), entries})
}

func (w *world) loadNodes(task *policy.State, limit int) map[string]policy.NodeRecord {
	nodes := map[string]policy.NodeRecord{}
	for id, enrolment := range task.Nodes {
		stored := w.store.nodes[id]
		node := policy.NodeRecord{State: stored.read(), Version: stored.version}
		for _, entry := range node.Uncollected(enrolment, limit) {
			if node.Entries = append(node.Entries, policy.Record{}); stored.entries[entry] != nil {
				node.Entries[len(node.Entries)-1] = *stored.entries[entry]
			}
		}
		nodes[id] = node
	}
	return nodes
}

// collect takes some node one call further in collecting. Any may, since several can think that they own the task.
func (w *world) collect() {
	task, t := w.instances[0], pick(w, w.nodes...).turns[0]
	state, plan := w.stored(task), w.plan(t)
	switch c := &t.collecting; {
	case t.node.cutOff:
	case c.nodes == nil:
		if t.node.viewFresh(w.now) && !t.node.app.ClaimsSuspended(w.now) {
			c.nodes = w.loadNodes(&state, pick(w, 1, 100))
		}
	case c.task == nil:
		step := policy.Collect(&state, c.nodes, plan, w.now)
		if c.task = &step.State; len(step.Blocks) > 0 {
			w.note(t.node.id, "collects")
		}
		w.put(task, &step, w.store.newVersion())
	default:
		w.tidy(task, c, plan)
		*c = collecting{}
	}
	w.checkCollected(task, plan)
}

func (w *world) tidy(task *instance, c *collecting, plan policy.Plan) {
	for _, id := range c.task.NodeIDs() {
		node, loaded := c.nodes[id]
		step := policy.Tidy(c.task, id, node, plan, w.now)
		if !loaded || !step.Changed || w.store.nodes[id].version != node.Version {
			continue
		}
		w.putOwn(task, id, &step, w.store.newVersion())
		for _, entry := range step.Added {
			w.note(id, "is given up")
			w.checkNodeRecord(task, entry.Record)
		}
	}
}

// checkCollected wants a report to show each record of each node once.
func (w *world) checkCollected(task *instance, plan policy.Plan) {
	state := w.stored(task)
	state, _ = policy.Combine(&state, w.loadNodes(&state, math.MaxInt), plan, w.now)
	if to := state.History.To; to[0]+to[1]+to[2] != int64(task.nodeEntries) && w.store.losses == 0 {
		w.violate(AccountedFor, "the history has had %d entries, of the nodes' %d", to, task.nodeEntries)
	}
}

// checkNodeRecord gives a record to the instance of the node that it names. An attempt that was only waiting names none.
func (w *world) checkNodeRecord(task *instance, r *policy.Record) {
	for _, own := range task.perNode {
		if r.Trigger == policy.Startup && r.Tick == own.startup {
			own.owesStartup = false
		}
		if own.nodeID == r.Node {
			w.checkRecord(own, r)
		}
	}
}

// checkStartup is given the first write of a node's instance.
func (w *world) checkStartup(own *instance, write *write) {
	begun := write.step.State.Instance(own.nodeID)
	own.owesStartup = own.def.Startup && write.step.State.Control.PauseNow(write.decided) == nil
	runs := []*policy.Record{begun.Run, begun.Request}
	if at := slices.IndexFunc(runs, func(r *policy.Record) bool { return r != nil && r.Trigger == policy.Startup }); at >= 0 {
		own.startup = runs[at].Tick
	} else if own.owesStartup && w.store.losses == 0 {
		w.violate(StartsUp, "%s has begun with no run", own.nodeID)
	}
}

func (w *world) settledOnEach(task *instance, since millis) bool {
	return !slices.ContainsFunc(w.nodes, func(n *node) bool {
		own := n.turns[task.index].instance
		return own.lastTickStarted <= since || own.owesStartup && w.store.losses == 0
	})
}
