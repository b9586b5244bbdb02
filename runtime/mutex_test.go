package sundial_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/memstore"
	"github.com/sundial-cron/sundial/runtime/internal/harness/faulty"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/sundialtest"
)

// lockCounter counts the calls that take and free mutexes.
type lockCounter struct {
	*memstore.Store
	taken, freed atomic.Int64
}

func (l *lockCounter) TryLockAll(ctx context.Context, app string, names []string, ttl time.Duration) ([]backend.Lock, error) {
	l.taken.Add(int64(len(names)))
	return l.Store.TryLockAll(ctx, app, names, ttl)
}

func (l *lockCounter) UnlockAll(ctx context.Context, locks []backend.Lock) error {
	l.freed.Add(int64(len(locks)))
	return l.Store.UnlockAll(ctx, locks)
}

// mutexIsHeld asks the lock server, and leaves the mutex as it was.
func mutexIsHeld(ctx context.Context, locker backend.Locker, name string) bool {
	lock, ok, _ := locker.TryLock(ctx, "test", name, time.Second)
	if ok {
		_ = lock.Unlock(ctx)
	}
	return !ok
}

func TestAMutexIsKeptOnlyWhileTicksComeOften(t *testing.T) {
	for every, wantTaken := range map[string]int64{"1s": 1, "3s": 1, "4s": 15} {
		synctest.Test(t, func(t *testing.T) {
			store := &lockCounter{Store: memstore.New()}
			s, stop := start(t, sundial.Config{Store: store}, sundial.Task{Name: "t", Every: every, Func: func(ctx context.Context) error {
				if !mutexIsHeld(ctx, store, "task/t") {
					t.Errorf("every %s: it runs outside its mutex", every)
				}
				return nil
			}})
			if advance(time.Minute); store.taken.Load() != wantTaken {
				t.Errorf("every %s: the mutex was taken %d times in a minute, want %d", every, store.taken.Load(), wantTaken)
			}
			if err := s.Pause(t.Context(), "t", 0, sundial.Edit{}); err != nil {
				t.Fatal(err)
			}
			if advance(11 * time.Second); store.freed.Load() != wantTaken {
				t.Errorf("every %s: a paused task still has its mutex", every)
			}
			if err := s.Resume(t.Context(), "t", sundial.Edit{}); err != nil {
				t.Fatal(err)
			}
			advance(10 * time.Second)
			if err := stop(); err != nil || mutexIsHeld(t.Context(), store, "task/t") {
				t.Errorf("every %s: the mutex outlasts its node, which ended with %v", every, err)
			}
		})
	}
}

func TestADeadIdleOwnersMutexBlocksNobody(t *testing.T) {
	var s spy
	simulate(t, s.on(sundial.Task{Name: "t", Cron: everySecond, Func: nothing}), func(t *testing.T, c cluster) {
		c.until(10*time.Second + 100*time.Millisecond)
		for range 2 { // the second dies while the first one's mutex is still there
			calls := s.seen()
			c.Kill(calls[len(calls)-1].Node)
			c.Advance(3 * time.Second)
		}
		c.until(time.Minute)
		calls := s.seen()
		for _, call := range calls {
			if late := call.started.Sub(call.ScheduledAt); late > time.Second {
				t.Errorf("the tick at %v started %v late", call.ScheduledAt, late)
			}
		}
		if s.expectSafe(t); len(calls) != 60 {
			t.Errorf("%d runs in a minute", len(calls))
		}
	})
}

func TestARunUnderASpareIsTakenOverOnlyOnceThatIsFree(t *testing.T) {
	var s spy
	longOnce := func(ctx context.Context) error {
		if sundial.RunFrom(ctx).ScheduledAt.Equal(at(12)) {
			return working(time.Hour)(ctx)
		}
		return nil
	}
	simulate(t, s.on(sundial.Task{Name: "t", Cron: everySecond, Func: longOnce}), func(t *testing.T, c cluster) {
		c.until(10*time.Second + 100*time.Millisecond)
		c.Kill(s.seen()[9].Node)
		c.until(12*time.Second + 100*time.Millisecond)
		c.links[c.RunningOn("t")].Store.Set(faulty.Cut) // the others find it gone, but it still has the lock server
		if c.until(2 * time.Minute); len(s.seen()) != 12 || s.seen()[11].cause != nil {
			t.Fatalf("the run was disturbed: %+v", s.seen()[11:])
		}
		c.Kill(s.seen()[11].Node)
		if c.Advance(17 * time.Second); len(s.seen()) == 12 {
			t.Error("nobody took over from the dead node")
		}
		s.expectSafe(t)
	})
}

