package redisstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/batch"
)

// timeoutFactor is the share of the ttl that redsync gives to an attempt, and again to clearing
// up after it. Its default of 5% would fail many attempts at once under a short lease.
const timeoutFactor = 0.45

// A locker makes one redsync mutex for each attempt, over one server or several.
type locker struct {
	servers []server
	groups  sync.Map // groupID to *mutexGroup
}

// A mutexGroup is the mutexes that can share a batch: one app's keys are in one slot, and one ttl gives one timeout.
type mutexGroup struct {
	groupID
	prefix  string
	pools   []*pool
	redsync *redsync.Redsync
	options []redsync.Option
}

type groupID struct {
	app string
	ttl time.Duration
}

// Validate implements [backend.Validator].
func (l *locker) Validate() error {
	if len(l.servers) == 0 {
		return errors.New("redis: Redlock was given no clients")
	}
	for _, s := range l.servers {
		if s.unsafe != nil {
			return s.unsafe
		}
	}
	return nil
}

func (l *locker) group(app string, ttl time.Duration) (*mutexGroup, error) {
	id := groupID{app, ttl}
	if found, ok := l.groups.Load(id); ok {
		return as[*mutexGroup](found), nil
	}
	if err := l.Validate(); err != nil {
		return nil, err
	}
	if ttl < time.Millisecond {
		return nil, fmt.Errorf("redis: a mutex needs a ttl of at least 1ms, not %v", ttl)
	}
	g := &mutexGroup{groupID: id, prefix: appKey(app, mutexKey), options: []redsync.Option{
		redsync.WithExpiry(ttl),
		redsync.WithTimeoutFactor(timeoutFactor),
		redsync.WithFailFast(true),
	}}
	var pools []redsyncredis.Pool
	for _, s := range l.servers {
		p := newPool(s, ttl)
		g.pools, pools = append(g.pools, p), append(pools, p)
	}
	g.redsync = redsync.New(pools...)
	found, _ := l.groups.LoadOrStore(id, g)
	return as[*mutexGroup](found), nil
}

// TryLock implements [backend.Locker].
func (l *locker) TryLock(ctx context.Context, app, name string, ttl time.Duration) (backend.Lock, bool, error) {
	g, err := l.group(app, ttl)
	if err != nil {
		return nil, false, err
	}
	held, err := g.try(ctx, name, g.options)
	return held, held != nil, err
}

// TryLockAll implements [backend.BatchLocker].
func (s *Store) TryLockAll(ctx context.Context, app string, names []string, ttl time.Duration) ([]backend.Lock, error) {
	locks := make([]backend.Lock, len(names))
	g, err := s.group(app, ttl)
	if err != nil {
		return locks, err
	}
	// A token need only differ from those of other attempts at the same mutex.
	token := rand.Text()
	options := append(slices.Clip(g.options), redsync.WithGenValueFunc(func() (string, error) { return token, nil }))
	return locks, inOneRound(ctx, ttl, g.pools[0].commands.DoAll, len(names), func(ctx context.Context, i int) (err error) {
		locks[i], err = g.try(ctx, names[i], options)
		return err
	})
}

// UnlockAll implements [backend.BatchLocker].
func (*Store) UnlockAll(ctx context.Context, locks []backend.Lock) error {
	if len(locks) == 0 {
		return nil
	}
	g := locks[0].(*batchLock).group
	// These mutexes are known to be taken, so their release need not queue behind any attempt.
	sendNow := func(ctx context.Context, commands []command) ([]any, error) {
		return batch.Bounded(ctx, g.ttl, func(ctx context.Context) ([]any, error) { return g.pools[0].send(ctx, commands) })
	}
	return inOneRound(ctx, g.ttl, sendNow, len(locks), func(ctx context.Context, i int) error { return locks[i].Unlock(ctx) })
}

// try returns nil and no error if the mutex is taken.
func (g *mutexGroup) try(ctx context.Context, name string, options []redsync.Option) (backend.Lock, error) {
	ctx, q := g.watchQuorum(ctx)
	defer q.stop()
	mutex := g.redsync.NewMutex(g.prefix+name, options...)
	err := mutex.TryLockContext(ctx)
	if err == nil {
		return g.newLock(mutex), nil
	}
	if _, refused := errors.AsType[*redsync.ErrNodeTaken](err); refused && q.reached() {
		return nil, nil // the servers are there, and a rival has some of them
	}
	return nil, g.failure(err)
}

// failure returns nil if redsync's error only says that the mutex is not ours.
func (g *mutexGroup) failure(err error) error {
	if err == nil {
		return nil
	}
	if _, taken := errors.AsType[*redsync.ErrTaken](err); taken {
		return nil
	}
	if len(g.pools) > 1 {
		return err
	}
	// A key of the wrong type blocks one mutex. It is no failure of the server.
	if errors.Is(err, redsync.ErrLockAlreadyExpired) || strings.Contains(err.Error(), "WRONGTYPE") {
		return nil
	}
	if cause, ok := errors.AsType[*redsync.RedisError](err); ok {
		return cause.Err // redsync's "node #0" would read as one of Sundial's nodes
	}
	return err
}
