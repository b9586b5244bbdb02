package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/inspect"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// A past is all that is known of a task's ticks and runs.
type past struct {
	*inspect.Task
	forecast policy.Forecast
	// records have their detail. They include the ticks that are being passed over even now, but no open attempt.
	records []*policy.Record
	// summary is in the order in which it was written.
	summary []policy.Stretch
	// complete is the tick from which no record has been dropped.
	complete clock.Millis
	// wait is what the tick that is asked about waits for; see [Reporter.waitsFor].
	wait struct {
		values Values
		text   string
	}
}

func (r Reporter) past(ctx context.Context, task *inspect.Task) (*past, error) {
	history := task.State.History
	ids := history.IDs()
	stored, err := r.Finder.History(ctx, task, ids)
	if err != nil {
		return nil, err
	}
	p := &past{Task: task, forecast: policy.Predict(&task.State, task.Plan, task.Now)}
	var cutRun *policy.Record
	for i := range stored {
		record := &stored[i]
		if p.summary = append(p.summary, record.Details().Stretches...); record.Outcome == 0 {
			continue
		}
		p.records = append(p.records, record)
		if history.Trimmed(ids[i]) {
			if p.complete = max(p.complete, record.Tick); record.Attempt > 1 {
				cutRun = record
			}
		}
	}
	p.summary = append(p.summary, history.Stretches...)
	p.dropRun(cutRun)
	p.records = append(p.records, p.forecast.Pending...)
	return p, nil
}

// dropRun leaves to the summary a run whose first attempts are gone, so that history is trimmed by whole runs.
// The last run stays, since it alone may have more attempts than the history holds.
func (p *past) dropRun(run *policy.Record) {
	if run == nil || !run.Trigger.HasTick() || p.State.Last != nil && p.State.Last.Tick == run.Tick || p.summarized(run.Tick) == 0 {
		return
	}
	p.records = slices.DeleteFunc(p.records, func(r *policy.Record) bool { return r.Tick == run.Tick && r.Trigger == run.Trigger })
}

// summarized returns the outcome that the summary was last given for a tick, or zero.
func (p *past) summarized(tick clock.Millis) policy.Outcome {
	for _, s := range slices.Backward(p.summary) {
		if s.First <= tick && tick <= s.Last() {
			return s.Outcome
		}
	}
	return 0
}

// History returns a task's open attempts and then its records, newest first. It includes the ticks that
// a pause or a run is keeping from running even now. If full is set, it also has the summary of the
// ticks whose records are gone.
func (r Reporter) History(ctx context.Context, task *inspect.Task, full bool) ([]*policy.Record, error) {
	p, err := r.past(ctx, task)
	if err != nil {
		return nil, err
	}
	records := p.records
	if full {
		records = append(records, p.trimmed()...)
	}
	began := func(r *policy.Record) clock.Millis { return cmp.Or(r.Started, r.Tick) }
	slices.SortFunc(records, func(a, b *policy.Record) int {
		return cmp.Or(cmp.Compare(began(b), began(a)), cmp.Compare(b.Tick, a.Tick), cmp.Compare(b.Attempt, a.Attempt), cmp.Compare(b.Fence, a.Fence))
	})
	return append(task.State.Open(), records...), nil
}

// trimmed returns the parts of the summary that no record covers.
func (p *past) trimmed() (stretches []*policy.Record) {
	final := slices.DeleteFunc(slices.Clone(p.records), func(r *policy.Record) bool { return !r.Trigger.HasTick() || r.Details().Retrying })
	byTick := func(r *policy.Record, tick clock.Millis) int { return cmp.Compare(r.Tick, tick) }
	slices.SortFunc(final, func(a, b *policy.Record) int { return byTick(a, b.Tick) })
	for _, s := range p.summary {
		from, _ := slices.BinarySearchFunc(final, s.First, byTick)
		to, _ := slices.BinarySearchFunc(final, s.Last()+1, byTick)
		detailed := slices.DeleteFunc(slices.Clone(final[from:to]), func(r *policy.Record) bool { return r.Outcome != s.Outcome })
		if stretch := p.before(s.Record(p.tickSchedule()), detailed); stretch != nil {
			stretches = append(stretches, stretch)
		}
	}
	return stretches
}

// before returns the part of a stretch before its records, or nil. Those are its latest ticks, since the oldest are dropped first.
func (p *past) before(stretch *policy.Record, records []*policy.Record) *policy.Record {
	if len(records) == 0 {
		return stretch
	}
	detail, first := stretch.Detail, records[0].Tick
	schedule := p.Plan.Schedules.Get(*detail.Schedule)
	if last, exact := stretch.TickAt(first-1, p.Plan.Schedules, *detail.Schedule); exact && schedule.Delay() == 0 {
		detail.Count, _ = schedule.Count((stretch.Tick - 1).Time(), (first - 1).Time())
		detail.Through = last
	} else {
		for _, r := range records {
			detail.Count -= max(r.Details().Count, 1)
		}
		detail.Through = max(stretch.Tick, first-max(clock.Of(schedule.Delay()), 1)) // its last tick was no later
	}
	switch {
	case first == stretch.Tick || detail.Count <= 0:
		return nil
	case detail.Count == 1:
		detail.Through = stretch.Tick
	}
	return stretch
}

// tickSchedule returns the schedule that the task's latest ticks came from.
func (p *past) tickSchedule() policy.ScheduleText {
	return cmp.Or(p.Plan.Root, p.State.Shared.Schedule)
}
