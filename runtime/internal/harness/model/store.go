package model

import (
	"maps"
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// A store is the store and the lock server in one.
type store struct {
	data
	mutexes []mutex // by instance
	spares  map[string]*mutex
	slots   []mutex // of the one group
	// snapshot is what a restart comes back from, or nil.
	snapshot *data
	// losses counts the times that data was lost. Nodes tell a loss by it, as they do by a real store's epoch.
	losses int
	// restarted says that the store came back from its snapshot, and that no node has heard of that yet.
	restarted bool
	// unreported says that no node has put the last loss in the app's record.
	unreported bool
	// evicted is when mutexes were last lost without the data.
	evicted millis
	// edits counts the entries of the change feed.
	edits    int
	versions int64
}

// data is what a store can lose. The policy never changes a state in place, so copies may share states.
type data struct {
	records []record              // by instance
	nodes   map[string]nodeRecord // by node id, under on=each
	app     policy.App
	roster  []member
}

type record struct {
	state   *policy.State // nil if there is none
	version int64
}

type member struct {
	id      string
	seen    millis
	hasRole bool
}

type mutex struct {
	holder *turn
	until  millis
}

// A write is a compare-and-swap of one record.
type write struct {
	step     policy.Step
	old, new int64
	restores bool
	// decided is when the policy was asked, and checkpoint what the write saves. Only checks read them.
	decided    millis
	checkpoint []byte
}

func (d *data) clone() data {
	return data{slices.Clone(d.records), maps.Clone(d.nodes), d.app, slices.Clone(d.roster)}
}

func (r record) read() policy.State {
	if r.state == nil {
		return policy.State{}
	}
	return *r.state
}

func (s *store) newVersion() int64 {
	s.versions++
	return s.versions
}

// swap reports whether the write has been made, now or when it was sent before.
func (w *world) swap(t *turn, write *write) bool {
	stored, each := w.store.records[t.instance.index], t.instance.def.OnEach
	if each {
		stored = w.store.nodes[t.node.id].record
	}
	switch {
	case stored.version == write.new:
		return true
	case stored.version != write.old && !w.IgnoreVersions:
		return false
	}
	if write.restores {
		w.store.edits++
	}
	old := stored.read()
	if each {
		w.putOwn(w.instances[t.instance.index], t.node.id, &write.step, write.new)
	} else {
		w.put(t.instance, &write.step, write.new)
	}
	w.checkWrite(t, write, &old)
	return true
}

func (w *world) stored(i *instance) policy.State { return w.store.records[i.index].read() }

func (w *world) put(i *instance, step *policy.Step, version int64) {
	if w.store.records[i.index] = written(step, version); step.Delete {
		i.pausedSince = 0
	}
}

func written(step *policy.Step, version int64) record {
	if step.Delete {
		return record{}
	}
	return record{&step.State, version}
}

// lock takes or extends a mutex for a lease.
func (m *mutex) lock(t *turn, now millis) bool {
	if m.holder != t && now < m.until {
		return false
	}
	*m = mutex{t, now + lease}
	return true
}

func (m *mutex) heldBy(t *turn, now millis) bool { return m.holder == t && now < m.until }

func (m *mutex) unlock(t *turn, now millis) {
	if m.heldBy(t, now) {
		*m = mutex{}
	}
}

func (s *store) dropMutexes() {
	clear(s.mutexes)
	clear(s.spares)
	clear(s.slots)
}

func (s *store) see(n *node, now millis) {
	if at := slices.IndexFunc(s.roster, func(m member) bool { return m.id == n.id }); at >= 0 {
		s.roster[at].seen = now
	} else {
		s.roster = append(s.roster, member{n.id, now, n.hasRole})
	}
}
