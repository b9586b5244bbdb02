package movetest

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/memstore"
	"github.com/sundial-cron/sundial/runtime/internal/codec"
	"github.com/sundial-cron/sundial/runtime/internal/harness/faulty"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
)

// A scene is an app and its two stores, on fake time.
type scene struct {
	*app
	ctx      context.Context
	from, to *faulty.Server
}

func onFakeTime(t *testing.T, test func(*testing.T, scene)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, scene{newApp(t, "shop", 6*time.Second), t.Context(), faulty.NewServer("shop"), faulty.NewServer("shop")})
	})
}

func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// runOld starts a node on the old store, with one task paused, and lets it run.
func (s scene) runOld(link backend.Store) *node {
	check(s.t, s.scheduler("operator", link, nil).Pause(s.ctx, "paused", 0, sundial.Edit{}))
	old := s.start("old", link, nil)
	advance(10*time.Second + 100*time.Millisecond)
	return old
}

func (s scene) startNew(name string) *node { return s.start(name, s.to.Connect(), s.from.Connect()) }

// expectMoved checks that every tick has run once, lately on a new node, and that the pause has held.
func (s scene) expectMoved() {
	s.t.Helper()
	s.expectTicks("tick", s.ran("tick", "")[0].ScheduledAt, s.to.Now().Add(-time.Second))
	if len(s.ran("tick", "new")) == 0 || len(s.ran("paused", "")) > 0 {
		s.t.Errorf("new nodes made %d runs, and the paused task %d", len(s.ran("tick", "new")), len(s.ran("paused", "")))
	}
}

// addLongRun adds a task whose run, at five seconds, goes on until it is cancelled.
func (s scene) addLongRun(cancelled func(context.Context)) {
	s.tasks = append(s.tasks, sundial.Task{Name: "long", Cron: "5 0 0 * * *", Func: func(ctx context.Context) error {
		<-ctx.Done()
		cancelled(ctx)
		return context.Cause(ctx)
	}})
}

func TestEverythingArrives(t *testing.T) {
	onFakeTime(t, func(t *testing.T, s scene) {
		s.config.HistoryCount = 300 // more than one write holds
		s.tasks = append(s.tasks, sundial.Task{Name: "fails", Cron: everySecond, Func: func(ctx context.Context) error {
			if sundial.RunFrom(ctx).ScheduledAt.Second()%2 == 0 {
				return errors.New("even")
			}
			return nil
		}})
		old := s.runOld(s.from.Connect().Pushed())
		check(t, s.book(s.from.Connect(), "done", 3, time.Now()))
		check(t, s.book(s.from.Connect(), "later", 700, time.Now().Add(25*time.Minute)))
		advance(20 * time.Minute)
		check(t, old.Override(s.ctx, "fails", "-", sundial.Edit{}))
		advance(2 * time.Second)
		snapshot := func(n *node) []any {
			history, err := n.FullHistory(s.ctx, "fails")
			check(t, err)
			_, runs, err := n.Instance(s.ctx, "orders", "done1")
			if len(runs) != 1 || !slices.ContainsFunc(history, func(r sundial.Record) bool { return r.Summary }) {
				t.Fatalf("%d runs of the instance, or no summary: %v", len(runs), err)
			}
			return []any{history, runs}
		}
		before := snapshot(old)

		arrived := s.startNew("new1")
		s.startNew("new2")
		for range 100 {
			if advance(100 * time.Millisecond); errors.Join(old.Health(), arrived.Health()) != nil {
				t.Fatal(old.Health(), arrived.Health())
			}
		}
		if diff := cmp.Diff(before, snapshot(arrived)); diff != "" {
			t.Error(diff)
		}
		advance(6 * time.Minute)
		s.expectMoved()
		if n, actions := len(s.ran("orders", "")), s.actions(arrived); n != 703 || actions != "pause override move move" {
			t.Errorf("%d orders ran; audit trail %q", n, actions)
		}
	})
}

