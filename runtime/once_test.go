package sundial_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/memstore"
	"github.com/sundial-cron/sundial/runtime/internal/harness/faulty"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/sundialtest"
)

const everyMinute = "0 * * * * *"

var errLedger = errors.New("the ledger is locked")

func minute(n int) time.Time { return origin.Add(time.Duration(n) * time.Minute) }

// callers returns each call as "minute@node", with "cluster" for any of the nodes.
func (s *spy) callers(task string) string {
	var calls []string
	for _, c := range s.seen() {
		if strings.HasPrefix(c.Node, "node") {
			c.Node = "cluster"
		}
		if c.Task == task {
			calls = append(calls, fmt.Sprint(c.ScheduledAt.Sub(origin).Minutes(), "@", c.Node))
		}
	}
	return strings.Join(calls, " ")
}

func (s *spy) expectCallers(t *testing.T, task, want string) {
	t.Helper()
	if got := s.callers(task); got != want {
		t.Errorf("calls of %s: %s\nwant: %s", task, got, want)
	}
}

// A job is a call of RunOnce in the background, in a process of its own.
type job struct {
	link   *faulty.Link
	cancel func()
	result chan error
}

func (c cluster) startJob(name string, tasks []sundial.Task, task string, tick time.Time) job {
	j := job{link: c.links["operator"].Server.Connect(), result: make(chan error, 1)}
	config := sundial.Config{App: "test", Node: name, Store: j.link, Zone: time.UTC, HistoryCount: 2, Logger: slog.New(slog.DiscardHandler)}
	ctx, cancel := context.WithCancel(c.t.Context())
	j.cancel = cancel
	go func() { j.result <- sundial.RunOnce(ctx, config, tasks, task, tick) }()
	synctest.Wait()
	return j
}

func (j job) kill() {
	j.link.Set(faulty.Cut)
	j.cancel()
	<-j.result
}

// onNodes returns a function that does one thing on the cluster, and another in RunOnce.
func onNodes(there, here func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if strings.HasPrefix(sundial.RunFrom(ctx).Node, "node") {
			return there(ctx)
		}
		return here(ctx)
	}
}

func lockedLedger(context.Context) error { return fmt.Errorf("settling: %w", errLedger) }

func TestRunOnceWithNoStoreReturnsTheResult(t *testing.T) {
	for name, test := range map[string]struct {
		task     sundial.Task
		attempts int
		want     []error
		text     string
	}{
		"success":     {task: sundial.Task{Func: nothing}, attempts: 1},
		"fixed delay": {task: sundial.Task{Func: nothing, Delay: "1h", Initial: time.Hour}, attempts: 1},
		"no schedule": {task: sundial.Task{Func: nothing, Cron: "-"}, attempts: 1},
		"skip":        {task: sundial.Task{Func: func(context.Context) error { return sundial.Skip("no files") }}, attempts: 1},
		"holiday":     {task: sundial.Task{Func: lockedLedger, Except: sundial.Calendar{Name: "all", Func: func(time.Time) bool { return true }}}},
		"retries":     {task: sundial.Task{Func: lockedLedger, Retries: 2, Backoff: time.Minute}, attempts: 3, want: []error{errLedger}},
		"permanent": {
			task: sundial.Task{Func: func(context.Context) error { return sundial.Permanent(errLedger) }, Retries: 2}, attempts: 1, want: []error{errLedger},
		},
		"timeout": {task: sundial.Task{Func: working(time.Hour), Timeout: time.Second}, attempts: 1, want: []error{sundial.ErrTimeout, context.DeadlineExceeded}},
		"panic":   {task: sundial.Task{Func: func(context.Context) error { panic("no ledger") }}, attempts: 1, text: "panic: no ledger"},
		"cancelled in the function": {
			task: sundial.Task{Func: working(48 * time.Hour), Retries: 2}, attempts: 1, want: []error{context.DeadlineExceeded, sundial.ErrShutdown, context.Canceled},
		},
		"cancelled in the backoff": {
			task: sundial.Task{Func: lockedLedger, Retries: 1, Backoff: 2 * time.Hour}, attempts: 1, want: []error{context.DeadlineExceeded, errLedger},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var s spy
				if test.task.Name = "settle"; test.task.Delay == "" && test.task.Cron == "" {
					test.task.Cron = everyMinute
				}
				config := sundial.Config{App: "shop", Advice: []sundial.Advice{s.note}, Zone: time.UTC, Logger: slog.New(slog.DiscardHandler)}
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				err := sundial.RunOnce(ctx, config, []sundial.Task{test.task, {Name: "other", Cron: everySecond, Func: nothing}}, " Settle ", minute(-5))
				if (err == nil) != (test.want == nil && test.text == "") || err != nil && !strings.Contains(err.Error(), test.text) {
					t.Errorf("error = %v", err)
				}
				for _, want := range test.want {
					if !errors.Is(err, want) {
						t.Errorf("error %q is not %q", err, want)
					}
				}
				if len(s.seen()) != test.attempts || time.Since(origin) > time.Hour {
					t.Errorf("%d calls in %v, want %d", len(s.seen()), time.Since(origin), test.attempts)
				}
				for _, call := range s.seen() {
					if call.Key != "shop/settle/19991231T235500Z" || !call.ScheduledAt.Equal(minute(-5)) {
						t.Errorf("called for %+v", call.Run)
					}
				}
			})
		})
	}
}

