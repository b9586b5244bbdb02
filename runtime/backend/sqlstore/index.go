package sqlstore

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/sundial-cron/sundial/runtime/backend"
)

const (
	maxCount  = 1000 // counting reads what it counts
	maxRanges = 490  // in one query; SQLite allows 500 parts in a UNION
)

// doIndexed is [do] for a call that needs the index.
func doIndexed[T any](ctx context.Context, s *store, call func(*session) (T, error)) (T, error) {
	return do(ctx, s, s.index, func(c *session) (none T, err error) {
		if !c.inCallerTx && (c.failures > 0 || !s.indexReady.Load()) {
			err := c.setUpIndex()
			if s.indexReady.Store(err == nil); err != nil {
				return none, err
			}
		}
		return call(c)
	})
}

func (s *store) LoadIndexed(ctx context.Context, app string, keys []string) ([]backend.Record, error) {
	ids := rowIDs(app, keys)
	return doIndexed(ctx, s, func(c *session) ([]backend.Record, error) {
		if c.staleReads {
			return c.loadLatest(ids)
		}
		return c.load(indexed, ids, "", "")
	})
}

func (s *store) SwapIndexed(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error) {
	if len(writes) == 0 {
		return nil, nil
	}
	if s.tx != nil || s.dialect.singleWriter {
		return doIndexed(ctx, s, func(c *session) ([]backend.Result, error) {
			if s.tx != nil {
				if err := s.tx.holdSeal(c, app); err != nil {
					return nil, err
				}
			}
			return c.swap(indexed, app, writes)
		})
	}
	if !s.dialect.hasArrays {
		return s.swapAroundLocks(ctx, app, writes)
	}
	direct, err := doIndexed(ctx, s, func(c *session) (directSwap, error) { return c.swapDirect(indexed, app, writes, s.wasBlocked) })
	if err != nil {
		return nil, err
	}
	return direct.finish(ctx, app, writes, s.swapAroundLocks)
}

func (s *store) IndexedKeys(ctx context.Context, app, prefix, after string, limit int) ([]string, error) {
	first := max(rowID(app, prefix), rowID(app, after)+"\x00")
	if after == "" {
		first = rowID(app, prefix)
	}
	beyond := rowID(app, prefix) + "\xff" // no UTF-8 has this byte
	return doIndexed(ctx, s, func(c *session) (keys []string, err error) {
		var id string
		err = c.query(row{&id}, func() { keys = append(keys, id[len(app)+1:]) },
			"SELECT id FROM sundial_indexed"+c.byPrimaryKey+" WHERE id >= ? AND id < ? ORDER BY id LIMIT "+c.limit, first, beyond, int64(max(limit, 0)))
		return keys, err
	})
}

// Scan also looks for the app's marks, in the same query, and so notices a lost index.
func (s *store) Scan(ctx context.Context, app string, ranges []backend.Range) ([][]backend.Listed, error) {
	const marks = -1 // in place of the number of a range
	parts := []part{
		{"SELECT ?, id, 0 FROM sundial_indexed WHERE id = ?", row{int64(marks), app}},
		{"SELECT ?, id, 0 FROM sundial_records WHERE id = ?", row{int64(marks), indexMarkID(app)}},
	}
	parts = append(parts, s.dialect.selectRanges("id, due", app, ranges)...)
	n := len(ranges)
	return doIndexed(ctx, s, func(c *session) ([][]backend.Listed, error) {
		var i, marksFound int
		var listed backend.Listed
		found := make([][]backend.Listed, n)
		err := c.union(row{&i, &listed.Key, &listed.Due}, parts, func() {
			if i == marks {
				marksFound++
			} else {
				found[i] = append(found[i], backend.Listed{Key: listed.Key[len(app)+1:], Due: listed.Due})
			}
		})
		if err == nil && marksFound < 2 && !c.inCallerTx {
			err = c.markIndex(app)
		}
		for _, list := range found { // a union keeps no order
			slices.SortFunc(list, func(a, b backend.Listed) int { return cmp.Or(cmp.Compare(a.Due, b.Due), cmp.Compare(a.Key, b.Key)) })
		}
		return found, err
	})
}

func (s *store) Count(ctx context.Context, app string, ranges []backend.Range) ([]backend.Count, error) {
	ranges = slices.Clone(ranges)
	for i := range ranges {
		ranges[i].Offset, ranges[i].Limit = 0, maxCount+1
	}
	parts := s.dialect.selectRanges("COUNT(*)", app, ranges)
	return doIndexed(ctx, s, func(c *session) ([]backend.Count, error) {
		var i, n int
		counts := make([]backend.Count, len(ranges))
		return counts, c.union(row{&i, &n}, parts, func() { counts[i] = backend.Count{N: min(n, maxCount), More: n > maxCount} })
	})
}

// A part is one SELECT of a union.
type part struct {
	statement string
	args      row
}

// selectRanges is selectRange for each range.
func (d *dialect) selectRanges(columns, app string, ranges []backend.Range) (parts []part) {
	if !d.hasArrays {
		for i, r := range ranges {
			parts = append(parts, d.selectRange(i, columns, app, r))
		}
		return parts
	}
	var n, from, through, limit, offset bigints
	var lists byteas
	for i, r := range ranges {
		n, lists, from, through = append(n, int64(i)), append(lists, appendRowID(nil, app, r.List)), append(from, r.From), append(through, r.Through)
		limit, offset = append(limit, int64(max(r.Limit, 0))), append(offset, int64(max(r.Offset, 0)))
	}
	return []part{{
		"SELECT n, r.* FROM unnest(?, ?, ?, ?, ?, ?) q (n, list, low, high, most, skipped), LATERAL (SELECT " + columns + " FROM (SELECT id, due FROM sundial_indexed" +
			" WHERE list = q.list AND due >= low AND due <= high ORDER BY due, id LIMIT most OFFSET skipped) r) r",
		row{n, lists, from, through, limit, offset},
	}}
}

// selectRange yields n and the columns, from the records of r.
func (d *dialect) selectRange(n int, columns, app string, r backend.Range) part {
	number := strconv.Itoa(n)
	return part{
		"SELECT " + number + ", " + columns + " FROM (SELECT id, due FROM sundial_indexed" + d.byDue +
			" WHERE list = ? AND due >= ? AND due <= ? ORDER BY due, id LIMIT " + d.limit + " OFFSET ?) r" + number,
		row{rowID(app, r.List), r.From, r.Through, int64(max(r.Limit, 0)), int64(max(r.Offset, 0))},
	}
}

// union is [session.query] for the rows of all the parts.
func (c *session) union(dest row, parts []part, each func()) error {
	for parts := range slices.Chunk(parts, maxRanges) {
		statements := make([]string, len(parts))
		var args row
		for i, p := range parts {
			statements[i], args = p.statement, append(args, p.args...)
		}
		if err := c.query(dest, each, strings.Join(statements, " UNION ALL "), args...); err != nil {
			return err
		}
	}
	return nil
}