func TestWhatNodesHaveRecordedOnEachArrives(t *testing.T) {
	onFakeTime(t, func(t *testing.T, s scene) {
		s.tasks = append(s.tasks, sundial.Task{Name: "each", Cron: "3,10 0 0 * * *", On: sundial.OnEach, Func: s.note})
		s.runOld(s.from.Connect()) // its second run has not been collected
		arrived := s.startNew("new")
		advance(20 * time.Second)
		if history, err := arrived.History(s.ctx, "each"); len(history) != 2 || history[0].Outcome != sundial.Succeeded {
			t.Errorf("history = %+v, %v", history, err)
		}
	})
}

// A mortal store is cut off, with its twin, just after a number of writes between them.
type mortal struct {
	*faulty.Link
	wrote func()
}

func (m mortal) Swap(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error) {
	defer m.wrote()
	return m.Link.Swap(ctx, app, writes)
}

func TestACrashAfterAnyWriteIsCarriedOn(t *testing.T) {
	for last, finished := 1, false; !finished; last++ {
		onFakeTime(t, func(t *testing.T, s scene) {
			s.runOld(s.from.Connect())
			check(t, s.book(s.from.Connect(), "order", 3, time.Now().Add(2*time.Second)))
			from, to, left := s.from.Connect(), s.to.Connect(), last
			wrote := func() {
				if left--; left == 0 {
					from.Set(faulty.Cut)
					to.Set(faulty.Cut)
				}
			}
			s.start("victim", mortal{to, wrote}, mortal{from, wrote})
			advance(4 * time.Second)
			if finished = s.logged("has moved to the new store"); !finished {
				advance(7 * time.Minute) // longer than an upgrade's ticks are held
			}
			successor := s.startNew("new")
			advance(20 * time.Second)
			if n, actions := len(s.ran("orders", "")), s.actions(successor); n != 3 || actions != "pause move move" {
				t.Fatalf("after write %d: %d orders ran; audit trail %q", last, n, actions)
			}
			s.expectMoved()
		})
	}
}

func TestOldNodesEndTheirRunsAndStandBy(t *testing.T) {
	onFakeTime(t, func(t *testing.T, s scene) {
		var cause, scheduled error
		s.addLongRun(func(ctx context.Context) {
			cause, scheduled = context.Cause(ctx), s.book(s.from.Connect(), "last", 1, time.Now())
		})
		old := s.runOld(s.from.Connect())
		arrived := s.startNew("new")
		advance(10 * time.Second)
		check(t, old.Override(s.ctx, "paused", "every 1h", sundial.Edit{}))
		if len(s.ran("tick", "new")) > 0 || arrived.Health() != nil || !s.logged("to end its runs: old") {
			t.Errorf("the new node does not stand by: %v", arrived.Health())
		}
		advance(30 * time.Second)
		if !errors.Is(cause, sundial.ErrShutdown) || scheduled != nil || len(s.ran("orders", "new")) != 1 || s.actions(arrived) != "pause move override move" {
			t.Errorf("cause %v; Schedule %v; audit trail %q", cause, scheduled, s.actions(arrived))
		}
		select {
		case <-old.ended:
			t.Errorf("Run returned %v", old.err)
		default:
		}
		late := s.start("late", s.from.Connect(), nil)
		advance(time.Minute)
		expectError(t, late.Health(), "use the new one")
		s.expectMoved()
	})
}

func TestShardsCarryOnFromTheirCheckpoints(t *testing.T) {
	onFakeTime(t, func(t *testing.T, s scene) {
		s.tasks = append(s.tasks, sundial.Task{Name: "next", After: []string{"parts"}, Func: s.note},
			sundial.Task{Name: "parts", Cron: "5 0 0 * * *", Shards: 4, Func: func(ctx context.Context) error {
				run, saved := sundial.RunFrom(ctx), 0
				if resumed, err := run.Restore(&saved); err != nil || resumed || run.Shard == 0 {
					return errors.Join(err, s.note(ctx))
				}
				err := run.Checkpoint(ctx, 1)
				<-ctx.Done()
				return errors.Join(err, context.Cause(ctx))
			}})
		s.runOld(s.from.Connect())
		s.startNew("new")
		advance(2 * time.Minute)
		if old, resumed, next := len(s.ran("parts", "old")), len(s.ran("parts", "new")), len(s.ran("next", "")); old != 1 || resumed != 3 || next != 1 {
			t.Errorf("%d shards ended before the move and %d after it; the follower ran %d times", old, resumed, next)
		}
	})
}

