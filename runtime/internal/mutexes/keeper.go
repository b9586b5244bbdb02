package mutexes

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/batch"
)

// A Keeper holds mutexes between attempts, so that the next needs no call of the lock server. It hands out
// only those that are not yet due for renewal, and frees the others. It is safe for concurrent use.
type Keeper struct {
	locker   *Locker
	lease    time.Duration
	renewals *batch.Batcher[backend.BatchLock, bool]
	named    atomic.Int64 // how many spares have been given a name
	closed   atomic.Bool

	mu     sync.Mutex
	own    map[string]holding
	spares []spare
	sweep  *time.Timer // nil while it holds none
}

type spare struct {
	name string
	holding
}

// NewKeeper returns a Keeper that holds nothing.
func NewKeeper(locker *Locker) *Keeper {
	lease := locker.env.Lease.Duration()
	extendAll := func(locks []backend.BatchLock) ([]bool, error) {
		ctx, cancel := context.WithTimeout(context.Background(), lease/3)
		defer cancel()
		return locks[0].ExtendAll(ctx, locks)
	}
	return &Keeper{locker: locker, lease: lease, renewals: batch.Over(backend.MaxBatch, lease/3, extendAll), own: map[string]holding{}}
}

// TakeOwn gives h the instance's own mutex, and reports false if that is not kept.
func (k *Keeper) TakeOwn(h *Held) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	kept, ok := k.own[h.Own]
	if !ok || !k.usable(kept) {
		return false
	}
	delete(k.own, h.Own)
	h.locker, h.holding = k.locker, kept
	return true
}

// TakeSpare gives h a spare. If none is kept, it only gives h the name of a new one, and reports false.
func (k *Keeper) TakeSpare(h *Held) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	for n, s := range slices.Backward(k.spares) {
		if k.usable(s.holding) {
			k.spares = slices.Delete(k.spares, n, n+1)
			h.locker, h.Spare, h.holding = k.locker, s.name, s.holding
			return true
		}
	}
	h.Spare = "spare/" + k.locker.env.ID + "/" + strconv.FormatInt(k.named.Add(1), 10)
	return false
}

func (k *Keeper) usable(h holding) bool { return h.renewIn() > 0 && !k.locker.Down() }

// Keep takes the mutex from h, if it can be ready for an attempt after the given wait. The caller frees whatever is left in h.
func (k *Keeper) Keep(h *Held, wantedIn time.Duration) {
	if k.closed.Load() || !k.prepare(h, wantedIn) {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.closed.Load():
		return
	case h.Spare != "":
		k.spares = append(k.spares, spare{h.Spare, h.holding})
	default:
		k.own[h.Own] = h.holding
	}
	if h.lock = nil; k.sweep == nil {
		k.sweep = time.AfterFunc(k.lease/6, k.freeUnused)
	}
}

// prepare renews the mutex if it would be due for that when it is wanted, and reports whether it is worth keeping.
func (k *Keeper) prepare(h *Held, wantedIn time.Duration) bool {
	// A spare is retired early. If the store lost the outcome of one of its runs, that instance waits until it is free.
	if h.Spare != "" {
		return time.Since(h.taken) < h.term/3
	}
	switch wantedIn += h.term / 50; { // the next attempt may be a little late
	case h.renewIn() > wantedIn:
		return true
	case wantedIn >= h.term/3:
		return false
	}
	held, err := k.extend(h.lock)
	k.locker.Answered(err)
	return held
}

func (k *Keeper) extend(lock backend.Lock) (held bool, err error) {
	if lock, ok := lock.(backend.BatchLock); ok {
		return k.renewals.Do(context.Background(), lock)
	}
	ctx, cancel := context.WithTimeout(context.Background(), k.lease/3)
	defer cancel()
	return lock.Extend(ctx)
}

func (k *Keeper) freeUnused() {
	k.mu.Lock()
	unused := k.remove(func(h holding) bool { return !k.usable(h) })
	if len(k.own)+len(k.spares) == 0 {
		k.sweep = nil
	} else {
		k.sweep.Reset(k.lease / 6)
	}
	k.mu.Unlock()
	k.free(context.Background(), unused)
}

// Close frees the mutexes, and keeps no more.
func (k *Keeper) Close(ctx context.Context) {
	k.mu.Lock()
	if k.closed.Store(true); k.sweep != nil {
		k.sweep.Stop()
	}
	all := k.remove(func(holding) bool { return true })
	k.mu.Unlock()
	k.free(ctx, all)
}

func (k *Keeper) remove(unwanted func(holding) bool) (removed []backend.Lock) {
	remove := func(h holding) bool {
		if !unwanted(h) {
			return false
		}
		removed = append(removed, h.lock)
		return true
	}
	maps.DeleteFunc(k.own, func(_ string, h holding) bool { return remove(h) })
	k.spares = slices.DeleteFunc(k.spares, func(s spare) bool { return remove(s.holding) })
	return removed
}

// free tries once. A kept mutex that is left to expire blocks nobody.
func (k *Keeper) free(ctx context.Context, locks []backend.Lock) {
	var calls sync.WaitGroup
	for part := range slices.Chunk(locks, k.locker.BatchSize(backend.MaxBatch)) {
		calls.Go(func() { _ = k.locker.unlock(ctx, part) })
	}
	calls.Wait()
}
