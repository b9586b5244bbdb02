package inspect

import (
	"context"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// Counts sums up the instances of a per= task.
type Counts struct {
	// Waiting does not include Due.
	Waiting, Due, Running, Failed, Done int
	// More says that the store stopped counting, so some of the numbers are too low.
	More bool
	// OldestDue is when the instance that has waited longest fell due, or zero.
	OldestDue clock.Millis
}

// Total returns the number of all instances.
func (c *Counts) Total() int { return c.Waiting + c.Due + c.Running + c.Failed + c.Done }

func (t *Task) mayHaveInstances() bool { return t.Plan.HasInstances() || t.State.HasInstances }

// countInstances sets the Instances of each task that may have any, with two calls of the store for all.
func (f Finder) countInstances(ctx context.Context, tasks []*Task) error {
	index, err := f.Store.Index()
	if err != nil {
		return nil
	}
	var counted []*Counts
	var ranges, heads []backend.Range
	var sums []*int
	for _, task := range tasks {
		if !task.mayHaveInstances() {
			continue
		}
		c, names := new(Counts), storage.NamesOf(task.Plan.Key)
		task.Instances, counted = c, append(counted, c)
		count := func(sum *int, list policy.List, from, through clock.Millis) {
			ranges, sums = append(ranges, names.Range(list, from, through, 1)), append(sums, sum)
		}
		for _, list := range []policy.List{policy.WaitingList, policy.QueuedList} {
			count(&c.Due, list, 0, task.Now)
			heads = append(heads, ranges[len(ranges)-1])
			count(&c.Waiting, list, task.Now+1, clock.Never)
		}
		count(&c.Running, policy.RunningList, 0, clock.Never)
		count(&c.Failed, policy.FailedList, 0, clock.Never)
		count(&c.Done, policy.DoneList, 0, clock.Never)
	}
	counts, err := index.Count(ctx, ranges)
	if err != nil {
		return err
	}
	for i, count := range counts {
		c := counted[i*len(counted)/len(counts)]
		*sums[i], c.More = *sums[i]+count.N, c.More || count.More
	}
	pages, err := index.Scan(ctx, heads)
	for i, page := range pages {
		if c := counted[i/2]; len(page) > 0 && (c.OldestDue == 0 || clock.Millis(page[0].Due) < c.OldestDue) {
			c.OldestDue = clock.Millis(page[0].Due)
		}
	}
	return err
}

// PerTask returns the named task, without its counts, and its store's index. It refuses a task that has no instances.
func (f Finder) PerTask(ctx context.Context, name string) (*Task, storage.Index, error) {
	f.uncounted = true
	task, err := f.One(ctx, name)
	if err != nil {
		return nil, storage.Index{}, err
	}
	if !task.mayHaveInstances() {
		return nil, storage.Index{}, refusal.Invalid("task %q has no instances, since it is not declared with per= or shards=", task.Plan.Name)
	}
	index, err := f.Store.Index()
	return task, index, err
}

// Instance returns one instance of the named task, or a [refusal.ErrNotFound].
func (f Finder) Instance(ctx context.Context, name, id string) (*Task, error) {
	task, index, err := f.PerTask(ctx, name)
	if err != nil {
		return nil, err
	}
	states := []policy.State{{}}
	if spec.CheckID(id) == nil {
		states, err = index.Load(ctx, storage.NamesOf(task.Plan.Key), []string{id}, task.Now)
	}
	if err != nil {
		return nil, err
	}
	if !states[0].Exists() {
		return nil, task.NoInstance(id)
	}
	return task.Instance(id, states[0]), nil
}

// Instance returns one of a per= task's instances, which is reported on like any task.
func (t *Task) Instance(id string, state policy.State) *Task {
	return &Task{View: t.View, Now: t.Now, Plan: t.Plan.ForInstance(id, t.State.Control), State: state, Orphaned: t.Orphaned}
}

// NoInstance returns the refusal for an id that the task does not have.
func (t *Task) NoInstance(id string) error {
	return refusal.NotFound("task %q has no instance %.255q", t.Plan.Name, id)
}

// RecordKey returns the key of the task's or the instance's record.
func (t *Task) RecordKey() string {
	if t.Plan.PerID != "" {
		return storage.NamesOf(t.Plan.Key).Key(t.Plan.PerID)
	}
	return storage.TaskKey(t.Plan.Key)
}
