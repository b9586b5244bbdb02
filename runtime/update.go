package sundial

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// update is updateAll for one task.
func (n *node) update(t *task, giveUp <-chan struct{}, decide func(*policy.State) policy.Step) (step policy.Step, err error) {
	n.updateAll([]*task{t}, giveUp,
		func(_ *task, state *policy.State) policy.Step { return decide(state) },
		func(_ *task, made *policy.Step, failure error) { step, err = *made, failure })
	return step, err
}

// updateAll makes a decision about each task and writes them together, deciding again after each
// lost race. As soon as a task is settled it calls then, with the step or with an empty one and an error.
//
// While the store does not answer it keeps sending the same writes, until giveUp is closed;
// with a nil giveUp it tries once. A task that could hold up the others carries on alone,
// perhaps after updateAll has returned. It overwrites tasks.
func (n *node) updateAll(tasks []*task, giveUp <-chan struct{}, decide func(*task, *policy.State) policy.Step, then func(*task, *policy.Step, error)) {
	u := updates.Get().(*update)
	defer updates.Put(u)
	u.node, u.giveUp, u.decide, u.then = n, giveUp, decide, then
	u.keepWriting(u.refresh(u.enter(tasks)))
}

// An update is one call of updateAll. Each of its phases returns the tasks that are not yet settled.
type update struct {
	node   *node
	giveUp <-chan struct{}
	decide func(*task, *policy.State) policy.Step
	then   func(*task, *policy.Step, error)

	steps  []policy.Step // of the tasks that are being written
	outbox outbox
}

var updates = sync.Pool{New: func() any { return new(update) }}

func (u *update) keepWriting(tasks []*task) {
	for conflicts := 0; len(tasks) > 0; conflicts++ {
		if conflicts > 3 { // under on=each, all nodes write one record at the same instant
			sleep(rand.N(clock.Millis(min(conflicts*2, 50))), u.giveUp)
		}
		tasks = u.write(u.prepare(tasks))
	}
}

// enter takes each task's right to be updated. It waits for that only for a task that is alone.
func (u *update) enter(tasks []*task) []*task {
	if len(tasks) == 1 {
		tasks[0].updating <- struct{}{}
		return tasks
	}
	return slices.DeleteFunc(tasks, func(t *task) bool {
		select {
		case t.updating <- struct{}{}:
			return false
		default:
			u.restartAlone(t)
			return true
		}
	})
}

func (u *update) restartAlone(t *task) { go u.node.updateAll([]*task{t}, u.giveUp, u.decide, u.then) }

// refresh loads the tasks whose copies are stale.
func (u *update) refresh(tasks []*task) []*task {
	var stale []*task
	var keys []string
	tasks = slices.DeleteFunc(tasks, func(t *task) bool {
		if !t.stale.Swap(false) {
			return false
		}
		stale, keys = append(stale, t), append(keys, t.key)
		return true
	})
	records, err := insist(u.node, u.giveUp, u.node.loader.DoAll, keys)
	for i, t := range stale {
		switch {
		case errors.Is(err, errBatchRefused):
			t.stale.Store(true)
			<-t.updating
			u.restartAlone(t)
		case err != nil:
			u.fail(t, err)
		case u.adopt(t, records[i]):
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// prepare decides, and settles the tasks that have nothing to write.
func (u *update) prepare(tasks []*task) []*task {
	n, changed := u.node, tasks[:0]
	u.steps = slices.Grow(u.steps[:0], len(tasks))[:len(tasks)]
	u.outbox.empty()
	for _, t := range tasks {
		known, step := &t.copy, &u.steps[len(changed)]
		*step = u.decide(t, &known.State)
		if !step.Changed && !known.restored {
			u.settle(t, step, nil)
			continue
		}
		if known.restored && step.Event == nil && len(step.State.Open()) > 0 { // the owner may have no other reason to look
			step.Event = policy.Event{At: n.clock.Now(), Actor: ownActor, Action: "restore", Key: t.def.Key, Task: t.def.Name, Detail: "an open run"}.Encode()
		}
		changed = append(changed, t)
		u.outbox.add(t.key, known.version, step)
	}
	return changed
}

// write sends the writes, and settles the tasks that lose no race.
func (u *update) write(tasks []*task) []*task {
	n, lost := u.node, tasks[:0]
	writes := u.outbox.writes
	results, err := insist(n, u.giveUp, func(ctx context.Context, writes []backend.Write) ([]backend.Result, error) {
		results, err := n.writer.DoAll(ctx, writes)
		if err != nil {
			u.outbox = outbox{} // the abandoned call may still be reading the old one
		}
		return results, err
	}, writes)
	for i, t := range tasks {
		switch step := &u.steps[i]; {
		case errors.Is(err, errBatchRefused): // the same write goes on, since it may have been made
			alone := *u
			alone.steps, alone.outbox = []policy.Step{*step}, outbox{writes: []backend.Write{writes[i]}}
			go func() { alone.keepWriting(alone.write([]*task{t})) }()
		case err != nil:
			u.fail(t, err)
		case !results[i].Conflict:
			t.remember(&taskCopy{State: step.State, version: writes[i].New})
			n.announce(t, step)
			u.settle(t, step, nil)
		case u.adopt(t, results[i].Current):
			lost = append(lost, t)
		}
	}
	return lost
}

// adopt settles the task, and reports false, if its record is damaged.
func (u *update) adopt(t *task, record backend.Record) bool {
	err := u.node.adopt(t, record)
	if err != nil {
		u.fail(t, err)
	}
	return err == nil
}

func (u *update) fail(t *task, err error) {
	t.stale.Store(true)
	u.settle(t, &policy.Step{}, err)
}

func (u *update) settle(t *task, step *policy.Step, err error) {
	<-t.updating
	u.then(t, step, err)
}
