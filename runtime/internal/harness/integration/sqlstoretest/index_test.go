package sqlstoretest

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sundial-cron/sundial/runtime/backend"
)

const list = "0123456789abcdef/waiting"

// instance is a write that lists a record, with its new version as its due time.
func instance(key string, old, next int64) backend.Write {
	return backend.Write{Key: key, Old: old, New: next, Value: []byte("value"), Place: backend.Place{List: list, Due: next}}
}

func trySwapIndexed(t testing.TB, s backend.Store, writes ...backend.Write) []backend.Result {
	t.Helper()
	results, err := s.(backend.Index).SwapIndexed(t.Context(), app, writes)
	must(t, err)
	return results
}

func swapIndexed(t testing.TB, s backend.Store, writes ...backend.Write) {
	t.Helper()
	wantApplied(t, writes, trySwapIndexed(t, s, writes...))
}

func wantVersion(t *testing.T, s backend.Store, key string, want int64) {
	t.Helper()
	found, err := s.(backend.Index).LoadIndexed(t.Context(), app, []string{key})
	if must(t, err); found[0].Version != want {
		t.Fatalf("%q is at version %d, want %d", key, found[0].Version, want)
	}
}

func scan(t testing.TB, s backend.Index) ([][]backend.Listed, error) {
	return s.Scan(t.Context(), app, []backend.Range{{List: list, Through: backend.MaxDue, Limit: backend.MaxBatch}})
}

func waiting(t testing.TB, s backend.Index) (keys []string) {
	t.Helper()
	found, err := scan(t, s)
	must(t, err)
	for _, listed := range found[0] {
		keys = append(keys, listed.Key)
	}
	return keys
}

func wantWaiting(t *testing.T, s backend.Index, want ...string) {
	t.Helper()
	if got := waiting(t, s); !slices.Equal(got, want) {
		t.Fatalf("the list holds %q, want %q", got, want)
	}
}

// applyFormat1 runs the schema that the first release prints.
func (d *database) applyFormat1() {
	script, err := os.ReadFile("testdata/format1-" + d.name + ".sql")
	must(d.t, err)
	d.exec(statements(string(script))...)
}

func TestNodesAddTheIndexToAReleasedDatabaseTogether(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		d.applyFormat1()
		s := d.store()
		older, err := s.Sync(t.Context(), "older", backend.Beat{})
		must(t, err)
		epoch := beat(t, s).Epoch
		swap(t, s, write("job", 0, 1))
		if _, err := d.admin.Exec("SELECT 1 FROM sundial_indexed"); err == nil {
			t.Fatal("the index was created before its first use")
		}

		var errs [8]error
		together(len(errs), func(i int) {
			s := d.store()
			if _, errs[i] = scan(t, s); errs[i] == nil {
				_, errs[i] = s.SwapIndexed(t.Context(), app, []backend.Write{instance(fmt.Sprint(i), 0, int64(i+1))})
			}
		})
		must(t, errors.Join(errs[:]...))
		wantWaiting(t, s, strings.Fields("0 1 2 3 4 5 6 7")...)
		swap(t, s, write("job", 1, 2))
		if got := beat(t, d.store()).Epoch; got != epoch {
			t.Errorf("the epoch went from %d to %d", epoch, got)
		}
		d.wantSharedFormat("with an app of format 1", 1)
		if now, err := s.Sync(t.Context(), "older", backend.Beat{}); err != nil || now.Epoch != older.Epoch {
			t.Errorf("the other app's epoch went from %d to %d, %v", older.Epoch, now.Epoch, err)
		}
		join(t, d.store(), "older")
		d.wantSharedFormat("with every app upgraded", backend.Format)
	})
}

func TestIndexWithoutDDLRightsNamesTheStatement(t *testing.T) {
	on(t, servers, func(t *testing.T, d *database) {
		db := d.openWithoutDDLRights()
		d.applyFormat1()
		s := d.newStore(db)
		_, err := scan(t, s)
		wantError(t, err, "CREATE TABLE IF NOT EXISTS sundial_indexed")
		beat(t, s)
		swap(t, s, write("job", 0, 1))
		must(t, take(t, s, "job").Unlock(t.Context()))

		tx := begin(t, db, 0)
		_, txErr := s.InTx(tx).Sync(t.Context(), app, backend.Beat{})
		wantError(t, txErr, "CREATE TABLE IF NOT EXISTS sundial_indexed")
		must(t, tx.Commit())

		_, script, _ := strings.Cut(err.Error(), " on it: ")
		d.exec(strings.Split(script, "; ")...)
		swapIndexed(t, s, instance("a", 0, 1))
		wantWaiting(t, s, "a")
	})
}

func TestLostIndexBeginsOneNewEpoch(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		s := d.store()
		for _, loss := range []string{"DELETE FROM sundial_indexed", "DROP TABLE sundial_indexed"} {
			waiting(t, s)
			before := beat(t, s).Epoch
			d.exec(loss)
			swapIndexed(t, s, instance("later", 0, 1))
			var epochs [4]int64
			together(len(epochs), func(i int) {
				node := d.store()
				_, scanErr := scan(t, node)
				pulse, err := node.Sync(t.Context(), app, backend.Beat{})
				if epochs[i] = pulse.Epoch; scanErr != nil || err != nil {
					t.Error(scanErr, err)
				}
			})
			wantWaiting(t, s, "later")
			after := beat(t, s).Epoch
			if after == before || slices.ContainsFunc(epochs[:], func(e int64) bool { return e != after }) {
				t.Fatalf("after %s, the epoch went from %d by way of %d to %d", loss, before, epochs, after)
			}
		}
	})
}

func TestLockedRecordKeepsItsHistoryWhileItsBatchIsApplied(t *testing.T) {
	withEach(t, []*client{pgx, libPQ, goSQLDriver}, func(t *testing.T, d *database) {
		s := d.store()
		swapIndexed(t, s, write("locked", 0, 1), write("free", 0, 1), write("going", 0, 1))
		tx := begin(t, d.open(), 0)
		swapIndexed(t, s.InTx(tx), instance("locked", 1, 9))
		results := trySwapIndexed(t, s, write("locked", 1, 2), write("free", 1, 2), write("new", 0, 2), backend.Write{Key: "going", Old: 1, Drop: []int64{1}})
		must(t, tx.Rollback())
		for i, key := range []string{"locked", "free", "new", "going"} {
			entries, err := s.Entries(t.Context(), app, []backend.EntryRef{{Key: key, ID: 1}, {Key: key, ID: 2}})
			must(t, err)
			locked := key == "locked"
			if results[i].Conflict != locked || (entries[0] != nil) != locked || (entries[1] != nil) != (key == "free" || key == "new") {
				t.Errorf("%q has the result %+v and the entries %q", key, results[i], entries)
			}
		}
	})
}
