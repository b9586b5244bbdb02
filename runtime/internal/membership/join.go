package membership

import (
	"context"
	"fmt"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/health"
	"github.com/sundial-cron/sundial/runtime/internal/placement"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// survivorWait is how long nodes that outlived a loss of data get to say so. It covers a client's
// second between attempts to reconnect, and then a heartbeat.
const survivorWait = 1400 * time.Millisecond

// Found is what [Member.Connect] found in the store.
type Found struct {
	Builds []string          // of the nodes in the roster
	Conf   backend.ConfTable // or nil
}

// Connect is the first step of joining. It waits until the stored data can be trusted, and brings it
// into the present format. It also notes the end of the change feed, so no edit is missed before [Member.Join].
func (m *Member) Connect(ctx context.Context, listener Listener) (found Found, err error) {
	m.listener = listener
	pulse, app, err := m.awaitTurnToJoin(ctx)
	if err == nil && app.Format < backend.Format {
		err = m.upgrade(ctx)
	}
	if err == nil && pulse.Restart != nil {
		err = m.recordRestart(ctx, pulse.Restart)
	}
	if err != nil {
		return found, err
	}
	m.last, m.revision = pulse, pulse.Revision
	for _, node := range decodeMembers(pulse, 0) {
		found.Builds = append(found.Builds, node.Build)
	}
	found.Conf = pulse.Conf
	return found, nil
}

// awaitTurnToJoin stands by while a node of format 1 is alive, or a move bars the store. If the store
// may have just lost data, it first lets the nodes that know better say so.
func (m *Member) awaitTurnToJoin(ctx context.Context) (pulse backend.Pulse, app policy.App, err error) {
	for waited := m.pushed(); ; { // a store that pushes tells survivors at once
		epoch := pulse.Epoch
		if pulse, err = m.sync(ctx, backend.Beat{}); err == nil {
			app, err = m.env.Store.ReadApp(ctx)
		}
		if err != nil {
			return pulse, app, err
		}
		if pulse.Epoch != epoch && len(app.Builds) == 0 { // it may have been emptied during the wait
			waited = m.pushed()
		}
		pause := policy.Poll.Duration()
		switch old := FindPresent(pulse, m.env.Lease, func(node *placement.Node) bool { return node.Format < backend.Format }); {
		case app.Move.BarsClaims():
			m.StoreAnswered(nil)
			m.standByForMove(app.Move)
		case old != nil && app.Format < backend.Format:
			m.StoreAnswered(nil)
			m.StandBy("standing by until the nodes of an older release have left, since they cannot read what this one stores",
				"such_as", old.Name, "format", backend.Format)
		case !waited && (len(app.Builds) == 0 || pulse.Restart != nil || m.StoreDown()):
			pause, waited = survivorWait, true
		default:
			m.env.Health.Set(health.Moved, nil)
			return pulse, app, nil
		}
		if !wait.Sleep(pause, ctx.Done()) {
			return pulse, app, context.Cause(ctx)
		}
	}
}

// StandBy has a node that has not joined count as healthy. It logs the reason, unless that is the same as last time.
func (m *Member) StandBy(reason string, args ...any) {
	if m.standingBy.Store(true); reason != m.standbyReason {
		m.standbyReason = reason
		m.env.Log.Info(reason, args...)
	}
}

// FindPresent returns a matching node that may be alive, or nil.
func FindPresent(pulse backend.Pulse, lease clock.Millis, matches func(*placement.Node) bool) *placement.Node {
	roster := placement.NewRoster(decodeMembers(pulse, 0), false, lease, 0, clock.At(pulse.Now))
	for _, node := range roster.Members {
		if matches(node) && roster.Present(node) {
			return node
		}
	}
	return nil
}

// upgrade is the whole migration, in one write.
func (m *Member) upgrade(ctx context.Context) error {
	_, err := m.env.Store.EditApp(ctx, func(app *policy.App, write *backend.Write) error {
		if app.Format == backend.Format {
			return storage.ErrUnchanged
		}
		now := m.env.Clock.Now()
		if len(app.Builds) > 0 { // otherwise the app is new
			write.Event = policy.AuditEntry{At: now, Actor: policy.OwnActor, Action: "upgrade", Detail: fmt.Sprint("to format ", backend.Format)}.Encode()
		}
		*app = policy.Upgrade(*app, backend.Format, m.standingBy.Load(), now)
		return nil
	})
	return err
}

// Join enters the roster as a node of the given build.
func (m *Member) Join(ctx context.Context, app *policy.App, build string) error {
	m.app = app
	now := m.env.Clock.Now()
	m.info = policy.Info{Name: m.env.Name, Roles: m.env.Roles, Format: backend.Format, Build: build, BuildSeen: app.Builds[build], Started: now, Woke: now}
	return m.beat(ctx, true)
}
