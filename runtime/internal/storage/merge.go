package storage

import (
	"context"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/batch"
)

// maxMerged keeps a batch of instances with the largest arguments at about fullBytes.
const maxMerged = 64

// Merging returns an Index whose concurrent reads and writes of single instances share calls of the store.
func (x Index) Merging() Index {
	merging := x
	merging.loads, merging.swaps = batch.NewMerger(maxMerged, x.loadKeys), batch.NewMerger(maxMerged, x.swapInRounds)
	return merging
}

func (x Index) loadKeys(ctx context.Context, keys []string) ([]backend.Record, error) {
	if x.loads == nil || len(keys) != 1 {
		return inBatches(ctx, x.app, x.index.LoadIndexed, keys)
	}
	record, err := x.loads.Do(ctx, keys[0])
	if err != nil {
		return nil, err
	}
	return []backend.Record{record}, nil
}

func (x Index) swap(ctx context.Context, writes []backend.Write) ([]backend.Result, error) {
	if x.swaps == nil || len(writes) != 1 {
		return swap(ctx, x.app, x.index.SwapIndexed, writes)
	}
	result, err := x.swaps.Do(ctx, writes[0])
	return []backend.Result{result}, err
}

// swapInRounds takes writes whose keys may repeat, which one call of the store does not.
func (x Index) swapInRounds(ctx context.Context, writes []backend.Write) ([]backend.Result, error) {
	all := make([]backend.Result, 0, len(writes))
	for len(writes) > 0 {
		keys := map[string]bool{}
		for len(keys) < len(writes) && !keys[writes[len(keys)].Key] {
			keys[writes[len(keys)].Key] = true
		}
		results, err := x.swap(ctx, writes[:len(keys)])
		if err != nil {
			return nil, err
		}
		all, writes = append(all, results...), writes[len(keys):]
	}
	return all, nil
}
