package membership_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/harness/faulty"
	"github.com/sundial-cron/sundial/runtime/internal/harness/parts"
	"github.com/sundial-cron/sundial/runtime/internal/membership"
	"github.com/sundial-cron/sundial/runtime/internal/node"
	"github.com/sundial-cron/sundial/runtime/internal/placement"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// A peer is a member with no tasks. It is its own listener, and its own builds.
type peer struct {
	*membership.Member
	*node.Env
	link *faulty.Link

	mu       sync.Mutex
	reloaded []string // "*" for all
}

func (*peer) Beat()      {}
func (*peer) Full() bool { return false }

func (*peer) NextWork() policy.Millis { return 0 }

func (p *peer) Reload(key, _ string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reloaded = append(p.reloaded, key)
}

func (p *peer) heard(key string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Contains(p.reloaded, key)
}

func (p *peer) ReloadAll()                      { p.Reload("*", "") }
func (*peer) ViewChanged(_, _ *membership.View) {}
func (*peer) ViewFresh()                        {}
func (*peer) ClockMoved()                       {}
func (*peer) Load() (owned, running int)        { return 0, 0 }
func (*peer) Republish(context.Context) error   { return nil }

func (*peer) Attach(_ context.Context, roster *placement.Roster) error {
	for _, node := range roster.Nodes {
		node.Tasks = &placement.Build{}
	}
	return nil
}

func newPeer(server *faulty.Server, id string) *peer {
	p := &peer{link: server.Connect()}
	p.Env = parts.Env(id, p.link)
	p.Member = membership.New(p.Env, membership.Reader{Store: p.Store, Builds: p, Lease: p.Lease}, p.link, time.Now)
	return p
}

// join gives each peer a build of its own.
func join(t *testing.T, server *faulty.Server, id string) *peer {
	t.Helper()
	p := newPeer(server, id)
	_, err := p.Connect(t.Context(), p)
	parts.Check(t, err)
	app := p.editApp(t, func(app *policy.App) { app.UseBuild(id, p.Clock.Now()) })
	parts.Check(t, p.Join(t.Context(), &app, id))
	parts.Run(t, p.Run)
	return p
}

func (p *peer) editApp(t *testing.T, change func(*policy.App)) policy.App {
	t.Helper()
	app, err := p.Store.EditApp(t.Context(), func(app *policy.App, write *backend.Write) error {
		change(app)
		write.Event = policy.AuditEntry{Action: "edit"}.Encode()
		return nil
	})
	parts.Check(t, err)
	return app
}

func TestASilentMemberStopsClaimingAndIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := faulty.NewServer(parts.App)
		a, b := join(t, server, "a"), join(t, server, "b")
		time.Sleep(time.Second)
		if a.View().Roster.Gone("b") || !b.Member.ViewFresh(b.Clock.Now()) {
			t.Fatal("b is not a member with a fresh view")
		}
		b.link.Set(faulty.Cut)
		time.Sleep(time.Second)
		if b.Member.ViewFresh(b.Clock.Now()) || a.View().Roster.Gone("b") {
			t.Error("after a second, b's view should be stale, and a should still wait for it")
		}
		time.Sleep(parts.Lease)
		if !a.View().Roster.Gone("b") || !b.CutOff() {
			t.Error("after a lease, b should be gone, and know that it is cut off")
		}
	})
}

func TestAnEditReachesTheListener(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := join(t, faulty.NewServer(parts.App), "a")
		parts.Check(t, a.Store.EditTask(t.Context(), "report", func(_ *policy.State, _ error, write *backend.Write) error {
			write.Event = policy.AuditEntry{Key: "report"}.Encode()
			return nil
		}))
		time.Sleep(time.Second)
		if !a.heard("report") || a.heard("*") {
			t.Error("want a reload of that task alone")
		}
	})
}

func TestASurvivorRestoresTheAppAndSuspendsClaimsForALease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := faulty.NewServer(parts.App)
		a := join(t, server, "a")
		a.editApp(t, func(app *policy.App) { app.Control = app.Control.PauseFor(0, "ann", "", a.Clock.Now()) })
		time.Sleep(time.Second)
		server.Wipe()
		time.Sleep(time.Second)
		app, err := a.Store.ReadApp(t.Context())
		if now := a.Clock.Now(); err != nil || app.Control.PauseNow(now) == nil || !app.ClaimsSuspended(now) || !a.heard("*") || a.Fault() == nil {
			t.Errorf("the app is %+v, %v; want it paused and suspended, and every task reloaded", app, err)
		}
		time.Sleep(parts.Lease)
		parts.Check(t, a.Fault())
	})
}

func TestANewcomerWaitsAgainIfTheStoreIsEmptiedMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := faulty.NewServer(parts.App)
		p, emptied := newPeer(server, "new"), time.Now().Add(1300*time.Millisecond)
		time.AfterFunc(time.Until(emptied), server.Wipe)
		_, err := p.Connect(t.Context(), p)
		if waited := time.Since(emptied); err != nil || waited < time.Second {
			t.Errorf("it left survivors %v to speak: %v", waited, err)
		}
	})
}

func TestABuildThatDiedDuringAnAbsenceIsInDoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := faulty.NewServer(parts.App)
		a, b := join(t, server, "a"), join(t, server, "b")
		inDoubt := func() bool { return a.View().Plan(&policy.Definition{}, &policy.Definition{}, a.Settings).CodeInDoubt }
		time.Sleep(time.Second)
		a.link.Set(faulty.Cut)
		b.link.Set(faulty.Cut)
		time.Sleep(2 * parts.Lease)
		a.link.Set(faulty.None)
		if time.Sleep(time.Second); !inDoubt() {
			t.Error("a is sure of the builds, though b may or may not come back")
		}
		if time.Sleep(parts.Lease); inDoubt() {
			t.Error("a is still in doubt after a lease")
		}
	})
}
