package membership

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/codec"
	"github.com/sundial-cron/sundial/runtime/internal/health"
	"github.com/sundial-cron/sundial/runtime/internal/hooks"
	"github.com/sundial-cron/sundial/runtime/internal/placement"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

const (
	// All nodes beat together, at .2 and .7 of each second on the store's clock. That is
	// clear of the ticks, and finds a node that died just before one within 0.7 s of it.
	beatPeriod clock.Millis = 500
	beatPhase  clock.Millis = 200
	// pushedBeatPeriod serves a store that pushes every change.
	pushedBeatPeriod clock.Millis = 60_000
	// maxFaultBytes keeps a heartbeat small.
	maxFaultBytes = 300
	// reportedJump is the least movement of the store's clock that is worth a warning.
	reportedJump = 2 * time.Second
)

// heartbeat is what the heartbeat's goroutine keeps from one beat to the next.
type heartbeat struct {
	listener      Listener
	info          policy.Info
	last          backend.Pulse
	revision      int64 // of the last audit entry that was followed
	app           *policy.App
	reconnected   clock.Millis
	lastTook      clock.Millis // by the last beat that succeeded
	standbyReason string
	signature     string // of the roster that the listener last heard of
	// awakeUntil is the earliest that the node may be idle, and quietUntil the end of the quiet time that it has announced.
	awakeUntil, quietUntil clock.Millis
}

func (m *Member) heartbeatLoop(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		if m.hasLockWork() {
			m.lockWork.Raise()
		}
		timer.Reset(m.env.Clock.Until(m.nextBeat(), pushedBeatPeriod.Duration()))
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
			err = m.peekOrBeat(ctx)
		case <-m.poked:
			// A beat that answers a push must change nothing, or it would set off the other nodes in turn.
			err = m.beat(ctx, m.loadChanged.Swap(false))
		}
		switch {
		case Fatal(err):
			return err
		case ctx.Err() == nil:
			m.StoreAnswered(err)
		}
	}
}

func (m *Member) nextBeat() clock.Millis {
	now, period := m.env.Clock.Now(), beatPeriod
	roster := m.View().Roster
	if m.pushed() && m.pushesSuffice(roster) {
		period = pushedBeatPeriod
	}
	next := now + period - (now-beatPhase)%period
	if m.StoreDown() { // a new node waits only briefly for news of lost data
		return min(next, now+beatPeriod/2)
	}
	if change := roster.NextChange(); change > now {
		return min(next, change)
	}
	return next
}

// pushesSuffice reports whether the store would push everything that can happen next.
func (m *Member) pushesSuffice(roster *placement.Roster) bool {
	unwatched := func(node *placement.Node) bool { return !node.Watching && roster.Present(node) }
	return !slices.ContainsFunc(roster.Members, unwatched) && !roster.Reconnecting() && (roster.Leader() != nil || !roster.NeedsLeader) &&
		!m.StoreDown() && !m.locker.Down() && !m.Restoring()
}

// beat tells the cluster of this node, and brings the view and the listener up to date.
func (m *Member) beat(ctx context.Context, sendLoad bool) error {
	began := time.Now()
	m.limitFreshness()
	m.describeSelf(sendLoad)
	m.announceQuiet()
	pulse, err := m.sync(ctx, backend.Beat{ID: m.env.ID, Info: codec.Encode(&m.info)})
	if err != nil {
		return err
	}
	if lostData(m.last, pulse) {
		m.reportLoss()
		m.reconnected, m.revision = clock.At(pulse.Now), pulse.Revision
	}
	before := m.View()
	if before != nil && m.StoreDown() {
		m.reconnected = clock.At(pulse.Now)
	}
	if changed(m.last, pulse) {
		m.stayAwake()
	}
	m.last = pulse
	m.trace.Store(new(m.traceIn(pulse)))
	m.answered.Store(int64(m.env.Clock.Now()))

	if err := m.followFeed(ctx, pulse.Revision); err != nil {
		return err
	}
	loss := m.loss.Load()
	if loss != nil {
		if err := m.restoreApp(ctx, loss); err != nil {
			return err
		}
	}
	m.evictIfMoved()
	if err := m.updateView(ctx, before, pulse); err != nil {
		return err
	}
	if loss != nil {
		m.loss.Store(nil)
		m.listener.ReloadAll()
	}
	m.markFresh(clock.Of(time.Since(began)))
	m.listener.Beat()
	if m.quietCutShort() {
		m.Poke()
	}
	return nil
}

