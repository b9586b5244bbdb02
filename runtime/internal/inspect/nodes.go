package inspect

import (
	"context"
	"maps"
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
)

// combineTries bounds how often a task is read again because its nodes' entries were being collected.
const combineTries = 3

// combineNodes adds to each on=each task what is in its nodes' own records.
func (f Finder) combineNodes(ctx context.Context, tasks []*Task) error {
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(task *Task) bool { return len(task.State.Nodes) == 0 })
	for try := 1; len(tasks) > 0; try++ {
		states := make(map[string]*policy.State, len(tasks))
		for _, task := range tasks {
			states[task.Plan.Key] = &task.State
		}
		nodes, err := f.Store.LoadNodes(ctx, states, policy.MaxHistoryCount)
		if err != nil {
			return err
		}
		tasks = slices.DeleteFunc(tasks, func(task *Task) bool {
			if task.Nodes = nodes[task.Plan.Key]; try < combineTries && task.overtaken() {
				return false
			}
			task.State, task.Uncollected = policy.Combine(&task.State, task.Nodes, task.Plan, task.Now)
			return true
		})
		for _, task := range tasks {
			record, err := f.Store.LoadOne(ctx, task.RecordKey())
			if err != nil {
				return err
			}
			task.State, task.Damage = storage.DecodeTask(task.Plan.Key, record)
		}
	}
	return nil
}

func (t *Task) overtaken() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(t.Nodes)), func(id string) bool { return new(t.Nodes[id]).Overtaken(t.State.Nodes[id]) })
}

// History returns the entries of a task's history with the given ids. One that is gone is an empty record.
func (f Finder) History(ctx context.Context, task *Task, ids []int64) ([]policy.Record, error) {
	records, err := f.Store.History(ctx, task.RecordKey(), ids)
	if err != nil {
		return nil, err
	}
	uncollected := make(map[int64]*policy.Record, len(task.Uncollected))
	for _, entry := range task.Uncollected {
		uncollected[entry.ID] = entry.Record
	}
	for i, id := range ids {
		if record := uncollected[id]; record != nil {
			records[i] = *record
		}
	}
	return records, nil
}
