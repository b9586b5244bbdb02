// Package once runs one tick of one task in this process, for Scheduler.RunOnce.
//
// The process joins the roster as a guest: a node with no build, to which placement gives nothing. So the cluster
// can tell whether it is alive, and a move waits for it. Its runner has one instance, which goes through the
// same guard as any other. policy/once.go has the decisions.
package once

import (
	"context"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/catalog"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/inspect"
	"github.com/sundial-cron/sundial/runtime/internal/lifecycle"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
	"github.com/sundial-cron/sundial/runtime/internal/report"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// A Request names the tick to run. The zero Tick is the latest one.
type Request struct {
	Task                string
	Tick                time.Time
	Again, DespitePause bool
}

// A call is one call of [Run]. Only its goroutine uses it.
type call struct {
	Request
	config   lifecycle.Config
	reporter report.Reporter
	own      *catalog.Task
	tick     clock.Millis
}

// Run returns the run's error, nil if there was nothing to do, or why the tick was not run.
func Run(ctx context.Context, config lifecycle.Config, reporter report.Reporter, request Request) error {
	c := &call{Request: request, config: config, reporter: reporter}
	task, err := c.resolve(ctx)
	if err != nil {
		return err
	}
	if task.Plan.LeavesOut(c.tick) {
		c.log("the task's calendar leaves this tick out, so it is not run")
		return nil
	}
	if ask, err := c.look(ctx, task); ask == nil {
		return err
	}
	g, err := join(ctx, config, c.instance(task))
	if err != nil {
		return err
	}
	return g.leave(ctx, c.serve(ctx, g))
}

// serve asks for the tick until the guest has claimed it, and then waits for the run's end.
func (c *call) serve(ctx context.Context, g *guest) error {
	for pause := wait.Backoff(0); !g.finished(); pause = wait.Backoff(pause) {
		if !g.claimed() {
			if over, err := c.ask(ctx, g); over {
				return err
			}
		}
		// At a steady pace, every look could fall within a run of a frequent task.
		if err := g.wait(ctx, wait.Jitter(pause)); err != nil {
			return err
		}
	}
	return nil
}

// ask reads the task afresh, and passes the request to the runner unless the call is over.
func (c *call) ask(ctx context.Context, g *guest) (over bool, err error) {
	task, err := c.reporter.One(ctx, c.Task)
	var ask *policy.Once
	if err == nil {
		ask, err = c.look(ctx, task)
	}
	switch {
	case g.claimed(): // since the last request, so what was read may be its own doing
	case ask == nil:
		return true, err
	case !ask.Served || task.State.Shared.Run == nil: // otherwise the task's owner sees to the open run
		g.instance.Ask(*ask)
	}
	return false, nil
}

// look returns what to ask of the runner, or nil if the tick is not to be run.
func (c *call) look(ctx context.Context, task *inspect.Task) (*policy.Once, error) {
	if err := usable(task); err != nil {
		return nil, err
	}
	switch outcome, err := c.reporter.OutcomeOf(ctx, task, c.tick); {
	case err != nil:
		return nil, err
	case outcome == policy.Succeeded && !c.Again:
		c.log("this tick has succeeded already, so it is not run again")
		return nil, nil
	}
	open, key := task.State.Shared.Run, task.Plan.Key
	paused := task.State.Control.PauseNow(task.Now) != nil || task.App.Control.PauseNow(task.Now) != nil
	switch {
	case paused && !c.DespitePause:
		return nil, refusal.Busy("task %q is paused: resume it, or pass sundial.DespitePause", c.own.Name)
	case (task.Orphaned || task.Roster.RoleMissing(key)) && open != nil && open.Outcome == policy.Waiting &&
		open.Details().Guest == nil && open.Details().CancelledBy == "":
		return nil, refusal.Busy("run %s of task %q is waiting for a node, and there is none: start one, or cancel that run", open.RunID(), c.own.Name)
	}
	served := task.Roster.Owner(key) != nil
	return &policy.Once{Tick: c.tick, Seen: &task.State, DespitePause: c.DespitePause, Served: served, Root: task.Plan.Root}, nil
}

// usable refuses a store from which nothing may be run now.
func usable(task *inspect.Task) error {
	switch app := task.App; {
	case task.AppDamage != nil:
		return task.AppDamage
	case task.Damage != nil:
		return task.Damage
	case app.Move.BarsClaims():
		return errMoving
	case app.Format < backend.Format && !app.NeverJoined(): // joining would upgrade it, and shut its nodes out
		return refusal.Busy("the app's data is that of an older release of Sundial: deploy this release first")
	}
	return nil
}

// instance returns this program's task under the cluster's key for it.
func (c *call) instance(task *inspect.Task) catalog.Instance {
	def := c.own.Definition
	def.Key = task.Plan.Key
	// This program may lack the followers that the cluster has.
	def.HasFollowers = def.HasFollowers || task.Plan.HasFollowers || task.State.Verdicts != nil
	return catalog.Instance{Task: c.own, Definition: &def}
}

func (c *call) log(message string) {
	c.config.Env.Log.Info(message, "task", c.own.Name, "tick", c.tick.Time())
}