func (m *Member) describeSelf(withLoad bool) {
	m.info.Draining, m.info.Degraded = wait.Closed(m.draining), m.locker.Down()
	m.info.Full = m.listener.Full()
	m.info.Leading = clock.Millis(m.leading.Load())
	m.info.Fault = ""
	if err := cmp.Or(m.env.Health.Get(health.Records), m.env.Health.Get(health.Index)); err != nil {
		m.info.Fault = policy.Cut(err.Error(), maxFaultBytes)
	}
	if withLoad {
		_, m.info.Load.Running = m.listener.Load()
		m.info.Load.ClockOffset = clock.Of(m.wallClock().Sub(m.env.Clock.Time()).Round(time.Millisecond))
	}
}

// sync calls the store, and sets the clock by its answer.
func (m *Member) sync(ctx context.Context, beat backend.Beat) (backend.Pulse, error) {
	sent := time.Now()
	pulse, err := m.env.Store.Sync(ctx, beat)
	if err != nil {
		return pulse, err
	}
	jump := m.env.Clock.Sync(pulse.Now, sent, time.Now())
	if jump.Abs() > time.Millisecond {
		m.listener.ClockMoved()
	}
	if jump.Abs() > reportedJump && m.View() != nil {
		m.env.Log.Warn("the store's clock jumped", "by", jump.Round(time.Millisecond))
		m.env.Hooks.Emit(hooks.Event{Kind: hooks.ClockJumped})
		m.reconnected = clock.At(pulse.Now) // the others only seem to have fallen silent
		m.listener.ReloadAll()
	}
	return pulse, nil
}

// followFeed reloads what operators have changed since the last beat.
func (m *Member) followFeed(ctx context.Context, through int64) error {
	if through <= m.revision {
		return nil
	}
	events, err := m.env.Store.Events(ctx, m.revision, through)
	if err != nil {
		return err
	}
	appChanged := int64(len(events)) < through-m.revision
	if appChanged { // the feed no longer reaches back far enough
		m.listener.ReloadAll()
	}
	for _, event := range events {
		if entry, _ := codec.Decode[policy.AuditEntry](event.Value); entry.Key != "" {
			m.listener.Reload(entry.Key, entry.Instance)
		} else {
			appChanged = true
		}
	}
	if appChanged {
		if err := m.reloadApp(ctx); err != nil {
			return err
		}
	}
	m.revision = through
	return nil
}

func (m *Member) reloadApp(ctx context.Context) error {
	app, err := m.env.Store.ReadApp(ctx)
	if err != nil {
		return err
	}
	if app.Repaired <= m.app.Repaired && (app.DataLoss.Noticed != m.app.DataLoss.Noticed || app.Control.Lacks(m.app.Control)) {
		m.reportLoss()
	}
	if !m.Restoring() { // otherwise restoreApp needs the old copy
		m.app = &app
	}
	return nil
}

// updateView publishes the new view. A heartbeat that changes nothing costs nothing for each task.
func (m *Member) updateView(ctx context.Context, before *View, pulse backend.Pulse) error {
	var lastRoster *placement.Roster
	if before != nil {
		lastRoster = before.Roster
	}
	roster, err := m.reader.roster(ctx, pulse, m.app, lastRoster, m.reconnected)
	if err != nil {
		return err
	}
	after, signature := &View{Roster: roster, App: m.app, Revision: pulse.Revision, Conf: pulse.Conf}, roster.Signature()
	m.view.Store(after)
	if before == nil || signature != m.signature || after.App != before.App {
		m.signature = signature
		m.stayAwake()
		m.listener.ViewChanged(before, after)
	}
	if owned, _ := m.listener.Load(); owned != m.info.Load.Owned {
		if m.info.Load.Owned = owned; m.pushed() {
			m.Poke()
		}
	}
	return nil
}
