package runner

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/catalog"
	"github.com/sundial-cron/sundial/runtime/internal/harness/faulty"
	"github.com/sundial-cron/sundial/runtime/internal/harness/parts"
	"github.com/sundial-cron/sundial/runtime/internal/membership"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// A bench is a runner that has joined a cluster of one. It has no instances until the test adds its task.
type bench struct {
	*Runner
	link  *faulty.Link
	task  []catalog.Instance
	calls atomic.Int32
}

func newBench(t *testing.T, task spec.Task, call func(context.Context) error) *bench {
	t.Helper()
	server := faulty.NewServer(parts.App)
	b := &bench{link: server.Connect()}
	env := parts.Env("me", b.link)
	task.Name = "t"
	tasks, faults := catalog.New(env.Store, []catalog.Declaration{{Task: task, Call: func(ctx context.Context) error {
		b.calls.Add(1)
		return call(ctx)
	}}}, catalog.Options{Schedules: env.Schedules, HostOnUTC: true})
	if faults != nil {
		t.Fatal(faults)
	}
	member := membership.New(env, membership.Reader{Store: env.Store, Builds: tasks, Lease: env.Lease}, b.link, time.Now)
	b.Runner = New(context.Background(), env, member)
	_, err := member.Connect(t.Context(), b.Runner)
	parts.Check(t, err)
	snapshot, err := tasks.Register(t.Context(), env.ID, nil, env.Clock.Now())
	parts.Check(t, err)
	parts.Check(t, member.Join(t.Context(), snapshot.App, snapshot.Build))
	parts.Run(t, member.Run)
	parts.Run(t, b.Run)
	t.Cleanup(func() { parts.Check(t, b.Drain(0)) })
	b.task = snapshot.Instances
	return b
}

func (b *bench) add(t *testing.T) {
	t.Helper()
	parts.Check(t, b.Add(t.Context(), b.task))
}

func (b *bench) edit(t *testing.T, change func(*policy.State)) {
	t.Helper()
	parts.Check(t, parts.Env("other", b.link.Server.Connect()).Store.EditTask(t.Context(), "t", func(state *policy.State, _ error, _ *backend.Write) error {
		change(state)
		return nil
	}))
}

func (b *bench) stored(t *testing.T) (stored policy.State) {
	t.Helper()
	b.edit(t, func(state *policy.State) { stored = *state })
	return stored
}

func (b *bench) expectCalls(t *testing.T, want int32) {
	t.Helper()
	if got := b.calls.Load(); got != want {
		t.Fatalf("%d calls by %s, want %d", got, time.Now().Format("04:05.000"), want)
	}
}

// until sleeps until so long after the start of fake time.
func until(d time.Duration) {
	time.Sleep(time.Until(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Add(d)))
}

func succeed(context.Context) error { return nil }

func TestAnInstanceRunsOnlyWhileItIsAdded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, spec.Task{Every: "10s"}, succeed)
		until(15 * time.Second)
		b.add(t)
		until(35 * time.Second)
		b.expectCalls(t, 2)

		b.Remove(b.task)
		until(65 * time.Second)
		b.expectCalls(t, 2)
		if owned, _ := b.Load(); owned != 0 || b.Instance("t") != nil || len(b.Instances()) != 0 {
			t.Errorf("it still has the instance, and owns %d", owned)
		}

		b.add(t) // the latest tick is caught up
		until(75 * time.Second)
		b.expectCalls(t, 4)
	})
}

func TestAnAttemptOutlivesItsInstance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, spec.Task{Every: "10s"}, func(ctx context.Context) error {
			time.Sleep(25 * time.Second)
			return ctx.Err()
		})
		b.add(t)
		until(11 * time.Second)
		b.Remove(b.task)
		until(15 * time.Second)
		b.add(t)
		until(36 * time.Second)
		b.expectCalls(t, 1)
		if last := b.stored(t).Last; last == nil || last.Outcome != policy.Succeeded {
			t.Errorf("recorded %+v", last)
		}
		until(41 * time.Second)
		b.expectCalls(t, 2)
		until(66 * time.Second)
	})
}

func TestDrainFindsTheAttemptOfARemovedInstance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cause error
		t.Cleanup(func() { // after the bench has drained
			if !errors.Is(cause, ErrShutdown) {
				t.Errorf("the attempt ended with %v", cause)
			}
		})
		b := newBench(t, spec.Task{Every: "10s"}, func(ctx context.Context) error {
			<-ctx.Done()
			cause = context.Cause(ctx)
			return cause
		})
		b.add(t)
		until(11 * time.Second)
		b.Remove(b.task)
	})
}

func TestATurnThatLostItsMutexLeavesAnOpenRunAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, spec.Task{Every: "1h"}, succeed)
		b.add(t)
		until(time.Minute)
		i, state := b.Instance("t"), b.stored(t)
		state.Shared.Run = &policy.Record{Outcome: policy.Running, Started: state.Shared.Cursor, Attempt: 1, NodeID: "silent"}
		i.attempt = newAttempt(i)
		defer func() { i.attempt = nil }()
		if !b.nextStep(i, &state).Changed {
			t.Fatal("with the mutex, it should give up the run of a node that is gone")
		}
		if i.attempt.MutexLost(); b.nextStep(i, &state).Changed {
			t.Error("it gave the run up, though that may hold the mutex now")
		}
	})
}

func TestAClaimDoesNotStartAfterALossOfData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, spec.Task{Every: "1h"}, succeed)
		b.add(t)
		until(10 * time.Second)
		now := b.env.Clock.Now()
		a := newAttempt(b.Instance("t"))
		defer a.end()
		a.run = &policy.Record{Started: now, Attempt: 2}
		if !b.mayStart(a) {
			t.Fatal("it may not start on a sound store")
		}
		b.link.Server.Wipe()
		if time.Sleep(time.Second); b.mayStart(a) {
			t.Error("it may start, though the record that it was decided from may be an old one")
		}
	})
}
