package sundial

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

const (
	maxErrorBytes = 4 << 10
	maxStackBytes = 16 << 10
)

// An attempt is one call of a task's function on this node. It is also that call's context.
type attempt struct {
	context.Context
	cancel context.CancelCauseFunc

	node            *node
	task            *task
	run             *policy.Record // as it was claimed
	previousSuccess clock.Millis
	lock            backend.Lock // nil under on=each
	output          output
	ending          policy.Ending

	interrupted atomic.Int64 // when it was first cancelled
	attending   atomic.Bool
	long        *time.Timer
}

type attemptKey struct{}

// newAttempt has the watchdog keep the lock, if there is one.
func newAttempt(t *task, lock backend.Lock) *attempt {
	x := &attempt{node: t.node, task: t, lock: lock}
	x.Context, x.cancel = context.WithCancelCause(t.node.base)
	if lock != nil {
		t.watchdog.Start(lock, x)
	}
	return x
}

// guarded reports whether the mutex has been held all along. Safe alone would not do: a late
// renewal can make it true again after the alarm has cancelled the context.
func (x *attempt) guarded() bool { return (x.lock == nil || x.task.watchdog.Safe()) && x.Err() == nil }

// Value lets RunFrom find the attempt.
func (x *attempt) Value(key any) any {
	if key == (attemptKey{}) {
		return x
	}
	return x.Context.Value(key)
}

// perform is the built-in advice: it logs, times and recovers the function, and sets the
// attempt's ending however it ends.
func (x *attempt) perform() {
	n := x.node
	var ctx context.Context = x
	if args := x.run.Details().Args; len(args) > 0 {
		ctx = withArgs(ctx, args)
	}
	if timeout := x.task.def.Timeout; timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, timeout.Duration(), ErrTimeout)
		defer stop()
	}
	x.show()

	ending := &x.ending
	*ending = policy.Ending{Fence: x.run.Fence, Started: n.clock.Now(), Outcome: policy.Failed, Error: "the function called runtime.Goexit"}
	started := time.Now()
	defer func() {
		if value := recover(); value != nil {
			ending.Error, ending.Stack = fmt.Sprint("panic: ", value), policy.Cut(string(debug.Stack()), maxStackBytes)
		}
		x.hide()
		ending.Took, ending.Error = time.Since(started), policy.Cut(ending.Error, maxErrorBytes)
		ending.Output, _ = x.output.take()
		x.logEnding()
	}()
	err := x.task.job.call(ctx)
	cause := context.Cause(ctx)
	ending.Outcome, ending.Error = outcomeOf(err, cause)
	ending.Shutdown = ending.Outcome == policy.Lost && errors.Is(cause, ErrShutdown)
}

// outcomeOf trusts a function that returns nil: it finished its work, whatever became of its context.
func outcomeOf(err, cause error) (policy.Outcome, string) {
	if err == nil {
		return policy.Succeeded, ""
	}
	if cause == nil {
		return policy.Failed, err.Error()
	}
	text := cause.Error()
	if !errors.Is(err, cause) && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		text += ": " + err.Error()
	}
	switch {
	case errors.Is(cause, ErrTimeout):
		return policy.TimedOut, text
	case errors.Is(cause, ErrCancelled) || errors.Is(cause, ErrReplaced):
		return policy.Cancelled, text
	}
	return policy.Lost, text
}

// show makes the attempt known on this node.
func (x *attempt) show() {
	n, t := x.node, x.task
	t.running.Store(x)
	t.job.inFunction.Store(true)
	if n.cancelling.Load() {
		x.interrupt(ErrShutdown)
	}
	if t.def.Overlap == policy.Replace || t.calls.Load() > 1 {
		n.wakeNow(t)
	}
	x.logStart()
	n.running.Add(1)
	if n.heart.pushed { // such a node seldom beats, so it must say when a long run changes its load
		x.long = time.AfterFunc(time.Second, n.loadMoved)
	}
}

func (x *attempt) hide() {
	x.task.running.Store(nil)
	x.task.job.inFunction.Store(false)
	x.node.running.Add(-1)
	if x.long != nil && !x.long.Stop() {
		x.node.loadMoved()
	}
}

func (n *node) loadMoved() {
	n.heart.loadMoved.Store(true)
	n.heart.poked.raise()
}

// interrupt cancels the attempt, and reports whether that is the first time.
func (x *attempt) interrupt(cause error) bool {
	x.cancel(cause)
	return x.interrupted.CompareAndSwap(0, int64(x.node.clock.Now()))
}

// WantsMutex implements watchdog.Holder. While it only waits for the store, a node that is cut
// off from it must not keep the task from the others.
func (x *attempt) WantsMutex() bool { return x.task.running.Load() == x || !x.node.cutOff() }

// MutexLost implements watchdog.Holder.
func (x *attempt) MutexLost() {
	if x.interrupt(ErrMutexLost) && x.task.running.Load() == x {
		x.node.log.Warn("cancelling a run because its mutex may be lost", "task", x.task.def.Name, "tick", x.run.Tick.Time())
		x.node.emit(Event{Kind: EventMutexLost, Record: publicRecord(x.task.def.Name, x.run)})
	}
}

// LockServerAnswered implements watchdog.Holder.
func (x *attempt) LockServerAnswered(err error) { x.node.lockServerAnswered(err) }

// attendSoon does, beside the running function, what its task was woken for.
func (x *attempt) attendSoon() {
	n := x.node
	if x.attending.Swap(true) {
		n.table.Wake(&x.task.slot, n.clock.Now()+backoff(0))
		return
	}
	n.busy.Add(1)
	go func() {
		defer n.workDone()
		defer x.attending.Store(false)
		x.attend()
	}()
}

// attend publishes the attempt's output, and cancels it if an operator or the next tick says so.
func (x *attempt) attend() {
	n, t := x.node, x.task
	output, changed := x.output.take()
	_, err := n.update(t, n.stopped, func(state *policy.State) policy.Step {
		if !changed {
			return policy.Step{State: *state}
		}
		return policy.Report(state, n.planFor(t), x.run.Fence, output, n.clock.Now())
	})
	if err != nil {
		n.log.Error("could not record a run", "task", t.def.Name, "error", err)
	}
	if t.running.Load() != x {
		n.wakeNow(t) // what was just loaded is the next turn's business
		return
	}
	switch reason, again := policy.Interrupt(new(t.known()), n.planFor(t), x.run.Fence, n.clock.Now()); reason {
	case policy.Superseded:
		x.MutexLost()
	case policy.CancelRequested:
		x.interrupt(ErrCancelled)
	case policy.Replaced:
		x.interrupt(ErrReplaced)
	case policy.CarryOn:
		n.table.Wake(&t.slot, again)
	}
}
