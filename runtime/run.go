package sundial

import (
	"context"
	"log/slog"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/runner"
)

// A Run describes the attempt that a task's function is making.
type Run struct {
	Task string
	// Instance is the id of the instance, for a per= task.
	Instance string
	Node     string
	// ID is the run's [Record.RunID].
	ID      string
	Trigger Trigger
	// ScheduledAt is the tick, in the task's zone; jitter and delays do not move it.
	// For a manual run it is when the run was asked for.
	ScheduledAt time.Time
	// PreviousSuccess is the last tick that succeeded, or zero. Manual runs do not count, and under
	// on=each nor do other nodes' runs since this one joined.
	// It is also zero in a backfill's run if that tick is not earlier than this one.
	PreviousSuccess time.Time
	// Key is the same for all attempts of this run and differs for any other run of any app,
	// so it serves as an idempotency key. Under on=each it includes the node.
	Key string
	// Attempt counts from 1.
	Attempt int
	// Fence grows with each attempt of the task, and under on=each on each node. A resource that
	// refuses a fence lower than one it has seen is safe from a node that froze and lost its mutex.
	Fence int64

	// Shard is which of the run's Shards parts this is, from 0. Both are 0 for a task without [Task.Shards].
	Shard, Shards int

	attempt *runner.Attempt
}

// RunFrom returns the run that ctx belongs to. Outside a run it returns the zero Run, whose
// methods still work, so a task's function can be called directly.
func RunFrom(ctx context.Context) Run {
	if run, ok := ctx.Value(runKey{}).(Run); ok {
		return run
	}
	attempt := runner.AttemptFrom(ctx)
	if attempt == nil {
		return Run{}
	}
	facts := attempt.Facts()
	run := Run{
		Task: facts.Task, Instance: facts.Instance, Node: facts.Node, ID: facts.ID, Key: facts.Key, Trigger: Trigger(facts.Trigger.String()),
		ScheduledAt: facts.Tick.Time().In(facts.Zone), Attempt: facts.Attempt, Fence: facts.Fence,
		Shard: facts.Shard, Shards: facts.Shards, attempt: attempt,
	}
	if facts.PreviousSuccess != 0 {
		run.PreviousSuccess = facts.PreviousSuccess.Time().In(facts.Zone)
	}
	return run
}

type runKey struct{}

// WithRun returns a context in which [RunFrom] gives run, so that a test can call a task's function for a tick of its choice.
func WithRun(ctx context.Context, run Run) context.Context {
	return context.WithValue(ctx, runKey{}, run)
}

// Logger returns [Config.Logger] with the task, the tick and the node added. Lines at level
// Info or above are also kept with the run, the last 16 KB of them, where operators can read them live.
func (r Run) Logger() *slog.Logger {
	if r.attempt == nil {
		return slog.Default()
	}
	return r.attempt.Logger()
}

// Progress tells operators how far the run has come; total is 0 if it is unknown. It is cheap
// to call for every item, since only the latest report is stored, once a second.
func (r Run) Progress(done, total int64, message string) {
	if r.attempt != nil {
		r.attempt.Progress(done, total, message)
	}
}

// Draining returns a channel that is closed when the node begins to shut down, which is
// [Config.Drain] before it cancels the run. A long task can then stop at a convenient point.
func (r Run) Draining() <-chan struct{} {
	if r.attempt == nil {
		return nil
	}
	return r.attempt.Draining()
}

// Checkpoint stores value, as JSON of at most 64 KiB, for [Run.Restore] in a later attempt of this run.
// From then on the run is rerun if it is lost, whatever [Task.Recover] says. It tries at least once even
// if ctx has ended, so a function can save its place as it stops. Outside a run it does nothing.
func (r Run) Checkpoint(ctx context.Context, value any) error {
	if r.attempt == nil {
		return nil
	}
	return r.attempt.Checkpoint(ctx, value)
}

// Restore reads the last checkpoint of this run's earlier attempts into the pointer, and reports whether there is one.
func (r Run) Restore(into any) (bool, error) {
	if r.attempt == nil {
		return false, nil
	}
	return r.attempt.Restore(into)
}
