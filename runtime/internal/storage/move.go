package storage

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
)

// This file keeps a move to another store from losing an edit, and gives it the records to copy.

// EditGrace is how long a move waits, once it refuses edits, for those that are under way.
const EditGrace = 2 * time.Second

// Usable returns an error if the app's record shows that what is read here is not the app's state, and edits would be lost.
func (a App) Usable(app *policy.App) error {
	switch stage := app.Move.Stage; {
	case stage == policy.Sealed || stage == policy.Departed:
		return backend.ErrMoved
	case stage == policy.Arriving || a.MovingIn && app.NeverJoined():
		return refusal.Busy("the app is still being moved into this store: try again in a moment")
	}
	return nil
}

// Confirm follows an edit for which the store was found [App.Usable] no earlier than checked.
// If the edit was so slow that a move may have missed it, Confirm looks again.
func (a App) Confirm(ctx context.Context, checked time.Time) error {
	if time.Since(checked) < EditGrace {
		return nil
	}
	app, err := a.ReadApp(ctx)
	if err == nil {
		err = a.Usable(&app)
	}
	if err != nil && !Damaged(err) {
		return fmt.Errorf("the change may not last: %w", err)
	}
	return nil
}

// A Table is one of an app's two sets of records: the store's own, or those of its index.
type Table struct {
	App
	Indexed bool
	load    batchCall[string, backend.Record]
	swap    batchCall[backend.Write, backend.Result]
}

// Table returns the app's own records.
func (a App) Table() Table { return Table{App: a, load: a.Store.Load, swap: a.Store.Swap} }

// Table returns the records of instances.
func (x Index) Table() Table {
	return Table{App: x.app, Indexed: true, load: x.index.LoadIndexed, swap: x.index.SwapIndexed}
}

// Load is [backend.Store.Load].
func (t Table) Load(ctx context.Context, keys []string) ([]backend.Record, error) {
	return inBatches(ctx, t.App, t.load, keys)
}

// Swap is [backend.Store.Swap].
func (t Table) Swap(ctx context.Context, writes []backend.Write) ([]backend.Result, error) {
	return swap(ctx, t.App, t.swap, writes)
}

// Entries is [backend.Store.Entries].
func (a App) Entries(ctx context.Context, refs []backend.EntryRef) ([][]byte, error) {
	return inBatches(ctx, a, a.Store.Entries, refs)
}

// Keys is [backend.Store.Keys].
func (a App) Keys(ctx context.Context) ([]string, error) { return a.keys(ctx, "") }

// Keys returns, in byte order, up to limit keys of any task's instances that are greater than after.
func (x Index) Keys(ctx context.Context, after string, limit int) ([]string, error) {
	return Call(ctx, x.app, func(ctx context.Context) ([]string, error) {
		return x.index.IndexedKeys(ctx, x.app.Name, instancePrefix, after, limit)
	})
}

// NamesIn returns the Names that an instance's key was made from.
func NamesIn(key string) Names {
	hash, _, _ := strings.Cut(strings.TrimPrefix(key, instancePrefix), "/")
	return Names(hash + "/")
}

// IsTaskKey reports whether a key is a [TaskKey].
func IsTaskKey(key string) bool { return strings.HasPrefix(key, taskPrefix) }
