// Package client is how the program schedules the instances of per= tasks. It needs no tasks and no
// running node. A [Client] is safe for concurrent use.
package client

import (
	"cmp"
	"context"
	"iter"
	"sync"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/batch"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// lookupLife is how long the store's clock and a task's key are used before they are read again.
const lookupLife = time.Second

// listPage is how many instances List reads at a time.
const listPage = 250

// A Client reaches one app's instances.
type Client struct {
	store storage.App
	index storage.Index
	// refreshes lets the callers that find a lookup too old share one reading of it.
	refreshes *batch.Merger[need, lookup]

	mu      sync.Mutex
	lookups map[Task]lookup
}

// A Task names a per= task, as a sundial.Handle does.
type Task struct{ Name, Was string }

// A lookup is what must be known of the store before a task's instances can be used.
type lookup struct {
	key      string
	storeNow time.Time
	readAt   time.Time
	// noted says that the task's record shows that it has instances.
	noted bool
	// early says that no node has used the store yet.
	early bool
}

// A need asks for a task's lookup, and says whether that must be noted.
type need struct {
	Task
	noted bool
}

func (l lookup) now() clock.Millis { return clock.At(l.storeNow.Add(time.Since(l.readAt))) }

// New returns a Client, or [storage.ErrNoIndex]. It does no I/O.
func New(store storage.App) (*Client, error) {
	index, err := store.Index()
	if err != nil {
		return nil, err
	}
	c := &Client{store: store, index: index.Merging(), lookups: map[Task]lookup{}}
	c.refreshes = batch.NewMerger(backend.MaxBatch, c.refresh)
	return c, nil
}

func (c *Client) lookUp(ctx context.Context, task need) (lookup, error) {
	found, fresh := c.recall(task.Task)
	if fresh && (found.noted || !task.noted) {
		return found, nil
	}
	if faults := (spec.Task{Name: task.Name, Was: task.Was}).Validate(); faults != nil {
		return found, refusal.Invalid("the handle of task %.80q: %s: %v", task.Name, faults[0].Key, faults[0].Err)
	}
	return c.refreshes.Do(ctx, task)
}

// refresh reads each task at most once, however slow the store is.
func (c *Client) refresh(ctx context.Context, needs []need) (all []lookup, err error) {
	seen := map[Task]bool{}
	for _, task := range needs {
		found, fresh := c.recall(task.Task)
		if !fresh && !seen[task.Task] {
			found, err = c.read(ctx, task.Task)
		}
		if err == nil && task.noted {
			err = c.noteInstances(ctx, task.Task, found)
		}
		if err != nil {
			return nil, err
		}
		all, seen[task.Task] = append(all, found), true
	}
	return all, nil
}

func (c *Client) read(ctx context.Context, task Task) (lookup, error) {
	pulse, err := c.store.Sync(ctx, backend.Beat{})
	if err != nil {
		return lookup{}, err
	}
	found := lookup{storeNow: pulse.Now, readAt: time.Now()}
	app, err := c.store.ReadApp(ctx)
	if err == nil {
		err = c.store.Usable(&app)
	}
	if err != nil {
		return found, err
	}
	found.early = app.NeverJoined()
	if found.key, err = c.keyOf(ctx, &app, task); err == nil {
		c.remember(task, found)
	}
	return found, err
}

// keyOf follows renames as a node that has the task would, even before one has joined.
func (c *Client) keyOf(ctx context.Context, app *policy.App, task Task) (_ string, err error) {
	naming := policy.Naming{Name: spec.FoldName(task.Name), Was: spec.FoldName(task.Was)}
	if task.Was != "" {
		var record backend.Record
		record, err = c.store.LoadOne(ctx, storage.TaskKey(naming.Name))
		naming.Stored = record.Version != 0
	}
	keys, _ := app.AssignKeys([]policy.Naming{naming})
	return keys[0], err
}

func (c *Client) recall(task Task) (found lookup, fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, ok := c.lookups[task]
	return found, ok && time.Since(found.readAt) < lookupLife
}

func (c *Client) remember(task Task, found lookup) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lookups[task] = found
}

// noteInstances marks the task's record, so that operators see its instances even if no node has the task.
func (c *Client) noteInstances(ctx context.Context, task Task, found lookup) error {
	if found.noted {
		return nil
	}
	err := c.store.EditTask(ctx, found.key, func(state *policy.State, damage error, _ *backend.Write) error {
		if state.HasInstances || damage != nil {
			return storage.ErrUnchanged
		}
		state.Name, state.HasInstances = cmp.Or(state.Name, task.Name), true
		return nil
	})
	if found.noted = err == nil; found.noted {
		c.remember(task, found)
	}
	return err
}

// A Booked is an instance as it is stored.
type Booked struct {
	ID    string
	State policy.State
	Now   clock.Millis
}

// Get returns an instance, or a [refusal.ErrNotFound].
func (c *Client) Get(ctx context.Context, task Task, id string) (Booked, error) {
	found, err := c.lookUp(ctx, need{Task: task})
	if err != nil {
		return Booked{}, err
	}
	var page []Booked
	if spec.CheckID(id) == nil {
		page, err = c.load(ctx, found, []string{id})
	}
	if err != nil {
		return Booked{}, err
	}
	if len(page) == 0 {
		return Booked{}, refusal.NotFound("task %q has no instance %.255q", task.Name, id)
	}
	return page[0], nil
}

// List yields a task's instances in the byte order of their ids, and stops after an error.
func (c *Client) List(ctx context.Context, task Task) iter.Seq2[Booked, error] {
	return func(yield func(Booked, error) bool) {
		found, err := c.lookUp(ctx, need{Task: task})
		for after := ""; err == nil; {
			var ids []string
			var page []Booked
			if ids, err = c.index.IDs(ctx, storage.NamesOf(found.key), "", after, listPage); err == nil && len(ids) == 0 {
				return
			} else if err == nil {
				after = ids[len(ids)-1]
				page, err = c.load(ctx, found, ids)
			}
			for _, booked := range page {
				if !yield(booked, nil) {
					return
				}
			}
		}
		yield(Booked{}, err)
	}
}

func (c *Client) load(ctx context.Context, found lookup, ids []string) (page []Booked, err error) {
	now := found.now()
	states, err := c.index.Load(ctx, storage.NamesOf(found.key), ids, now)
	for n, state := range states {
		if state.Exists() {
			page = append(page, Booked{ID: ids[n], State: state, Now: now})
		}
	}
	return page, err
}
