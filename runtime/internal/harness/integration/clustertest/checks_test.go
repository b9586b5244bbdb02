//go:build unix

package clustertest

import (
	"strings"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// These tests show that the checks of the fault tests can fail.

func second(s float64) time.Time {
	return time.Unix(1_800_000_000, 0).Add(time.Duration(s * float64(time.Second)))
}

func startOf(task, node string, tick float64, fence int64) report {
	return report{Kind: started, Task: task, Node: node, Tick: second(tick), At: second(tick), Fence: fence}
}

func endOf(r report) report {
	r.Kind = ended
	return r
}

func wantFault(t *testing.T, found []string, want string) {
	t.Helper()
	if want == "" && len(found) == 0 || want != "" && len(found) == 1 && strings.HasPrefix(found[0], want) {
		return
	}
	t.Errorf("found %q, want %q", found, want)
}

func TestBreachesAreFound(t *testing.T) {
	first, next := startOf(longTask, "a", 1, 1), startOf(longTask, "b", 2, 2)
	early := first
	early.At = second(0.999)
	again := startOf(longTask, "b", 1, 2)
	again.Attempt = first.Attempt + 1
	freeze := report{Kind: frozen, Node: "a", At: second(1.5)}
	for name, test := range map[string]struct {
		reports ledger
		want    string
	}{
		"in turn":           {ledger{first, endOf(first), next}, ""},
		"on each node":      {ledger{startOf(eachTask, "a", 1, 1), startOf(eachTask, "b", 1, 2)}, ""},
		"beside a freeze":   {ledger{first, freeze, next}, ""},
		"after the thaw":    {ledger{first, freeze, next, endOf(first), startOf(longTask, "a", 3, 3)}, "overlap"},
		"twice":             {ledger{first, endOf(first), startOf(longTask, "b", 1, 2)}, "repeated"},
		"a further attempt": {ledger{first, endOf(first), again}, ""},
		"at once":           {ledger{first, next}, "overlap"},
		"same fence":        {ledger{first, endOf(first), startOf(longTask, "b", 2, 1)}, "fence"},
		"before the tick":   {ledger{early}, "early"},
		"while paused":      {ledger{{Kind: paused, Task: pausedTask, At: second(0)}, startOf(pausedTask, "a", 2, 1)}, "control"},
		"the old schedule":  {ledger{{Kind: overridden, Task: overriddenTask, At: second(0)}, startOf(overriddenTask, "a", 1, 1)}, "control"},
	} {
		t.Run(name, func(t *testing.T) { wantFault(t, test.reports.breaches(), test.want) })
	}
}

func TestDiscrepanciesAreFound(t *testing.T) {
	run := startOf(longTask, "a", 1, 1)
	attempt := func(outcome sundial.Outcome) sundial.Record {
		return sundial.Record{Task: longTask, Outcome: outcome, ScheduledAt: run.Tick, Node: run.Node, Fence: run.Fence}
	}
	missed := func(from, through float64, count int) sundial.Record {
		return sundial.Record{Task: longTask, Outcome: sundial.Missed, ScheduledAt: second(from), Through: second(through), Count: count}
	}
	for name, test := range map[string]struct {
		history []sundial.Record
		want    string
	}{
		"whole":         {[]sundial.Record{attempt(sundial.Lost), missed(2, 3, 2)}, ""},
		"a gap":         {[]sundial.Record{attempt(sundial.Lost), missed(3, 3, 1)}, "not recorded once"},
		"twice":         {[]sundial.Record{attempt(sundial.Lost), missed(1, 3, 3)}, "not recorded once"},
		"a wrong count": {[]sundial.Record{attempt(sundial.Lost), missed(2, 3, 1)}, "miscounted"},
		"a denied run":  {[]sundial.Record{missed(1, 3, 3)}, "run not recorded"},
		"never ended":   {[]sundial.Record{attempt(sundial.Succeeded), missed(2, 3, 2)}, "false success"},
		"left open":     {[]sundial.Record{attempt(sundial.Running), missed(2, 3, 2)}, "wrong outcome"},
	} {
		t.Run(name, func(t *testing.T) {
			wantFault(t, ledger{run}.account().discrepancies(run.lane(), test.history, second(0), second(3)), test.want)
		})
	}
}

func TestOnlyANearbyStallCounts(t *testing.T) {
	lag := func(node string, at float64, lag time.Duration) report {
		return report{Kind: lagged, Node: node, At: second(at), Lag: lag}
	}
	reports := ledger{
		lag("a", 9, time.Second),
		{Kind: frozen, Node: "c", At: second(10)},
		lag("a", 11, 30*time.Millisecond), lag("b", 11.2, 50*time.Millisecond), lag("a", 11.5, 40*time.Millisecond),
		lag("c", 14, 4*time.Second),
		lag("a", 20, time.Second),
	}
	if got, want := reports.stall(second(10), second(12)), 70*time.Millisecond; got != want {
		t.Errorf("stall = %v, want %v", got, want)
	}
}
