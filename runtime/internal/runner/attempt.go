package runner

import (
	"context"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/safefmt"
)

const (
	maxErrorBytes = 4 << 10
	maxStackBytes = 16 << 10
	longRun       = time.Second
)

// An Attempt is one call of a task's function on this node. It is also that call's context.
type Attempt struct {
	context.Context
	cancel context.CancelCauseFunc

	runner          *Runner
	instance        *Instance
	run             *policy.Record // as it was claimed
	previousSuccess clock.Millis
	zone            string
	watched         bool  // it has a mutex of the lock server, not the task's LocalMutex
	lockedBeside    int64 // the fence of the run that was known to be open when it took its mutex
	output          output
	result          policy.Result
	keepMutex       bool // see policy.Step.KeepMutex
	unconfirmed     bool // the store may have lost data before its claim; see Runner.confirm
	suspended       bool // it is a run with shards, which another node is to carry on with

	interrupted   atomic.Int64 // when it was first cancelled
	checkpointed  atomic.Bool
	syncing       atomic.Bool
	reservedUntil atomic.Int64 // as the store has confirmed it
	renewAt       clock.Millis // belongs to sync
}

type attemptKey struct{}

// newAttempt returns the attempt of a turn that has its mutex, and has the watchdogs renew that and its group's slot.
func newAttempt(i *Instance) *Attempt {
	a := &Attempt{runner: i.runner, instance: i, watched: !i.held.Empty()}
	a.Context, a.cancel = context.WithCancelCause(i.runner.base)
	if a.watched {
		term, firstRenewal := i.held.Timing()
		i.watchdog.StartWith(&i.held, a, term, firstRenewal)
	}
	if l := i.limits; l.hasSlot() {
		l.slotWatchdog.Start(l.slotLock, slotHolder{a})
	}
	return a
}

// end cancels the context and stops the watchdogs.
func (a *Attempt) end() {
	a.cancel(nil)
	if l := a.instance.limits; l.hasSlot() {
		l.slotWatchdog.Stop()
	}
	if a.watched {
		a.instance.watchdog.Stop()
	}
}

// AttemptFrom returns the attempt that ctx belongs to, or nil.
func AttemptFrom(ctx context.Context) *Attempt {
	a, _ := ctx.Value(attemptKey{}).(*Attempt)
	return a
}

// Value lets [AttemptFrom] find the attempt.
func (a *Attempt) Value(key any) any {
	if key == (attemptKey{}) {
		return a
	}
	return a.Context.Value(key)
}

// Facts are what a function may know about its attempt.
type Facts struct {
	*policy.Record
	Task, Instance, ID, Key string
	Zone                    *time.Location
	PreviousSuccess         clock.Millis
	Shard, Shards           int
}

// Facts describes the attempt.
func (a *Attempt) Facts() Facts {
	env, i, id := a.runner.env, a.instance, a.run.RunID()
	facts := Facts{
		Record: a.run, Task: i.Definition.Name, Instance: i.PerID, ID: id, Key: i.RunKey(env.Store.Name, env.Name, id, a.run),
		Zone: env.Schedules.Zone(a.zone), PreviousSuccess: a.previousSuccess,
	}
	if facts.Shards = a.run.Details().Shards; facts.Shards > 0 {
		facts.Instance, facts.Shard = "", policy.ShardNumber(i.PerID)
	}
	if a.run.Trigger == policy.Backfill && facts.PreviousSuccess >= a.run.Tick {
		facts.PreviousSuccess = 0
	}
	return facts
}

// Draining is closed when the node begins to shut down.
func (a *Attempt) Draining() <-chan struct{} { return a.runner.draining }

// call is the built-in advice: it logs, times and recovers the function, and sets the
// attempt's result however it ends.
func (a *Attempt) call() {
	if a.run.Detail != nil && a.run.Detail.Began != 0 {
		a.gatherShards()
		return
	}
	var ctx context.Context = a
	if args := a.run.Details().Args; len(args) > 0 {
		ctx = WithArgs(ctx, args)
	}
	if timeout := a.instance.Definition.Timeout; timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, timeout.Duration(), ErrTimeout)
		defer stop()
	}
	a.register()

	result := &a.result
	*result = policy.Result{Fence: a.run.Fence, Started: a.runner.env.Clock.Now(), Outcome: policy.Failed, Error: "the function called runtime.Goexit"}
	started := time.Now()
	defer func() {
		if value := recover(); value != nil {
			result.Error, result.Stack = "panic: "+safefmt.Sprint(value), policy.Cut(string(debug.Stack()), maxStackBytes)
		}
		a.unregister()
		result.Took, result.Error = time.Since(started), policy.Cut(result.Error, maxErrorBytes)
		result.Output, _ = a.output.take()
		a.logResult()
	}()
	err := a.instance.Task.Call(ctx)
	judge(result, err, context.Cause(ctx))
}

// register lets the rest of the node find the attempt, to cancel it.
func (a *Attempt) register() {
	r, i := a.runner, a.instance
	a.reservedUntil.Store(int64(a.run.ReservedUntil))
	a.renewAt = a.run.Started + r.env.Lease
	i.running.Store(a)
	if r.cancelling.Load() {
		a.interrupt(ErrShutdown)
	}
	if i.Definition.Overlap == policy.Replace || a.run.Detail != nil && a.run.Detail.CancelledBy != "" || i.wakes.Load() > 1 {
		i.Wake()
	}
	a.announceStart()
	i.countRunning(1)
	if i.longRun == nil {
		i.longRun = time.AfterFunc(longRun, i.runsLong)
	} else {
		i.longRun.Reset(longRun)
	}
}

func (i *Instance) countRunning(change int64) {
	if i.runner.running.Add(change); i.PerID != "" {
		i.feed.running.Add(change)
	}
}

// runsLong starts the syncs that keep the attempt's reservation. Most attempts end before then.
func (i *Instance) runsLong() {
	i.runner.member.LoadChanged()
	i.Wake()
}

func (a *Attempt) unregister() {
	a.instance.running.Store(nil)
	a.instance.countRunning(-1)
	if !a.instance.longRun.Stop() {
		a.runner.member.LoadChanged()
	}
}

// inFunction reports whether the function has been called and has not returned.
func (a *Attempt) inFunction() bool { return a.instance.running.Load() == a }
