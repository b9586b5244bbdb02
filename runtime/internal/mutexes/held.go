package mutexes

import (
	"cmp"
	"context"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// A Held is the mutex that guards one attempt: the instance's own, or a spare in its place.
// Its methods are called from one goroutine at a time.
type Held struct {
	// Own is the name of the instance's own mutex, and Spare that of the spare, if it is one.
	Own, Spare string

	locker *Locker
	lock   backend.Lock
	// ownLock is taken beside a spare once its run has lasted until a renewal. If the store then
	// forgets the run, nobody knows the spare's name, but the instance's own mutex still shows it.
	ownLock backend.Lock
}

// Name returns the name of the mutex.
func (h *Held) Name() string { return cmp.Or(h.Spare, h.Own) }

// Hold makes lock the holding of the mutex.
func (h *Held) Hold(locker *Locker, lock backend.Lock) { h.locker, h.lock = locker, lock }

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

// AppendLocks appends what must be unlocked to free the mutex.
func (h *Held) AppendLocks(locks []backend.Lock) []backend.Lock {
	if h.ownLock != nil {
		locks = append(locks, h.ownLock)
	}
	return append(locks, h.lock)
}
