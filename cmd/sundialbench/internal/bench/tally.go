package bench

import (
	"slices"
	"time"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
)

// ticks is what became of the ticks in a window.
type ticks struct {
	Runs, Repeated, Missed int64
	Metered                int64         // starts while the meters ran
	P50, P99               time.Duration // from a tick to its first start
}

// apart joins the nodes' reports into one in which each node has ticks of its own.
func apart(reports []node.Report) []node.Report {
	var all node.Starts
	for _, report := range reports {
		all.Delays = append(all.Delays, report.Starts.Delays...)
		all.Repeats += report.Starts.Repeats
		all.Metered += report.Starts.Metered
	}
	return []node.Report{{Starts: all}}
}

func tally(reports []node.Report) (t ticks) {
	var delays []time.Duration
	for place := range reports[0].Starts.Delays {
		var first uint32
		for _, report := range reports {
			if delay := report.Starts.Delays[place]; delay != 0 {
				t.Runs++
				if first == 0 || delay < first {
					first = delay
				}
			}
		}
		if first == 0 {
			t.Missed++
		} else {
			delays = append(delays, time.Duration(first-1)*time.Microsecond)
		}
	}
	for _, report := range reports {
		t.Runs += report.Starts.Repeats
		t.Metered += report.Starts.Metered
	}
	t.Repeated = t.Runs - int64(len(delays))
	if slices.Sort(delays); len(delays) > 0 {
		t.P50, t.P99 = percentile(delays, 50), percentile(delays, 99)
	}
	return t
}

// percentile is by nearest rank.
func percentile(sorted []time.Duration, p int) time.Duration {
	return sorted[(len(sorted)*p+99)/100-1]
}
