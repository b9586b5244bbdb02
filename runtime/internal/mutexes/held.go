package mutexes

import (
	"cmp"
	"context"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// ownAfter is how long a run under a spare lasts before it takes its own mutex too. That is before other
// nodes would start its instance in the owner's place.
const ownAfter = 200 * time.Millisecond

// A Held is the mutex that guards one attempt: the instance's own, or a spare in its place.
// Its methods are called from one goroutine at a time.
type Held struct {
	// Own is the name of the instance's own mutex, and Spare that of the spare, if it is one.
	Own, Spare string

	locker *Locker
	holding
	// ownLock is taken beside a spare at its first renewal. If the store then forgets the run,
	// nobody knows the spare's name, but the instance's own mutex still shows that the run goes on.
	ownLock backend.Lock
}

// A holding is a lock, and what is known of its age.
type holding struct {
	lock  backend.Lock
	taken time.Time
	// term is how long the lock lasts, which a lock server may make shorter than a lease.
	term time.Duration
}

// renewIn returns when a third of the term will have passed.
func (h *holding) renewIn() time.Duration { return time.Until(h.lock.Until()) - h.term*2/3 }

// Name returns the name of the mutex.
func (h *Held) Name() string { return cmp.Or(h.Spare, h.Own) }

// Hold takes over a lock that has just been taken.
func (h *Held) Hold(locker *Locker, lock backend.Lock) {
	now := time.Now()
	h.locker, h.holding = locker, holding{lock, now, lock.Until().Sub(now)}
}

// Timing returns how long the mutex lasts after a renewal, and the wait before the first one.
func (h *Held) Timing() (term, firstRenewal time.Duration) {
	if h.Spare != "" {
		return h.term, min(h.renewIn(), ownAfter)
	}
	return h.term, h.renewIn()
}

// Until is [backend.Lock.Until].
func (h *Held) Until() time.Time { return h.lock.Until() }

// Extend is [backend.Lock.Extend].
func (h *Held) Extend(ctx context.Context) (held bool, err error) {
	if held, err = h.lock.Extend(ctx); err == nil && h.Spare != "" {
		h.holdOwn(ctx)
	}
	return held, err
}

// holdOwn may fail, since the spare guards the run. The next renewal tries again.
func (h *Held) holdOwn(ctx context.Context) {
	if h.ownLock != nil {
		if held, err := h.ownLock.Extend(ctx); held || err != nil {
			return
		}
	}
	h.ownLock = h.locker.TryLock(ctx, h.Own)
}

// Retake takes the mutex anew after it was lost, and reports whether it could.
func (h *Held) Retake(ctx context.Context) bool {
	lock := h.locker.TryLock(ctx, h.Name())
	if lock != nil {
		h.lock = lock
	}
	return lock != nil
}

// Empty reports whether nothing is left to unlock.
func (h *Held) Empty() bool { return h.lock == nil && h.ownLock == nil }

// AppendLocks appends what is left to unlock.
func (h *Held) AppendLocks(locks []backend.Lock) []backend.Lock {
	for _, lock := range [...]backend.Lock{h.lock, h.ownLock} {
		if lock != nil {
			locks = append(locks, lock)
		}
	}
	return locks
}
