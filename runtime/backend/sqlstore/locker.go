package sqlstore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/batch"
)

// A lock is a row that holds its token, and that expires by the server's clock. On a server, no
// transaction touches these rows, so a frozen node cannot block them.
type lock struct {
	store *store
	id    string
	token int64
	ttl   time.Duration
	until time.Time
}

type verb int

const (
	take verb = iota
	extend
	release
)

type lockCall struct {
	verb verb
	lock *lock
}

func (s *store) TryLock(ctx context.Context, app, name string, ttl time.Duration) (backend.Lock, bool, error) {
	locks, err := s.TryLockAll(ctx, app, []string{name}, ttl)
	return locks[0], locks[0] != nil, err
}

func (s *store) TryLockAll(ctx context.Context, app string, names []string, ttl time.Duration) ([]backend.Lock, error) {
	locks := make([]backend.Lock, len(names))
	if err := ctx.Err(); err != nil {
		return locks, err
	}
	tried := make([]backend.Lock, len(names))
	for i, name := range names {
		tried[i] = &lock{store: s, id: rowID(app, name), token: randomID(), ttl: ttl}
	}
	held, err := sendAll(ctx, s.locks, take, tried...)
	if err != nil {
		// They may have been taken all the same. If this fails too, they expire.
		go func() { _ = s.UnlockAll(context.WithoutCancel(ctx), tried) }()
	}
	for i, ok := range held {
		if ok {
			locks[i] = tried[i]
		}
	}
	return locks, err
}

func (s *store) UnlockAll(ctx context.Context, locks []backend.Lock) error {
	defer s.pruneIfDue()
	_, err := sendAll(ctx, s.locks, release, locks...)
	return err
}

func (l *lock) Until() time.Time { return l.until }

func (l *lock) Extend(ctx context.Context) (bool, error) {
	held, err := sendAll(ctx, l.store.renewals, extend, l)
	return err == nil && held[0], err
}

func (l *lock) ExtendAll(ctx context.Context, locks []backend.BatchLock) ([]bool, error) {
	return sendAll(ctx, l.store.renewals, extend, locks...)
}

func (l *lock) Unlock(ctx context.Context) error { return l.store.UnlockAll(ctx, []backend.Lock{l}) }

// sendAll reports which of the locks are then held, and moves the Until of those.
func sendAll[L backend.Lock](ctx context.Context, b *batch.Batcher[lockCall, bool], v verb, locks ...L) ([]bool, error) {
	if len(locks) == 0 {
		return nil, nil
	}
	calls := make([]lockCall, len(locks))
	for i, l := range locks {
		calls[i] = lockCall{v, any(l).(*lock)}
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, calls[0].lock.ttl)
	defer cancel()
	held, err := b.DoAll(ctx, calls)
	for i, ok := range held {
		if l := calls[i].lock; ok {
			// The margin is for clocks that run at different rates, and for SQLite's, which counts milliseconds.
			l.until = start.Add(l.ttl - l.ttl/100 - time.Millisecond)
		}
	}
	return held, err
}

func (s *store) newLockBatcher(q *queue) *batch.Batcher[lockCall, bool] {
	return batch.New(backend.MaxBatch, callTimeout, func(ctx context.Context, calls []lockCall) ([]bool, error) {
		// Give up on a silent connection while there is still time to renew over another.
		longest := slices.MaxFunc(calls, func(a, b lockCall) int { return cmp.Compare(a.lock.ttl, b.lock.ttl) })
		ctx, cancel := context.WithTimeout(ctx, max(longest.lock.ttl/3, time.Second))
		defer cancel()
		return do(ctx, s, q, func(c *session) (held []bool, err error) {
			err = c.asOneWrite(func() (err error) {
				held, err = c.sendLockCalls(calls)
				return err
			})
			return held, err
		})
	})
}
