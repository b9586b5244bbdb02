package once

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/catalog"
	"github.com/sundial-cron/sundial/runtime/internal/health"
	"github.com/sundial-cron/sundial/runtime/internal/hooks"
	"github.com/sundial-cron/sundial/runtime/internal/lifecycle"
	"github.com/sundial-cron/sundial/runtime/internal/membership"
	"github.com/sundial-cron/sundial/runtime/internal/node"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
	"github.com/sundial-cron/sundial/runtime/internal/runner"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// joinTimeout ends the wait for a move that began just before the guest joined.
const joinTimeout = time.Minute

var errMoving = refusal.Busy("the app is moving to another store: try again there, once the move is done")

// A guest is the parts of a node, for one run.
type guest struct {
	env      node.Env
	member   *membership.Member
	runner   *runner.Runner
	instance *runner.Instance
	drain    time.Duration

	recorded  wait.Signal
	failed    chan error // from the loops
	stopLoops func()

	mu      sync.Mutex
	attempt attempt        // the last
	record  *policy.Record // the last that this guest wrote of its run
}

// An attempt is what is known of one call of the function.
type attempt struct {
	number   int // zero before the first
	returned bool
	err      error
}

// join enters the roster, and starts the heartbeat and the runner.
func join(ctx context.Context, config lifecycle.Config, instance catalog.Instance) (*guest, error) {
	g := &guest{env: config.Env, drain: config.Drain, recorded: wait.NewSignal(), failed: make(chan error, 2)}
	g.env.ID, g.env.Health, g.env.Hooks = node.NewID(), health.NewBoard(g.env.Log), hooks.NewList(g.env.Log)
	g.env.Hooks.Add(g.noteRecord)
	g.env.Hooks.Add(config.Env.Hooks.Emit)
	config.Cluster.NeedsLeader, config.Cluster.Outage = false, new(membership.Outage)
	g.member = membership.New(&g.env, config.Cluster, config.Locker, config.Now)
	g.runner = runner.New(context.WithoutCancel(ctx), &g.env, g.member)
	instance.Guest, instance.Task = g.env.ID, &catalog.Task{Call: g.observed(instance.Task.Call), Excepts: instance.Task.Excepts}

	unwatch := g.member.Watch()
	if err := g.enter(ctx, instance); err != nil {
		unwatch()
		return nil, err
	}
	// The loops outlive ctx, since a run that is cancelled must still be recorded.
	loopsCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var loops sync.WaitGroup
	loops.Go(func() { g.failed <- g.runner.Run(loopsCtx) })
	loops.Go(func() { g.failed <- g.member.Run(loopsCtx) })
	g.stopLoops = func() {
		stop()
		loops.Wait()
		unwatch()
	}
	return g, nil
}

func (g *guest) enter(ctx context.Context, instance catalog.Instance) error {
	ctx, cancel := context.WithTimeoutCause(ctx, joinTimeout, errMoving)
	defer cancel()
	if _, err := g.member.Connect(ctx, g.runner); err != nil {
		return err
	}
	app, err := g.env.Store.ReadApp(ctx)
	if err != nil {
		return err
	}
	if g.instance, err = g.runner.AddGuest(ctx, instance); err != nil {
		return err
	}
	return g.member.Join(ctx, &app, policy.GuestBuild)
}

// observed keeps the function's error, which the store has only as text.
func (g *guest) observed(call func(context.Context) error) func(context.Context) error {
	note := func(a attempt) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.attempt = a
	}
	return func(ctx context.Context) error {
		number := runner.AttemptFrom(ctx).Facts().Attempt
		note(attempt{number: number})
		err := call(ctx)
		note(attempt{number, true, withCause(err, context.Cause(ctx))})
		return err
	}
}

// withCause adds to a function's error why its context had ended. Like the runner, it trusts one that skips.
func withCause(err, cause error) error {
	if directed, ok := errors.AsType[*runner.Directed](err); err == nil || ok && directed.Skipped {
		return nil
	}
	return because(cause, err)
}

// because returns an error that is both of these, either of which may be nil.
func because(cause, err error) error {
	switch {
	case err == nil:
		return cause
	case cause == nil || errors.Is(err, cause):
		return err
	}
	return fmt.Errorf("%w: %w", cause, err)
}

func (g *guest) noteRecord(e hooks.Event) {
	if e.Kind == hooks.Recorded && e.Record.RunsFor(g.env.ID) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.record = e.Record
		g.recorded.Raise()
	}
}

// claimed reports whether the guest has, or has had, the run.
func (g *guest) claimed() bool {
	state := g.instance.Record().State()
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.attempt.number > 0 || g.record != nil || state.Shared.Run.RunsFor(g.env.ID) || state.Last.RunsFor(g.env.ID)
}

// finished reports whether the run has ended, even if another node has recorded that.
func (g *guest) finished() bool {
	return g.claimed() && !g.instance.Record().State().Shared.Run.RunsFor(g.env.ID)
}

// wait returns after d or a record of the run. An error says that the guest must stop.
func (g *guest) wait(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-g.member.Evicted():
		return errMoving
	case err := <-g.failed:
		return err
	case <-g.recorded:
	case <-time.After(d):
	}
	return nil
}

// leave ends what is left of the run, and returns its result. stopped is why the guest does not wait for its end, or nil.
func (g *guest) leave(ctx context.Context, stopped error) error {
	stuck := g.runner.DrainGuest(ctx, g.instance, g.drain)
	g.stopLoops()
	g.member.Leave(context.WithoutCancel(ctx))
	if stuck != nil || !g.claimed() {
		return because(stopped, stuck)
	}
	err := g.result()
	if err == nil {
		return nil
	}
	return because(stopped, err)
}

// result returns the last attempt's error, and why no other followed it if one should have.
func (g *guest) result() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	last, record := g.attempt, g.record
	switch {
	case last.returned && last.err == nil:
		return nil
	case record == nil && !last.returned:
		return errors.New("the run's outcome was not recorded")
	case record == nil:
		return last.err
	case record.Details().CancelledBy != "":
		return because(runner.ErrCancelled, last.err)
	case !last.returned: // it panicked, or was never called
		return errors.New(record.Details().Error)
	}
	return last.err
}
