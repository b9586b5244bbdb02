package sqlstore

import (
	"context"
	"slices"
	"strings"

	"github.com/sundial-cron/sundial/runtime/backend"
)

func (s *store) Swap(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error) {
	if len(writes) == 0 {
		return nil, nil
	}
	if s.tx != nil || !s.dialect.hasArrays {
		return s.swapRecords(ctx, app, writes)
	}
	direct, err := do(ctx, s, s.records, func(c *session) (directSwap, error) { return c.swapDirect(records, app, writes, s.wasBlocked) })
	if err != nil {
		return nil, err
	}
	return direct.finish(ctx, app, writes, s.swapRecords)
}

func (s *store) swapRecords(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error) {
	return do(ctx, s, s.records, func(c *session) ([]backend.Result, error) { return c.swap(records, app, writes) })
}

// swap applies the writes to records or to indexed.
func (c *session) swap(t table, app string, writes []backend.Write) ([]backend.Result, error) {
	if len(writes) == 1 && writes[0].Old != 0 && writesOnlyRecord(writes[0]) {
		if ok, err := c.updateRecord(t, app, writes[0]); ok || err != nil {
			return make([]backend.Result, 1), err
		}
	}
	return c.swapLocked(t, app, writes)
}

// writesOnlyRecord reports whether w stores a record and nothing else, as a claim or a new instance does.
func writesOnlyRecord(w backend.Write) bool {
	return w.New != 0 && len(w.Put) == 0 && len(w.Drop) == 0 && len(w.Event) == 0
}

// recordRow is the row that w leaves.
func (t table) recordRow(id, app string, w backend.Write) row {
	if t.name == indexed.name {
		return row{id, w.New, w.Value, rowID(app, w.Place.List), w.Place.Due}
	}
	return row{id, w.New, w.Value}
}

// emptyRow stands in for a missing record.
func (t table) emptyRow(id string) row { return t.recordRow(id, "", backend.Write{}) }

// assignments sets each column but the id to the value, in which * is the column's name.
func (t table) assignments(value string) []string {
	columns := strings.Split(t.columns, ", ")[1:]
	for i, column := range columns {
		columns[i] = column + " = " + strings.Replace(value, "*", column, 1)
	}
	return columns
}

// updateRecord needs no transaction. It cannot tell a conflict from a replay, and reports false for both.
func (c *session) updateRecord(t table, app string, w backend.Write) (bool, error) {
	var prefix string
	if c.limitsWait {
		prefix = withSeconds(c.limitOneWait, c.waitSeconds())
	}
	if c.limitsWait && prefix == "" || c.inCallerTx { // in MySQL, updating a missing row locks a gap
		return false, nil
	}
	id := rowID(app, w.Key)
	n, err := c.change(prefix+"UPDATE "+t.name+" SET "+strings.Join(t.assignments("?"), ", ")+" WHERE id = ? AND version = ?",
		append(t.recordRow(id, app, w)[1:], id, w.Old)...)
	return n == 1, err
}

// swapLocked locks the records, reads their versions, and writes what has no conflict.
func (c *session) swapLocked(t table, app string, writes []backend.Write) ([]backend.Result, error) {
	ids, size := make([]string, len(writes)), 0
	for i, w := range writes {
		ids[i], size = rowID(app, w.Key), size+len(w.Value)+len(w.Event)
		for _, e := range w.Put {
			size += len(e.Value)
		}
	}
	results := make([]backend.Result, len(writes))
	return results, c.transact(size, func() error {
		inserted, err := c.lockForWrites(t, app, ids, writes)
		if err != nil {
			return err
		}
		var version storedVersion
		versions, err := lookUp(c, &version, row{&version}, "SELECT id, version FROM "+t.name+c.byPrimaryKey+" WHERE id IN (?)"+c.forUpdate, ids)
		if err != nil {
			return err
		}
		todo := changes{table: t}
		var conflicts []string
		for i, w := range writes {
			if versions[i] == 0 && !inserted { // it is not locked, so another node may be creating it
				results[i].Conflict = w.New != 0
			} else if results[i].Conflict = !todo.add(ids[i], app, w, int64(versions[i])); results[i].Conflict && versions[i] != 0 {
				conflicts = append(conflicts, ids[i])
			}
		}
		current, err := c.load(t, conflicts, c.byPrimaryKey, c.forUpdate)
		if err != nil {
			return err
		}
		for i := range results {
			if results[i].Conflict && versions[i] != 0 {
				results[i].Current, current = current[0], current[1:]
			}
		}
		return c.apply(app, todo)
	})
}

