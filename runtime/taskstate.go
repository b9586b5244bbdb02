package sundial

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/codec"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/internal/timetable"
	"github.com/sundial-cron/sundial/runtime/internal/watchdog"
)

// A task is a job on one node, with that node's copy of its record.
type task struct {
	node *node
	job  *job
	def  *policy.Definition
	key  string // of its record and its mutex
	slot timetable.Slot[*task]

	// The heartbeat sets these.
	owned atomic.Bool
	code  atomic.Pointer[policy.Schedule] // of the newest live build
	stale atomic.Bool                     // the copy must be loaded again

	// copy is changed while holding both updating and copyMu, so either will do for reading it.
	copy   taskCopy
	copyMu sync.Mutex
	damage trouble // the record cannot be decoded
	// updating is held across a load or a write, so that an old answer never replaces a newer one.
	// It is a channel because fake time stands still while a goroutine waits for a sync.Mutex.
	updating chan struct{}
	// claimed is the fence of this node's last claim. It is guarded by updating.
	claimed int64

	// calls counts the times that it fell due during the present turn.
	calls   atomic.Int32
	running atomic.Pointer[attempt]
	// These belong to the present turn.
	attempt  *attempt // while it holds the mutex
	watchdog watchdog.Watchdog
	wake     clock.Millis // when the next turn is, once that is known
	nextTick clock.Millis // when it falls due, if the last turn ended with a run
	waiting  waiting
}

// A taskCopy is a task's record as last read or written. The owner needs no read before a
// claim: if the copy is out of date, the write conflicts and brings back the record.
type taskCopy struct {
	policy.State
	version int64
	// restored says that State holds things which the store forgot, and is to be written back.
	restored bool
}

func newTask(n *node, j *job, def *policy.Definition) *task {
	t := &task{node: n, job: j, def: def, key: storage.TaskKey(def.Key), updating: make(chan struct{}, 1)}
	t.slot.Item = t
	t.code.Store(&def.Schedule)
	return t
}

// known returns the task's state as this node last saw it.
func (t *task) known() policy.State {
	t.copyMu.Lock()
	defer t.copyMu.Unlock()
	return t.copy.State
}

// tickIsDue reports, once, that the tick which the last run foresaw has come with no news since.
// That spares a busy task one decision in three; the one made under the mutex is what counts.
func (t *task) tickIsDue(now clock.Millis) bool {
	due := t.nextTick != 0 && t.nextTick <= now && t.owned.Load() && !t.stale.Load()
	t.nextTick = 0
	return due
}

func (t *task) remember(next *taskCopy) {
	t.copyMu.Lock()
	defer t.copyMu.Unlock()
	t.copy = *next
}

func (n *node) reload(t *task) {
	t.stale.Store(true)
	n.wakeNow(t)
}

func (n *node) reloadAll() {
	for _, t := range n.tasks {
		n.reload(t)
	}
}

func (n *node) planFor(t *task) policy.Plan {
	plan := n.plan(n.view.Load(), t.def, *t.code.Load())
	plan.NodeID, plan.Node = n.id, n.config.Node
	return plan
}

// adopt makes a stored record the node's copy, keeping whatever the store has forgotten.
func (n *node) adopt(t *task, record backend.Record) error {
	known := &t.copy
	if record.Version == known.version {
		return nil
	}
	state, err := codec.Decode[policy.State](record.Value)
	if err != nil {
		err = fmt.Errorf("task %q: %w", t.def.Name, err)
	}
	if n.report(&t.damage, err); err != nil {
		return err
	}
	next := &taskCopy{State: state, version: record.Version}
	if policy.Forgot(&state, &known.State, n.id) {
		current := t.owned.Load() || known.Fence == t.claimed && t.claimed != 0
		next.State = policy.Restore(state, known.State, n.id, current, n.clock.Now())
		next.restored = current || state.Control.Lacks(known.Control) || next.Lane.Cursor != state.Lane.Cursor
		if v := n.view.Load(); v == nil || !v.app.Quiet(n.clock.Now()) {
			n.noticeAmnesia()
		}
	}
	t.remember(next)
	return nil
}
