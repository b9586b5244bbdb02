// Package storage is the runtime's way to one app's data: every call has a deadline,
// a long list is split into batches, and the keys are named in one place.
package storage

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/batch"
	"github.com/sundial-cron/sundial/runtime/internal/codec"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// AppKey is the key of the app's own record.
const AppKey = "app"

const (
	taskPrefix     = "task/"
	buildPrefix    = "build/"
	instancePrefix = "instance/"
)

// TaskKey returns the key of a task's record, which is also the name of its mutex.
func TaskKey(key string) string { return taskPrefix + key }

// BuildKey returns the key of a build's manifest.
func BuildKey(hash string) string { return buildPrefix + hash }

// NewVersion returns a version that no record has had.
func NewVersion() int64 { return rand.Int64N(math.MaxInt64) + 1 }

// An App is one app's part of a store.
type App struct {
	Store backend.Store
	Name  string
	// MovingIn says that the program names another store that the app is to come from.
	MovingIn bool
	deadline *deadline
}

// New returns the named app's part of a store.
func New(store backend.Store, name string, lease time.Duration) App {
	return App{Store: store, Name: name, deadline: newDeadline(lease)}
}

// Sync is [backend.Store.Sync].
func (a App) Sync(ctx context.Context, beat backend.Beat) (backend.Pulse, error) {
	return Call(ctx, a, func(ctx context.Context) (backend.Pulse, error) {
		pulse, err := a.Store.Sync(ctx, a.Name, beat)
		if table, ok := a.Store.(backend.ConfTable); ok {
			pulse.Conf = table
		}
		return pulse, err
	})
}

// Load is [backend.Store.Load].
func (a App) Load(ctx context.Context, keys []string) ([]backend.Record, error) {
	return inBatches(ctx, a, a.Store.Load, keys)
}

// LoadOne returns one record.
func (a App) LoadOne(ctx context.Context, key string) (backend.Record, error) {
	records, err := a.Load(ctx, []string{key})
	if err != nil {
		return backend.Record{}, err
	}
	return records[0], nil
}

// SwapOne makes one write.
func (a App) SwapOne(ctx context.Context, write backend.Write) (backend.Result, error) {
	results, err := swap(ctx, a, a.Store.Swap, []backend.Write{write})
	if err != nil {
		return backend.Result{}, err
	}
	return results[0], nil
}

// swap sends the writes again after an error, to learn what became of them.
func swap(ctx context.Context, a App, call batchCall[backend.Write, backend.Result], writes []backend.Write) ([]backend.Result, error) {
	results, err := inBatches(ctx, a, call, writes)
	if err != nil && ctx.Err() == nil {
		return inBatches(ctx, a, call, writes)
	}
	return results, err
}

// History returns entries of the history of the record with a key. One that is gone or damaged is an empty record.
func (a App) History(ctx context.Context, key string, ids []int64) ([]policy.Record, error) {
	refs := make([]backend.EntryRef, len(ids))
	for i, id := range ids {
		refs[i] = backend.EntryRef{Key: key, ID: id}
	}
	values, err := a.Entries(ctx, refs)
	records := make([]policy.Record, len(values))
	for i, value := range values {
		records[i], _ = codec.Decode[policy.Record](value)
	}
	return records, err
}

// Events is [backend.Store.Events].
func (a App) Events(ctx context.Context, after, through int64) ([]backend.Event, error) {
	return Call(ctx, a, func(ctx context.Context) ([]backend.Event, error) {
		return a.Store.Events(ctx, a.Name, after, through)
	})
}

// Tasks returns the key of each task that has a record.
func (a App) Tasks(ctx context.Context) ([]string, error) { return a.keys(ctx, taskPrefix) }

// Builds returns the hash of each build that has a manifest.
func (a App) Builds(ctx context.Context) ([]string, error) { return a.keys(ctx, buildPrefix) }

func (a App) keys(ctx context.Context, prefix string) ([]string, error) {
	all, err := Call(ctx, a, func(ctx context.Context) ([]string, error) {
		return a.Store.Keys(ctx, a.Name)
	})
	keys := make([]string, 0, len(all))
	for _, key := range all {
		if key, ok := strings.CutPrefix(key, prefix); ok {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// Loader returns a batcher of loads.
func (a App) Loader() *batch.Batcher[string, backend.Record] { return batcher(a, a.Store.Load) }

// Writer returns a batcher of writes. Its callers never have two writes of one key under way.
func (a App) Writer() *batch.Batcher[backend.Write, backend.Result] { return batcher(a, a.Store.Swap) }

type batchCall[In, Out any] = func(ctx context.Context, app string, items []In) ([]Out, error)

func batcher[In, Out any](a App, call batchCall[In, Out]) *batch.Batcher[In, Out] {
	return batch.Over(backend.MaxBatch, a.deadline.most, func(items []In) ([]Out, error) {
		return Call(context.Background(), a, func(ctx context.Context) ([]Out, error) { return call(ctx, a.Name, items) })
	})
}

func inBatches[In, Out any](ctx context.Context, a App, call batchCall[In, Out], items []In) ([]Out, error) {
	all := make([]Out, 0, len(items))
	for part := range slices.Chunk(items, backend.MaxBatch) {
		results, err := Call(ctx, a, func(ctx context.Context) ([]Out, error) {
			return call(ctx, a.Name, part)
		})
		if err != nil {
			return nil, err
		}
		all = append(all, results...)
	}
	return all, nil
}
