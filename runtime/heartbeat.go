package sundial

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/codec"
	"github.com/sundial-cron/sundial/runtime/internal/placement"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
)

const (
	// All nodes beat together, at .2 and .7 of each second on the store's clock. That is
	// clear of the ticks, and finds a node that died just before one within 0.7 s of it.
	beatPeriod clock.Millis = 500
	beatPhase  clock.Millis = 200
	// pushedBeatPeriod serves a store that pushes every change.
	pushedBeatPeriod clock.Millis = 60_000
	// reportedJump is the least movement of the store's clock that is worth a warning.
	reportedJump = 2 * time.Second
)

// A heart is what the heartbeat keeps from beat to beat. Other goroutines use only the first group.
type heart struct {
	poked      signal
	lockChores signal
	pushed     bool
	loadMoved  atomic.Bool
	// answered is when the store last confirmed a beat.
	answered atomic.Int64
	// informedUntil is when the last heartbeat's news gets too old to act on. awaited says that a task waits for more.
	informedUntil atomic.Int64
	awaited       atomic.Bool
	manifest      []byte

	info        policy.Info
	last        backend.Pulse
	revision    int64 // of the last event that was followed
	app         *policy.App
	reconnected clock.Millis
	lastTook    clock.Millis // the last beat that succeeded
	placed      string       // the signature of the roster that tasks were last placed by
}

// keepBeating returns nil when ctx ends, or the error that the node cannot live with.
func (n *node) keepBeating(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		if n.config.Placement == Leader || n.troubles.locker.get() != nil {
			n.heart.lockChores.raise()
		}
		timer.Reset(n.clock.Until(n.nextBeat(), pushedBeatPeriod.Duration()))
		showLoad := true
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
		case <-n.heart.poked:
			// Answering a push with news of its own would set off the other nodes in turn.
			showLoad = n.heart.loadMoved.Swap(false)
		}
		err := n.beat(ctx, showLoad)
		switch {
		case isFatal(err):
			return err
		case ctx.Err() == nil:
			n.report(&n.troubles.store, err)
		}
	}
}

func (n *node) nextBeat() clock.Millis {
	now, period := n.clock.Now(), beatPeriod
	roster := n.view.Load().roster
	if n.heart.pushed && n.calm(roster) {
		period = pushedBeatPeriod
	}
	next := now + period - (now-beatPhase)%period
	if change := roster.NextChange(); change > now {
		return min(next, change)
	}
	return next
}

// calm reports whether nothing can change that a store would not push.
func (n *node) calm(roster *placement.Roster) bool {
	unwatched := func(node *placement.Node) bool { return !node.Watching && roster.Present(node) }
	return !slices.ContainsFunc(roster.Nodes, unwatched) && !roster.Settling() && (roster.Leader() != nil || !roster.Led) &&
		n.troubles.store.get() == nil && n.troubles.locker.get() == nil && n.witness.Load() == nil
}

// beat tells the cluster of this node, and brings the node's view and its tasks up to date.
func (n *node) beat(ctx context.Context, showLoad bool) error {
	h, began := &n.heart, time.Now()
	n.expectNews()
	h.info.Draining, h.info.Degraded = closed(n.draining), n.troubles.locker.get() != nil
	h.info.Leading = clock.Millis(n.leading.Load())
	if showLoad {
		h.info.Load.Running = int(n.running.Load())
		h.info.Load.ClockOffset = clock.Of(n.config.Now().Sub(n.clock.Time()).Round(time.Millisecond))
	}
	pulse, err := n.sync(ctx, backend.Beat{ID: n.id, Info: codec.Encode(&h.info)})
	if err != nil {
		return err
	}
	if n.wentBack(h.last, pulse) {
		n.noticeAmnesia()
		h.reconnected, h.revision = clock.At(pulse.Now), pulse.Revision
	}
	if n.view.Load() != nil && n.troubles.store.get() != nil {
		h.reconnected = clock.At(pulse.Now)
	}
	h.last = pulse
	h.answered.Store(int64(n.clock.Now()))

	if err := n.followFeed(ctx, pulse.Revision); err != nil {
		return err
	}
	witness := n.witness.Load()
	if witness != nil {
		if err := n.restore(ctx, witness); err != nil {
			return err
		}
	}
	var before *placement.Roster
	if v := n.view.Load(); v != nil {
		before = v.roster
	}
	roster, err := n.rosterOf(ctx, pulse, before, h.reconnected)
	if err != nil {
		return err
	}
	n.place(&view{roster: roster, app: h.app})
	if witness != nil {
		n.witness.Store(nil)
		n.reloadAll()
	}
	n.gotNews(clock.Of(time.Since(began)))
	return nil
}

// sync is a call of the store that also sets the clock.
func (n *node) sync(ctx context.Context, beat backend.Beat) (backend.Pulse, error) {
	sent := time.Now()
	pulse, err := n.store.Sync(ctx, beat)
	if err != nil {
		return pulse, err
	}
	jump := n.clock.Sync(pulse.Now, sent, time.Now())
	if jump.Abs() > time.Millisecond {
		n.table.Rearm()
	}
	if jump.Abs() > reportedJump && n.view.Load() != nil {
		n.log.Warn("the store's clock jumped", "by", jump.Round(time.Millisecond))
		n.emit(Event{Kind: EventClockJumped})
		n.heart.reconnected = clock.At(pulse.Now) // the others only seem to have fallen silent
		n.reloadAll()
	}
	return pulse, nil
}

// followFeed reloads what operators have changed since the last beat.
func (n *node) followFeed(ctx context.Context, through int64) error {
	h := &n.heart
	if through <= h.revision {
		return nil
	}
	events, err := n.store.Events(ctx, h.revision, through)
	if err != nil {
		return err
	}
	appChanged := int64(len(events)) < through-h.revision
	if appChanged { // the feed no longer reaches back far enough
		n.reloadAll()
	}
	for _, event := range events {
		entry, _ := codec.Decode[policy.Event](event.Value)
		appChanged = appChanged || entry.Key == ""
		if t := n.byKey[entry.Key]; t != nil {
			n.reload(t)
		}
	}
	if appChanged {
		app, err := storage.Read[policy.App](ctx, n.store, storage.AppKey)
		if err != nil {
			return err
		}
		if app.Amnesia.Noticed != h.app.Amnesia.Noticed || app.Control.Lacks(h.app.Control) {
			n.noticeAmnesia()
		}
		if n.witness.Load() == nil { // otherwise restore needs what was known before
			h.app = &app
		}
	}
	h.revision = through
	return nil
}
