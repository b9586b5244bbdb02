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
)

// A Keeper holds mutexes between attempts, so that the next needs no call of the lock server.
// It frees one that is not used again while at least half of its lease is left. It is safe for concurrent use.
type Keeper struct {
	locker *Locker
	lease  time.Duration
	named  atomic.Int64 // how many spares have been given a name

	mu     sync.Mutex
	own    map[string]backend.Lock
	spares []spare
	sweep  *time.Timer // nil while it holds none
	closed bool
}

type spare struct {
	name string
	lock backend.Lock
}

// NewKeeper returns a Keeper that holds nothing.
func NewKeeper(locker *Locker) *Keeper {
	return &Keeper{locker: locker, lease: locker.env.Lease.Duration(), own: map[string]backend.Lock{}}
}

// TakeOwn gives h the instance's own mutex, and reports false if that is not kept.
func (k *Keeper) TakeOwn(h *Held) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	lock := k.own[h.Own]
	if lock == nil || !k.usable(lock) {
		return false
	}
	delete(k.own, h.Own)
	h.Hold(k.locker, lock)
	return true
}

// TakeSpare gives h a spare. If none is kept, it only gives h the name of a new one, and reports false.
func (k *Keeper) TakeSpare(h *Held) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	for n, s := range slices.Backward(k.spares) {
		if k.usable(s.lock) {
			k.spares, h.Spare = slices.Delete(k.spares, n, n+1), s.name
			h.Hold(k.locker, s.lock)
			return true
		}
	}
	h.Spare = "spare/" + k.locker.env.ID + "/" + strconv.FormatInt(k.named.Add(1), 10)
	return false
}

func (k *Keeper) usable(lock backend.Lock) bool {
	return time.Until(lock.Until()) > k.lease/2 && !k.locker.Down()
}

// Keep takes over a mutex that will be wanted after the given wait, and renews it if it would be too old
// by then. If it reports false, the caller must free the mutex.
func (k *Keeper) Keep(h *Held, wantedIn time.Duration) bool {
	if h.ownLock != nil {
		return false
	}
	lasts := func() bool { return time.Until(h.Until())-wantedIn >= k.lease*11/20 }
	if !lasts() {
		held, err := h.lock.Extend(context.Background())
		if k.locker.Answered(err); !held || !lasts() {
			return false
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.closed:
		return false
	case h.Spare != "":
		k.spares = append(k.spares, spare{h.Spare, h.lock})
	default:
		k.own[h.Own] = h.lock
	}
	if k.sweep == nil {
		k.sweep = time.AfterFunc(k.lease/6, k.freeUnused)
	}
	return true
}

func (k *Keeper) freeUnused() {
	k.mu.Lock()
	unused := k.remove(func(lock backend.Lock) bool { return !k.usable(lock) })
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
	if k.closed = true; k.sweep != nil {
		k.sweep.Stop()
	}
	all := k.remove(func(backend.Lock) bool { return true })
	k.mu.Unlock()
	k.free(ctx, all)
}

func (k *Keeper) remove(unwanted func(backend.Lock) bool) (removed []backend.Lock) {
	remove := func(lock backend.Lock) bool {
		if !unwanted(lock) {
			return false
		}
		removed = append(removed, lock)
		return true
	}
	maps.DeleteFunc(k.own, func(_ string, lock backend.Lock) bool { return remove(lock) })
	k.spares = slices.DeleteFunc(k.spares, func(s spare) bool { return remove(s.lock) })
	return removed
}

// free tries once. A kept mutex that is left to expire blocks nobody.
func (k *Keeper) free(ctx context.Context, locks []backend.Lock) {
	var calls sync.WaitGroup
	for batch := range slices.Chunk(locks, k.locker.BatchSize(backend.MaxBatch)) {
		calls.Go(func() { _ = k.locker.unlock(ctx, batch) })
	}
	calls.Wait()
}
