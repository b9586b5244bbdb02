package sqlstoretest

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sundial-cron/sundial/runtime/backend"
)

const (
	keyPrefix = "instance/0123456789abcdef/"
	firstDue  = 1_800_000_000_000_000
)

func orderKey(i int) string { return fmt.Sprintf("%sA-%08d", keyPrefix, i) }

// orders returns a batch of writes like the runtime's, which take the instances from first on to the next version.
func orders(first int, old int64) []backend.Write {
	writes, value := make([]backend.Write, backend.MaxBatch), []byte(strings.Repeat("v", 120))
	for i := range writes {
		n := first + i
		due := firstDue + old*1_000_000_000 + int64(n*7919%100_003)
		writes[i] = backend.Write{Key: orderKey(n), Old: old, New: old + 1, Value: value, Place: backend.Place{List: list, Due: due}}
	}
	return writes
}

func fill(t testing.TB, s backend.Store, n int, old int64) {
	for first := 0; first < n; first += backend.MaxBatch {
		swapIndexed(t, s, orders(first, old)...)
	}
}

// An indexRead is a call, and how many records it may look at.
type indexRead struct {
	name string
	rows int
	call func(testing.TB, backend.Index) error
}

func fourLists(limit int) (ranges []backend.Range) {
	for _, name := range []string{list, "0123456789abcdef/running", "0123456789abcdef/failed", "0123456789abcdef/done"} {
		ranges = append(ranges, backend.Range{List: name, Through: backend.MaxDue, Limit: limit})
	}
	return ranges
}

func errOf[T any](_ T, err error) error { return err }

var indexReads = []indexRead{
	{"IdleScan", 10, func(t testing.TB, s backend.Index) error { return errOf(s.Scan(t.Context(), app, fourLists(1))) }},
	{"Scan1000", 1010, func(t testing.TB, s backend.Index) error { return errOf(s.Scan(t.Context(), app, fourLists(1000))) }},
	{"ScanOfBounds", 10, func(t testing.TB, s backend.Index) error {
		return errOf(s.Scan(t.Context(), app, []backend.Range{
			{List: list, Through: firstDue - 1, Limit: 1000},
			{List: list, From: firstDue * 2, Through: backend.MaxDue, Limit: 1},
			{List: list, From: firstDue + 500, Through: backend.MaxDue, Limit: 1},
		}))
	}},
	{"Count", 1010, func(t testing.TB, s backend.Index) error { return errOf(s.Count(t.Context(), app, fourLists(0))) }},
	{"Keys100", 110, func(t testing.TB, s backend.Index) error {
		return errOf(s.IndexedKeys(t.Context(), app, keyPrefix, orderKey(500), 100))
	}},
	{"Load3", 10, func(t testing.TB, s backend.Index) error {
		return errOf(s.LoadIndexed(t.Context(), app, []string{orderKey(1), orderKey(500), orderKey(999)}))
	}},
}

// A planNode is a step of a plan, as PostgreSQL or MariaDB reports it after running it.
type planNode = map[string]any

// rowsRead adds up the rows that the steps of a plan took from sundial_indexed.
func rowsRead(plan any) (rows float64) {
	number := func(node planNode, key string) float64 {
		n, _ := node[key].(float64)
		return n
	}
	switch node := plan.(type) {
	case []any:
		for _, child := range node {
			rows += rowsRead(child)
		}
	case planNode:
		if node["Relation Name"] == "sundial_indexed" {
			rows = (number(node, "Actual Rows") + number(node, "Rows Removed by Filter")) * number(node, "Actual Loops")
		} else if node["table_name"] == "sundial_indexed" {
			rows = number(node, "r_rows") * number(node, "r_loops")
			if node["access_type"] == "ref" { // it walks the whole list, and does not count what the index's condition rejects
				rows = math.Inf(1)
			}
		}
		for _, child := range node {
			rows += rowsRead(child)
		}
	}
	return rows
}

// pgxInText gets statements that have their values in them, and so can be explained.
var pgxInText = pgx.with("&default_query_exec_mode=simple_protocol")

// noteStatements returns a function that tells the last statement of the stores that are opened from now on.
func (d *database) noteStatements() func() string {
	var last atomic.Pointer[string]
	d.connect = rewriting(d.driver, func(statement string) []string {
		last.Store(&statement)
		return []string{statement}
	})
	return func() string { return *last.Load() }
}

