package memstore

import (
	"context"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
)

type lock struct {
	store     *Store
	app, name string
	ttl       time.Duration
	until     time.Time // written under store.mu, by the holder alone
}

// TryLock implements [backend.Locker].
func (s *Store) TryLock(ctx context.Context, app, name string, ttl time.Duration) (backend.Lock, bool, error) {
	locks, err := s.TryLockAll(ctx, app, []string{name}, ttl)
	return locks[0], locks[0] != nil, err
}

// TryLockAll implements [backend.BatchLocker].
func (s *Store) TryLockAll(ctx context.Context, app string, names []string, ttl time.Duration) ([]backend.Lock, error) {
	locks := make([]backend.Lock, len(names))
	return locks, s.with(ctx, app, func(a *appState) bool {
		now := time.Now()
		for i, name := range names {
			if holder := a.mutexes[name]; holder == nil || !now.Before(holder.until) {
				l := &lock{store: s, app: app, name: name, ttl: ttl, until: now.Add(ttl)}
				a.mutexes[name], locks[i] = l, l
			}
		}
		return false
	})
}

// UnlockAll implements [backend.BatchLocker].
func (*Store) UnlockAll(ctx context.Context, locks []backend.Lock) error {
	for _, l := range locks {
		if err := l.Unlock(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (l *lock) Until() time.Time { return l.until }

func (l *lock) Extend(ctx context.Context) (held bool, err error) {
	err = l.store.with(ctx, l.app, func(a *appState) bool {
		now := time.Now()
		if held = a.mutexes[l.name] == l && now.Before(l.until); held {
			l.until = now.Add(l.ttl)
		}
		return false
	})
	return held, err
}

func (l *lock) Unlock(ctx context.Context) error {
	return l.store.with(ctx, l.app, func(a *appState) bool {
		if a.mutexes[l.name] == l {
			delete(a.mutexes, l.name)
		}
		return false
	})
}
