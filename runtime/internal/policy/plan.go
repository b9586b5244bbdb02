package policy

import (
	"cmp"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/sundial-cron/sundial/runtime/spec"
)

// A Roster tells what became of other nodes.
type Roster interface {
	// Gone reports whether the node has been silent for a lease.
	Gone(id string) bool
	// LastSeen returns when the node was last known to be alive, or zero.
	LastSeen(id string) Millis
	// Reporting reports whether the node is sending heartbeats and can record its runs.
	Reporting(id string) bool
	// Successor returns the node that should carry on a handed-over run of the task, and when it
	// started. With no id, the task's owner is to.
	Successor(key string) (id string, started Millis)
}

// Settings are the parts of a node's configuration that decisions depend on.
type Settings struct {
	Schedules *Schedules
	Lease     Millis
	// HistoryCount is how many records each list of the history holds.
	HistoryCount int
}

// A Plan is all that a decision depends on, besides the task's state and the time.
type Plan struct {
	*Definition
	// Code is the schedule of the newest live build, as the roster stood at AsOf.
	Code ScheduleText
	// CodeOff says that the task is off by default on every live node.
	CodeOff bool
	// CodeInDoubt says that Code may be that of a build which died while this node was away.
	CodeInDoubt bool
	AsOf        Millis
	Roster      Roster
	App         *App
	Settings

	// InstanceID chooses the instance that is decided about; see [State.Instance].
	InstanceID string
	// PerID is the id of an instance of a per= task, and Parent that task's control; see [Plan.ForInstance].
	PerID  string
	Parent *Control

	// Upstreams and Root are set for a follower: the tasks that it runs after, and the schedule of their ticks.
	Upstreams []Upstream
	Root      ScheduleText
	// Excepts is the task's calendar, where this program has it.
	Excepts func(time.Time) bool

	NodeID, Node string
	// Once is set if the node is a guest.
	Once *Once
	// Starting says that the node has yet to begin its instance of a task with startup=true.
	Starting bool
	// Unadmitted says that a limit applies to the instance, and that this turn has no place within it.
	Unadmitted bool
	// Latency is that of the node's calls of the store, if it is worth allowing for.
	Latency Millis
	// Foreign says that placement gives this instance of a per= task to another node.
	Foreign bool
	// HoldsMutex says that this node holds a mutex: the spare that Mutex names, or else the instance's own.
	HoldsMutex bool
	Mutex      string
	// MutexFreeFor is how long the mutex has been seen free although another node's run is open.
	MutexFreeFor Millis
}

// ForInstance turns the plan of a per= task into that of one of its instances.
func (p Plan) ForInstance(id string, parent *Control) Plan {
	p.PerID, p.Parent, p.HistoryCount = id, parent, max(1, p.HistoryCount/5)
	if p.Shards > 0 { // keep= is for the task's own history, not for that of each of a thousand shards
		p.HistoryCount = min(p.HistoryCount, maxShardHistory)
	}
	return p
}

// Offset returns how long after its time each tick falls due. Jitter spreads out a task's instances too.
func (p *Plan) Offset() Millis {
	if p.Jitter == 0 || p.Shards > 0 && p.PerID != "" {
		return 0
	}
	return Millis(xxhash.Sum64String(p.Key+p.PerID) % uint64(p.Jitter))
}

// Booked returns an instance's schedule without its own override. The task's override wins over the
// instance's terms, and those over the task's default.
func (p *Plan) Booked(b *Booking) ScheduleText {
	text := ScheduleText{Expr: cmp.Or(b.Terms.Expr, p.Code.Expr), Zone: cmp.Or(b.Terms.Zone, p.Code.Zone)}
	return p.Parent.Effective(text)
}

// ScheduleOf returns the schedule that should be in force. A one-off, a follower and a per= task itself have none.
func (p *Plan) ScheduleOf(s *State) ScheduleText {
	text := p.Code
	if s.Booking != nil {
		text = p.Booked(s.Booking)
	}
	if text = s.Control.Effective(text); p.scheduleless(s) {
		text.Expr = spec.NoSchedule
	}
	return text
}

func (p *Plan) scheduleless(s *State) bool {
	return s.Booking.At() != 0 || s.Booking == nil && p.Per != "" || len(p.After) > 0
}