func TestRunOnceRefusesWhatIsNotOneTick(t *testing.T) {
	var s spy
	simulate(t, s.on(
		sundial.Task{Name: "daily", Cron: "0 0 2 * * *", TZ: "Europe/Berlin", Func: nothing},
		sundial.Task{Name: "shards", Cron: "@yearly", Shards: 2, Func: nothing},
		sundial.Task{Name: "per", Per: "order", Func: nothing},
		sundial.Task{Name: "each", Cron: "@yearly", On: sundial.OnEach, Func: nothing},
		sundial.Task{Name: "role", Cron: "@yearly", Role: "worker", Func: nothing},
	), func(t *testing.T, c cluster) {
		for _, test := range []struct {
			task string
			tick time.Time
			kind error
			text string
		}{
			{"nightly", origin, sundial.ErrNotFound, `no task "nightly"`},
			{"daily", origin, sundial.ErrInvalid, "the last one before it is 1999-12-31T02:00:00+01:00"},
			{"daily", minute(60), sundial.ErrInvalid, "has not come yet"},
			{"daily", time.Unix(-5, 0), sundial.ErrInvalid, "after 1970"},
			{"shards", origin, sundial.ErrInvalid, "Backfill"},
			{"per", origin, sundial.ErrInvalid, "RunInstance"},
			{"each", origin, sundial.ErrInvalid, "RunNow"},
			{"role", origin, sundial.ErrInvalid, "Config.Roles"},
		} {
			if err := c.RunOnce(test.task, test.tick); !errors.Is(err, test.kind) || !strings.Contains(err.Error(), test.text) {
				t.Errorf("%s at %v: error = %v, want %q", test.task, test.tick, err, test.text)
			}
		}
		if len(s.seen()) > 0 {
			t.Errorf("ran %+v", s.seen())
		}
	})
}

func TestRunOnceRepeatsNoSuccessUnlessAsked(t *testing.T) {
	var s spy
	simulate(t, s.on(sundial.Task{Name: "a", Cron: everyMinute, Func: onNodes(lockedLedger, nothing)}), func(t *testing.T, c cluster) {
		c.until(150 * time.Second)
		c.must(c.RunOnce("a", minute(1)))
		c.must(c.RunOnce("a", minute(1)))
		c.must(c.RunOnce("a", time.Time{}))
		c.must(c.RunOnce("a", minute(1), sundial.Again))
		c.until(190 * time.Second)
		s.expectCallers(t, "a", "1@cluster 2@cluster 1@once 2@once 1@once 3@cluster")
		if calls, r := s.seen(), c.History("a")[2]; calls[0].Key != calls[2].Key || !r.Once || r.Node != "once" || !r.ScheduledAt.Equal(minute(1)) {
			t.Errorf("keys %q and %q; record %+v", calls[0].Key, calls[2].Key, r)
		}
	})
}

