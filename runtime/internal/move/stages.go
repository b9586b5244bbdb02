package move

import (
	"context"
	"errors"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/membership"
	"github.com/sundial-cron/sundial/runtime/internal/placement"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
)

// This file takes the two stores from one stage to the next.

// markArriving begins the move, or learns the id of the one that has begun.
func (m *mover) markArriving(ctx context.Context) error {
	app, err := m.to.EditApp(ctx, func(app *policy.App, _ *backend.Write) error {
		switch {
		case app.Move.Stage == policy.Arriving:
			return storage.ErrUnchanged
		case !app.NeverJoined():
			return errOvertaken
		}
		app.Format, app.Move = backend.Format, policy.StoreMove{ID: storage.NewVersion(), Stage: policy.Arriving}
		return nil
	})
	m.id = app.Move.ID
	return err
}

// closeOld has the old nodes stop. Those of format 1 cannot be told to, so it waits until the deploy has stopped them.
// It takes over from an unfinished move to another store, which then cannot finish.
func (m *mover) closeOld(ctx context.Context) error {
	old, err := m.from.ReadApp(ctx)
	if err != nil {
		return inOld(err)
	}
	if old.Format < backend.Format {
		err = m.awaitNodes(ctx, "a node of an older release to be stopped: ", func(node *placement.Node) bool { return node.Format < backend.Format })
	}
	if err != nil {
		return err
	}
	now, err := m.oldNow(ctx)
	if err != nil {
		return err
	}
	_, err = m.from.EditApp(ctx, func(app *policy.App, write *backend.Write) error {
		switch {
		case app.Move.Stage == policy.Departed:
			return errOvertaken
		case app.Move.ID == m.id:
			return storage.ErrUnchanged
		case app.Move.BarsClaims():
			app.Move.ID = m.id
			return nil
		case app.Format < backend.Format:
			*app = policy.Upgrade(*app, backend.Format, false, now)
		}
		app.Move = policy.StoreMove{ID: m.id, Stage: policy.Closed, Closed: now}
		write.Event = auditEntry(now, m.env.Name+" closed the old store")
		return nil
	})
	return inOld(err)
}

// seal ends edits once the old nodes have left, since their last runs may still schedule instances.
// A node that is only silent claims nothing either: it first needs a heartbeat, which tells it of the move.
func (m *mover) seal(ctx context.Context) error {
	if err := m.awaitNodes(ctx, "a node of the old store to end its runs: ", func(node *placement.Node) bool { return node.Format >= backend.Format }); err != nil {
		return err
	}
	if _, err := m.advanceOld(ctx, policy.Sealed); err != nil {
		return err
	}
	sealed := time.Now()
	return m.await(ctx, func() (string, error) {
		if time.Since(sealed) < storage.EditGrace {
			return "edits that are under way", nil
		}
		// A conflict says that it was written before.
		_, err := m.from.SwapOne(ctx, backend.Write{Key: backend.SealKey, New: storage.NewVersion(), Value: []byte(backend.SealKey)})
		if errors.Is(err, context.DeadlineExceeded) {
			_, err = m.oldNow(ctx) // or is it the store that does not answer?
			return "a transaction that has scheduled instances in the old store to end", err
		}
		return "", inOld(err)
	})
}

func (m *mover) awaitNodes(ctx context.Context, what string, counts func(*placement.Node) bool) error {
	return m.await(ctx, func() (string, error) {
		pulse, err := m.from.Sync(ctx, backend.Beat{})
		if node := membership.FindPresent(pulse, m.env.Lease, counts); node != nil {
			return what + node.Name, nil
		}
		return "", inOld(err)
	})
}

func (m *mover) advanceOld(ctx context.Context, stage policy.MoveStage) (policy.App, error) {
	app, err := m.from.EditApp(ctx, func(app *policy.App, _ *backend.Write) error {
		switch {
		case app.Move.ID != m.id:
			return errOvertaken
		case app.Move.Stage >= stage:
			return storage.ErrUnchanged
		}
		app.Move.Stage = stage
		return nil
	})
	return app, inOld(err)
}

// open ends the move. It first lets the new store's clock pass every cursor, fence and reservation of the old one.
func (m *mover) open(ctx context.Context) error {
	last, err := m.from.Sync(ctx, backend.Beat{})
	if err != nil {
		return inOld(err)
	}
	var now clock.Millis
	err = m.await(ctx, func() (string, error) {
		pulse, err := m.to.Sync(ctx, backend.Beat{})
		if now = clock.At(pulse.Now); pulse.Now.Before(last.Now) {
			return "the new store's clock to catch up with the old one's", err
		}
		return "", err
	})
	if err != nil {
		return err
	}
	old, err := m.advanceOld(ctx, policy.Departed)
	if err != nil {
		return err
	}
	if last.Restart != nil { // the old store has lost data, and no node was there to notice
		old = policy.RestoreApp(old, old, membership.RestartReport(m.env.ID, last.Restart), m.env.Lease, now)
	}
	_, err = m.to.EditApp(ctx, func(app *policy.App, write *backend.Write) error {
		if err := m.stillArriving(app); err != nil {
			return err
		}
		*app, write.Event = policy.ArriveApp(old, *app, now), auditEntry(now, m.env.Name+" opened the new store")
		return nil
	})
	if err == nil {
		m.env.Log.Info("the app has moved to the new store", "closed_for", (now - old.Move.Closed).Rough())
	}
	return err
}

func (m *mover) oldNow(ctx context.Context) (clock.Millis, error) {
	pulse, err := m.from.Sync(ctx, backend.Beat{})
	return clock.At(pulse.Now), inOld(err)
}

func auditEntry(now clock.Millis, detail string) []byte {
	return policy.AuditEntry{At: now, Actor: policy.OwnActor, Action: "move", Detail: detail}.Encode()
}
