package redisstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/redis/go-redis/v9"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// timeoutFactor is the share of the ttl that redsync gives to an attempt, and again to clearing
// up after it. Its default of 5% would fail a large wave under a short lease.
const timeoutFactor = 0.45

// A locker makes one redsync mutex for each attempt, over one server or several.
type locker struct {
	clients []redis.UniversalClient
	lanes   sync.Map // laneID to *lane
}

func newLocker(clients ...redis.UniversalClient) *locker { return &locker{clients: clients} }

// A lane serves the mutexes that can share a batch: one app's keys are in one slot, and one ttl gives one timeout.
type lane struct {
	prefix  string
	pools   []redsyncredis.Pool
	redsync *redsync.Redsync
	options []redsync.Option
}

type laneID struct {
	app string
	ttl time.Duration
}

func (l *locker) lane(id laneID) *lane {
	found, ok := l.lanes.Load(id)
	if !ok {
		pools := make([]redsyncredis.Pool, len(l.clients))
		for i, client := range l.clients {
			pools[i] = newPool(client, id.ttl)
		}
		found, _ = l.lanes.LoadOrStore(id, &lane{
			prefix:  appKey(id.app, mutexKey),
			pools:   pools,
			redsync: redsync.New(pools...),
			options: []redsync.Option{
				redsync.WithExpiry(id.ttl),
				redsync.WithTimeoutFactor(timeoutFactor),
				redsync.WithFailFast(true),
			},
		})
	}
	return as[*lane](found)
}

// TryLock implements [backend.Locker].
func (l *locker) TryLock(ctx context.Context, app, name string, ttl time.Duration) (backend.Lock, bool, error) {
	if err := checkTTL(ttl); err != nil {
		return nil, false, err
	}
	lane := l.lane(laneID{app, ttl})
	mutex := lane.redsync.NewMutex(lane.prefix+name, lane.options...)
	if err := mutex.TryLockContext(ctx); err != nil {
		return nil, false, lane.failure(err)
	}
	return &lock{mutex, lane}, true, nil
}

func checkTTL(ttl time.Duration) error {
	if ttl < time.Millisecond {
		return fmt.Errorf("redis: a mutex needs a ttl of at least 1ms, not %v", ttl)
	}
	return nil
}

// failure returns nil if redsync's error only says that the mutex is not ours.
func (l *lane) failure(err error) error {
	if _, taken := errors.AsType[*redsync.ErrTaken](err); taken {
		return nil
	}
	if cause, ok := errors.AsType[*redsync.RedisError](err); ok && len(l.pools) == 1 {
		return cause.Err // redsync's "node #0" would read as one of Sundial's nodes
	}
	return err
}

type lock struct {
	mutex *redsync.Mutex
	lane  *lane
}

func (l *lock) Until() time.Time { return l.mutex.Until() }

func (l *lock) Extend(ctx context.Context) (bool, error) {
	held, err := l.mutex.ExtendContext(ctx)
	return held, l.lane.failure(err)
}

func (l *lock) Unlock(ctx context.Context) error {
	if len(l.lane.pools) > 1 { // the release still goes to a silent server, but no goroutine waits for it
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
	}
	_, err := l.mutex.UnlockContext(ctx)
	return l.lane.failure(err)
}
