package sundial

import (
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// waiting is what a node remembers while it cannot start a task whose turn it has.
type waiting struct {
	last clock.Millis // the last wait for the mutex
	// blockedSince is when the mutex was first refused with no run open.
	blockedSince clock.Millis
	// freeSince is when the mutex was first seen free while the run with this fence was open.
	freeSince clock.Millis
	fence     int64
}

// waitForMutexes ends the turns of tasks whose mutexes were refused, to try again soon. A mutex that
// is taken proves nothing about the tick, which stays due until the record shows a claim.
func (n *node) waitForMutexes(tasks []*task) {
	now := n.clock.Now()
	tryAgain := func(t *task) {
		t.stale.Store(true)
		t.waiting.last = backoff(t.waiting.last)
		n.endTurn(t, now+t.waiting.last)
	}
	var overdue []*task
	for _, t := range tasks {
		switch w, open := &t.waiting, t.known().Lane.Run; {
		case w.blockedSince == 0 || open != nil && open.Outcome == policy.Running:
			w.blockedSince = now
		case now-w.blockedSince > 2*n.lease:
			overdue = append(overdue, t)
			continue
		}
		tryAgain(t)
	}
	markOverdue := func(_ *task, state *policy.State) policy.Step { return policy.MarkOverdue(state) }
	n.updateAll(overdue, n.draining, markOverdue, func(t *task, step *policy.Step, _ error) {
		if step.Changed {
			n.log.Warn("task is overdue: its mutex cannot be taken", "task", t.def.Name)
			n.emit(Event{Kind: EventOverdue, Record: Record{Task: t.def.Name, Outcome: Waiting, ScheduledAt: t.waiting.blockedSince.Time()}})
		}
		tryAgain(t)
	})
}

// unguardedFor returns how long the open run has been known to be without its mutex.
func (w *waiting) unguardedFor(open *policy.Record, now clock.Millis) clock.Millis {
	if open == nil {
		return 0
	}
	if open.Fence != w.fence || now < w.freeSince {
		w.fence, w.freeSince = open.Fence, now
	}
	return now - w.freeSince
}