func TestRunOnceTakesItsTickAndLeavesTheOthers(t *testing.T) {
	for catchup, want := range map[sundial.Catchup]string{
		sundial.CatchupAll:  "2@once 4@once 1@cluster 3@cluster 5@cluster",
		sundial.CatchupLast: "2@once 4@once 5@cluster",
	} {
		var s spy
		simulate(t, s.on(sundial.Task{Name: "a", Cron: everyMinute, Catchup: catchup, Func: working(time.Second)}), func(t *testing.T, c cluster) {
			c.stopAll()
			c.until(270 * time.Second)
			c.must(c.RunOnce("a", minute(2)))
			c.must(c.RunOnce("a", minute(4)))
			c.must(c.RunOnce("a", minute(4)))
			c.ExpectOutcomes("a", sundial.Succeeded, sundial.Succeeded)
			if why, err := c.Scheduler().Explain(t.Context(), "a", minute(4)); why.Reason != "succeeded" {
				t.Errorf("why = %+v, %v", why, err)
			}
			c.Add()
			c.until(330 * time.Second)
			s.expectCallers(t, "a", want)
			s.expectSafe(t)
			c.ExpectCount("a", sundial.Missed, 5-len(s.seen()))
		})
	}
}

func TestRunOnceAndTheClusterNeverOverlapOrRepeat(t *testing.T) {
	var s spy
	tasks := []sundial.Task{{Name: "a", Cron: everyMinute, Jitter: 20 * time.Second, Func: onNodes(working(20*time.Second), working(100*time.Second))}}
	simulate(t, s.on(tasks...), func(t *testing.T, c cluster) {
		c.until(59 * time.Second)
		c.must(c.RunOnce("a", minute(1))) // it waits for the tick, and is then ahead of the jitter
		c.until(4*time.Minute + 19*time.Second + 999*time.Millisecond)
		if c.RunningOn("a") == "" {
			t.Fatal("the cluster is not running the tick")
		}
		c.must(c.RunOnce("a", minute(4)))
		c.until(5*time.Minute + 19*time.Second + 999*time.Millisecond)
		first, second := c.startJob("job", tasks, "a", minute(-1)), c.startJob("job", tasks, "a", minute(-1))
		c.must(errors.Join(<-first.result, <-second.result))
		c.until(8*time.Minute + 50*time.Second)
		s.expectCallers(t, "a", "1@once 2@cluster 3@cluster 4@cluster 5@cluster -1@job 6@cluster 7@cluster 8@cluster")
		s.expectSafe(t)
	})
}

func TestRunOnceIsNoDeploy(t *testing.T) {
	var s spy
	simulate(t, s.on(sundial.Task{Name: "a", Cron: everyMinute, Func: nothing}), func(t *testing.T, c cluster) {
		c.until(5*time.Minute + time.Second)
		before, err := c.Scheduler().Cluster(t.Context())
		c.must(err)
		j := c.startJob("laptop", []sundial.Task{
			{Name: "renamed", Was: "a", Cron: everySecond, Func: working(30 * time.Second)},
			{Name: "new", Cron: everySecond, Func: lockedLedger},
		}, "renamed", minute(-1))
		c.Advance(20 * time.Second)
		during, err := c.Scheduler().Cluster(t.Context())
		c.must(err)
		all, err := c.Scheduler().Tasks(t.Context())
		c.must(err)
		if len(during.Nodes) != len(before.Nodes) || len(during.Problems) > 0 || len(all) != 1 || all[0].Schedule.Effective != everyMinute ||
			len(all[0].Open) != 1 || all[0].Open[0].NodeSilent || len(all[0].Problems) > 0 {
			t.Errorf("cluster %+v\ntasks %+v", during, all)
		}
		c.must(<-j.result)
		c.until(6*time.Minute + time.Second)
		c.ExpectCount("a", sundial.Succeeded, 7) // the laptop's HistoryCount of 2 has dropped none
		if audit, _ := c.Scheduler().Audit(t.Context(), 0, 10); len(audit) != 1 || audit[0].Action != "run" || audit[0].Actor != "laptop" {
			t.Errorf("audit trail %+v", audit)
		}
	})
}