func (d *database) wantRowsRead(what, statement string, most int) {
	d.t.Helper()
	explain := "EXPLAIN (ANALYZE, FORMAT JSON) "
	if d.engine == mysql {
		explain = "ANALYZE FORMAT=JSON "
	}
	var text string
	var plan any
	must(d.t, d.admin.QueryRow(explain+statement).Scan(&text))
	must(d.t, json.Unmarshal([]byte(strings.ToValidUTF8(text, "")), &plan))
	if rows := rowsRead(plan); rows == 0 || rows > float64(most) {
		d.t.Errorf("%s reads %v rows, want 1 to %d: %s", what, rows, most, text)
	}
}

func TestSwapReadsOnlyItsOwnRows(t *testing.T) {
	d := pgxInText.fresh(t)
	last := d.noteStatements()
	s := d.store()
	fill(t, s, 10_000, 0)
	for _, when := range []string{"with no statistics", "with statistics"} {
		writes := orders(0, 1)
		swapIndexed(t, s, writes...)
		statement := last()
		undo := "UPDATE sundial_indexed SET version = 1 WHERE version = 2"
		d.exec(undo)
		d.wantRowsRead(when+", a swap", statement, 3*len(writes)) // to lock, to find again and to change each
		d.exec(undo, "ANALYZE sundial_indexed")
	}
}

// A row that stays in its page needs no new entry in PostgreSQL's index.
func TestRecordsAreUpdatedWithinTheirPages(t *testing.T) {
	for name, prepare := range map[string]func(*database){
		"new":      func(*database) {},
		"upgraded": func(d *database) { d.applyFormat1(); d.exec(d.schema()...) },
	} {
		t.Run(name, func(t *testing.T) {
			d := postgres.fresh(t)
			prepare(d)
			s := d.store()
			swap(t, s, orders(0, 0)...)
			d.exec("CREATE TABLE pages AS SELECT id, (ctid::text::point)[0] AS page FROM sundial_records")
			swap(t, s, orders(0, 1)...)
			if stayed := d.count("sundial_records r JOIN pages USING (id) WHERE (r.ctid::text::point)[0] = page"); stayed != backend.MaxBatch {
				t.Errorf("%d of %d records stayed in their pages", stayed, backend.MaxBatch)
			}
		})
	}
}

// SQLite is told which index to use, and fails a statement that cannot.
func TestIndexReadsOnlyWhatItReturns(t *testing.T) {
	const n = 5000
	twoAtATime(t, []*client{pgxInText, goSQLDriver}, func(t *testing.T, d *database) {
		last := d.noteStatements()
		analyze := "ANALYZE sundial_indexed"
		if d.engine == mysql {
			analyze = "ANALYZE TABLE sundial_indexed"
		}
		s := d.store()
		check := func(when string) {
			for _, read := range indexReads {
				must(t, read.call(t, s))
				d.wantRowsRead(when+", "+read.name, last(), read.rows)
			}
		}
		waiting(t, s)
		swapIndexed(t, s, backend.Write{Key: "other", New: 1, Value: []byte("value")})
		d.exec(analyze)
		fill(t, s, n, 0)
		check("with statistics of an empty list")
		d.exec(analyze)
		fill(t, s, n, 1)
		check("after every record has moved")
	})
}

// BenchmarkIndex shows that the reads cost the same in a small index and a large one, also once every record has moved.
func BenchmarkIndex(b *testing.B) {
	for _, e := range engines {
		for _, n := range []int{1000, 1_000_000} {
			b.Run(fmt.Sprint(e.name, "/n=", n), func(b *testing.B) {
				s := e.fresh(b).store()
				for old, state := range []string{"fresh", "moved"} {
					fill(b, s, n, int64(old))
					for _, read := range indexReads {
						b.Run(state+"/"+read.name, func(b *testing.B) {
							for b.Loop() {
								must(b, read.call(b, s))
							}
						})
					}
				}
				next := n
				b.Run("Store1000", func(b *testing.B) {
					for ; b.Loop(); next += backend.MaxBatch {
						swapIndexed(b, s, orders(next, 0)...)
					}
				})
			})
		}
	}
}
