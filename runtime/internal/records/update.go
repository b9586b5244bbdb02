package records

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// An Item is something of the caller's that has a record.
type Item interface {
	Record() *Record
	// Owned reports whether this node is the one to run the task.
	Owned() bool
}

// Update is [UpdateAll] for one item. It returns when that is settled.
func Update[T Item](c *Cache, item T, giveUp <-chan struct{}, decide func(*policy.State) policy.Step) (step policy.Step, err error) {
	UpdateAll(c, []T{item}, giveUp,
		func(_ T, state *policy.State) policy.Step { return decide(state) },
		func(_ T, made *policy.Step, failure error) { step, err = *made, failure })
	return step, err
}

// UpdateAll makes a decision about each item and writes them together, deciding again after each
// lost race. As soon as an item is settled it calls then, with the step or with an empty one and an error.
//
// While the store does not answer it keeps sending the same writes, until giveUp is closed;
// with a nil giveUp it tries once. An item that could hold up the others carries on alone,
// perhaps after UpdateAll has returned. It overwrites items.
func UpdateAll[T Item](c *Cache, items []T, giveUp <-chan struct{}, decide func(T, *policy.State) policy.Step, then func(T, *policy.Step, error)) {
	u := update[T]{cache: c, giveUp: giveUp, decide: decide, then: then, scratch: scratches.Get().(*scratch)}
	defer scratches.Put(u.scratch)
	u.writeUntilSettled(u.reload(u.lock(items)))
}

// An update is one call of UpdateAll. Each of its phases returns the items that are not yet settled.
type update[T Item] struct {
	cache  *Cache
	giveUp <-chan struct{}
	decide func(T, *policy.State) policy.Step
	then   func(T, *policy.Step, error)
	*scratch
}

// scratch holds the steps and writes of the items that are being written.
type scratch struct {
	steps   []policy.Step
	encoder storage.Encoder
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (u update[T]) writeUntilSettled(items []T) {
	for conflicts := 0; len(items) > 0; conflicts++ {
		if conflicts > 3 { // as when many nodes start at once, and enrol in an on=each task
			wait.Sleep(time.Duration(rand.N(min(conflicts*2, 50)))*time.Millisecond, u.giveUp)
		}
		items = u.write(u.prepare(items))
	}
}

// lock takes each record's updating lock. An item whose record is busy leaves its batch to wait alone.
func (u update[T]) lock(items []T) []T {
	if len(items) == 1 {
		items[0].Record().updating <- struct{}{}
		return items
	}
	return slices.DeleteFunc(items, func(item T) bool {
		select {
		case item.Record().updating <- struct{}{}:
			return false
		default:
			u.restartAlone(item)
			return true
		}
	})
}

func (u update[T]) restartAlone(item T) { go UpdateAll(u.cache, []T{item}, u.giveUp, u.decide, u.then) }

// reload loads the records that are stale.
func (u update[T]) reload(items []T) []T {
	var stale []T
	var keys []string
	items = slices.DeleteFunc(items, func(item T) bool {
		record := item.Record()
		if !record.Stale() {
			return false
		}
		record.loading.Store(true)
		record.stale.Store(false)
		stale, keys = append(stale, item), append(keys, record.key)
		return true
	})
	stored, err := retryBatch(u.cache, u.giveUp, u.cache.loader.DoAll, keys)
	for i, item := range stale {
		switch {
		case errors.Is(err, errBatchRefused):
			item.Record().Invalidate()
			<-item.Record().updating
			u.restartAlone(item)
		case err != nil:
			u.fail(item, err)
		case u.accept(item, stored[i]):
			items = append(items, item)
		}
	}
	return items
}

// prepare decides, and settles the items that have nothing to write.
func (u update[T]) prepare(items []T) []T {
	changed := items[:0]
	u.steps = slices.Grow(u.steps[:0], len(items))[:len(items)]
	u.encoder.Reset()
	for _, item := range items {
		record, step := item.Record(), &u.steps[len(changed)]
		*step = u.decide(item, record.withEdits())
		if step.Start != nil {
			record.claim = step.Start.Fence
			record.lastClaim.Store(step.Start.Fence)
		}
		if !step.Changed && !record.cached.restored {
			u.settle(item, step, nil)
			continue
		}
		if record.cached.restored && step.Audit == nil {
			step.Audit = u.cache.announceRestored(record, &step.State)
		}
		changed = append(changed, item)
		u.encoder.Add(record.key, record.names, record.cached.version, step)
	}
	return changed
}

// announceRestored returns an audit entry if other nodes may have no other reason to load the restored record.
func (c *Cache) announceRestored(r *Record, state *policy.State) []byte {
	entry := policy.AuditEntry{At: c.env.Clock.Now(), Actor: policy.OwnActor, Action: "restore", Key: r.def.Key, Task: r.def.Name}
	switch {
	case r.names != "" || r.task != nil:
		return nil
	case len(state.Open()) > 0:
		entry.Detail = "an open run"
	case state.Control != nil && (r.def.OnEach || r.def.Per != ""): // their claims are made in other records
		entry.Detail = "its controls"
	default:
		return nil
	}
	return entry.Encode()
}

// write sends the writes, and settles the items that lose no race.
func (u update[T]) write(items []T) []T {
	lost, writes := items[:0], u.encoder.Writes
	results, err := retryBatch(u.cache, u.giveUp, func(ctx context.Context, writes []backend.Write) ([]backend.Result, error) {
		results, err := u.cache.writer.DoAll(ctx, writes)
		if err != nil {
			u.encoder = storage.Encoder{} // the abandoned call may still be reading the old one
		}
		return results, err
	}, writes)
	for i, item := range items {
		switch step := &u.steps[i]; {
		case errors.Is(err, errBatchRefused): // the same write is sent again, since it may have been made
			alone := u
			alone.scratch = &scratch{steps: []policy.Step{*step}, encoder: storage.Encoder{Writes: []backend.Write{writes[i]}}}
			go func() { alone.writeUntilSettled(alone.write([]T{item})) }()
		case err != nil:
			u.fail(item, err)
		case !results[i].Conflict && step.Delete:
			u.cache.set(item.Record(), &cached{})
			u.settle(item, step, nil)
		case !results[i].Conflict:
			u.cache.set(item.Record(), &cached{State: step.State, version: writes[i].New})
			u.settle(item, step, nil)
		case results[i].Current.Version == writes[i].Old:
			go u.retryLocked(item)
		case u.accept(item, results[i].Current):
			lost = append(lost, item)
		}
	}
	return lost
}

var errLocked = errors.New("the record is locked by an open transaction")

// retryLocked starts an item anew, apart from its batch, once whatever has locked its record may have ended.
func (u update[T]) retryLocked(item T) {
	if u.giveUp == nil || !wait.Sleep(storage.LockedPause, u.giveUp) {
		u.fail(item, errLocked)
		return
	}
	<-item.Record().updating
	UpdateAll(u.cache, []T{item}, u.giveUp, u.decide, u.then)
}

// accept settles the item, and reports false, if its record is damaged.
func (u update[T]) accept(item T, stored backend.Record) bool {
	err := u.cache.accept(item.Record(), stored, item.Owned())
	if err != nil {
		u.fail(item, err)
	}
	return err == nil
}

func (u update[T]) fail(item T, err error) {
	item.Record().Invalidate()
	u.settle(item, &policy.Step{}, err)
}

func (u update[T]) settle(item T, step *policy.Step, err error) {
	item.Record().loading.Store(false)
	<-item.Record().updating
	u.then(item, step, err)
}