func TestARunOnASilentNodeIsWaitedFor(t *testing.T) {
	for _, lost := range []string{"store", "both"} {
		onFakeTime(t, func(t *testing.T, s scene) {
			s.addLongRun(func(context.Context) {
				if len(s.ran("tick", "new")) > 0 {
					t.Errorf("%s: the move did not wait for the run", lost)
				}
			})
			link := s.from.Connect()
			old := s.runOld(link)
			if link.Store.Set(faulty.Cut); lost == "both" {
				link.Locker.Set(faulty.Cut)
			}
			s.startNew("new")
			advance(8 * time.Minute)
			link.Locker.Set(faulty.Cut)
			advance(time.Minute)
			before := len(s.ran("tick", "old"))
			link.Set(faulty.None)
			advance(time.Minute)
			if len(s.ran("tick", "old")) != before || !s.logged("will start no more") || !s.logged("is reserved until") {
				t.Errorf("%s: the old node ran again, or nobody said why; health = %v", lost, old.Health())
			}
			s.expectMoved()
		})
	}
}

func TestTheOldMutexesAreLookedForInTheOldLocker(t *testing.T) {
	type storeAlone struct {
		backend.Store
		backend.Index
	}
	for name, test := range map[string]struct {
		configure func(config *sundial.Config, oldLocker backend.Locker)
		waits     bool
	}{
		"MoveFromLocker": {func(c *sundial.Config, old backend.Locker) { c.MoveFromLocker = old }, true},
		"Locker, if the old store has no mutexes": {func(c *sundial.Config, old backend.Locker) {
			c.Locker, c.MoveFrom = old, storeAlone{c.MoveFrom, c.MoveFrom.(backend.Index)}
		}, true},
		"otherwise the old store, where they are not": {func(c *sundial.Config, old backend.Locker) { c.Locker = old }, false},
	} {
		onFakeTime(t, func(t *testing.T, s scene) {
			// A run that would be rerun has no reservation, so only its mutex shows that it is still going.
			s.tasks = append(s.tasks, sundial.Task{Name: "long", Cron: "5 0 0 * * *", Recover: sundial.RecoverRerun, Func: func(ctx context.Context) error {
				if sundial.RunFrom(ctx).Attempt == 1 {
					time.Sleep(2 * time.Minute)
				}
				return nil
			}})
			link, locks := s.from.Connect(), faulty.NewServer("shop")
			s.config.Locker = locks.Connect()
			s.runOld(link)
			link.Set(faulty.Cut)

			s.config.Locker, s.config.MoveFrom = nil, s.from.Connect()
			test.configure(&s.config, locks.Connect())
			s.start("new", s.to.Connect(), s.config.MoveFrom)
			advance(100 * time.Second)
			if waited := len(s.ran("tick", "new")) == 0; waited != test.waits || waited != s.logged("whose mutex is still held") {
				t.Errorf("%s: waited = %v", name, waited)
			}
			advance(time.Minute)
			if len(s.ran("tick", "new")) == 0 {
				t.Errorf("%s: the move did not follow the end of the run", name)
			}
		})
	}
}

func TestEditsThatWouldBeLostAreRefused(t *testing.T) {
	onFakeTime(t, func(t *testing.T, s scene) {
		old := s.runOld(s.from.Connect())
		check(t, s.book(s.from.Connect(), "order", 1, time.Now().Add(time.Hour)))
		refused := func(operator *sundial.Scheduler, store backend.Store, text string) {
			t.Helper()
			errs := []error{
				operator.Pause(s.ctx, "tick", 0, sundial.Edit{}), operator.Resume(s.ctx, "paused", sundial.Edit{}),
				operator.PauseAll(s.ctx, 0, sundial.Edit{}), operator.RemoveInstance(s.ctx, "orders", "order0", sundial.Edit{}),
			}
			if store != nil {
				errs = append(errs, s.book(store, "x", 1, time.Now()), orders.Unschedule(s.ctx, s.client(store), "order0"))
			}
			for _, err := range errs {
				if expectError(t, err, text); !errors.Is(err, sundial.ErrBusy) {
					t.Errorf("%v is no ErrBusy", err)
				}
			}
		}
		refused(s.scheduler("web", s.to.Connect(), s.from.Connect()), nil, "still being moved")
		s.startNew("new")
		advance(2 * time.Second)
		refused(s.scheduler("web", s.to.Connect(), nil), s.to.Connect(), "still being moved")
		refused(old.Scheduler, s.from.Connect(), "use the new one")
		advance(time.Minute)
		refused(old.Scheduler, s.from.Connect(), "use the new one")
		s.expectMoved()
	})
}

