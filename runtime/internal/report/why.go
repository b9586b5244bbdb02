package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/inspect"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// An Explanation is a sundial.Explanation.
type Explanation struct {
	Answer, Reason string
	Tick           clock.Millis
	Values         Values
	Record         *policy.Record
}

// Why says what became of a task's latest tick at or before the given time, or before now if that is zero.
func (r Reporter) Why(ctx context.Context, task *inspect.Task, at time.Time) (Explanation, error) {
	if task.Plan.Per != "" && task.Plan.PerID == "" {
		return Explanation{}, refusal.Invalid("the ticks of %s belong to its instances; look at one's history", task.Plan.Name)
	}
	p, err := r.past(ctx, task)
	if err != nil {
		return Explanation{}, err
	}
	if at.IsZero() {
		at = task.Now.Time()
	}
	if tick := p.forecast.Undecided(min(clock.At(at), task.Now)); tick != 0 {
		p.wait.values, p.wait.text, err = r.waitsFor(ctx, task, tick)
	}
	return p.explain(clock.At(at)), err
}

func (p *past) when(at clock.Millis) string {
	return time.UnixMilli(int64(at)).In(p.Schedule().Zone).Format("2006-01-02 15:04:05.999 MST")
}

func (p *past) explain(at clock.Millis) Explanation {
	if at > p.Now {
		values, text := p.outlook()
		return Explanation{Reason: "future", Values: values, Answer: "That time has not come yet; " + text + "."}
	}
	found := p.latest(at)
	if tick := p.forecast.Undecided(at); tick != 0 && (tick > found.tick || tick == found.tick && !p.State.Shared.WasTaken(tick)) {
		values, text := p.obstacle(tick)
		return Explanation{Reason: "not_started", Tick: tick, Values: values, Answer: fmt.Sprintf("The tick at %s has not started: %s.", p.when(tick), text)}
	}
	// Only the present schedule can tell of a tick that has left no trace.
	shared := p.State.Shared
	count, last := p.Plan.Schedules.Get(p.tickSchedule()).Count(shared.Since.Time(), min(at, shared.Cursor).Time())
	confirmed := found.tick == at || count > 0 && clock.At(last) == found.tick
	switch tick := clock.At(last); {
	case count > 0 && tick > found.tick:
		return Explanation{Reason: "not_kept", Tick: tick, Answer: fmt.Sprintf("The tick at %s is no longer in the history.", p.when(tick))}
	case found.Record == nil:
		values, text := p.outlook()
		return Explanation{Reason: "no_tick", Values: values, Answer: fmt.Sprintf("The history has no tick at or before %s; %s.", p.when(at), text)}
	case !confirmed && found.tick < p.complete && (len(p.summary) == 0 || found.tick < p.summary[0].First):
		return Explanation{Reason: "not_kept", Answer: fmt.Sprintf("The history no longer has every tick up to %s.", p.when(at))}
	case found.IsStretch():
		return p.explainStretch(found)
	}
	return Explanation{Reason: found.Outcome.String(), Tick: found.tick, Record: found.Record, Answer: p.attempted(found.Record)}
}

// A match is a record, and its latest tick at or before the time asked about; see [policy.Record.TickAt].
type match struct {
	*policy.Record
	tick  clock.Millis
	exact bool
}

// byConcern orders what one tick can have come to on different nodes, mildest first.
var byConcern = []policy.Outcome{
	policy.Paused, policy.Succeeded, policy.Skipped, policy.Missed, policy.Cancelled,
	policy.Waiting, policy.Running, policy.Lost, policy.TimedOut, policy.Failed,
}

