package membership

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/hooks"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
	"github.com/sundial-cron/sundial/runtime/internal/watchdog"
)

const leaderMutex = "leader"

// hasLockWork reports whether lockLoop has anything to do after a heartbeat.
func (m *Member) hasLockWork() bool { return m.reader.NeedsLeader || m.locker.Down() }

// lockLoop stands for leader, and probes a lock server that is down: a node that cannot reach it is
// given no tasks, so nothing else would notice the recovery. It has a goroutine of its own so that
// a silent lock server cannot stop the heartbeat.
func (m *Member) lockLoop(ctx context.Context) {
	m.locker.Probe(ctx)
	var term *term
	defer func() { term.end(ctx) }()
	for {
		if term != nil && term.lost.Load() {
			term.end(ctx)
			term = nil
		}
		if term == nil && m.reader.NeedsLeader {
			term = m.campaign(ctx)
		}
		select {
		case <-m.draining:
			return
		case <-ctx.Done():
			return
		case <-m.lockWork:
		}
		if m.locker.Down() {
			m.locker.Probe(ctx)
		}
	}
}

// A term is one holding of the leader's mutex.
type term struct {
	member   *Member
	lock     backend.Lock
	watchdog watchdog.Watchdog
	lost     atomic.Bool
}

// campaign tries to take the leader's mutex, unless the leader is alive and well.
func (m *Member) campaign(ctx context.Context) *term {
	roster := m.View().Roster
	if leader := roster.Leader(); leader != nil && roster.Responsive(leader) || m.StoreDown() || wait.Closed(m.draining) {
		return nil
	}
	lock := m.locker.TryLock(context.WithoutCancel(ctx), leaderMutex) // an abandoned try could leave the mutex taken
	if lock == nil {
		return nil
	}
	t := &term{member: m, lock: lock}
	m.leading.Store(int64(m.env.Clock.Now()))
	t.watchdog.Start(lock, t)
	m.Poke()
	m.env.Log.Info("this node now leads")
	m.env.Hooks.Emit(hooks.Event{Kind: hooks.Leading})
	return t
}

// end does nothing for a nil term.
func (t *term) end(ctx context.Context) {
	if t == nil {
		return
	}
	m := t.member
	t.watchdog.Stop()
	_ = t.lock.Unlock(context.WithoutCancel(ctx)) // otherwise it expires
	m.leading.Store(0)
	m.Poke()
	m.env.Log.Info("this node no longer leads")
	m.env.Hooks.Emit(hooks.Event{Kind: hooks.NotLeading})
}

// MutexLost implements [watchdog.Holder].
func (t *term) MutexLost() {
	if !t.lost.Swap(true) {
		t.member.leading.Store(0)
		t.member.Poke()
	}
}

// WantsMutex implements [watchdog.Holder]. A leader that is cut off from the store can claim nothing, so it gives way.
func (t *term) WantsMutex() bool { return !t.member.CutOff() }

// SafeWithoutMutex implements [watchdog.Holder]. Only its mutex makes a node the leader.
func (*term) SafeWithoutMutex() time.Duration { return 0 }

// Retake implements [watchdog.Holder].
func (*term) Retake(context.Context) bool { return false }

// LockServerAnswered implements [watchdog.Holder].
func (t *term) LockServerAnswered(err error) { t.member.locker.Answered(err) }