func TestRunOnceKeepsItsRetriesAndDelaysTicks(t *testing.T) {
	var s spy
	simulate(t, s.on(sundial.Task{Name: "a", Cron: everyMinute, Retries: 2, Backoff: 50 * time.Second, Func: onNodes(nothing, lockedLedger)}), func(t *testing.T, c cluster) {
		c.until(10 * time.Second)
		c.refused(c.RunOnce("a", minute(-1)), errLedger)
		c.until(190 * time.Second)
		s.expectCallers(t, "a", "-1@once -1@once -1@once 1@cluster 2@cluster 3@cluster")
		s.expectSafe(t)
	})
}

func TestRunOnceHeedsOperators(t *testing.T) {
	var s spy
	tasks := []sundial.Task{
		{Name: "a", Cron: everyMinute, Func: working(time.Second)},
		{Name: "long", Func: working(time.Hour), Retries: 1},
		{Name: "waits", Func: lockedLedger, Retries: 1, Backoff: time.Hour},
	}
	simulate(t, s.on(tasks...), func(t *testing.T, c cluster) {
		ctx, operator := t.Context(), c.Scheduler()
		c.must(operator.Pause(ctx, "a", 0, sundial.Edit{}))
		c.until(190 * time.Second)
		c.refused(c.RunOnce("a", minute(2)), sundial.ErrBusy)
		c.must(c.RunOnce("a", minute(2), sundial.DespitePause))
		c.must(operator.Resume(ctx, "a", sundial.Edit{}))
		c.until(250 * time.Second)
		s.expectCallers(t, "a", "2@once 4@cluster")
		c.ExpectCount("a", sundial.Paused, 2)

		for _, task := range []string{"long", "waits"} {
			j := c.startJob("job", tasks, task, origin)
			c.Advance(5 * time.Second)
			c.must(operator.Cancel(ctx, task, "", sundial.Edit{}))
			c.refused(<-j.result, sundial.ErrCancelled)
		}
		c.ExpectOutcomes("long", sundial.Cancelled)
		c.must(operator.PauseAll(ctx, 0, sundial.Edit{}))
		c.refused(c.RunOnce("long", origin), sundial.ErrBusy)
	})
}

func TestAKilledRunOnceIsLeftToItsNextTry(t *testing.T) {
	for _, nodes := range []int{0, 2} {
		for name, first := range map[string]func(context.Context) error{"running": working(time.Hour), "waiting": lockedLedger} {
			t.Run(fmt.Sprint(name, nodes), func(t *testing.T) {
				task := sundial.Task{Name: "a", Cron: "@yearly", Retries: 1, Backoff: 10 * time.Second, Func: nothing}
				var s spy
				simulate(t, s.on(task), func(t *testing.T, c cluster) {
					task.Func = first
					j := c.startJob("job", []sundial.Task{task}, "a", origin)
					c.Advance(5 * time.Second)
					j.kill()
					c.Advance(time.Minute)
					if open := c.status("a").Open; len(open) > 0 != (nodes == 0) {
						t.Errorf("open: %+v", open)
					}
					c.must(c.RunOnce("a", origin))
					s.expectCallers(t, "a", "0@once")
					c.ExpectCount("a", sundial.Lost, 1)
				}, sundialtest.Nodes(nodes))
			})
		}
	}
}