// latest returns the record that tells best of the latest tick at or before the given time.
func (p *past) latest(at clock.Millis) match {
	records := append(p.State.Open(), p.records...)
	for _, s := range p.summary {
		records = append(records, s.Record(p.tickSchedule()))
	}
	var matches []match
	for _, r := range records {
		if !r.Trigger.HasTick() || r.Tick > at || len(matches) > 0 && max(r.Tick, r.Details().Through) < matches[0].tick {
			continue
		}
		m := match{Record: r}
		m.tick, m.exact = r.TickAt(at, p.Plan.Schedules, p.tickSchedule())
		switch {
		case !m.exact && p.detailedAt(r, at):
		case len(matches) == 0 || m.tick > matches[0].tick:
			matches = []match{m}
		case m.tick == matches[0].tick:
			matches = append(matches, m)
		}
	}
	if matches == nil {
		return match{}
	}
	summarized := p.summarized(matches[0].tick)
	return slices.MaxFunc(matches, func(a, b match) int { return slices.Compare(p.rank(a, summarized), p.rank(b, summarized)) })
}

// detailedAt reports whether the records of a summarized stretch go back to the given time.
func (p *past) detailedAt(stretch *policy.Record, at clock.Millis) bool {
	return stretch.Details().Summary && slices.ContainsFunc(p.records, func(r *policy.Record) bool {
		return r.Trigger.HasTick() && r.Outcome == stretch.Outcome && stretch.Tick <= r.Tick && r.Tick <= at
	})
}

// rank orders the records of one tick. An attempt that was retried comes last. Under on=each the
// worst outcome comes first. Otherwise, as after a rewind, it is the one that was recorded last.
func (p *past) rank(m match, summarized policy.Outcome) []int64 {
	is := func(b bool) int64 {
		if b {
			return 1
		}
		return 0
	}
	outcome := 2*is(m.Outcome.Open()) + is(m.Outcome == summarized)
	if p.Plan.OnEach {
		outcome = int64(slices.Index(byConcern, m.Outcome))
	}
	return []int64{is(!m.Details().Retrying), outcome, is(!m.Details().Summary), m.Fence, int64(m.Attempt)}
}

func (p *past) attempted(r *policy.Record) string {
	subject, on, detail := "The tick at "+p.when(r.Tick), "on "+r.Node, r.Details()
	if r.Attempt > 1 {
		on += fmt.Sprintf(" (attempt %d)", r.Attempt)
	}
	switch r.Outcome {
	case policy.Waiting:
		return fmt.Sprintf("%s is waiting for attempt %d, at %s.", subject, r.Attempt, p.when(r.Started))
	case policy.Running:
		if NodeSilent(p.Task, r) {
			return fmt.Sprintf("%s started %s, which has fallen silent.", subject, on)
		}
		return fmt.Sprintf("%s has been running %s for %s.", subject, on, (p.Now - r.Started).Rough())
	case policy.Succeeded:
		if detail.CancelledBy != "" {
			return fmt.Sprintf("%s ran %s and succeeded in %v, although %s had cancelled it.", subject, on, r.Took(), detail.CancelledBy)
		}
		return fmt.Sprintf("%s ran %s and succeeded in %v.", subject, on, r.Took())
	case policy.Skipped:
		return fmt.Sprintf("%s ran %s and had nothing to do: %s.", subject, on, detail.Error)
	case policy.Cancelled:
		return fmt.Sprintf("%s was cancelled (%s).", subject, detail.Error)
	case policy.Lost:
		return fmt.Sprintf("%s started %s and was lost: %s.", subject, on, detail.Error)
	case policy.TimedOut:
		return fmt.Sprintf("%s ran %s and timed out after %v.", subject, on, r.Took())
	}
	return fmt.Sprintf("%s ran %s and failed after %v: %s.", subject, on, r.Took(), detail.Error)
}

var verbs = map[policy.Outcome]string{policy.Succeeded: "succeeded", policy.Failed: "failed", policy.TimedOut: "timed out"}