// lockForWrites takes the locks that the read of the versions cannot. It reports whether it inserted the missing rows.
func (c *session) lockForWrites(t table, app string, ids []string, writes []backend.Write) (inserted bool, err error) {
	hasEvent := slices.ContainsFunc(writes, func(w backend.Write) bool { return len(w.Event) > 0 })
	creates := slices.ContainsFunc(writes, func(w backend.Write) bool { return w.Old == 0 })
	// In MySQL, that read locks a gap where a row has gone, and a caller's transaction would keep it locked for long.
	if c.readLocks && !creates && !hasEvent && !c.inCallerTx {
		return false, nil
	}
	locked := make([]row, len(writes))
	for i, w := range writes {
		if w.Old == 0 && writesOnlyRecord(w) {
			locked[i] = t.recordRow(ids[i], app, w) // it is written once, and then looks like a replay
		} else {
			locked[i] = t.emptyRow(ids[i])
		}
	}
	var appRow []row // whoever appends events locks it, after any indexed record
	if hasEvent {
		appRow = []row{records.emptyRow(app)}
	}
	if t.name == records.name {
		locked, appRow = append(locked, appRow...), nil
	}
	if err := c.lockRows(t, locked); err != nil {
		return false, err
	}
	return true, c.lockRows(records, appRow)
}

// lockRows takes every lock that another node may want, in key order, so nodes cannot deadlock.
// It inserts the rows that are missing, because a row that is not there cannot be locked.
func (c *session) lockRows(t table, rows []row) error {
	slices.SortFunc(rows, func(a, b row) int { return strings.Compare(a[0].(string), b[0].(string)) })
	return c.upsert(t, rows, "1 = 0", t.assignments("old.*")[0])
}

// changes is what a batch of writes comes to.
type changes struct {
	table                    table
	records, entries         []row
	goneRecords, goneEntries []string
	events                   [][]byte
}

// add takes a write whose record is at version, and reports false for a conflict.
func (ch *changes) add(id, app string, w backend.Write, version int64) bool {
	ok := version == w.New || version == w.Old
	switch version {
	case w.New: // a replay
	case w.Old:
		if version = w.New; version != 0 {
			ch.records = append(ch.records, ch.table.recordRow(id, app, w))
		}
		for _, e := range w.Put {
			ch.entries = append(ch.entries, row{entryID(app, w.Key, e.ID), e.Value})
		}
		for _, dropped := range w.Drop {
			ch.goneEntries = append(ch.goneEntries, entryID(app, w.Key, dropped))
		}
		if len(w.Event) > 0 {
			ch.events = append(ch.events, w.Event)
		}
	}
	if version == 0 {
		ch.goneRecords = append(ch.goneRecords, id)
	}
	return ok
}

// apply inserts before it deletes: in MySQL, deleting a missing row locks a gap against others' inserts.
func (c *session) apply(app string, ch changes) error {
	if err := c.upsert(ch.table, ch.records, "", ch.table.assignments("new.*")...); err != nil {
		return err
	}
	if c.inCallerTx && c.duplicateKey { // the gap would stay locked for long, so let no row be missing
		for _, id := range ch.goneEntries {
			ch.entries = append(ch.entries, row{id, ""})
		}
	}
	if err := c.upsert(entries, ch.entries, "", "data = new.data"); err != nil {
		return err
	}
	if err := c.appendEvents(app, ch.events); err != nil {
		return err
	}
	if err := c.remove(entries, ch.goneEntries); err != nil {
		return err
	}
	return c.remove(ch.table, ch.goneRecords)
}

func (c *session) appendEvents(app string, values [][]byte) error {
	if len(values) == 0 {
		return nil
	}
	var revision int64
	if err := c.get(row{&revision}, "SELECT revision FROM sundial_events WHERE app = ? ORDER BY revision DESC LIMIT 1"+c.forUpdate, app); err != nil {
		return err
	}
	rows := make([]row, len(values))
	for i, value := range values {
		revision++
		rows[i] = row{app, revision, value}
	}
	if err := c.upsert(events, rows, "", "data = new.data"); err != nil || revision <= backend.MaxEvents {
		return err
	}
	return c.exec("DELETE FROM sundial_events WHERE app = ? AND revision <= ?", app, revision-backend.MaxEvents)
}
