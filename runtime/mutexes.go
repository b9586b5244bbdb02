package sundial

import (
	"context"
	"slices"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// acquire tries the tasks' mutexes, and tells then of each. It overwrites tasks.
func (n *node) acquire(tasks []*task, then func(t *task, lock backend.Lock, ok bool)) {
	names, shared := make([]string, 0, len(tasks)), tasks[:0]
	for _, t := range tasks {
		switch {
		case t.def.OnEach: // the guard is local: one turn at a time, and no survivor of an earlier Run
			then(t, nil, !t.job.inFunction.Load())
		case n.troubles.locker.get() != nil: // a silent server would hold up the whole crew; see probeLockServer
			then(t, nil, false)
		default:
			names, shared = append(names, t.key), append(shared, t)
		}
	}
	if len(shared) == 0 {
		return
	}
	locks, err := n.locker.TryLockAll(context.Background(), n.config.App, names, n.config.Lease)
	n.lockServerAnswered(err)
	for i, t := range shared {
		then(t, locks[i], locks[i] != nil)
	}
}

// release ends the tasks' attempts, and tells then of each once its mutex is free. It keeps trying,
// since a mutex left behind would block its task for a lease. It overwrites tasks.
func (n *node) release(tasks []*task, then func(*task)) {
	locks, shared := make([]backend.Lock, 0, len(tasks)), tasks[:0]
	for _, t := range tasks {
		x := t.attempt
		if x.cancel(nil); x.lock == nil {
			then(t)
			continue
		}
		t.watchdog.Stop()
		locks, shared = append(locks, x.lock), append(shared, t)
	}
	for wait := backoff(0); len(locks) > 0; wait = backoff(wait) {
		err := n.locker.UnlockAll(context.Background(), locks)
		if n.lockServerAnswered(err); err == nil {
			break
		}
		locks = slices.DeleteFunc(locks, func(lock backend.Lock) bool { return !time.Now().Before(lock.Until()) })
		if len(locks) == 0 || !sleep(wait, n.stopped) {
			break
		}
	}
	for _, t := range shared {
		then(t)
	}
}

// batching returns the locker as a BatchLocker, and how many mutexes to give it in a call.
// A plain Locker gets one, so that a slow mutex holds up no other.
func batching(locker backend.Locker) (_ backend.BatchLocker, mutexes int) {
	if batcher, ok := locker.(backend.BatchLocker); ok {
		return batcher, batchSize
	}
	return batchesOfOne{locker}, 1
}

type batchesOfOne struct{ backend.Locker }

func (l batchesOfOne) TryLockAll(ctx context.Context, app string, names []string, ttl time.Duration) ([]backend.Lock, error) {
	lock, ok, err := l.TryLock(ctx, app, names[0], ttl)
	if !ok {
		lock = nil
	}
	return []backend.Lock{lock}, err
}

func (batchesOfOne) UnlockAll(ctx context.Context, locks []backend.Lock) error {
	return locks[0].Unlock(ctx)
}