func (p *past) explainStretch(m match) Explanation {
	detail := m.Details()
	e := Explanation{Reason: m.Outcome.String(), Record: m.Record}
	e.Values.Cause, e.Values.Other = m.Cause()
	subject := "The last tick up to " + p.when(m.tick)
	if m.exact {
		e.Tick, subject = m.tick, "The tick at "+p.when(m.tick)
	}
	var what string
	switch {
	case m.Outcome == policy.Paused:
		what, e.Values.Actor = "did not run because the task was "+cmp.Or(detail.Error, "paused"), m.PausedBy()
	case detail.Summary:
		what = cmp.Or(verbs[m.Outcome], "was "+m.Outcome.String())
	default:
		what = fmt.Sprintf("was %s: %s", m.Outcome, detail.Error)
	}
	if detail.Count > 1 {
		what += fmt.Sprintf(" (one of %d ticks from %s)", detail.Count, p.when(m.Tick))
	}
	if detail.Summary {
		what += "; no more detail is kept"
	}
	e.Answer = subject + " " + what + "."
	return e
}

func (p *past) paused() bool {
	return p.State.Control.PauseNow(p.Now) != nil || p.App.Control.PauseNow(p.Now) != nil
}

// obstacle says what keeps a tick whose time has passed from starting.
func (p *past) obstacle(tick clock.Millis) (Values, string) {
	due := tick + p.Plan.Offset()
	pause := cmp.Or(p.State.Control.PauseAt(due), p.App.Control.PauseAt(due))
	switch open, owner, faulty := p.State.Open(), p.Roster.Owner(p.Plan.Key), faultyNode(p.Task); {
	case p.Damage != nil:
		return Values{Cause: "damaged"}, p.Damage.Error()
	case pause != nil && !p.paused():
		return Values{Cause: "was_paused", Actor: pause.Actor}, "the task was paused by " + pause.Actor
	case p.Orphaned:
		return Values{Cause: "orphaned"}, "no live node has the task"
	case p.paused():
		return Values{Cause: "paused"}, "the task is paused"
	case p.forecast.Off:
		return Values{Cause: "off"}, "the task is off on every live node"
	case due > p.Now:
		return Values{Cause: "jitter", At: due.Time()}, "jitter delays it by " + p.Plan.Offset().Rough()
	case faulty != nil:
		return Values{Cause: "node_fault", Node: faulty.Name}, faulty.Name + " cannot read or write tasks' records: " + faulty.Fault
	case len(open) > 0 && NodeSilent(p.Task, open[0]):
		return Values{Cause: "silent_run", Node: open[0].Node}, fmt.Sprintf("it waits for run %s, whose node %s has fallen silent", open[0].RunID(), open[0].Node)
	case p.wait.text != "":
		return p.wait.values, p.wait.text
	case len(open) > 0:
		return Values{Cause: "open_run"}, "it waits for run " + open[0].RunID()
	case p.App.ClaimsSuspended(p.Now):
		return Values{Cause: "suspended"}, "the store lost data, so nothing is claimed for one lease"
	case owner == nil:
		return Values{Cause: "no_owner"}, "each node that has the task is draining, silent, within its initial delay or waiting for a leader"
	case owner.Degraded:
		return Values{Cause: "degraded", Node: owner.Name}, owner.Name + " cannot reach the lock server"
	default:
		return Values{Cause: "mutex", Node: owner.Name}, owner.Name + " has not taken its mutex yet"
	}
}

// outlook says what comes next.
func (p *past) outlook() (Values, string) {
	switch next := p.forecast.Next; {
	case p.Orphaned:
		return Values{Cause: "orphaned"}, "no live node has the task"
	case p.ScheduleText().Expr == spec.NoSchedule && len(p.Plan.After) == 0:
		return Values{Cause: "unscheduled"}, "the task has no schedule"
	case next != clock.Never:
		return Values{Cause: "next_tick", At: next.Time()}, "the next tick is at " + p.when(next)
	case p.paused():
		return Values{Cause: "paused"}, "the task is paused"
	case len(p.Plan.After) > 0:
		return Values{Cause: "unscheduled"}, "the task has no schedule of its own, and runs after " + strings.Join(p.Plan.After, " and ")
	case p.Schedule().Delay() > 0:
		return Values{Cause: "after_run"}, "the next tick follows the run under way"
	}
	return Values{Cause: "finished"}, "the schedule has no more ticks"
}
