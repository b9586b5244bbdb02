// Package membership makes a node part of its cluster. It joins, sends heartbeats, follows
// operators' edits, stands for leader and notices when the store has lost data. It offers the
// latest [View], and says whether that is fresh enough for a claim.
//
// Only the goroutine that calls [Member.Connect], [Member.Join] and [Member.Run] sends heartbeats
// and calls the [Listener]. Any goroutine may call the other methods, which use only atomic fields.
package membership

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/health"
	"github.com/sundial-cron/sundial/runtime/internal/hooks"
	"github.com/sundial-cron/sundial/runtime/internal/mutexes"
	"github.com/sundial-cron/sundial/runtime/internal/node"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// A Listener is told what each heartbeat found.
type Listener interface {
	// ViewChanged is called when tasks may be placed differently, or the app's record has changed.
	// before is nil the first time.
	ViewChanged(before, after *View)
	// ViewFresh is called once the view is fresh again, if [Member.AwaitFreshView] was called.
	ViewFresh()
	// Beat is called after every heartbeat that succeeds, and between those whenever the index may have changed.
	Beat()
	// Reload says that the record of a task has changed or, given an id, that of one of its instances.
	Reload(key, id string)
	// ReloadAll says that any record may have changed.
	ReloadAll()
	// ClockMoved says that waits which were measured before are wrong.
	ClockMoved()
	// Load returns how many tasks the node owns, and how many attempts it is running.
	Load() (owned, running int)
	// Full reports whether runs are waiting for a place on the node.
	Full() bool
	// NextWork returns when the node next has something to do, or a time in the past while it has.
	NextWork() clock.Millis
}

// A Member is one node's place in the cluster.
type Member struct {
	env       *node.Env
	reader    Reader
	locker    *mutexes.Locker
	wallClock func() time.Time
	watcher   backend.Watcher // nil if the store must be polled

	poked       wait.Signal
	lockWork    wait.Signal
	draining    chan struct{}
	evicted     chan struct{}
	view        atomic.Pointer[View]
	loadChanged atomic.Bool
	storeDown   atomic.Bool
	quiet       atomic.Bool  // its last heartbeat announced a quiet time
	standingBy  atomic.Bool  // it has had to wait before joining
	answered    atomic.Int64 // when the store last confirmed a heartbeat
	leading     atomic.Int64 // when it took the leader's mutex, while it holds that
	freshUntil  atomic.Int64
	awaited     atomic.Bool // a task is waiting for a fresh view
	// trace is what the last heartbeat left in the store.
	trace atomic.Pointer[trace]
	// loss is set from noticing a loss of data until this node has restored the app's record.
	loss atomic.Pointer[policy.LossReport]

	heartbeat
}

// New returns a Member that has not joined.
func New(env *node.Env, reader Reader, locker backend.Locker, wallClock func() time.Time) *Member {
	m := &Member{
		env: env, reader: reader, wallClock: wallClock,
		poked: wait.NewSignal(), lockWork: wait.NewSignal(), draining: make(chan struct{}), evicted: make(chan struct{}),
	}
	// Other nodes take this one's tasks while it cannot reach the lock server, so they must hear at once.
	m.locker = mutexes.New(env, locker, m.Poke)
	m.watcher, _ = env.Store.Store.(backend.Watcher)
	return m
}

// Watch has a store that can push changes do so, until stop is called.
func (m *Member) Watch() (stop func()) {
	if !m.pushed() {
		return func() {}
	}
	return m.watcher.Watch(m.env.Store.Name, m.env.ID, m.Poke)
}

// Run keeps the node in the cluster until ctx ends, or until an error shows that it cannot stay.
func (m *Member) Run(ctx context.Context) error {
	var loops sync.WaitGroup
	defer loops.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	loops.Go(func() { m.lockLoop(ctx) })
	loops.Go(func() { m.republishLoop(ctx) })
	return m.heartbeatLoop(ctx)
}

// republishLoop mends the node's build, should its manifest be damaged or have been retired during a long absence.
func (m *Member) republishLoop(ctx context.Context) {
	for wait.Sleep(5*time.Minute, ctx.Done()) {
		_ = m.reader.Builds.Republish(ctx) // the heartbeat reports a store that fails
	}
}

// Drain tells the other nodes to take this one's tasks.
func (m *Member) Drain() {
	close(m.draining)
	m.Poke()
}

// Leave takes the node out of the roster.
func (m *Member) Leave(ctx context.Context) {
	_, _ = m.env.Store.Sync(ctx, backend.Beat{ID: m.env.ID, Leave: true}) // if this fails, the others notice the silence
	m.env.Log.Info("left the cluster")
	m.env.Hooks.Emit(hooks.Event{Kind: hooks.Left})
}

// StoreAnswered notes how joining or a heartbeat went.
func (m *Member) StoreAnswered(err error) {
	if storage.Damaged(err) {
		m.env.Health.Set(health.App, err)
		err = nil
	} else if err == nil {
		m.env.Health.Set(health.App, nil)
	}
	m.env.Health.Set(health.Store, err)
	if down := err != nil; down != m.StoreDown() {
		m.reader.Outage.note(m.View(), down)
	}
	switch wasDown := m.storeDown.Swap(err != nil); {
	case err != nil && !wasDown:
		m.env.Hooks.Emit(hooks.Event{Kind: hooks.StoreDown, Err: err})
	case err == nil && wasDown:
		m.env.Hooks.Emit(hooks.Event{Kind: hooks.StoreUp})
	}
}

// Fatal reports whether an error of the store is one that trying again cannot help.
func Fatal(err error) bool {
	_, newer := errors.AsType[*backend.FormatError](err)
	return newer
}

// Fault says why the node may not claim although the store answers, or nil.
func (m *Member) Fault() error {
	switch view := m.View(); {
	case view == nil && m.standingBy.Load(): // it must count as ready, or a rolling deploy would wait for it for ever
	case view == nil:
		return errors.New("this node has not joined the cluster yet")
	case m.Restoring() || view.App.ClaimsSuspended(m.env.Clock.Now()):
		return errors.New("the store lost data, so nothing is claimed for one lease")
	}
	return nil
}

// View returns the cluster as the last heartbeat saw it, or nil before the node has joined.
func (m *Member) View() *View { return m.view.Load() }

// Locker returns the node's way to the lock server.
func (m *Member) Locker() *mutexes.Locker { return m.locker }

// Poke asks for a heartbeat now.
func (m *Member) Poke() { m.poked.Raise() }

// pushed reports whether the store pushes changes, which makes heartbeats rare.
func (m *Member) pushed() bool { return m.watcher != nil }

// LoadChanged has the node's count of running attempts sent soon.
func (m *Member) LoadChanged() {
	if m.pushed() {
		m.loadChanged.Store(true)
		m.Poke()
	}
}

// StoreDown reports whether the last heartbeat failed.
func (m *Member) StoreDown() bool { return m.storeDown.Load() }

// LastAnswered returns when the store last confirmed a heartbeat.
func (m *Member) LastAnswered() clock.Millis { return clock.Millis(m.answered.Load()) }

// CutOff reports whether the store has not answered this node for half a lease.
func (m *Member) CutOff() bool {
	return m.StoreDown() && m.env.Clock.Now()-m.env.Lease/2 > m.LastAnswered()
}