func TestRunOnceDoesNotWaitForANodeThatIsNotThere(t *testing.T) {
	simulate(t, only(sundial.Task{Name: "a", Cron: everyMinute, Retries: 1, Backoff: time.Hour, Func: onNodes(lockedLedger, nothing)}), func(t *testing.T, c cluster) {
		c.until(70 * time.Second)
		c.stopAll()
		c.refused(c.RunOnce("a", minute(-1)), sundial.ErrBusy)
		c.must(c.Scheduler().Cancel(t.Context(), "a", "", sundial.Edit{}))
		c.must(c.RunOnce("a", minute(-1)))
		// The last two may begin in the same millisecond, and the history then orders them by tick.
		for _, outcome := range []sundial.Outcome{sundial.Failed, sundial.Cancelled, sundial.Succeeded} {
			c.ExpectCount("a", outcome, 1)
		}
	})
}

func TestRunOnceInAChain(t *testing.T) {
	var s spy
	tasks := []sundial.Task{{Name: "a", Cron: everyMinute, Func: onNodes(lockedLedger, nothing)}, {Name: "b", After: []string{"a"}, Func: nothing}}
	simulate(t, s.on(tasks...), func(t *testing.T, c cluster) {
		c.until(70 * time.Second)
		c.must(<-c.startJob("job", tasks[:1], "a", minute(1)).result) // its program lacks the follower
		c.Advance(5 * time.Second)
		s.expectCallers(t, "b", "1@cluster")

		c.stopAll()
		c.until(190 * time.Second)
		c.must(c.RunOnce("a", minute(2)))
		c.must(c.RunOnce("a", minute(3)))
		c.must(c.RunOnce("b", minute(2)))
		c.refused(c.RunOnce("b", minute(2).Add(time.Second)), sundial.ErrInvalid)
		c.Add()
		c.Advance(10 * time.Second)
		s.expectCallers(t, "b", "1@cluster 2@once 3@cluster")
	})
}

func TestRunOnceWaitsForItsGroup(t *testing.T) {
	var s spy
	simulate(t, s.on(
		sundial.Task{Name: "a", Cron: "10 0 0 * * *", Group: "partner", Func: working(time.Minute)},
		sundial.Task{Name: "b", Group: "partner", Func: nothing},
	), func(t *testing.T, c cluster) {
		c.until(20 * time.Second)
		c.must(c.RunOnce("b", origin))
		if calls := s.seen(); len(calls) != 2 || calls[1].started.Before(origin.Add(70*time.Second)) {
			t.Errorf("calls: %+v", calls)
		}
	})
}

func TestRunOnceOnARunningScheduler(t *testing.T) {
	var s spy
	simulate(t, s.on(sundial.Task{Name: "a", Cron: everyMinute, Func: working(time.Second)}), func(t *testing.T, c cluster) {
		c.until(30 * time.Second)
		c.must(c.SchedulerOf("node1").RunOnce(t.Context(), "a", minute(-1)))
		c.until(70 * time.Second)
		c.expectSeconds("a", -60, 60)
		c.expectHealth("node1", "")
	}, sundialtest.Nodes(1), sundialtest.Configure(func(config *sundial.Config) { config.Placement = sundial.Leader }))
}

// With only Jobs, no node ever moves the cursor.
func TestRunOnceAloneKeepsABoundedRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s spy
		config := sundial.Config{App: "shop", Store: memstore.New(), Logger: slog.New(slog.DiscardHandler)}
		scheduler, err := sundial.New(config, s.on(sundial.Task{Name: "a", Cron: everySecond, Func: nothing})())
		if err != nil {
			t.Fatal(err)
		}
		runLatest := func() {
			if err := scheduler.RunOnce(t.Context(), "a", time.Time{}); err != nil {
				t.Fatal(err)
			}
		}
		// taken makes it look as if Jobs had run that many ticks after the first, but for the fourth. It returns how many are noted.
		taken := func(count int) (noted int) {
			err := storage.New(config.Store, "shop", time.Second).EditTask(t.Context(), "a", func(state *policy.State, _ error, _ *backend.Write) error {
				for n := range count {
					if tick := state.Shared.Cursor + policy.Millis(n+1)*1000; n != 3 {
						state.Shared.Taken = append(state.Shared.Taken, policy.Taken{Tick: tick, At: tick})
					}
				}
				noted = len(state.Shared.Taken)
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
			return noted
		}
		runLatest()
		taken(1000)
		time.Sleep(1000 * time.Second)
		for range 10 {
			time.Sleep(time.Second)
			runLatest()
		}
		history, err := scheduler.History(t.Context(), "a")
		missed := slices.DeleteFunc(history, func(r sundial.Record) bool { return r.Outcome != sundial.Missed })
		if len(s.seen()) != 11 || taken(0) != 1000 || len(missed) != 1 || missed[0].Count != 1 {
			t.Errorf("%d calls; %d ticks noted; missed %+v; %v", len(s.seen()), taken(0), missed, err)
		}
	})
}

