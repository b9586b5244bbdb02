package membership

import (
	"context"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/hooks"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// This file is a node's whole response to a store that has lost data:
//
//  1. It notices, from a heartbeat, the app's record or a task's record, and stops claiming.
//  2. It restores the app's record, which suspends claims on all nodes for one lease.
//  3. It reloads every task. Package records restores each from its copy, by policy.Copy.Restore.
//
// If no node outlived the loss, the first to join does step 2 on the store's own word: see recordRestart.

// lostData reports whether the store has lost data between two pulses.
func lostData(before, now backend.Pulse) bool {
	if now.Epoch != before.Epoch || now.Revision < before.Revision {
		return true
	}
	if now.Restart != nil && before.Restart == nil && now.Restart.Copied.Before(before.Now.Add(-time.Millisecond)) {
		return true
	}
	// A store that came back from an older copy has an older heartbeat of this node, or none.
	canTell := !before.LastSeen.IsZero() && now.Now.Sub(before.Now) < backend.MemberTTL/2
	return canTell && now.LastSeen.Before(before.Now.Add(-time.Millisecond))
}

// A trace is what a store that still has its data shows of this node's heartbeats.
type trace struct {
	epoch int64
	seen  time.Time
}

// keeps reports whether the store has all that it had at an earlier trace.
func (t trace) keeps(earlier *trace) bool {
	return t.epoch == earlier.epoch && !t.seen.Before(earlier.seen)
}

func (m *Member) traceIn(pulse backend.Pulse) trace {
	for _, member := range pulse.Members {
		if member.ID == m.env.ID {
			return trace{pulse.Epoch, member.Seen}
		}
	}
	return trace{epoch: pulse.Epoch}
}

// DataIntact asks the store whether it still holds this node's last heartbeat. If not, the next one is sent at once,
// and finds out why.
func (m *Member) DataIntact(ctx context.Context) bool {
	last := m.trace.Load()
	if last == nil {
		return true
	}
	pulse, err := m.env.Store.Sync(ctx, backend.Beat{})
	intact := err == nil && m.traceIn(pulse).keeps(last)
	if !intact {
		m.Poke()
	}
	return intact
}

// NoticeDataLoss begins the response to a loss of data, unless one is under way in the cluster.
func (m *Member) NoticeDataLoss() {
	if view := m.View(); view == nil || !view.App.ClaimsSuspended(m.env.Clock.Now()) {
		m.reportLoss()
	}
}

// Restoring reports whether this node has noticed a loss of data and has yet to restore the app's record.
func (m *Member) Restoring() bool { return m.loss.Load() != nil }

func (m *Member) reportLoss() {
	now := m.env.Clock.Now()
	report := &policy.LossReport{NodeID: m.env.ID, LastContact: now}
	// After an absence of over a lease, nodes that this one never heard of may have come and gone.
	if answered := m.LastAnswered(); m.StoreDown() && now-answered <= m.env.Lease {
		// Two beats of slack cover a node that died together with the store.
		report.LastContact = min(now, answered+2*beatPeriod)
	}
	if view := m.View(); view != nil {
		for _, peer := range view.Roster.Members {
			if view.Roster.Present(peer) {
				report.Peers = append(report.Peers, peer.ID)
			}
		}
	}
	if m.loss.CompareAndSwap(nil, report) {
		m.Poke()
	}
}

// restoreApp puts back the app's record and this node's build.
func (m *Member) restoreApp(ctx context.Context, report *policy.LossReport) error {
	app, err := m.env.Store.EditApp(ctx, func(app *policy.App, write *backend.Write) error {
		now := m.env.Clock.Now()
		*app = policy.RestoreApp(*app, *m.app, *report, m.env.Lease, now)
		write.Event = policy.AuditEntry{
			At: now, Actor: policy.OwnActor, Action: "restore", Detail: "the store had lost data; " + m.env.Name + " put back what it knew",
		}.Encode()
		return nil
	})
	if err == nil {
		err = m.reader.Builds.Republish(ctx)
	}
	if err != nil {
		return err
	}
	m.app = &app
	m.env.Log.Error("the store has lost data: restoring pauses, overrides and cursors, and claiming nothing for one lease",
		"until", app.DataLoss.Until.Time())
	m.env.Hooks.Emit(hooks.Event{Kind: hooks.DataLost})
	return nil
}

// RestartReport returns what a node knows of a loss of data that only the store has told it of.
func RestartReport(nodeID string, restart *backend.Restart) policy.LossReport {
	return policy.LossReport{NodeID: nodeID, LastContact: clock.At(restart.Resumed), Copied: clock.At(restart.Copied)}
}

// recordRestart notes a loss of data that no node outlived. The ticks up to the restart may have run.
// The store reports the restart until this node's first heartbeat, so a crash before that loses nothing.
func (m *Member) recordRestart(ctx context.Context, restart *backend.Restart) error {
	report := RestartReport(m.env.ID, restart)
	copied := restart.Copied.UTC().Format(time.RFC3339)
	_, err := m.env.Store.EditApp(ctx, func(app *policy.App, write *backend.Write) error {
		now := m.env.Clock.Now()
		*app = policy.RestoreApp(*app, *app, report, m.env.Lease, now)
		write.Event = policy.AuditEntry{At: now, Actor: policy.OwnActor, Action: "restore", Detail: "the store restarted from a copy made at " + copied}.Encode()
		return nil
	})
	if err == nil {
		m.env.Log.Error("the store restarted from an old copy: ticks since then are recorded as missed, and later edits may be gone", "copied", copied)
		m.env.Hooks.Emit(hooks.Event{Kind: hooks.DataLost})
	}
	return err
}
