package report

import (
	"context"
	"slices"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/inspect"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
)

// A PastTick is one tick that a backfill could run.
type PastTick struct {
	Tick clock.Millis
	// Outcome is zero if the history does not tell.
	Outcome policy.Outcome
	Chosen  bool
}

// PastTicks lists the task's ticks from one time through another, and chooses those to run: all that
// are not open, and have not succeeded unless again is set.
func (r Reporter) PastTicks(ctx context.Context, task *inspect.Task, from, to time.Time, again bool) ([]PastTick, error) {
	switch name := task.Plan.Name; {
	case task.Damage != nil:
		return nil, task.Damage
	case task.Plan.OnEach || task.Plan.Per != "":
		return nil, refusal.Invalid("task %q has on=each or per, so a tick of it is not one run", name)
	case from.Unix() < 1 || to.Before(from):
		return nil, refusal.Invalid("a backfill needs a first time, and a last that is not before it")
	}
	p, err := r.past(ctx, task)
	if err != nil {
		return nil, err
	}
	first, last := clock.At(from), clock.At(to)
	ticks := policy.PastTicks(&task.State, task.Plan, first, last, policy.MaxBackfill, task.Now)
	for _, record := range p.records { // also those of an earlier schedule, or of a fixed delay
		if record.Attempt > 0 && record.Trigger.HasTick() && first <= record.Tick && record.Tick <= last {
			ticks = append(ticks, record.Tick)
		}
	}
	if ticks = slices.Compact(slices.Sorted(slices.Values(ticks))); len(ticks) > policy.MaxBackfill {
		return nil, refusal.Invalid("that span has more than %d ticks; give a shorter one", policy.MaxBackfill)
	}
	if len(ticks) == 0 {
		return nil, refusal.NotFound("task %q has no past tick from %s to %s", task.Plan.Name, p.when(first), p.when(last))
	}
	past := make([]PastTick, len(ticks))
	for n, tick := range ticks {
		past[n] = PastTick{Tick: tick, Outcome: p.outcomeOf(tick)}
		past[n].Chosen = !past[n].Outcome.Open() && (again || past[n].Outcome != policy.Succeeded)
	}
	return past, nil
}

func (p *past) outcomeOf(tick clock.Millis) policy.Outcome {
	shared := p.State.Shared
	listed := shared.Backfill != nil && slices.Contains(shared.Backfill.Ticks, tick)
	if listed || slices.ContainsFunc(shared.Links, func(link policy.Link) bool { return link.Tick == tick }) {
		return policy.Waiting
	}
	return p.recorded(tick)
}

// OutcomeOf returns what has become of one tick's last run, or zero if the history does not tell.
func (r Reporter) OutcomeOf(ctx context.Context, task *inspect.Task, tick clock.Millis) (policy.Outcome, error) {
	p, err := r.past(ctx, task)
	if err != nil {
		return 0, err
	}
	return p.recorded(tick), nil
}

func (p *past) recorded(tick clock.Millis) policy.Outcome {
	if found := p.latest(tick); found.Record != nil && found.tick == tick {
		return found.Outcome
	}
	return 0
}
