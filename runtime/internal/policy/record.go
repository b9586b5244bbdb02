package policy

import (
	"slices"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// A Record is an attempt, open or ended, or a stretch of ticks not run.
type Record struct {
	Outcome Outcome      `msg:"1,omitempty"`
	Tick    clock.Millis `msg:"2,omitempty"`
	Trigger Trigger      `msg:"3,omitempty"`
	Attempt int          `msg:"4,omitempty"`
	Fence   int64        `msg:"5,omitempty"`
	Node    string       `msg:"6,omitempty"`
	// Started is, while the attempt waits, the earliest that it may start.
	Started clock.Millis `msg:"7,omitempty"`
	// Micros is how long the attempt took.
	Micros int64 `msg:"8,omitempty"`
	// NodeID is set while the attempt is running.
	NodeID string `msg:"9,omitempty"`
	// Backlog says that ticks which fall due during the run join a queue, whatever its overlap rule.
	Backlog bool `msg:"10,omitempty"`
	// Detail is nil for an ordinary success, which keeps most records small.
	Detail *Detail `msg:"11,omitempty"`
	// ReservedUntil is the time before which no other node ends a running attempt; see takeover.go.
	ReservedUntil clock.Millis `msg:"12,omitempty"`
	// StartBy is, for an instance of a per= task, when its node gives up calling the function. Unschedule waits for that.
	StartBy clock.Millis `msg:"13,omitempty"`
	// Mutex names the spare mutex that guards a running attempt. It is "" for the instance's own; see mutex.go.
	Mutex string `msg:"14,omitempty"`

	Unknown string `msg:"?,omitempty"` // see package codec
}

// Detail is the seldom-used part of a [Record].
type Detail struct {
	Error    string `msg:"1,omitempty"`
	Stack    string `msg:"2,omitempty"`
	Retrying bool   `msg:"3,omitempty"`
	// Reruns counts the attempts that recover=rerun has added, and Handovers those of them that followed a shutdown.
	Reruns    int `msg:"4,omitempty"`
	Handovers int `msg:"11,omitempty"`

	Count   int          `msg:"5,omitempty"`
	Through clock.Millis `msg:"6,omitempty"`

	Actor       string `msg:"7,omitempty"`
	Args        []byte `msg:"8,omitempty"`
	CancelledBy string `msg:"9,omitempty"`

	Output *Output `msg:"10,omitempty"`

	// RestoredBy is the id of the node that was running this run when the store lost data, and restored it.
	RestoredBy string       `msg:"12,omitempty"`
	RestoredAt clock.Millis `msg:"13,omitempty"`
	// HandedOver marks an attempt that a shutdown cut short, and the one that waits to follow it.
	HandedOver bool `msg:"14,omitempty"`
	// Replacements is that of the one-off's [Booking] when the run began.
	Replacements int `msg:"15,omitempty"`

	// Shards is how many parts the run has, and Began the fence of its first claim, which tells it from any other.
	Shards int   `msg:"16,omitempty"`
	Began  int64 `msg:"17,omitempty"`
	// UnderWay marks a part of a run that has begun, or such a run while it moves to another node. A pause stops neither.
	UnderWay bool `msg:"18,omitempty"`
	// Checkpoint is what the function last saved, and RerunsBefore and HandoversBefore the counts at that moment.
	Checkpoint      []byte `msg:"19,omitempty"`
	RerunsBefore    int    `msg:"20,omitempty"`
	HandoversBefore int    `msg:"21,omitempty"`
	// Excused says that ticks were skipped because there was nothing to do.
	Excused bool `msg:"22,omitempty"`
	// Origin is set in a follower's run of a tick that was run again upstream.
	Origin *Origin `msg:"40,omitempty"`
	// Guest is set in a run of RunOnce.
	Guest *Guest `msg:"41,omitempty"`

	CancelReason string `msg:"30,omitempty"`
	// Schedule gave the ticks of a stretch that has several.
	Schedule *ScheduleText `msg:"31,omitempty"`
	// Stretches makes the record a block of the summary, written at its Started.
	Stretches []Stretch `msg:"32,omitempty"`
	// Outages are the run's so far, oldest first.
	Outages []Outage `msg:"33,omitempty"`
	// Summary marks a record that was made from a [Stretch]. It is not stored.
	Summary bool `msg:"-"`

	Unknown string `msg:"?,omitempty"` // see package codec
}

// Output is what an attempt has told of itself.
type Output struct {
	Progress *Progress `msg:"1,omitempty"`
	Log      []LogLine `msg:"2,omitempty"`
	Dropped  int       `msg:"3,omitempty"`
	Unknown  string    `msg:"?,omitempty"` // see package codec
}

// Progress is an attempt's last report.
type Progress struct {
	Done    int64  `msg:"1,omitempty"`
	Total   int64  `msg:"2,omitempty"`
	Message string `msg:"3,omitempty"`
	Unknown string `msg:"?,omitempty"` // see package codec
}

// A LogLine is one captured line.
type LogLine struct {
	At      clock.Millis `msg:"1,omitempty"`
	Level   int          `msg:"2,omitempty"`
	Message string       `msg:"3,omitempty"`
	Attrs   string       `msg:"4,omitempty"`
	Unknown string       `msg:"?,omitempty"` // see package codec
}

// An Outcome says what became of a [Record]. The numbers are stored.
type Outcome uint8

// The outcomes.
const (
	Waiting Outcome = iota + 1
	Running
	Succeeded
	Failed
	TimedOut
	Cancelled
	Lost
	Paused
	Skipped
	Missed
)

var outcomeNames = map[Outcome]string{
	Waiting: "waiting", Running: "running",
	Succeeded: "succeeded", Failed: "failed", TimedOut: "timed_out", Cancelled: "cancelled", Lost: "lost",
	Paused: "paused", Skipped: "skipped", Missed: "missed",
}

func (o Outcome) String() string { return outcomeNames[o] }

// Open reports whether the outcome is that of an attempt that has not ended.
func (o Outcome) Open() bool { return o == Waiting || o == Running }

// NotRun reports whether the outcome is that of a stretch of ticks that were not run.
func (o Outcome) NotRun() bool { return o == Paused || o == Skipped || o == Missed }

// A Trigger says what started a run. The numbers are stored.
type Trigger uint8

// The triggers. A stretch has none.
const (
	OnSchedule Trigger = iota + 1
	CatchingUp
	Manual
	Backfill
	Startup
)

var triggerNames = map[Trigger]string{OnSchedule: "schedule", CatchingUp: "catchup", Manual: "manual", Backfill: "backfill", Startup: "startup"}

func (t Trigger) String() string { return triggerNames[t] }

// HasTick reports whether the run is for a tick of the schedule. Otherwise its Tick is only when it was asked for.
func (t Trigger) HasTick() bool { return t != Manual && t != Startup }

var noDetail Detail

// Details returns the record's Detail, which may be empty. It is for reading; [Record.With] changes it.
func (r *Record) Details() *Detail {
	if r.Detail == nil {
		return &noDetail
	}
	return r.Detail
}

// With returns a copy of the record with its Detail changed.
func (r Record) With(change func(*Detail)) *Record {
	detail := *r.Details()
	change(&detail)
	r.Detail = &detail
	return &r
}

// IsStretch reports whether the record is a stretch of ticks, and not an attempt.
func (r *Record) IsStretch() bool {
	return r.Outcome.NotRun() && r.Attempt == 0 || r.Detail != nil && r.Detail.Summary
}

// Took returns how long the attempt took.
func (r *Record) Took() time.Duration { return time.Duration(r.Micros) * time.Microsecond }

// Ended returns when the attempt ended, or when the stretch did.
func (r *Record) Ended() Millis {
	if r.IsStretch() {
		return r.Details().Through
	}
	return r.Started + Millis(r.Micros/1000)
}

// RunID returns the run's tick, such as "20270102T020000Z", with "-manual" or "-startup" after it if it is no real tick.
func (r *Record) RunID() string {
	var buffer [32]byte
	id := slices.DeleteFunc(r.Tick.Time().AppendFormat(buffer[:0], time.RFC3339Nano), func(c byte) bool { return c == '-' || c == ':' })
	if !r.Trigger.HasTick() {
		id = append(append(id, '-'), r.Trigger.String()...)
	}
	return string(id)
}

// StartsTick reports whether the attempt is the first of a tick, as opposed to a retry or something that an
// operator asked for. A pause stops only those.
func (r *Record) StartsTick() bool {
	return r.Attempt == 1 && (r.Trigger == OnSchedule || r.Trigger == CatchingUp) && (r.Detail == nil || r.Detail.Actor == "" && !r.Detail.UnderWay)
}
