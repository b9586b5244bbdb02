package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/batch"
)

const (
	pruneEvery = 10 * time.Minute
	pruneAfter = 48 * time.Hour

	// longestWait is longer than MySQL lets a statement wait for a row. A renewal that
	// lies further ahead than this shows that the server's clock was set back.
	longestWait = time.Minute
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
	_, err := sendAll(ctx, s.locks, release, locks...)
	return err
}

func (l *lock) Until() time.Time { return l.until }

func (l *lock) Extend(ctx context.Context) (bool, error) {
	held, err := sendAll(ctx, l.store.renewals, extend, l)
	return err == nil && held[0], err
}

func (l *lock) Unlock(ctx context.Context) error { return l.store.UnlockAll(ctx, []backend.Lock{l}) }

// sendAll reports which of the locks are then held, and moves the Until of those.
func sendAll(ctx context.Context, b *batch.Batcher[lockCall, bool], v verb, locks ...backend.Lock) ([]bool, error) {
	if len(locks) == 0 {
		return nil, nil
	}
	calls := make([]lockCall, len(locks))
	for i, l := range locks {
		calls[i] = lockCall{v, l.(*lock)}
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

func (s *store) newLockBatcher(l *lane) *batch.Batcher[lockCall, bool] {
	return batch.New(backend.MaxBatch, callTimeout, func(ctx context.Context, calls []lockCall) (held []bool, err error) {
		// Give up on a silent connection while there is still time to renew over another.
		longest := slices.MaxFunc(calls, func(a, b lockCall) int { return cmp.Compare(a.lock.ttl, b.lock.ttl) })
		ctx, cancel := context.WithTimeout(ctx, max(longest.lock.ttl/3, time.Second))
		defer cancel()
		err = s.do(ctx, l, func(c session) error {
			if l == s.work && time.Since(s.pruned) > pruneEvery {
				s.pruned = time.Now()
				if err := c.pruneMutexes(); err != nil {
					return err
				}
			}
			return c.asOneWrite(func() (err error) {
				held, err = c.sendLockCalls(calls)
				return err
			})
		})
		return held, err
	})
}

// sendLockCalls sends one statement for each verb in the batch, and one to see who holds what.
func (c session) sendLockCalls(calls []lockCall) ([]bool, error) {
	var byVerb [release + 1][]*lock
	var asked []string
	for _, call := range calls {
		byVerb[call.verb] = append(byVerb[call.verb], call.lock)
		if call.verb != release {
			asked = append(asked, call.lock.id)
		}
	}
	for v, locks := range byVerb {
		if err := c.changeMutexes(verb(v), locks); err != nil {
			return nil, err
		}
	}
	var token int64
	tokens, err := lookUp(c, &token, row{&token}, "SELECT id, token FROM sundial_mutexes WHERE renewed + ttl > "+c.now+" AND id IN (?)", asked)
	if err != nil {
		return nil, err
	}
	held := make([]bool, len(calls))
	for i, call := range calls {
		if call.verb != release {
			held[i], tokens = tokens[0] == call.lock.token, tokens[1:]
		}
	}
	return held, nil
}

func (c session) changeMutexes(v verb, locks []*lock) error {
	renewed := expr("0") // if the row has vanished, only take brings it back alive
	if v == take {
		renewed = expr(c.now)
	}
	slices.SortFunc(locks, func(a, b *lock) int { return cmp.Compare(a.id, b.id) })
	var rows []row
	var again []*lock // PostgreSQL changes a row only once in a statement
	for i, l := range locks {
		if i == 0 || l.id != locks[i-1].id {
			rows = append(rows, row{l.id, l.token, l.ttl.Microseconds(), renewed})
		} else if v != take { // of rivals for one mutex, only the first can win
			again = append(again, l)
		}
	}

	const ours, expiry = "old.token = new.token", "old.renewed + old.ttl"
	var err error
	switch v {
	case take: // once the token is ours, MySQL goes on to the other columns
		err = c.upsert(mutexes, rows, ours+" OR "+expiry+" <= "+c.now, "token = new.token", "ttl = new.ttl", "renewed = new.renewed")
	case extend:
		// A statement's clock stands still while it waits, and it may go on after its caller has
		// given up. It must not undo a later renewal, on which the holder now counts.
		overtaken := fmt.Sprintf("old.renewed - %s BETWEEN 1 AND %d", c.now, longestWait.Microseconds())
		err = c.upsert(mutexes, rows, ours+" AND "+expiry+" > "+c.now+" AND NOT ("+overtaken+")", "renewed = "+c.now)
	case release:
		err = c.upsert(mutexes, rows, ours, "ttl = -old.renewed") // over, even if the clock goes back
	}
	if err != nil || len(again) == 0 {
		return err
	}
	return c.changeMutexes(v, again)
}

// pruneMutexes deletes a few rows that have long been unused, such as those named after a node.
// It deletes one at a time, which cannot deadlock.
func (c session) pruneMutexes() error {
	unused := " FROM sundial_mutexes WHERE renewed + ttl <= " + c.now + " AND renewed + ? < " + c.now
	var id string
	var ids []string
	err := c.query(row{&id}, func() { ids = append(ids, id) }, "SELECT id"+unused+" LIMIT 10", pruneAfter.Microseconds())
	for ; err == nil && len(ids) > 0; ids = ids[1:] {
		err = c.exec("DELETE"+unused+" AND id = ?", pruneAfter.Microseconds(), ids[0])
	}
	return err
}