func TestASlowScheduleIsCarriedOverOrFails(t *testing.T) {
	for delay := 100 * time.Millisecond; delay < 3*time.Second; delay += 400 * time.Millisecond {
		onFakeTime(t, func(t *testing.T, s scene) {
			s.runOld(s.from.Connect()).stop()
			err := s.book(tap(s.from.Connect(), func() {
				s.startNew("new")
				time.Sleep(delay)
			}), "slow", 1, time.Now())
			advance(time.Minute)
			if ran := len(s.ran("orders", "new")); err == nil && ran != 1 || err != nil && delay < storage.EditGrace {
				t.Errorf("after %v: it ran %d times, and Schedule returned %v", delay, ran, err)
			}
		})
	}
}

func TestEditsOfTheNewStoreBeforeTheMoveAreKept(t *testing.T) {
	onFakeTime(t, func(t *testing.T, s scene) {
		s.tasks = append(s.tasks, sundial.Task{Name: "other", Cron: "0 * * * * *", Func: s.note})
		s.runOld(s.from.Connect())
		now := time.Now()
		for id, at := range map[string]time.Time{"retried": now, "removed": now.Add(time.Minute), "replaced": now.Add(time.Hour)} {
			check(t, s.book(s.from.Connect(), id, 1, at))
		}
		advance(2 * time.Second)
		for _, id := range []string{"retried", "replaced", "added"} {
			check(t, s.book(s.to.Connect(), id, 1, now))
		}
		check(t, orders.Unschedule(s.ctx, s.client(s.to.Connect()), "removed0", "unknown"))
		check(t, s.scheduler("web", s.to.Connect(), nil).Pause(s.ctx, "other", 0, sundial.Edit{}))
		s.startNew("new")
		advance(2 * time.Minute)
		var ran []string
		for _, run := range s.ran("orders", "") {
			ran = append(ran, run.Instance)
		}
		kept, _ := s.to.Connect().IndexedKeys(s.ctx, "", "", "", 10)
		if slices.Sort(ran); !slices.Equal(ran, []string{"added0", "replaced0", "retried0"}) || len(kept) != 3 || len(s.ran("other", "")) > 0 {
			t.Errorf("ran %v, kept %v; the task that was paused ran %d times", ran, kept, len(s.ran("other", "")))
		}
		s.expectMoved()
	})
}

func TestTheClocksMayDiffer(t *testing.T) {
	for _, ahead := range []time.Duration{-40 * time.Second, 40 * time.Second} {
		onFakeTime(t, func(_ *testing.T, s scene) {
			s.to.StepClock(ahead)
			s.runOld(s.from.Connect())
			arrived := s.startNew("new")
			for range 60 {
				advance(time.Second)
				check(s.t, arrived.Health())
			}
			s.expectMoved()
		})
	}
	onFakeTime(t, func(t *testing.T, s scene) {
		s.runOld(s.from.Connect())
		s.to.StepClock(time.Hour)
		arrived := s.startNew("new")
		advance(time.Minute)
		expectError(t, arrived.Health(), "clocks are 1h apart")
		s.to.StepClock(-time.Hour)
		advance(time.Minute)
		s.expectMoved()
	})
}

