package storage

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/batch"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/codec"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// ErrNoIndex says that the store cannot keep instances.
var ErrNoIndex = errors.New("the store is not a backend.Index, so it cannot keep instances or shards")

// LockedPause is the wait before a write is tried again on a record that was locked.
const LockedPause = 250 * time.Millisecond

// An Index is one app's part of a store's [backend.Index].
type Index struct {
	app   App
	index backend.Index
	// loads and swaps are nil unless it comes from [Index.Merging].
	loads *batch.Merger[string, backend.Record]
	swaps *batch.Merger[backend.Write, backend.Result]
}

// Index returns the app's index, or [ErrNoIndex].
func (a App) Index() (Index, error) {
	index, ok := a.Store.(backend.Index)
	if !ok {
		return Index{}, ErrNoIndex
	}
	return Index{app: a, index: index}, nil
}

// Names are the keys and lists of one per= task's instances. They hold a hash of the task's key,
// which together with an id could be too long.
type Names string

// NamesOf returns the Names of the task with a key.
func NamesOf(taskKey string) Names { return Names(fmt.Sprintf("%016x/", xxhash.Sum64String(taskKey))) }

// Key returns the key of an instance's record, which is also the name of its mutex.
func (n Names) Key(id string) string { return instancePrefix + string(n) + id }

// ID is the reverse of [Names.Key].
func (n Names) ID(key string) string { return strings.TrimPrefix(key, n.Key("")) }

// Range returns the part of a list that is due from one time through another.
func (n Names) Range(list policy.List, from, through clock.Millis, limit int) backend.Range {
	return backend.Range{List: string(n) + list.String(), From: int64(from), Through: min(int64(through), backend.MaxDue), Limit: limit}
}

// Place returns a listing as the store takes it.
func (n Names) Place(listing policy.Listing) backend.Place {
	return backend.Place{List: string(n) + listing.List.String(), Due: min(int64(listing.Due), backend.MaxDue)}
}

// DecodeInstance reads an instance's record. A damaged one becomes a failed instance, which must be written.
func DecodeInstance(record backend.Record, now clock.Millis) (state policy.State, damaged bool) {
	state, err := codec.DecodeForEdit[policy.State](record.Value)
	if err == nil && record.Version != 0 && state.Booking == nil {
		err = errors.New("it has no terms")
	}
	if err != nil {
		return policy.DamagedInstance(record.Value, err, now), true
	}
	return state, false
}

// Loader and Writer are [App.Loader] and [App.Writer] for instances.
func (x Index) Loader() *batch.Batcher[string, backend.Record] {
	return batcher(x.app, x.index.LoadIndexed)
}

// Writer returns a batcher of writes of instances.
func (x Index) Writer() *batch.Batcher[backend.Write, backend.Result] {
	return batcher(x.app, x.index.SwapIndexed)
}

// Scan is [backend.Index.Scan].
func (x Index) Scan(ctx context.Context, ranges []backend.Range) ([][]backend.Listed, error) {
	return inBatches(ctx, x.app, x.index.Scan, ranges)
}

// Count is [backend.Index.Count].
func (x Index) Count(ctx context.Context, ranges []backend.Range) ([]backend.Count, error) {
	return inBatches(ctx, x.app, x.index.Count, ranges)
}

// IDs returns, in byte order, up to limit ids that begin with prefix and are greater than after.
func (x Index) IDs(ctx context.Context, names Names, prefix, after string, limit int) ([]string, error) {
	keys, err := Call(ctx, x.app, func(ctx context.Context) ([]string, error) {
		return x.index.IndexedKeys(ctx, x.app.Name, names.Key(prefix), names.Key(after), limit)
	})
	ids := make([]string, len(keys))
	for i, key := range keys {
		ids[i] = names.ID(key)
	}
	return ids, err
}

// Load returns the instances' states. That of a missing one is zero.
func (x Index) Load(ctx context.Context, names Names, ids []string, now clock.Millis) ([]policy.State, error) {
	records, err := x.load(ctx, names, ids)
	states := make([]policy.State, len(records))
	for i, record := range records {
		states[i], _ = DecodeInstance(record, now)
	}
	return states, err
}

func (x Index) load(ctx context.Context, names Names, ids []string) ([]backend.Record, error) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = names.Key(id)
	}
	return x.loadKeys(ctx, keys)
}

// A Decider decides about the nth instance of an edit. It is called again after each lost race.
type Decider func(n int, state *policy.State) (policy.Step, error)

// Edit makes a decision about each of the instances, whose ids are distinct, and writes them in batches.
func (x Index) Edit(ctx context.Context, names Names, ids []string, now clock.Millis, decide Decider) error {
	records, err := x.load(ctx, names, ids)
	if err != nil {
		return err
	}
	return x.edit(ctx, names, ids, records, now, decide)
}

// Create is [Index.Edit] for instances that are most likely new, which spares the read.
func (x Index) Create(ctx context.Context, names Names, ids []string, now clock.Millis, decide Decider) error {
	return x.edit(ctx, names, ids, make([]backend.Record, len(ids)), now, decide)
}

var encoders = sync.Pool{New: func() any { return new(Encoder) }}

func (x Index) edit(ctx context.Context, names Names, ids []string, records []backend.Record, now clock.Millis, decide Decider) error {
	pending := make([]int, len(ids))
	for n := range pending {
		pending[n] = n
	}
	var state policy.State
	var step policy.Step
	for len(pending) > 0 {
		encoder := encoders.Get().(*Encoder)
		var written []int
		for len(pending) > 0 && !encoder.Full() {
			n := pending[0]
			var err error
			state, _ = DecodeInstance(records[n], now)
			if step, err = decide(n, &state); err != nil {
				return err
			}
			if pending = pending[1:]; step.Changed {
				encoder.Add(names.Key(ids[n]), names, records[n].Version, &step)
				written = append(written, n)
			}
		}
		results, err := x.swap(ctx, encoder.Writes)
		if err != nil {
			return err
		}
		encoder.Reset()
		encoders.Put(encoder) // not after an error, when the store may still be reading it
		locked := false
		for i, result := range results {
			if n := written[i]; result.Conflict {
				locked = locked || result.Current.Version == records[n].Version
				records[n], pending = result.Current, append(pending, n)
			}
		}
		if locked {
			x.swaps = nil // so that no other caller's write waits for the lock again
		}
		if locked && !wait.Sleep(LockedPause, ctx.Done()) {
			return context.Cause(ctx)
		}
	}
	return nil
}