func TestInstancesTakeTurnsWithAFewMutexes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &lockCounter{Store: memstore.New()}
		var runs atomic.Int64
		start(t, sundial.Config{Store: store}, perOrder(sundial.Task{Parallel: 10, Func: func(context.Context) error { runs.Add(1); return nil }}))
		client, err := sundial.NewClient("test", store)
		for n := 0; n < 500 && err == nil; n++ {
			err = orders.Schedule(t.Context(), client, order{ID: fmt.Sprint(n), At: at(1)})
		}
		if advance(20 * time.Second); err != nil || runs.Load() != 500 || store.taken.Load() > 10 || store.freed.Load() != store.taken.Load() {
			t.Errorf("%d runs took %d mutexes and freed %d: %v", runs.Load(), store.taken.Load(), store.freed.Load(), err)
		}
	})
}

func TestAnInstanceThatTheStoreForgotDoesNotOverlapItself(t *testing.T) {
	var s spy
	simulate(t, s.on(perOrder(sundial.Task{Func: working(2 * time.Minute)})), func(t *testing.T, c cluster) {
		c.schedule(order{ID: "a", At: at(1)})
		c.until(3 * time.Second)
		link := c.links[s.seen()[0].Node]
		link.Server.WipeData()
		c.until(10 * time.Second)
		if !mutexIsHeld(t.Context(), link, storage.NamesOf("orders").Key("a")) {
			t.Error("a long run does not have its own mutex")
		}
		link.Store.Set(faulty.Cut) // so it cannot hear of the new instance
		client, err := sundial.NewClient("test", link.Server.Connect())
		c.must(err)
		c.must(orders.Schedule(t.Context(), client, order{ID: "a", At: at(30)}))
		c.until(5 * time.Minute)
		s.expectRuns(t, "a@1", "a@30")
		s.expectSafe(t)
	})
}

// forget rolls the store back by the writes between two times. No heartbeat falls between them, so nothing shows the loss.
func (c cluster) forget(from, through time.Duration) {
	server := c.links[c.Nodes()[0]].Server
	c.until(from)
	snapshot := server.Snapshot()
	c.until(through)
	server.RollBack(snapshot)
}

func TestAnInstanceWhoseClaimIsLostDoesNotStartAgainElsewhere(t *testing.T) {
	var s spy
	simulate(t, s.on(perOrder(sundial.Task{Func: working(30 * time.Second)})), func(t *testing.T, c cluster) {
		const due = 5130 * time.Millisecond
		c.schedule(order{ID: "a", At: origin.Add(due)})
		c.forget(due-time.Millisecond, due+time.Millisecond)
		c.until(2 * time.Minute)
		s.expectRuns(t, "a@5.13")
	})
}

func TestALostOutcomeDoesNotWaitForASpareThatStaysInUse(t *testing.T) {
	var s spy
	simulate(t, s.on(perOrder(sundial.Task{Retries: 1, Func: working(50 * time.Millisecond)})), func(t *testing.T, c cluster) {
		const due = 5130 * time.Millisecond
		c.schedule(order{ID: "a", At: origin.Add(due)})
		for n := range 160 {
			c.schedule(order{ID: fmt.Sprint(n), At: origin.Add(time.Duration(n) * 250 * time.Millisecond)})
		}
		c.forget(due+49*time.Millisecond, due+51*time.Millisecond)
		c.until(30 * time.Second)
		if got, err := orders.Get(t.Context(), c.Client(), "a"); err != nil || got.State == sundial.InstanceRunning {
			t.Errorf("the instance is %+v, %v", got, err)
		}
	}, sundialtest.Nodes(1))
}

func TestEndingAForgottenRunUnderItsSpareStartsNoOther(t *testing.T) {
	var s spy
	lasts := map[time.Time]time.Duration{at(12): 150 * time.Millisecond, at(60): time.Hour}
	task := sundial.Task{Name: "t", Cron: everySecond, Func: func(ctx context.Context) error {
		return working(lasts[sundial.RunFrom(ctx).ScheduledAt.UTC()])(ctx)
	}}
	simulate(t, s.on(task), func(t *testing.T, c cluster) {
		c.until(10*time.Second + 100*time.Millisecond)
		c.Kill(s.seen()[9].Node)
		c.until(12*time.Second + 100*time.Millisecond)
		link := c.links[c.RunningOn("t")]
		underSpare := link.Server.Snapshot()
		c.until(61 * time.Second)
		link.Store.Set(faulty.Cut)
		link.Server.RollBack(underSpare)
		c.until(2 * time.Minute)
		if calls := s.seen(); !calls[len(calls)-1].ScheduledAt.Equal(at(60)) {
			t.Errorf("the tick at %v started beside the long run", calls[len(calls)-1].ScheduledAt)
		}
	})
}
