package runner

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// This file has a task's owner collect what nodes have recorded under on=each; policy/collect.go has the decisions.
// It goes on after a change to on=one, until those nodes have left.

const (
	// collectPeriod bounds how much a report has to read from the nodes' records. It is clear of whole seconds, when nodes write.
	collectPeriod = 4300 * time.Millisecond
	// goneNodePeriod is how often to look whether a dead node has left the roster.
	goneNodePeriod = time.Minute
	// collectingAtOnce keeps many tasks' collecting from holding up claims.
	collectingAtOnce = 4
	// collectEntries is about the most entries that one write collects.
	collectEntries = 2000
)

// A collector times the collecting for one task.
type collector struct {
	// collected says that the nodes were collected from since the task's last look.
	collected atomic.Bool
	// wanted says that a turn of the task is waiting for that.
	wanted atomic.Bool

	mu    sync.Mutex
	timer *time.Timer
	due   time.Time // zero unless the timer is set
}

// collectIn has the task's owner collect within d.
func (i *Instance) collectIn(d time.Duration) {
	c, due := &i.collector, time.Now().Add(d)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !i.Owned() || !c.due.IsZero() && !due.Before(c.due):
		return
	case c.timer == nil:
		c.timer = time.AfterFunc(d, i.collectNow)
	default:
		c.timer.Reset(d)
	}
	c.due = due
}

// awaitsCollecting reports whether a task that no longer has on=each must first learn how far its nodes have come.
// It is then given another turn.
func (i *Instance) awaitsCollecting(state *policy.State) bool {
	if len(state.Nodes) == 0 || !i.Owned() || i.collector.collected.Swap(false) {
		return false
	}
	i.collector.wanted.Store(true)
	i.collectIn(0)
	return true
}

// collectNow may run beside itself, as it may beside another node's: each write is a compare-and-swap.
func (i *Instance) collectNow() {
	r, c := i.runner, &i.collector
	r.collecting <- struct{}{}
	defer func() { <-r.collecting }()
	c.mu.Lock()
	c.due = time.Time{}
	c.mu.Unlock()
	r.busy.Add(1)
	defer r.workDone()
	if !i.Owned() || wait.Closed(r.draining) {
		return
	}
	now := r.env.Clock.Now()
	if r.member.Restoring() || r.member.View().App.ClaimsSuspended(now) || !r.member.ViewFresh(now) {
		i.collectIn(policy.Poll.Duration())
		return
	}
	again, more, err := r.collect(i)
	switch {
	case err != nil: // the heartbeat or the task's turn reports it
		i.wakeAt(now + policy.Poll)
		i.collectIn(policy.Poll.Duration())
	case more:
		i.collectIn(0)
	case c.wanted.Swap(false):
		c.collected.Store(true)
		i.Wake()
	}
	if again > 0 {
		i.collectIn(again)
	}
}

// collect moves the nodes' outcomes into the task's history, and tidies their records. It returns how soon to
// do that again, or zero to wait for a run or a change of the roster. more says that some work is left.
func (r *Runner) collect(i *Instance) (again time.Duration, more bool, err error) {
	key, state, roster := i.Definition.Key, i.record.State(), r.member.View().Roster
	limit := 1 + collectEntries/max(len(state.Nodes), 1)
	loaded, err := r.env.Store.LoadNodes(r.base, map[string]*policy.State{key: &state}, limit)
	if err != nil {
		return 0, false, err
	}
	nodes := loaded[key]
	step, err := i.Update(nil, func(state *policy.State) policy.Step {
		var enrolled policy.Step
		if enrolled.State = *state; i.Definition.OnEach { // the store may have lost an enrolment
			enrolled = policy.Enrol(state, i.Definition, roster.Instances(i.Definition), r.env.Clock.Now())
		}
		step := policy.Collect(&enrolled.State, nodes, i.Plan(), r.env.Clock.Now())
		step.Changed = step.Changed || enrolled.Changed
		return step
	})
	if err != nil {
		return 0, false, err
	}
	r.announce(i, &step)
	wake := step.Wake
	written, err := r.env.Store.EditNodes(r.base, key, nodes, func(id string, node policy.NodeRecord) policy.Step {
		if !step.State.Enrolled(id) {
			return policy.Step{}
		}
		tidy := policy.Tidy(&step.State, id, node, i.Plan(), r.env.Clock.Now())
		wake = min(wake, tidy.Wake)
		return tidy
	})
	for _, tidy := range written {
		r.announce(i, &tidy)
		more = more || tidy.Delete || len(tidy.Added) > 0
	}
	for id := range step.State.Nodes {
		node, known := nodes[id]
		more = more || !known || len(node.Entries) == limit
	}
	switch {
	case step.Changed || !i.Definition.OnEach && len(step.State.Nodes) > 0:
		again = collectPeriod
	case len(step.State.PerNode) > 0 || slices.ContainsFunc(step.State.NodeIDs(), roster.Gone):
		again = goneNodePeriod
	default:
		return 0, more, err
	}
	return max(r.env.Clock.Until(wake, again), time.Millisecond), more, err
}
