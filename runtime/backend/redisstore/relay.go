package redisstore

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/go-redsync/redsync/v4"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// TryLockAll implements [backend.BatchLocker].
func (s *Store) TryLockAll(ctx context.Context, app string, names []string, ttl time.Duration) ([]backend.Lock, error) {
	locks := make([]backend.Lock, len(names))
	if err := checkTTL(ttl); err != nil {
		return locks, err
	}
	lane := s.lane(laneID{app, ttl})
	// A token need only differ from those of other attempts at the same mutex.
	token := rand.Text()
	options := append(slices.Clip(lane.options), redsync.WithGenValueFunc(func() (string, error) { return token, nil }))

	r := &relay{lane: lane, caller: ctx, locks: locks, mutexes: make([]*redsync.Mutex, len(names)), acquires: make([]command, 0, len(names))}
	r.detour = &detour{Context: context.Background(), conn: r.carry, deep: true}
	for i, name := range names {
		r.mutexes[i] = lane.redsync.NewMutex(lane.prefix+name, options...)
	}
	r.tryNext()
	_, _ = lane.sendAll(ctx, r.releases) // if this fails too, what may have been taken expires
	return locks, r.err
}

// A relay takes many mutexes in one round trip, with no goroutine of its own for each.
//
// redsync sends each command from a new goroutine, while its caller waits. Here that goroutine
// becomes the caller for the next mutex, and the last one sends the commands of all. They then
// return in turn, so only one of them runs at a time.
type relay struct {
	lane           *lane
	caller, detour context.Context
	mutexes        []*redsync.Mutex
	locks          []backend.Lock // of the mutexes that were taken

	acquires    []command
	refused     []bool
	err         error
	justRefused bool      // the mutex that was last given its answer
	releases    []command // with which redsync clears up after an attempt that failed
}

func (r *relay) tryNext() {
	i := len(r.acquires)
	if i == len(r.locks) {
		r.refused, r.err = r.lane.sendAll(r.caller, r.acquires)
	} else if r.mutexes[i].TryLockContext(r.detour) == nil {
		r.locks[i] = &lock{r.mutexes[i], r.lane}
	}
}

func (r *relay) carry(c command) (refused bool, err error) {
	if c.action == release {
		if !r.justRefused { // or else its token is not there
			r.releases = append(r.releases, c)
		}
		return false, nil
	}
	i := len(r.acquires)
	r.acquires = append(r.acquires, c)
	r.tryNext()
	r.justRefused = r.err == nil && r.refused[i]
	return r.justRefused, r.err
}

// UnlockAll implements [backend.BatchLocker].
func (s *Store) UnlockAll(ctx context.Context, locks []backend.Lock) error {
	if len(locks) == 0 {
		return nil
	}
	// A release is never refused, so redsync need not wait for it.
	releases := make([]command, 0, len(locks))
	gathering := &detour{Context: context.Background(), conn: func(c command) (refused bool, err error) {
		releases = append(releases, c)
		return false, nil
	}}
	for _, l := range locks {
		_, _ = l.(*lock).mutex.UnlockContext(gathering)
	}
	_, err := locks[0].(*lock).lane.sendAll(ctx, releases)
	return err
}

// sendAll sends acquires or releases to a lane's one server, in the time that redsync would give to each.
func (l *lane) sendAll(ctx context.Context, commands []command) (refused []bool, err error) {
	if len(commands) == 0 {
		return nil, nil
	}
	p := l.pools[0].(*pool)
	ctx, cancel := context.WithTimeout(ctx, time.Duration(float64(p.ttl)*timeoutFactor))
	defer cancel()
	return p.turns.DoAll(ctx, commands)
}
