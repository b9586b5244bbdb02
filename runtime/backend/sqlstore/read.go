package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// rowID is unambiguous because an app name has no slash.
func rowID(app, key string) string { return app + "/" + key }

func appendRowID(b []byte, app, key string) []byte {
	return append(append(append(b, app...), '/'), key...)
}

func entryID(app, key string, id int64) string {
	return string(appendEntryID(make([]byte, 0, 128), app, key, id))
}

func appendEntryID(b []byte, app, key string, id int64) []byte {
	return strconv.AppendInt(append(appendRowID(b, app, key), '/'), id, 10)
}

// unreadableVersion stands for a version that is not a number, which SQLite lets people store.
const unreadableVersion = -1

// A storedVersion scans any value, so that one damaged row fails no call.
type storedVersion int64

func (v *storedVersion) Scan(value any) error {
	var number sql.NullInt64
	if number.Scan(value) != nil {
		number.Int64 = unreadableVersion
	}
	*v = storedVersion(number.Int64)
	return nil
}

func rowIDs(app string, keys []string) []string {
	ids := make([]string, len(keys))
	for i, key := range keys {
		ids[i] = rowID(app, key)
	}
	return ids
}

func (s *store) Load(ctx context.Context, app string, keys []string) ([]backend.Record, error) {
	ids := rowIDs(app, keys)
	return do(ctx, s, s.records, func(c *session) ([]backend.Record, error) { return c.load(records, ids, "", "") })
}

// load takes the dialect's words for a locking read, or none.
func (c *session) load(t table, ids []string, index, lock string) ([]backend.Record, error) {
	var r backend.Record
	found, err := lookUp(c, &r, row{(*storedVersion)(&r.Version), &r.Value},
		"SELECT id, version, data FROM "+t.name+index+" WHERE version <> 0 AND id IN (?)"+lock, ids)
	for i := range found {
		if found[i].Version == unreadableVersion {
			found[i].Value = nil
		}
	}
	return found, err
}

func (s *store) Entries(ctx context.Context, app string, refs []backend.EntryRef) ([][]byte, error) {
	ids := make([]string, len(refs))
	for i, ref := range refs {
		ids[i] = entryID(app, ref.Key, ref.ID)
	}
	return do(ctx, s, s.records, func(c *session) ([][]byte, error) {
		var value []byte
		return lookUp(c, &value, row{&value}, "SELECT id, data FROM sundial_entries WHERE id IN (?)", ids)
	})
}

// lookUp returns an item for each id, in order, and the zero item for a missing one.
// The statement yields the id, and then the fields of item.
func lookUp[T any](c *session, item *T, fields row, statement string, ids []string) ([]T, error) {
	var id string
	byID := make(map[string]T, len(ids))
	if c.hasArrays {
		statement = strings.Replace(statement, "IN (?)", "= ANY (?::bytea[])", 1)
	}
	asked := ids
	if len(ids) > c.keysPerRead() { // the queries may lock, which they must do in key order
		asked = slices.Sorted(slices.Values(ids))
	}
	for ids := range slices.Chunk(asked, c.keysPerRead()) {
		var list any = ids
		if c.hasArrays {
			list = byteasOf(ids)
		}
		if err := c.query(append(row{&id}, fields...), func() { byID[id] = *item }, statement, list); err != nil {
			return nil, err
		}
	}
	found := make([]T, len(ids))
	for i, id := range ids {
		found[i] = byID[id]
	}
	return found, nil
}

func (c *session) keysPerRead() int {
	if c.inTransaction && c.forUpdate != "" {
		return maxLockedKeys
	}
	return backend.MaxBatch
}

func (s *store) Keys(ctx context.Context, app string) ([]string, error) {
	first, beyond := rowID(app, ""), app+"0" // '0' follows '/'
	return do(ctx, s, s.records, func(c *session) (keys []string, err error) {
		var id string
		err = c.query(row{&id}, func() { keys = append(keys, id[len(first):]) },
			"SELECT id FROM sundial_records WHERE id >= ? AND id < ? AND version <> 0", first, beyond)
		return keys, err
	})
}

func (s *store) Events(ctx context.Context, app string, after, through int64) ([]backend.Event, error) {
	return do(ctx, s, s.records, func(c *session) (found []backend.Event, err error) {
		var e backend.Event
		err = c.query(row{&e.Revision, &e.Value}, func() { found = append(found, e) },
			"SELECT revision, data FROM sundial_events WHERE app = ? AND revision > ? AND revision <= ? ORDER BY revision", app, after, through)
		return found, err
	})
}
