package membership

import (
	"context"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// This file spares the store most heartbeats of a cluster that has nothing to do.
//
// A node is idle while it has no work under way or near. While all nodes are idle, each is quiet: its
// heartbeat says how late the next will come, and until then it only peeks, which is a read.
// A node wakes before its next work, and at any change. All others must then beat at once, so one that
// has died meanwhile is found out before it is needed.

const (
	// longestQuiet bounds how long a node that dies while quiet is shown as up.
	longestQuiet clock.Millis = 7500
	// wakeAhead is how long before its work a node wakes. If it has died, that leaves the others time
	// to miss its heartbeat, to wake, and to find out which of them are still alive.
	wakeAhead clock.Millis = 3000
	// shortestWake lets every node see that this one has woken.
	shortestWake = 2 * beatPeriod
)

// WorkBegan ends the node's quiet time, for work that [Listener.NextWork] could not foresee.
func (m *Member) WorkBegan() {
	if m.quiet.Load() && m.quiet.Swap(false) {
		m.Poke()
	}
}

func (m *Member) stayAwake() { m.awakeUntil = m.env.Clock.Now() + shortestWake }

// idleUntil returns when the node must wake, which is in the past if it is not idle.
func (m *Member) idleUntil() clock.Millis {
	view, now := m.View(), m.env.Clock.Now()
	if view == nil || m.pushed() || now < m.awakeUntil && m.awakeUntil <= now+shortestWake {
		return 0
	}
	// On a slow store, a peek and then a heartbeat would answer another node too late.
	troubled := m.StoreDown() || m.locker.Down() || m.Restoring() || m.info.Fault != "" || m.info.Latency != 0
	behind := m.revision != m.last.Revision // as while the app's record is damaged
	if troubled || behind || wait.Closed(m.draining) || view.App.ClaimsSuspended(now) || !view.Roster.Settled() {
		return 0
	}
	return min(m.listener.NextWork(), view.Roster.NextChange()) - wakeAhead
}

// announceQuiet has the next heartbeat say whether the node is idle, and for how long it will be quiet.
func (m *Member) announceQuiet() {
	now, until := m.env.Clock.Now(), m.idleUntil()
	if m.info.Idle && until <= now {
		m.info.Woke = now
		m.stayAwake()
	}
	m.info.Idle, m.info.Quiet = until > now, 0
	if m.info.Idle && m.View().Roster.Idle() {
		// A dead leader must be silent by the time that its mutex expires. The quiet time ends between two beats.
		m.info.Quiet = max(0, min(until-now, longestQuiet, m.env.Lease/2)-beatPeriod/2)
	}
	m.quietUntil = now + m.info.Quiet
	m.quiet.Store(m.info.Quiet != 0)
}

// quietCutShort reports whether this node or another has work before the end of the announced quiet time.
func (m *Member) quietCutShort() bool {
	return m.info.Quiet != 0 && (m.idleUntil() < m.quietUntil || !m.View().Roster.Idle())
}

// mayStayQuiet reports whether no heartbeat is due, as both this node and the others see it.
func (m *Member) mayStayQuiet() bool {
	return m.info.Quiet != 0 && m.env.Clock.Now() < m.quietUntil && !m.quietCutShort() && m.View().Roster.Quiet(m.env.ID)
}

// changed reports whether the store holds news other than of its members.
func changed(before, now backend.Pulse) bool {
	return now.Epoch != before.Epoch || now.Revision != before.Revision || now.IndexVersion != before.IndexVersion || now.Restart != nil
}

// peekOrBeat sends a heartbeat, unless the node is quiet and a peek shows that it may stay so.
func (m *Member) peekOrBeat(ctx context.Context) error {
	if m.mayStayQuiet() {
		if quiet, err := m.peek(ctx); quiet || err != nil {
			return err
		}
	}
	return m.beat(ctx, true)
}

// peek keeps the view fresh while nothing changes. It leaves any news to the heartbeat that follows.
func (m *Member) peek(ctx context.Context) (quiet bool, err error) {
	began := time.Now()
	pulse, err := m.sync(ctx, backend.Beat{Peek: true})
	if err != nil {
		return false, err
	}
	if changed(m.last, pulse) || !m.traceIn(pulse).keeps(m.trace.Load()) {
		m.stayAwake()
		return false, nil
	}
	if err := m.updateView(ctx, m.View(), pulse); err != nil || !m.mayStayQuiet() {
		return false, err
	}
	m.answered.Store(int64(m.env.Clock.Now()))
	m.markFresh(clock.Of(time.Since(began)))
	if pulse.IndexVersion == 0 {
		m.listener.Beat()
	}
	return true, nil
}
