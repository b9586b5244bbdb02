// Package mutexes is a node's way to the lock server. It takes and frees mutexes in batches, keeps
// those that will soon be wanted again, and knows whether the server answers.
package mutexes

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/health"
	"github.com/sundial-cron/sundial/runtime/internal/node"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// A Locker hands out one app's mutexes, each for a lease. It is safe for concurrent use.
type Locker struct {
	env     *node.Env
	single  backend.Locker
	batches backend.BatchLocker // nil if the locker takes none
	down    atomic.Bool
	changed func()
}

// New returns a Locker that calls changed whenever [Locker.Down] changes.
func New(env *node.Env, locker backend.Locker, changed func()) *Locker {
	batches, _ := locker.(backend.BatchLocker)
	return &Locker{env: env, single: locker, batches: batches, changed: changed}
}

// BatchSize returns how many mutexes to pass in one call, up to wanted. A locker that takes no
// batches gets one, so that a slow mutex holds up no other.
func (l *Locker) BatchSize(wanted int) int {
	if l.batches == nil {
		return 1
	}
	return wanted
}

// Down reports whether the last call of the lock server failed.
func (l *Locker) Down() bool { return l.down.Load() }

// Answered notes how a call of the lock server went.
func (l *Locker) Answered(err error) {
	l.env.Health.Set(health.Locker, err)
	if down := err != nil; l.down.Swap(down) != down {
		l.changed()
	}
}

// TryLock returns the named mutex, or nil if it is taken or the server does not answer.
func (l *Locker) TryLock(ctx context.Context, name string) backend.Lock {
	lock, ok, err := l.single.TryLock(ctx, l.env.Store.Name, name, l.env.Lease.Duration())
	if ctx.Err() == nil {
		l.Answered(err)
	}
	if !ok {
		return nil
	}
	return lock
}

// TryLockAll is [Locker.TryLock] for a batch. While the server is down it fails at once, because
// waiting for it would hold up work that needs no mutex. [Locker.Probe] ends that.
func (l *Locker) TryLockAll(names []string) []backend.Lock {
	switch {
	case len(names) == 0 || l.Down():
		return make([]backend.Lock, len(names))
	case l.batches == nil:
		return []backend.Lock{l.TryLock(context.Background(), names[0])}
	}
	locks, err := l.batches.TryLockAll(context.Background(), l.env.Store.Name, names, l.env.Lease.Duration())
	l.Answered(err)
	return locks
}

// UnlockAll frees a batch. It keeps trying until the mutexes have expired or giveUp is closed,
// since one that is left behind blocks its task. It overwrites locks.
func (l *Locker) UnlockAll(locks []backend.Lock, giveUp <-chan struct{}) {
	for pause := wait.Backoff(0); len(locks) > 0; pause = wait.Backoff(pause) {
		err := l.unlock(context.Background(), locks)
		if l.Answered(err); err == nil {
			return
		}
		locks = slices.DeleteFunc(locks, func(lock backend.Lock) bool { return !time.Now().Before(lock.Until()) })
		if len(locks) == 0 || !wait.Sleep(pause, giveUp) {
			return
		}
	}
}

func (l *Locker) unlock(ctx context.Context, locks []backend.Lock) (err error) {
	if l.batches != nil {
		return l.batches.UnlockAll(ctx, locks)
	}
	for _, lock := range locks {
		err = cmp.Or(lock.Unlock(ctx), err)
	}
	return err
}

// Probe learns whether the lock server answers, by taking a mutex that nobody else wants.
func (l *Locker) Probe(ctx context.Context) {
	if lock := l.TryLock(ctx, "probe/"+l.env.ID); lock != nil {
		_ = lock.Unlock(context.WithoutCancel(ctx)) // otherwise it expires
	}
}
