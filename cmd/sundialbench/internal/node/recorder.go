package node

import (
	"sync/atomic"
	"time"
)

// A Window is a run of whole seconds, each with one tick of every task.
type Window struct {
	From    time.Time
	Seconds int
}

// Lead is how long before a tick the meters are read, when the last wave is most likely over.
const Lead = 50 * time.Millisecond

// End is the first tick after the window.
func (w Window) End() time.Time { return w.From.Add(time.Duration(w.Seconds) * time.Second) }

// Starts is what one node saw of a [Window].
type Starts struct {
	// Delays has a place for each second and task: 0, or 1 plus the microseconds by which the tick started late.
	Delays []uint32
	// Repeats counts the starts that found their place taken.
	Repeats int64
	// Metered counts the starts, of any tick, between the two readings of the meters.
	Metered int64
}

// A recorder notes starts with no lock and no allocation, at the same cost for every system.
type recorder struct {
	sheet atomic.Pointer[sheet]
}

type sheet struct {
	Window
	tasks                      int
	delays                     []atomic.Uint32
	repeats, metered, recorded atomic.Int64
}

func (r *recorder) begin(w Window, tasks int) {
	r.sheet.Store(&sheet{Window: w, tasks: tasks, delays: make([]atomic.Uint32, w.Seconds*tasks)})
}

func (r *recorder) record(task int, tick, now time.Time) {
	s := r.sheet.Load()
	if s == nil {
		return
	}
	if ahead := now.Add(Lead); !ahead.Before(s.From) && ahead.Before(s.End()) {
		s.metered.Add(1)
	}
	second := int(tick.Unix() - s.From.Unix())
	if second < 0 || second >= s.Seconds {
		return
	}
	if s.delays[second*s.tasks+task].CompareAndSwap(0, 1+uint32(max(0, now.Sub(tick).Microseconds()))) {
		s.recorded.Add(1)
	} else {
		s.repeats.Add(1)
	}
}

// recorded counts the window's ticks that have started on this node.
func (r *recorder) recorded() int64 {
	if s := r.sheet.Load(); s != nil {
		return s.recorded.Load()
	}
	return 0
}

func (r *recorder) collect() Starts {
	s := r.sheet.Swap(nil)
	starts := Starts{Delays: make([]uint32, len(s.delays)), Repeats: s.repeats.Load(), Metered: s.metered.Load()}
	for i := range s.delays {
		starts.Delays[i] = s.delays[i].Load()
	}
	return starts
}
