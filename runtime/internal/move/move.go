// Package move brings an app from its old store into its new one, before a node joins.
//
// All progress is in the two stores, as a [policy.StoreMove] in each app's record, and every step can be
// repeated. So any node can carry on where another stopped:
//
//  1. The new store is marked Arriving, which keeps nodes and edits out of it.
//  2. The old store is Closed. Its nodes drain, as in a shutdown, and leave.
//  3. The old store is Sealed against edits and, once open transactions have ended, copied.
//  4. The old store is marked Departed, and the new one Arrived.
package move

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/catalog"
	"github.com/sundial-cron/sundial/runtime/internal/health"
	"github.com/sundial-cron/sundial/runtime/internal/membership"
	"github.com/sundial-cron/sundial/runtime/internal/node"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// mutexName is held by the node that is moving the app. It only spares the others the same work.
const mutexName = "move"

var condition = health.Condition{Subject: "Config.MoveFrom", Failure: "the app cannot be moved from Config.MoveFrom yet"}

// errOvertaken says that another node has changed the stage of the move.
var errOvertaken = errors.New("another node has changed the move's progress")

// A Source is where the app has been. The zero Source is none.
type Source struct {
	Store backend.Store
	// Locker has the mutexes of the old nodes. If it is nil they are the Store's own or, if it has none, Fallback's.
	Locker, Fallback backend.Locker
}

func (s Source) locker() backend.Locker {
	if s.Locker != nil {
		return s.Locker
	}
	if own, ok := s.Store.(backend.Locker); ok {
		return own
	}
	return s.Fallback
}

// A mover is one node's attempt at the move. Only one goroutine uses it.
type mover struct {
	env       *node.Env
	member    *membership.Member
	catalog   *catalog.Catalog
	from, to  storage.App
	oldLocker backend.Locker

	id    int64        // of the move
	mutex backend.Lock // or nil
}

// Run returns nil once the node may try to join, or ctx has ended. Until then the node stands by.
// It returns an error, having changed neither store, if the move must not be made.
func Run(ctx context.Context, env *node.Env, member *membership.Member, tasks *catalog.Catalog, source Source) error {
	if source.Store == nil {
		return nil
	}
	m := &mover{
		env: env, member: member, catalog: tasks, oldLocker: source.locker(),
		from: storage.New(source.Store, env.Store.Name, env.Lease.Duration()), to: env.Store,
	}
	for {
		done, err := m.try(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, refusal.ErrInvalid) || membership.Fatal(err):
			return err
		case !errors.Is(err, errOvertaken):
			env.Health.Set(condition, err)
		}
		if done || !wait.Sleep(policy.Poll.Duration(), ctx.Done()) {
			return nil
		}
	}
}

// try makes the move unless another node is at it. Once the app has arrived, it does not call the old store.
func (m *mover) try(ctx context.Context) (done bool, err error) {
	app, err := m.to.ReadApp(ctx)
	if err != nil {
		return false, fmt.Errorf("Config.Store: %w", err)
	}
	if stage := app.Move.Stage; stage != 0 && stage != policy.Arriving {
		return true, nil
	}
	if needed, err := m.check(ctx, &app); err != nil || !needed {
		return err == nil, err
	}
	if err := m.markArriving(ctx); err != nil {
		return false, err
	}
	if m.mutex = m.member.Locker().TryLock(ctx, mutexName); m.mutex == nil {
		m.member.StandBy("standing by while another node moves the app into this store")
		return false, nil
	}
	defer func() { _ = m.mutex.Unlock(context.WithoutCancel(ctx)) }() // otherwise it expires
	m.member.StandBy("moving the app from the old store")
	err = m.steps(ctx)
	return err == nil, err
}

func (m *mover) steps(ctx context.Context) error {
	old, err := m.from.ReadApp(ctx)
	if err != nil {
		return inOld(err)
	}
	if old.Move.Stage != policy.Departed {
		// Most of the audit trail is copied while the old nodes still run, since it takes a write for each entry.
		for _, step := range []func(context.Context) error{m.copyAudit, m.closeOld, m.seal, m.importConf, m.copyRecords, m.copyAudit, m.exportConf} {
			if err := step(ctx); err != nil {
				return err
			}
		}
	}
	return m.open(ctx)
}

// carryOn is called before each write and during each wait. It stops a node that has been overtaken.
func (m *mover) carryOn(ctx context.Context) error {
	m.renewMutex(ctx)
	app, err := m.to.ReadApp(ctx)
	if err != nil {
		return err
	}
	m.env.Health.Set(condition, nil)
	return m.stillArriving(&app)
}

func (m *mover) renewMutex(ctx context.Context) {
	if time.Until(m.mutex.Until()) < m.env.Lease.Duration()*2/3 {
		_, _ = m.mutex.Extend(ctx) // without it, the worst is that two nodes copy the same records
	}
}

func (m *mover) stillArriving(app *policy.App) error {
	if app.Move.Stage != policy.Arriving || app.Move.ID != m.id {
		return errOvertaken
	}
	return nil
}

// await stands by for as long as obstacle names something to wait for.
func (m *mover) await(ctx context.Context, obstacle func() (string, error)) error {
	for pause := wait.Backoff(0); ; pause = wait.Backoff(pause) {
		what, err := obstacle()
		if err == nil {
			err = m.carryOn(ctx)
		}
		if err != nil || what == "" {
			return err
		}
		m.member.StandBy("the move is waiting for " + what)
		if !wait.Sleep(min(pause, m.env.Lease.Duration()/4), ctx.Done()) {
			return context.Cause(ctx)
		}
	}
}

// inOld says that an error, if there is one, came from the old store.
func inOld(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the old store: %w", err)
}
