//go:build unix

package clustertest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"syscall"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// The kinds of report, beside the scheduler's own events.
const (
	started  sundial.EventKind = "function started"
	ended    sundial.EventKind = "function ended"
	returned sundial.EventKind = "Run returned"
	lagged   sundial.EventKind = "lagged"
	running  sundial.EventKind = "Run called"
	health   sundial.EventKind = "health"

	// The test reports what it does itself.
	killed     sundial.EventKind = "killed"
	frozen     sundial.EventKind = "frozen"
	paused     sundial.EventKind = "paused"
	overridden sundial.EventKind = "overridden"
)

// A report is one line on a cluster's pipe.
type report struct {
	Kind    sundial.EventKind
	Node    string
	At      time.Time     // on the machine's clock, which is also the store's
	Task    string        `json:",omitzero"`
	Tick    time.Time     `json:",omitzero"`
	Fence   int64         `json:",omitzero"`
	Attempt int           `json:",omitzero"`
	Held    bool          `json:",omitzero"` // the run lasts until it is released or cancelled
	Lag     time.Duration `json:",omitzero"`
	Text    string        `json:",omitzero"` // an error
}

// send makes one short write, which a pipe does not mix with those of other processes.
func (r report) send(pipe io.Writer) error {
	var now syscall.Timeval // since one test sets a node's time.Now back
	if err := syscall.Gettimeofday(&now); err != nil {
		return err
	}
	r.At = time.Unix(now.Unix())
	return json.NewEncoder(pipe).Encode(r)
}

func (r report) String() string {
	return fmt.Sprintf("%s at %s (on %s, fence %d)", r.Task, stamp(r.Tick), r.Node, r.Fence)
}

func stamp(t time.Time) string { return t.UTC().Format("15:04:05.000") }

// A lane is a series of ticks that each run once: a task's, or under on=each a task's on one node.
type lane struct{ task, node string }

func laneOf(task, node string) lane {
	if task == eachTask {
		return lane{task, node}
	}
	return lane{task: task}
}

func (l lane) String() string { return strings.TrimSpace(l.task + " " + l.node) }

// A slot is one tick of a lane.
type slot struct {
	lane
	unix int64
}

func (r report) lane() lane { return laneOf(r.Task, r.Node) }
func (r report) slot() slot { return slot{r.lane(), r.Tick.Unix()} }

// A ledger is a cluster's reports, in the order in which they were written.
type ledger []report

// since returns the reports of one kind that were made after a time.
func (l ledger) since(from time.Time, kind sundial.EventKind) (found ledger) {
	for i := range l {
		if l[i].Kind == kind && l[i].At.After(from) {
			found = append(found, l[i])
		}
	}
	return found
}

func (l ledger) all(kind sundial.EventKind) ledger { return l.since(time.Time{}, kind) }

func (l ledger) where(keep func(report) bool) ledger {
	return slices.DeleteFunc(slices.Clone(l), func(r report) bool { return !keep(r) })
}

// of returns a task's reports of one kind.
func (l ledger) of(task string, kind sundial.EventKind) ledger {
	return l.all(kind).where(func(r report) bool { return r.Task == task })
}

func (l ledger) bySlot() map[slot]report {
	slots := make(map[slot]report, len(l))
	for _, r := range l {
		slots[r.slot()] = r
	}
	return slots
}

// breaches returns every breach of safety that the reports show.
func (l ledger) breaches() []string {
	return slices.Concat(l.repeats(), l.overlaps(), l.untimely())
}

func (l ledger) repeats() (found []string) {
	first := map[slot]report{}
	for _, r := range l.all(started) {
		if earlier, seen := first[r.slot()]; seen && r.Attempt <= earlier.Attempt {
			found = append(found, fmt.Sprintf("repeated: %v and %v", earlier, r))
		}
		first[r.slot()] = r
	}
	return found
}

// overlaps leaves out only the runs that a node had in hand when the test killed or froze it.
func (l ledger) overlaps() (found []string) {
	open, last, stopped := map[lane]report{}, map[lane]report{}, map[string]time.Time{}
	for _, r := range l {
		switch {
		case r.Kind == killed || r.Kind == frozen:
			stopped[r.Node] = r.At
			maps.DeleteFunc(open, func(_ lane, run report) bool { return run.Node == r.Node })
		case r.Kind == ended && open[r.lane()].Fence == r.Fence:
			delete(open, r.lane())
		case r.Kind == started && r.Tick.After(stopped[r.Node]):
			if run, busy := open[r.lane()]; busy {
				found = append(found, fmt.Sprintf("overlap: %v began during %v", r, run))
			}
			if before := last[r.lane()]; r.Fence <= before.Fence {
				found = append(found, fmt.Sprintf("fence did not grow: %v came after %v", r, before))
			}
			open[r.lane()], last[r.lane()] = r, r
		}
	}
	return found
}

// untimely finds runs that began before their tick, or against the operator's word.
func (l ledger) untimely() (found []string) {
	edited := map[string]time.Time{}
	for _, r := range l {
		switch r.Kind {
		case paused, overridden:
			edited[r.Task] = r.At
		case started:
			if r.At.Before(r.Tick) {
				found = append(found, fmt.Sprintf("early: %v began at %s", r, stamp(r.At)))
			}
			if at, ok := edited[r.Task]; ok && r.Tick.After(at) && (r.Task == pausedTask || r.Tick.Second()%2 == 1) {
				found = append(found, fmt.Sprintf("control ignored: %v ran after the edit at %s", r, stamp(at)))
			}
		}
	}
	return found
}

// stall returns the most time that any node was kept waiting within one second of a window.
// A freeze by the test is no stall of the machine.
func (l ledger) stall(from, to time.Time) (worst time.Duration) {
	freezes := l.all(frozen)
	lags := l.since(from, lagged).where(func(r report) bool {
		began := r.At.Add(-r.Lag - time.Second/10)
		return began.Before(to) && !slices.ContainsFunc(freezes, func(f report) bool {
			return f.Node == r.Node && f.At.After(began) && f.At.Before(r.At)
		})
	})
	for i, first := range lags {
		var sum time.Duration
		for _, r := range lags[i:] {
			if r.Node == first.Node && r.At.Sub(first.At) < time.Second {
				sum += r.Lag
			}
		}
		worst = max(worst, sum)
	}
	return worst
}
