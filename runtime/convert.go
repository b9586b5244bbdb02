package sundial

import (
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// This file turns stored records into the types that users see.

var outcomes = map[policy.Outcome]Outcome{
	policy.Waiting: Waiting, policy.Running: Running,
	policy.Succeeded: Succeeded, policy.Failed: Failed, policy.TimedOut: TimedOut, policy.Cancelled: Cancelled, policy.Lost: Lost,
	policy.Paused: Paused, policy.Skipped: Skipped, policy.Missed: Missed,
}

var triggers = map[policy.Trigger]Trigger{
	policy.OnSchedule: TriggerSchedule, policy.CatchingUp: TriggerCatchup, policy.Manual: TriggerManual,
}

// runID is the run's tick, such as "20270102T020000Z", with "-manual" after that of a manual run.
func runID(r *policy.Record) string {
	var buffer [32]byte
	// This is the layout 20060102T150405.999Z, by way of one that the time package has a fast path for.
	id := slices.DeleteFunc(r.Tick.Time().AppendFormat(buffer[:0], time.RFC3339Nano), func(c byte) bool { return c == '-' || c == ':' })
	if r.Trigger == policy.Manual {
		id = append(id, "-manual"...)
	}
	return string(id)
}

func publicRecord(task string, r *policy.Record) Record {
	detail := r.Details()
	record := Record{Task: task, Outcome: outcomes[r.Outcome], ScheduledAt: r.Tick.Time(), Node: r.Node, Error: detail.Error}
	if r.Outcome >= policy.Paused {
		record.Count, record.Through = detail.Count, detail.Through.Time()
		return record
	}
	record.RunID, record.Trigger, record.Attempt, record.Fence = runID(r), triggers[r.Trigger], r.Attempt, r.Fence
	record.Stack, record.Retrying, record.Actor, record.Args = detail.Stack, detail.Retrying, detail.Actor, detail.Args
	if record.StartedAt = r.Started.Time(); r.Outcome >= policy.Succeeded {
		record.EndedAt = record.StartedAt.Add(r.Took())
	}
	if output := detail.Output; output != nil {
		if p := output.Progress; p != nil {
			record.Progress = &Progress{Done: p.Done, Total: p.Total, Message: p.Message}
		}
		for _, line := range output.Log {
			record.Log = append(record.Log, LogLine{Time: line.At.Time(), Level: slog.Level(line.Level).String(), Message: line.Message, Attrs: line.Attrs})
		}
		record.LogDropped = output.Dropped
	}
	return record
}

// publicPause returns the pause in force: the task's own, or else the app's.
func publicPause(task, app *policy.Control, now clock.Millis) *Pause {
	pause, all := task.PauseNow(now), false
	if pause == nil {
		pause, all = app.PauseNow(now), true
	}
	if pause == nil {
		return nil
	}
	return &Pause{Since: pause.Since.Time(), Until: pause.Until.Time(), Actor: pause.Actor, Reason: pause.Reason, All: all}
}

// roughly writes a duration to the second, as people do: "1h", not "1h0m0s".
func roughly(d clock.Millis) string {
	if d >= 10_000 {
		d = clock.Of(d.Duration().Round(time.Second))
	}
	text := d.Duration().String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
