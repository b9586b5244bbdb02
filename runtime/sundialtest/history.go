package sundialtest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// shownRecords is how much of a history a failure prints.
const shownRecords = 30

// History returns a task's records, oldest first, and then its open attempts.
func (c *Cluster) History(task string) []sundial.Record {
	c.t.Helper()
	history, err := c.Scheduler().History(c.t.Context(), task)
	if err != nil {
		c.t.Fatalf("sundialtest: %v", err)
	}
	slices.Reverse(history)
	return history
}

// ExpectOutcomes fails the test, and lets it go on, unless the task's whole [Cluster.History] has
// these outcomes in this order. Each attempt is one record, and so is a stretch of ticks not run.
func (c *Cluster) ExpectOutcomes(task string, want ...sundial.Outcome) {
	c.t.Helper()
	history := c.History(task)
	var got []sundial.Outcome
	for _, record := range history {
		got = append(got, record.Outcome)
	}
	if !slices.Equal(got, want) {
		c.mismatch(task, history, "has the outcomes %s, want %s", list(got), list(want))
	}
}

// ExpectCount fails the test, and lets it go on, unless that many of the task's attempts have the
// outcome. For Paused, Skipped and Missed it counts ticks.
func (c *Cluster) ExpectCount(task string, outcome sundial.Outcome, want int) {
	c.t.Helper()
	history, got := c.History(task), 0
	for _, record := range history {
		if record.Outcome == outcome {
			got += max(record.Count, 1)
		}
	}
	if got != want {
		c.mismatch(task, history, "has %d %s, want %d", got, outcome, want)
	}
}

// ExpectTicks fails the test, and lets it go on, unless these are the ticks that the task has
// started, in this order, whatever became of them. Retries and manual runs do not count.
// Under on=each a tick is listed once for each node.
func (c *Cluster) ExpectTicks(task string, want ...time.Time) {
	c.t.Helper()
	history := c.History(task)
	var got []time.Time
	for _, record := range history {
		if record.Attempt == 1 && record.Trigger != sundial.TriggerManual {
			got = append(got, record.ScheduledAt)
		}
	}
	if !slices.EqualFunc(got, want, time.Time.Equal) {
		c.mismatch(task, history, "started the ticks %s, want %s", list(stamps(got)), list(stamps(want)))
	}
}

func (c *Cluster) mismatch(task string, history []sundial.Record, format string, args ...any) {
	c.t.Helper()
	var b strings.Builder
	fmt.Fprintf(&b, "at %s, task %q %s", stamp(c.Now()), task, fmt.Sprintf(format, args...))
	if earlier := len(history) - shownRecords; earlier > 0 {
		fmt.Fprintf(&b, "\n  (%d earlier records)", earlier)
		if len(history) >= historyCount {
			fmt.Fprintf(&b, "\n  (only the last %d of each kind are kept, so older ones do not count)", historyCount)
		}
		history = history[earlier:]
	}
	for _, r := range history {
		fmt.Fprintf(&b, "\n  %s  %-9s  ", stamp(r.ScheduledAt), r.Outcome)
		switch {
		case r.Count > 0:
			fmt.Fprintf(&b, "count %d, through %s", r.Count, stamp(r.Through))
		case r.Node == "":
			fmt.Fprintf(&b, "attempt %d", r.Attempt)
		default:
			fmt.Fprintf(&b, "attempt %d on %s", r.Attempt, r.Node)
		}
		if r.Error != "" {
			fmt.Fprintf(&b, ": %.200q", r.Error)
		}
	}
	c.t.Error(b.String())
}

func list[T any](items []T) string {
	if earlier := len(items) - shownRecords; earlier > 0 {
		return fmt.Sprintf("(%d earlier, then) %v", earlier, items[earlier:])
	}
	return fmt.Sprint(items)
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func stamps(times []time.Time) (texts []string) {
	for _, t := range times {
		texts = append(texts, stamp(t))
	}
	return texts
}