func TestAHarmfulMoveIsRefusedAndStopsNothing(t *testing.T) {
	for text, stores := range map[string]func(scene) (to, from backend.Store){
		"are the same store": func(s scene) (_, _ backend.Store) { return s.from.Connect(), s.from.Connect() },
		"has never run in":   func(s scene) (_, _ backend.Store) { return s.to.Connect(), memstore.New() },
		"already has data": func(s scene) (_, _ backend.Store) {
			s.tasks = nil
			trial := s.start("trial", s.to.Connect(), nil)
			advance(5 * time.Second)
			trial.stop()
			return s.to.Connect(), s.from.Connect()
		},
		"instances that Config.Store cannot take": func(s scene) (_, _ backend.Store) {
			check(s.t, s.book(s.from.Connect(), "order", 1, time.Now()))
			s.tasks, s.config.Locker = nil, s.to.Connect()
			return struct{ backend.Store }{s.to.Connect()}, s.from.Connect()
		},
	} {
		onFakeTime(t, func(t *testing.T, s scene) {
			s.runOld(s.from.Connect())
			to, from := stores(s)
			refused := s.start("new", to, from)
			advance(time.Minute)
			refused.stop()
			expectError(t, refused.err, text)
			s.expectTicks("tick", s.ran("tick", "")[0].ScheduledAt, time.Now().Add(-time.Second))
		})
	}
}

func TestTheOptionMayStay(t *testing.T) {
	onFakeTime(t, func(t *testing.T, s scene) {
		s.runOld(s.from.Connect())
		first := s.startNew("new1")
		advance(time.Minute)

		// A store that loses its data is not filled from the old one again, whose cursors would repeat ticks.
		stray := s.start("stray", memstore.New(), s.from.Connect())
		s.to.Wipe()
		second := s.startNew("new2")
		advance(time.Minute)
		expectError(t, stray.Health(), "moved from there already")
		check(t, second.Health())

		gone := s.from.Connect()
		gone.Set(faulty.Cut)
		third := s.start("new3", s.to.Connect(), gone)
		advance(5 * time.Second)
		first.stop()
		second.stop()
		advance(time.Minute)
		check(t, third.Health())
		s.expectTicks("tick", time.Now().Add(-30*time.Second), time.Now().Add(-time.Second))
		if n := len(s.ran("paused", "")); n > 0 {
			t.Errorf("the paused task ran %d times", n)
		}
	})
}

func TestAnAppMovesAgain(t *testing.T) {
	onFakeTime(t, func(_ *testing.T, s scene) {
		s.runOld(s.from.Connect())
		s.startNew("between")
		advance(time.Minute)
		s.start("new", memstore.New(), s.to.Connect())
		advance(time.Minute)
		s.expectMoved()
	})
}

func TestADamagedRecordStopsNoMove(t *testing.T) {
	onFakeTime(t, func(t *testing.T, s scene) {
		s.runOld(s.from.Connect())
		_, err := s.from.Connect().Swap(s.ctx, "", []backend.Write{{Key: storage.TaskKey("broken"), New: 1, Value: []byte("?")}})
		check(t, err)
		arrived := s.startNew("new")
		advance(time.Minute)
		s.expectMoved()
		expectError(t, arrived.Pause(s.ctx, "broken", 0, sundial.Edit{}), "is damaged")
	})
}

func TestNodesOfFormat1AreWaitedFor(t *testing.T) {
	onFakeTime(t, func(t *testing.T, s scene) {
		s.runOld(s.from.Connect()).stop()
		store := storage.New(s.from.Connect(), "shop", time.Minute)
		_, err := store.EditApp(s.ctx, func(app *policy.App, _ *backend.Write) error {
			app.Format = 0
			return nil
		})
		check(t, err)
		beat := backend.Beat{ID: "released", Info: codec.Encode(&policy.Info{Name: "released"})}
		_, err = store.Sync(s.ctx, beat)
		check(t, err)
		arrived := s.startNew("new")
		for range 30 {
			advance(time.Second)
			_, err = store.Sync(s.ctx, beat)
			if app, _ := store.ReadApp(s.ctx); err != nil || app.Format != 0 || arrived.Health() != nil {
				t.Fatalf("format %d under a live node of format 1: %v, %v", app.Format, err, arrived.Health())
			}
		}
		advance(time.Minute)
		s.expectMoved()
	})
}
