// Package records keeps a node's copies of task records, and changes them by compare-and-swap.
//
// A change needs no read first: if the copy is out of date, the write conflicts and brings back
// the record, and the decision is made again. A record that has lost data is restored from the copy.
//
// Any goroutine may read or invalidate a [Record]. Only [UpdateAll] changes one.
package records

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/batch"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/health"
	"github.com/sundial-cron/sundial/runtime/internal/node"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
)

// A Heartbeat is what a [Cache] needs of its node's membership.
type Heartbeat interface {
	// Poke asks for a heartbeat now, and LastAnswered returns when the store last confirmed one.
	Poke()
	LastAnswered() clock.Millis
	// NoticeDataLoss is called when a record is found to be older than its copy.
	NoticeDataLoss()
}

// A Cache loads and writes one node's records, in batches.
type Cache struct {
	env       *node.Env
	heartbeat Heartbeat
	loader    *batch.Batcher[string, backend.Record]
	writer    *batch.Batcher[backend.Write, backend.Result]
}

// NewCache returns a Cache with no records.
func NewCache(env *node.Env, heartbeat Heartbeat) *Cache {
	return &Cache{env: env, heartbeat: heartbeat, loader: env.Store.Loader(), writer: env.Store.Writer()}
}

// NewIndexCache returns a Cache for the instances of per= tasks.
func NewIndexCache(env *node.Env, heartbeat Heartbeat, index storage.Index) *Cache {
	return &Cache{env: env, heartbeat: heartbeat, loader: index.Loader(), writer: index.Writer()}
}

// OpenInstance returns the record of an instance, which its first update loads.
func OpenInstance(def *policy.Definition, names storage.Names, id string) *Record {
	r := &Record{def: def, key: names.Key(id), names: names, updating: make(chan struct{}, 1)}
	r.Invalidate()
	return r
}

// OpenNode returns a node's own record of an on=each task, which its first update loads.
// Its state has the edits in the copy of the task's record.
func OpenNode(task *Record, nodeID string) *Record {
	r := &Record{def: task.def, key: storage.NodeKey(task.def.Key, nodeID), task: task, nodeID: nodeID, updating: make(chan struct{}, 1)}
	r.Invalidate()
	return r
}

// A Record is a node's copy of one task's record.
type Record struct {
	def   *policy.Definition
	key   string
	names storage.Names // set for an instance of a per= task
	// task and nodeID are set for a node's own record.
	task   *Record
	nodeID string

	stale     atomic.Bool
	loading   atomic.Bool
	damaged   atomic.Bool
	lastClaim atomic.Int64

	// updating is held across a load or a write, so that an old answer never replaces a newer one.
	// It is a channel because fake time stands still while a goroutine waits for a sync.Mutex.
	updating chan struct{}
	claim    int64 // see [policy.Copy.Claim]; updating guards it
	// cached is changed while holding both updating and mu, so either will do for reading it.
	mu     sync.Mutex
	cached cached
}

type cached struct {
	policy.State
	version int64
	// restored says that State holds things which the store lost, and must be written back.
	restored bool
}

// Load returns the tasks' records. One that is damaged fails only its own updates.
func (c *Cache) Load(ctx context.Context, defs []*policy.Definition) ([]*Record, error) {
	records, keys := make([]*Record, len(defs)), make([]string, len(defs))
	for i, def := range defs {
		keys[i] = storage.TaskKey(def.Key)
		records[i] = &Record{def: def, key: keys[i], updating: make(chan struct{}, 1)}
	}
	stored, err := c.env.Store.Load(ctx, keys)
	if err != nil {
		return nil, err
	}
	for i, record := range records {
		record.stale.Store(c.accept(record, stored[i], false) != nil)
	}
	return records, nil
}

// State returns the task's state as this node last saw it.
func (r *Record) State() policy.State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return *r.withEdits()
}

// withEdits returns the state to decide from. The caller holds mu or updating.
func (r *Record) withEdits() *policy.State {
	if r.task == nil {
		return &r.cached.State
	}
	return new(new(r.task.State()).ForNode(r.nodeID, r.cached.State))
}

// Invalidate makes the next update load the record first.
func (r *Record) Invalidate() { r.stale.Store(true) }

// Stale reports whether the record is waiting to be loaded again.
func (r *Record) Stale() bool { return r.stale.Load() }

// Current reports whether the copy holds every edit that this node has heard of.
func (r *Record) Current() bool { return !r.Stale() && !r.loading.Load() }

// Key returns the key of the record in the store.
func (r *Record) Key() string { return r.key }

// Damaged reports whether the stored record could not be read.
func (r *Record) Damaged() bool { return r.damaged.Load() }

// LastClaim returns the fence of the last claim that this node tried to write.
func (r *Record) LastClaim() int64 { return r.lastClaim.Load() }

func (c *Cache) set(r *Record, next *cached) {
	if !next.Runs(c.env.ID, r.claim) {
		r.claim = 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cached = *next
}

// accept makes a stored record the node's copy, keeping whatever the store has lost.
func (c *Cache) accept(r *Record, stored backend.Record, owned bool) error {
	if stored.Version == r.cached.version && !r.Damaged() {
		return nil
	}
	next, err := c.decode(r, stored)
	if err != nil {
		return err
	}
	state := next.State
	claimedLast := r.cached.Fence != 0 && r.cached.Fence == r.LastClaim()
	known := policy.Copy{State: r.cached.State, NodeID: c.env.ID, Current: owned || claimedLast, Claim: r.claim}
	if r.task != nil { // whatever else is lost, the heartbeat notices
		next.State, next.restored = known.RestoreNode(state, c.env.Clock.Now())
	} else if known.LostIn(&state) {
		next.State, next.restored = known.Restore(state, c.env.Clock.Now())
		c.heartbeat.NoticeDataLoss()
	}
	c.set(r, &next)
	return nil
}

func (c *Cache) decode(r *Record, stored backend.Record) (next cached, err error) {
	next.version = stored.Version
	if r.names != "" {
		next.State, next.restored = storage.DecodeInstance(stored, c.env.Clock.Now())
		return next, nil
	}
	if r.task != nil {
		next.State = storage.DecodeNode(stored)
		return next, nil
	}
	next.State, err = storage.DecodeTask(r.def.Key, stored)
	if wasDamaged := r.damaged.Swap(err != nil); wasDamaged || err != nil {
		c.env.Health.Set(health.Record(r.def.Name), err)
	}
	return next, err
}
