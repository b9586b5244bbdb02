package move

import (
	"context"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/codec"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
)

// These keep one call well under any server's limit on a request.
const (
	batchEntries = 250
	batchBytes   = 4 << 20
)

// A record is a stored record and, if it is a task's or an instance's and can be read, its state.
type record struct {
	backend.Record
	key   string
	state *policy.State
}

func (r *record) open() []*policy.Record {
	if r.state == nil {
		return nil
	}
	return r.state.Open()
}

// load gives a damaged instance the state that a node would, since it needs a listing.
func (m *mover) load(ctx context.Context, table storage.Table, keys []string) ([]record, error) {
	stored, err := table.Load(ctx, keys)
	records := make([]record, len(stored))
	for i := range stored {
		r := record{Record: stored[i], key: keys[i]}
		switch {
		case r.Version == 0:
		case table.Indexed:
			state, damaged := storage.DecodeInstance(r.Record, m.env.Clock.Now())
			if r.state = &state; damaged {
				r.Value = codec.Encode(r.state)
			}
		case len(r.Value) == 0: // no store takes an empty value, so it gets one that is damaged too
			r.Value = msgp.AppendBool(nil, false)
		case storage.IsTaskKey(r.key) || storage.IsNodeKey(r.key):
			if state, damage := storage.DecodeTask(r.key, r.Record); damage == nil {
				r.state = &state
			}
		}
		records[i] = r
	}
	return records, err
}

// A transfer is the write that copies a record, and the entries of its history that have yet to go.
type transfer struct {
	write   backend.Write
	entries []int64
}

// newTransfer keeps what was done to the record in the new store before the move began.
func newTransfer(old, present *record, indexed bool) transfer {
	t, state := transfer{write: backend.Write{Key: old.key, Old: present.Version, New: old.Version, Value: old.Value}}, old.state
	if state == nil {
		return t
	}
	if present.state != nil {
		state = new(policy.Arrive(*state, *present.state))
		t.write.Value = codec.Encode(state)
	}
	if t.entries = state.History.IDs(); indexed {
		t.write.Place = storage.NamesIn(old.key).Place(state.Listing)
	}
	return t
}

// send makes one batch of writes, and returns the transfers that remain.
func (m *mover) send(ctx context.Context, to storage.Table, pending []transfer) ([]transfer, error) {
	writes, refs, pending := nextBatch(pending)
	values, err := m.from.Entries(ctx, refs)
	if err != nil {
		return nil, inOld(err)
	}
	n := 0
	for i, ref := range refs {
		for writes[n].Key != ref.Key {
			n++
		}
		if len(values[i]) > 0 {
			writes[n].Put = append(writes[n].Put, backend.Entry{ID: ref.ID, Value: values[i]})
		}
	}
	// The versions were read before this check, so no write can replace what a node has stored since the app arrived.
	if err := m.carryOn(ctx); err != nil {
		return nil, err
	}
	results, err := to.Swap(ctx, writes)
	if slices.ContainsFunc(results, func(result backend.Result) bool { return result.Conflict }) {
		return nil, errOvertaken
	}
	return pending, err
}

// nextBatch splits a long history over several writes. Only the last has the original's version.
func nextBatch(pending []transfer) (writes []backend.Write, refs []backend.EntryRef, rest []transfer) {
	for bytes := 0; len(pending) > 0 && len(refs) < batchEntries && bytes < batchBytes; {
		t := &pending[0]
		write, n := t.write, min(len(t.entries), batchEntries-len(refs))
		for _, id := range t.entries[:n] {
			refs = append(refs, backend.EntryRef{Key: write.Key, ID: id})
		}
		if t.entries = t.entries[n:]; len(t.entries) > 0 {
			write.New = storage.NewVersion()
			t.write.Old = write.New
		} else {
			pending = pending[1:]
		}
		writes, bytes = append(writes, write), bytes+len(write.Value)
	}
	return writes, refs, pending
}