func TestRunOnceBesideAnOwnerThatKeepsItsMutex(t *testing.T) {
	var s spy
	simulate(t, s.on(sundial.Task{Name: "a", Cron: everySecond, Func: onNodes(working(300*time.Millisecond), working(20*time.Second))}), func(t *testing.T, c cluster) {
		c.until(5 * time.Second)
		c.must(c.RunOnce("a", minute(-1)))
		c.until(time.Minute + 500*time.Millisecond)
		for n, call := range slices.DeleteFunc(s.seen(), func(c call) bool { return c.Node == "once" })[:25] {
			if !call.ScheduledAt.Equal(origin.Add(time.Duration(n+1) * time.Second)) {
				t.Fatalf("a tick that fell due meanwhile was lost before %v", call.ScheduledAt)
			}
		}
		s.expectSafe(t)
	})
}

func TestRunOnceFindsTheGapBetweenFrequentRuns(t *testing.T) {
	var s spy
	tasks := []sundial.Task{{Name: "a", Cron: everySecond, Func: onNodes(working(900*time.Millisecond), nothing)}}
	simulate(t, s.on(tasks...), func(t *testing.T, c cluster) {
		c.until(5 * time.Second)
		j := c.startJob("job", tasks, "a", minute(-1))
		defer time.AfterFunc(2*time.Minute, j.cancel).Stop()
		c.must(<-j.result)
		c.Advance(3 * time.Second)
		s.expectSafe(t)
	})
}

func TestRunOnceThroughALossOfData(t *testing.T) {
	var s spy
	tasks := []sundial.Task{{Name: "a", Cron: "@yearly", Func: working(time.Minute)}}
	simulate(t, s.on(tasks...), func(t *testing.T, c cluster) {
		j := c.startJob("job", tasks, "a", origin)
		c.Advance(5 * time.Second)
		c.WipeStore()
		c.must(<-j.result)
		c.must(c.RunOnce("a", origin))
		s.expectCallers(t, "a", "0@job")
	})
}

func TestRunOnceLeavesAloneAStoreThatItCannotUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link := faulty.NewServer("shop").Connect()
		config, tasks := sundial.Config{App: "shop", Store: link}, []sundial.Task{{Name: "a", Func: lockedLedger}}
		store := storage.New(link, "shop", time.Second)
		_, err := store.EditApp(t.Context(), func(app *policy.App, _ *backend.Write) error {
			app.Builds = map[string]policy.Millis{"of format 1": 1}
			return nil
		})
		if err := errors.Join(err, sundial.RunOnce(t.Context(), config, tasks, "a", origin)); !errors.Is(err, sundial.ErrBusy) {
			t.Errorf("on an older release's data: %v", err)
		}
		if app, err := store.ReadApp(t.Context()); err != nil || app.Format == backend.Format {
			t.Errorf("format %d, %v", app.Format, err)
		}
		link.Set(faulty.Cut)
		if err := sundial.RunOnce(t.Context(), config, tasks, "a", origin); err == nil || errors.Is(err, errLedger) || errors.Is(err, sundial.ErrBusy) {
			t.Errorf("with the store down: %v", err)
		}
	})
}
