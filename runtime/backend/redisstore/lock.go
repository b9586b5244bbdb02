package redisstore

import (
	"context"
	"time"

	"github.com/go-redsync/redsync/v4"

	"github.com/sundial-cron/sundial/runtime/backend"
)

type lock struct {
	mutex *redsync.Mutex
	group *mutexGroup
	until time.Time
}

func (g *mutexGroup) newLock(mutex *redsync.Mutex) backend.Lock {
	l := lock{mutex, g, mutex.Until()}
	if len(g.pools) == 1 {
		return &batchLock{l}
	}
	return &l
}

func (l *lock) Until() time.Time { return l.until }

func (l *lock) Extend(ctx context.Context) (bool, error) {
	held, err := l.mutex.ExtendContext(context.WithValue(ctx, renewalKey{}, true))
	if held {
		l.until = l.mutex.Until()
	}
	return held, l.group.failure(err)
}

func (l *lock) Unlock(ctx context.Context) error {
	ctx, q := l.group.watchQuorum(ctx)
	defer q.stop()
	_, err := l.mutex.UnlockContext(ctx)
	if q.reached() {
		return nil // whatever each server said, the token is no longer there
	}
	return l.group.failure(err)
}

// A batchLock is a lock on a single server, where no quorum has to be counted.
type batchLock struct{ lock }

// ExtendAll implements [backend.BatchLock]. Through redsync, each renewal would cost a goroutine.
func (l *batchLock) ExtendAll(ctx context.Context, locks []backend.BatchLock) ([]bool, error) {
	g, start := l.group, time.Now()
	commands := make([]command, len(locks))
	for i, other := range locks {
		mutex := other.(*batchLock).mutex
		commands[i] = command{extendLua, 1, []any{mutex.Name(), mutex.Value(), g.ttl.Milliseconds()}}
	}
	replies, err := g.pools[0].renewals.DoAll(ctx, commands)
	held := make([]bool, len(replies))
	for i, reply := range replies {
		if held[i] = reply == int64(1); held[i] {
			locks[i].(*batchLock).until = start.Add(g.ttl - g.ttl/100) // the margin is for clocks that run at different rates
		}
	}
	return held, err
}
