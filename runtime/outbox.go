package sundial

import (
	"slices"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/codec"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
)

// An outbox turns steps into writes, in memory that is used again.
type outbox struct {
	writes  []backend.Write
	entries []backend.Entry
	values  codec.Buffer
}

func (o *outbox) empty() {
	o.writes, o.entries = o.writes[:0], o.entries[:0]
	o.values.Reset()
}

func (o *outbox) add(key string, old int64, step *policy.Step) {
	first := len(o.entries)
	for _, entry := range step.Added {
		if !slices.Contains(step.Dropped, entry.ID) { // a tiny cap can push out an entry of the same write
			o.entries = append(o.entries, backend.Entry{ID: entry.ID, Value: o.values.Encode(entry.Record)})
		}
	}
	o.writes = append(o.writes, backend.Write{
		Key: key, Old: old, New: storage.NewVersion(), Value: o.values.Encode(&step.State),
		Put: slices.Clip(o.entries[first:]), Drop: step.Dropped, Event: step.Event,
	})
}
