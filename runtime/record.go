package sundial

import (
	"encoding/json"
	"time"
)

// An Outcome says what became of an attempt, or why ticks were not run.
type Outcome string

// The outcomes of an attempt that is still open.
const (
	Waiting Outcome = "waiting" // a retry or a manual run that has not started yet
	Running Outcome = "running"
)

// The outcomes of an attempt that has ended.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed" // it returned an error or panicked
	TimedOut  Outcome = "timed_out"
	Cancelled Outcome = "cancelled" // by an operator, or by the next tick under overlap=replace
	Lost      Outcome = "lost"      // its node died, shut down or lost the mutex
)

// The outcomes of ticks that were not run.
const (
	Paused  Outcome = "paused"
	Skipped Outcome = "skipped" // the last run was still going, or there was nothing to do; see [Skip]
	Missed  Outcome = "missed"  // nothing could run them in time
)

// A Trigger says what started a run.
type Trigger string

// The triggers.
const (
	TriggerSchedule Trigger = "schedule"
	TriggerCatchup  Trigger = "catchup" // a tick that was run late or from a queue
	TriggerManual   Trigger = "manual"
	TriggerBackfill Trigger = "backfill" // a past tick that an operator asked for; see [Scheduler.Backfill]
	TriggerStartup  Trigger = "startup"
)

// A Record is one attempt of a run, or one stretch of ticks that were not run or are only summarized.
// Its times are on the store's clock.
type Record struct {
	Task     string  `json:"task"`
	Instance string  `json:"instance,omitempty"` // the id, for a per= task
	Outcome  Outcome `json:"outcome"`
	// ScheduledAt is the tick, the first tick of a stretch, or when a manual run was asked for.
	ScheduledAt time.Time `json:"scheduledAt"`

	// Count and Through are set only for a stretch: how many ticks it holds, and the last of them.
	Count   int       `json:"count,omitempty"`
	Through time.Time `json:"through,omitzero"`
	// Summary marks a stretch whose own records are gone. For a fixed delay its Through may be a little late.
	Summary bool `json:"summary,omitempty"`

	// RunID is shared by all attempts of a run, and is unique within the task. A stretch has none.
	RunID   string  `json:"runId,omitempty"`
	Trigger Trigger `json:"trigger,omitempty"`
	Attempt int     `json:"attempt,omitempty"` // from 1
	Fence   int64   `json:"fence,omitempty"`
	Node    string  `json:"node,omitempty"`
	// StartedAt is, for a waiting attempt, the earliest that it will start.
	StartedAt time.Time `json:"startedAt,omitzero"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
	// Error is the attempt's error, or the reason why a stretch was not run. It is cut at 4 KB.
	Error string `json:"error,omitempty"`
	Stack string `json:"stack,omitempty"` // of a panic
	// Retrying says that another attempt was arranged when this one ended.
	Retrying bool `json:"retrying,omitempty"`
	// NodeSilent says that the node of a running attempt has stopped sending heartbeats, so it may not be running.
	NodeSilent bool `json:"nodeSilent,omitempty"`
	// CancelledBy is the operator who asked the attempt to stop, even if it still runs or went on to succeed.
	CancelledBy  string `json:"cancelledBy,omitempty"`
	CancelReason string `json:"cancelReason,omitempty"`

	// Once marks a run of [Scheduler.RunOnce], whose Trigger is backfill. Actor and Args belong to a manual run.
	Once  bool            `json:"once,omitempty"`
	Actor string          `json:"actor,omitempty"`
	Args  json.RawMessage `json:"args,omitempty"`

	// Shards is how many parts the run has, for a task with shards.
	Shards   int       `json:"shards,omitempty"`
	Progress *Progress `json:"progress,omitempty"`
	// Log holds the last 16 KB written through [Run.Logger]; LogDropped counts the lines before them.
	Log        []LogLine `json:"log,omitempty"`
	LogDropped int       `json:"logDropped,omitempty"`
}

// Progress is what a run last reported through [Run.Progress].
type Progress struct {
	Done    int64  `json:"done"`
	Total   int64  `json:"total"` // 0 if unknown
	Message string `json:"message,omitempty"`
}

// A LogLine is one line that a run wrote through [Run.Logger].
type LogLine struct {
	Time    time.Time `json:"time"`
	Level   string    `json:"level"`
	Message string    `json:"message"`
	Attrs   string    `json:"attrs,omitempty"` // as key=value text
}

// An AuditEntry is one change made by an operator, or by Sundial on their behalf.
type AuditEntry struct {
	Revision int64     `json:"revision"`
	At       time.Time `json:"at"`
	Actor    string    `json:"actor"`
	// Action is pause, resume, override, reset, run, cancel, forget, rewind, backfill, repair or acknowledge,
	// and for instances also remove, retry or dismiss.
	// Sundial's own are rename, restore, upgrade and move. An entry that cannot be read has the action damaged.
	Action   string `json:"action"`
	Task     string `json:"task,omitempty"` // empty for the whole app
	Instance string `json:"instance,omitempty"`
	Detail   string `json:"detail,omitempty"` // such as the old and the new schedule
	Reason   string `json:"reason,omitempty"`
	Args     string `json:"args,omitempty"` // of a manual run, as JSON; cut at 4 KB
}

// An Explanation says what became of a tick.
type Explanation struct {
	Answer string `json:"answer"` // one sentence
	// Reason is the tick's [Outcome]. A tick with none is "not_started", or "not_kept" if it has left the history.
	// With no tick it is "no_tick", or "future" for a time that has not come.
	Reason string `json:"reason"`
	// Tick is zero if there is none, or if its exact time is no longer known.
	Tick   time.Time `json:"tick,omitzero"`
	Values Values    `json:"values,omitzero"`
	// Record is the attempt that decided, or the stretch that holds the tick. Under on=each it is the worst.
	Record *Record `json:"record,omitempty"`
}
