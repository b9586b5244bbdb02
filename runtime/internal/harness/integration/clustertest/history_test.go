//go:build unix

package clustertest

import (
	"fmt"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// ticksOf returns a task's ticks with from < tick <= through. For overriddenTask they are the operator's.
func ticksOf(task string, from, through time.Time) (ticks []time.Time) {
	period := time.Second
	if task == overriddenTask {
		period *= 2
	}
	for tick := from.Truncate(period).Add(period); !tick.After(through); tick = tick.Add(period) {
		ticks = append(ticks, tick)
	}
	return ticks
}

// An account compares history with what the functions themselves reported.
type account struct{ starts, ends map[slot]report }

func (l ledger) account() account { return account{l.all(started).bySlot(), l.all(ended).bySlot()} }

// discrepancies requires one true record of each of a lane's ticks with from < tick <= through.
func (a account) discrepancies(of lane, history []sundial.Record, from, through time.Time) (found []string) {
	records := map[int64][]sundial.Record{}
	for _, record := range history {
		if laneOf(record.Task, record.Node) != of {
			continue
		}
		ticks := []time.Time{record.ScheduledAt}
		if record.Count > 0 {
			ticks = append(ticks, ticksOf(of.task, record.ScheduledAt, record.Through)...)
			if len(ticks) != record.Count && record.ScheduledAt.After(from) {
				found = append(found, fmt.Sprintf("miscounted: %d ticks are recorded as %+v", len(ticks), record))
			}
		}
		for _, tick := range ticks {
			records[tick.Unix()] = append(records[tick.Unix()], record)
		}
	}
	for _, tick := range ticksOf(of.task, from, through) {
		if fault := a.judge(slot{of, tick.Unix()}, records[tick.Unix()]); fault != "" {
			found = append(found, fmt.Sprintf("%s: %v at %s has the records %+v", fault, of, stamp(tick), records[tick.Unix()]))
		}
	}
	return found
}

func (a account) judge(tick slot, records []sundial.Record) (fault string) {
	if len(records) != 1 {
		return "not recorded once"
	}
	record := records[0]
	start, began := a.starts[tick]
	end, finished := a.ends[tick]
	switch {
	case began && (record.Node != start.Node || record.Fence != start.Fence):
		return fmt.Sprintf("run not recorded: %v", start)
	case record.Outcome == sundial.Succeeded && (!finished || end.Text != ""):
		return "false success"
	case record.Count == 0 && record.Outcome != sundial.Succeeded && record.Outcome != sundial.Lost:
		return "wrong outcome"
	}
	return ""
}
