// Package inspect finds tasks in the store, whichever build has them. It needs no running node,
// and keeps no state. Packages report and control start from what it finds.
package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/catalog"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/membership"
	"github.com/sundial-cron/sundial/runtime/internal/placement"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// A Finder finds one app's tasks.
type Finder struct {
	Store    storage.App
	Cluster  membership.Reader
	Catalog  *catalog.Catalog
	Settings policy.Settings
	// uncounted leaves [Task.Instances] nil, which on SQL spares the reading of thousands of rows.
	uncounted bool
}

// A Task is one task as it was found.
type Task struct {
	*membership.View
	Now   clock.Millis
	Plan  policy.Plan
	State policy.State
	// Orphaned says that no live node has the task. Its Plan then comes from this program
	// or, failing that, from what its record tells.
	Orphaned bool
	// Damage says why its record cannot be read.
	Damage error
	// Instances is set for a per= task, and for one that used to be.
	Instances *Counts
	// Nodes is set for an on=each task, and for one that used to be. State then includes what those
	// records hold, and Uncollected has the entries of its history that are still with them.
	Nodes       storage.Nodes
	Uncollected []policy.Entry
}

// Schedule returns the schedule in force.
func (t *Task) Schedule() *spec.Schedule { return t.Plan.Schedules.Get(t.ScheduleText()) }

// ScheduleText is [Task.Schedule] as it is stored.
func (t *Task) ScheduleText() policy.ScheduleText {
	if t.State.Booking != nil {
		return t.Plan.ScheduleOf(&t.State)
	}
	return t.State.Control.Effective(t.Plan.Code)
}

// One returns the task with a name, or a [refusal.ErrNotFound].
func (f Finder) One(ctx context.Context, name string) (*Task, error) {
	found, err := f.Named(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, refusal.NotFound("there is no task %.255q", name)
	}
	return found[0], nil
}

// Named returns those of the named tasks that exist, in that order.
func (f Finder) Named(ctx context.Context, names ...string) ([]*Task, error) {
	view, err := f.Cluster.Read(ctx)
	if err != nil {
		return nil, err
	}
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = f.Catalog.KeyOf(view, name)
	}
	return f.load(ctx, view, keys)
}

// All returns every task that a live node, this program or the store knows, sorted by name.
func (f Finder) All(ctx context.Context) ([]*Task, error) {
	view, err := f.Cluster.Read(ctx)
	if err != nil {
		return nil, err
	}
	keys, err := f.allKeys(ctx, view)
	if err != nil {
		return nil, err
	}
	found, err := f.load(ctx, view, keys)
	folded := make(map[*Task]string, len(found))
	for _, task := range found {
		folded[task] = spec.FoldName(task.Plan.Name)
	}
	slices.SortFunc(found, func(a, b *Task) int { return cmp.Compare(folded[a], folded[b]) })
	return found, err
}

func (f Finder) allKeys(ctx context.Context, view *membership.View) ([]string, error) {
	stored, err := f.Store.Tasks(ctx)
	keys := make(map[string]bool, len(stored))
	for _, key := range stored {
		keys[key] = true
	}
	builds := map[*placement.Build]bool{}
	for _, node := range view.Roster.Nodes {
		if view.Roster.Present(node) && !builds[node.Tasks] {
			builds[node.Tasks] = true
			for key := range node.Tasks.ByKey {
				keys[key] = true
			}
		}
	}
	for _, task := range f.Catalog.Tasks() {
		keys[f.Catalog.KeyOf(view, task.Key)] = true
	}
	return slices.Sorted(maps.Keys(keys)), err
}

func (f Finder) load(ctx context.Context, view *membership.View, keys []string) ([]*Task, error) {
	found, err := f.read(ctx, view, keys)
	if err == nil {
		err = f.combineNodes(ctx, found)
	}
	if err == nil {
		err = f.findRoots(ctx, view, found)
	}
	if err == nil && !f.uncounted {
		err = f.countInstances(ctx, found)
	}
	return found, err
}

// read returns the tasks as their own records and builds tell of them.
func (f Finder) read(ctx context.Context, view *membership.View, keys []string) ([]*Task, error) {
	recordKeys := make([]string, len(keys))
	for i, key := range keys {
		recordKeys[i] = storage.TaskKey(key)
	}
	records, err := f.Store.Load(ctx, recordKeys)
	if err != nil {
		return nil, err
	}
	found := make([]*Task, 0, len(keys))
	for i, key := range keys {
		task := &Task{View: view, Now: view.Roster.Now}
		task.State, task.Damage = storage.DecodeTask(key, records[i])
		def := view.Roster.Definition(key)
		if task.Orphaned = def == nil; task.Orphaned {
			def = f.Catalog.Definition(view, key)
		}
		if def == nil && records[i].Version != 0 {
			def = &policy.Definition{Name: cmp.Or(task.State.Name, key), Key: key, Schedule: task.State.Shared.Schedule}
		}
		if def != nil {
			task.Plan = view.Plan(def, def, f.Settings)
			if own := f.Catalog.Task(spec.FoldName(def.Name)); def.Except != "" && own != nil && own.Except == def.Except {
				task.Plan.Excepts = own.Excepts
			}
			found = append(found, task)
		}
	}
	return found, nil
}
