package once

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/inspect"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// This file turns a request into a task and a tick, or refuses it.

// maxEarly is how long a tick that has not come is waited for. The caller's clock may be ahead of the store's.
const maxEarly = time.Minute

// resolve sets the call's own task and its tick, and returns the task as the cluster has it once that tick has come.
func (c *call) resolve(ctx context.Context) (*inspect.Task, error) {
	if c.own = c.config.Catalog.Task(spec.FoldName(strings.TrimSpace(c.Task))); c.own == nil {
		return nil, refusal.NotFound("this program has no task %.255q", c.Task)
	}
	if role := c.own.Role; role != "" && !slices.Contains(c.config.Env.Roles, role) {
		return nil, refusal.Invalid("task %q has role=%s, which is not in Config.Roles", c.own.Name, role)
	}
	for {
		task, err := c.reporter.One(ctx, c.Task)
		if err != nil {
			return nil, err
		}
		if err := runnable(&c.own.Definition, task.Plan.Definition); err != nil {
			return nil, err
		}
		if c.tick, err = c.chooseTick(ctx, task); err != nil || c.tick <= task.Now {
			return task, err
		}
		if !wait.Sleep((c.tick - task.Now).Duration(), ctx.Done()) {
			return nil, context.Cause(ctx)
		}
	}
}

// runnable refuses a task whose tick is not one run in one process.
func runnable(defs ...*policy.Definition) error {
	for _, def := range defs {
		switch {
		case def.Shards > 0:
			return refusal.Invalid("task %q has shards, which the cluster's nodes share: use Scheduler.Backfill", def.Name)
		case def.Per != "":
			return refusal.Invalid("task %q has per=, so its ticks belong to its instances: use Scheduler.RunInstance", def.Name)
		case def.OnEach:
			return refusal.Invalid("task %q has on=each, so a tick of it is a run on every node: use Scheduler.RunNow", def.Name)
		}
	}
	return nil
}

// chooseTick checks the time that was asked for. A task with no fixed ticks takes any.
func (c *call) chooseTick(ctx context.Context, task *inspect.Task) (clock.Millis, error) {
	schedule := task.Schedule()
	if len(task.Plan.After) > 0 {
		schedule = task.Plan.Schedules.Get(task.Plan.Root)
	}
	at, when := clock.At(c.Tick), func(at clock.Millis) string { return at.Time().In(schedule.Zone).Format(time.RFC3339Nano) }
	switch {
	case c.Tick.IsZero():
		at = task.Now
	case c.Tick.Unix() < 1:
		return 0, refusal.Invalid("a tick must be after 1970, unlike %s", c.Tick.Format(time.RFC3339))
	case c.Tick.After(task.Now.Time().Add(maxEarly)):
		return 0, refusal.Invalid("%s has not come yet: it is now %s", c.Tick.Format(time.RFC3339Nano), when(task.Now))
	}
	if schedule.Delay() > 0 || schedule.String() == spec.NoSchedule {
		return at, nil
	}
	latest := latestTick(schedule, at)
	if latest == at || latest != 0 && c.Tick.IsZero() {
		return latest, nil
	}
	if outcome, err := c.reporter.OutcomeOf(ctx, task, at); err != nil || outcome != 0 { // a tick of an earlier schedule
		return at, err
	}
	if latest == 0 {
		return 0, refusal.Invalid("task %q has no tick at or before %s", c.own.Name, when(at))
	}
	return 0, refusal.Invalid("%s is no tick of task %q (%s): the last one before it is %s", when(at), c.own.Name, schedule, when(latest))
}

// latestTick returns the last tick at or before the given time, or zero.
func latestTick(schedule *spec.Schedule, at clock.Millis) clock.Millis {
	for span := clock.Of(time.Second); ; span *= 4 {
		if count, last := schedule.Count(max(at-span, 1).Time(), at.Time()); count > 0 {
			return clock.At(last)
		}
		if span >= at {
			return 0
		}
	}
}
