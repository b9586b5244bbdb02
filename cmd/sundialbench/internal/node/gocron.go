package node

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
)

// lease is Sundial's default.
const lease = 15 * time.Second

func (n *node) startGocron(guard func(*redis.Client) gocron.SchedulerOption) error {
	client, err := n.openRedis()
	if err != nil {
		return err
	}
	scheduler, err := gocron.NewScheduler(guard(client), gocron.WithLocation(time.UTC))
	if err != nil {
		return err
	}
	for i := range n.spec.Tasks {
		task := gocron.NewTask(func() {
			// gocron does not tell a task its tick, so a start over a second late counts for a later one.
			now := time.Now()
			n.recorder.record(i, now.Truncate(time.Second), now)
		})
		schedule := gocron.CronJob(n.spec.Schedules.cron(i, n.spec.Began), true)
		if _, err := scheduler.NewJob(schedule, task, gocron.WithName(taskName(i))); err != nil {
			return err
		}
	}
	scheduler.Start()
	return nil
}

func newRedsync(client *redis.Client) *redsync.Redsync { return redsync.New(goredis.NewPool(client)) }

func (n *node) startLocker(context.Context) error {
	return n.startGocron(func(client *redis.Client) gocron.SchedulerOption {
		return gocron.WithDistributedLocker(locker{newRedsync(client)})
	})
}

// A locker tries each job's mutex once.
type locker struct{ redsync *redsync.Redsync }

func (l locker) Lock(ctx context.Context, job string) (gocron.Lock, error) {
	mutex := l.redsync.NewMutex("lock:"+job, redsync.WithExpiry(lease))
	if err := mutex.TryLockContext(ctx); err != nil {
		return nil, err
	}
	return lock{mutex}, nil
}

type lock struct{ mutex *redsync.Mutex }

func (l lock) Unlock(ctx context.Context) error {
	_, err := l.mutex.UnlockContext(ctx)
	return err
}

const leaderKey = "leader"

var errFollower = errors.New("not the leader")

func (n *node) startElector(ctx context.Context) error {
	return n.startGocron(func(client *redis.Client) gocron.SchedulerOption {
		return gocron.WithDistributedElector(elector{campaign(ctx, client), client})
	})
}

func (n *node) startCachedElector(ctx context.Context) error {
	return n.startGocron(func(client *redis.Client) gocron.SchedulerOption {
		return gocron.WithDistributedElector(cachedElector{campaign(ctx, client)})
	})
}

// A term is this node's latest holding of the lease, or the zero term.
type term struct {
	token string
	until time.Time
}

// campaign takes or renews the lease, at once and then in the background.
func campaign(ctx context.Context, client *redis.Client) *atomic.Pointer[term] {
	var latest atomic.Pointer[term]
	mutex := newRedsync(client).NewMutex(leaderKey, redsync.WithExpiry(lease))
	stand := func() { // a failure leaves the term as it was, to run out
		if time.Until(mutex.Until()) > 0 {
			_, _ = mutex.ExtendContext(ctx)
		} else {
			_ = mutex.TryLockContext(ctx)
		}
		latest.Store(&term{mutex.Value(), mutex.Until()})
	}
	stand()
	go func() {
		for range time.Tick(lease / 3) {
			stand()
		}
	}()
	return &latest
}

// An elector asks Redis who leads, with one GET on every node for every run.
type elector struct {
	term  *atomic.Pointer[term]
	redis *redis.Client
}

func (e elector) IsLeader(ctx context.Context) error {
	holder, err := e.redis.Get(ctx, leaderKey).Result()
	if err == nil && holder != e.term.Load().token {
		return errFollower
	}
	return err
}

// A cachedElector answers from memory, so a run costs it no round trip.
type cachedElector struct{ term *atomic.Pointer[term] }

func (e cachedElector) IsLeader(context.Context) error {
	if time.Until(e.term.Load().until) <= 0 {
		return errFollower
	}
	return nil
}
