package backend

import (
	"context"
	"time"
)

// A Locker hands out mutexes that expire. It never waits for one, and never renews one by
// itself: the runtime's watchdog does. It is safe for concurrent use.
//
// The runtime calls it from one goroutine per mutex, hundreds at the same instant, so an
// implementation batches the calls that fall together. Each call ends within ttl, even if
// ctx has no deadline and the server is silent.
type Locker interface {
	// TryLock takes the app's mutex of that name for ttl. If it is taken, ok is false and
	// err is nil; an error means that the server gave no answer.
	TryLock(ctx context.Context, app, name string, ttl time.Duration) (lock Lock, ok bool, err error)
}

// A BatchLocker is a Locker that takes and frees many mutexes in one call. The runtime then uses
// these methods for the mutexes of tasks, which spares it a goroutine for each.
type BatchLocker interface {
	Locker

	// TryLockAll is TryLock for up to [MaxBatch] distinct names. It returns one Lock for each, in order,
	// even with an error; that of a mutex which it did not get is nil.
	TryLockAll(ctx context.Context, app string, names []string, ttl time.Duration) ([]Lock, error)

	// UnlockAll is Unlock for up to [MaxBatch] of this locker's Locks, all of one app and ttl.
	UnlockAll(ctx context.Context, locks []Lock) error
}

// A Lock is one holding of a mutex. Its methods are called from one goroutine at a time.
type Lock interface {
	// Until is the moment, on this process's monotonic clock, before which nobody else can take the mutex.
	Until() time.Time

	// Extend moves Until to about one ttl from now. If the mutex has expired or vanished,
	// held is false and err is nil: it is never taken anew.
	Extend(ctx context.Context) (held bool, err error)

	// Unlock frees the mutex if this Lock still holds it. Otherwise it does nothing and returns nil.
	Unlock(ctx context.Context) error
}

// A BatchLock is a Lock that can be extended together with others. The runtime does that for the mutexes that it keeps between runs.
type BatchLock interface {
	Lock

	// ExtendAll is Extend for up to [MaxBatch] BatchLocks of the same locker, app and ttl as this one.
	// Unless it fails, it returns one result for each, in order.
	ExtendAll(ctx context.Context, locks []BatchLock) (held []bool, err error)
}
