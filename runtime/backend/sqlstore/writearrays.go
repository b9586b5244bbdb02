package sqlstore

import (
	"strings"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// writeArrays is some writes, column by column. Each row has the number of its write, n.
type writeArrays struct {
	n, old, version, due bigints
	id, data, list       byteas
	putN, dropN          bigints
	putID, putData       byteas
	dropID               byteas
	updates, deletes     bool

	names []byte // the memory of the ids
}

func newWriteArrays(size int) *writeArrays {
	numbers, texts := func() bigints { return make(bigints, 0, size) }, func() byteas { return make(byteas, 0, size) }
	return &writeArrays{n: numbers(), old: numbers(), version: numbers(), id: texts(), data: texts(), names: make([]byte, 0, 96*size)}
}

func (a *writeArrays) add(t table, app string, n int, w *backend.Write) {
	a.n, a.old, a.version = append(a.n, int64(n)), append(a.old, w.Old), append(a.version, w.New)
	a.id, a.data = append(a.id, a.keep(appendRowID(a.names, app, w.Key))), append(a.data, notNull(w.Value))
	if t.name == indexed.name {
		a.list, a.due = append(a.list, a.keep(appendRowID(a.names, app, w.Place.List))), append(a.due, w.Place.Due)
	}
	for _, e := range w.Put {
		a.putN, a.putData = append(a.putN, int64(n)), append(a.putData, notNull(e.Value))
		a.putID = append(a.putID, a.keep(appendEntryID(a.names, app, w.Key, e.ID)))
	}
	for _, id := range w.Drop {
		a.dropN, a.dropID = append(a.dropN, int64(n)), append(a.dropID, a.keep(appendEntryID(a.names, app, w.Key, id)))
	}
	a.updates, a.deletes = a.updates || w.New != 0, a.deletes || w.New == 0
}

// keep takes a.names with one more name appended, and returns that name.
func (a *writeArrays) keep(names []byte) []byte {
	name := names[len(a.names):]
	a.names = names
	return name
}

func notNull(b []byte) []byte {
	if b == nil {
		return []byte{}
	}
	return b
}

// statement applies the writes, and yields the n of each that it did not apply.
// It has only the parts that the writes need, since the server plans each.
func (a *writeArrays) statement(t table) (p part) {
	add := func(text string, args ...any) { p.statement, p.args = p.statement+text, append(p.args, args...) }
	add("WITH w AS (SELECT unnest(?) AS n, unnest(?) AS id, unnest(?) AS version, unnest(?) AS data", a.n, a.id, a.version, a.data)
	if t.name == indexed.name {
		add(", unnest(?) AS list, unnest(?) AS due", a.list, a.due)
	}
	if a.old[0] == 0 {
		add("), created AS (" + t.insert() + " SELECT " + t.columns + " FROM w")
		if t.name == indexed.name { // a caller's transaction may be inserting the same record
			add(" WHERE (SELECT set_config('lock_timeout', '200ms', true)) IS NOT NULL")
		}
		add(" ON CONFLICT DO NOTHING RETURNING id), failed AS (SELECT n FROM w WHERE id NOT IN (SELECT id FROM created))")
	} else {
		// It skips a locked row, so it neither waits nor deadlocks. The ctid spares a second look into the index.
		add(", unnest(?) AS old)", a.old)
		add(", found AS (SELECT w.*, (SELECT ctid FROM " + t.name + " WHERE id = w.id AND version = w.old FOR UPDATE SKIP LOCKED) AS place FROM w)")
		var done []string
		const matched = " found f WHERE t.ctid = f.place AND t.version = f.old AND "
		if a.updates {
			add(", updated AS (UPDATE " + t.name + " t SET " + strings.Join(t.assignments("f.*"), ", ") + " FROM" + matched + "f.version <> 0 RETURNING f.n)")
			done = append(done, "SELECT n FROM updated")
		}
		if a.deletes {
			add(", deleted AS (DELETE FROM " + t.name + " t USING" + matched + "f.version = 0 RETURNING f.n)")
			done = append(done, "SELECT n FROM deleted")
		}
		add(", failed AS (SELECT n FROM found WHERE n NOT IN (" + strings.Join(done, " UNION ALL ") + "))")
	}
	const applied = " WHERE n NOT IN (SELECT n FROM failed)"
	if len(a.putN) > 0 {
		add(", put AS ("+entries.insert()+" SELECT id, data FROM (SELECT unnest(?) AS n, unnest(?) AS id, unnest(?) AS data) e"+applied+
			" ON CONFLICT (id) DO UPDATE SET data = excluded.data)", a.putN, a.putID, a.putData)
	}
	if len(a.dropN) > 0 {
		add(", dropped AS (DELETE FROM sundial_entries WHERE id = ANY (ARRAY(SELECT id FROM (SELECT unnest(?) AS n, unnest(?) AS id) e"+applied+")))", a.dropN, a.dropID)
	}
	add(" SELECT n FROM failed")
	return p
}
