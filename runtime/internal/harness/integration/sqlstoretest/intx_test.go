package sqlstoretest

import (
	"context"
	"database/sql"
	"slices"
	"testing"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
)

func begin(t *testing.T, db *sql.DB, level sql.IsolationLevel) *sql.Tx {
	t.Helper()
	tx, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: level})
	must(t, err)
	return tx
}

// order stands for the application's own work. It reads too, so the transaction has its snapshot.
func order(t *testing.T, tx *sql.Tx) {
	t.Helper()
	_, err := tx.Exec("INSERT INTO orders VALUES (1)")
	must(t, err)
	must(t, tx.QueryRow("SELECT COUNT(*) FROM orders").Scan(new(int)))
}

// shop returns a store whose tables exist, and its database, which has a table of orders.
func (d *database) shop() (sqlstore.Store, *sql.DB) {
	d.exec(append(d.schema(), "CREATE TABLE orders (n INT)")...)
	db := d.open()
	return d.newStore(db), db
}

func (d *database) wantOrders(want int) {
	d.t.Helper()
	if n := d.count("orders"); n != want {
		d.t.Fatalf("there are %d orders, want %d", n, want)
	}
}

// schedule makes the calls of a client.
func schedule(t *testing.T, inTx backend.Store, key string) error {
	pulse, err := inTx.Sync(t.Context(), app, backend.Beat{})
	if err != nil {
		return err
	}
	if pulse.Now.IsZero() {
		t.Error("Sync tells no time")
	}
	if _, err = inTx.Load(t.Context(), app, []string{"task"}); err != nil {
		return err
	}
	task := backend.Write{Key: "task", New: int64(len(key)), Value: []byte("task"), Event: []byte("event")}
	if _, err = inTx.Swap(t.Context(), app, []backend.Write{task}); err != nil {
		return err
	}
	_, err = inTx.(backend.Index).SwapIndexed(t.Context(), app, []backend.Write{instance(key, 0, 1)})
	return err
}

func TestInstancesExistOnlyIfTheTransactionCommits(t *testing.T) {
	withEach(t, append(slices.Clone(commonClients), mattn.with("?cache=shared")), func(t *testing.T, d *database) {
		s, db := d.shop()
		db.SetMaxOpenConns(1)
		for _, key := range []string{"rolled back", "committed"} {
			tx := begin(t, db, sql.LevelDefault)
			order(t, tx)
			must(t, schedule(t, s.InTx(tx), key))
			wantVersion(t, s.InTx(tx), key, 1)
			wantVersion(t, s.InTx(tx), "missing", 0)
			if keys, err := s.InTx(tx).(backend.Index).IndexedKeys(t.Context(), app, "", "", 10); err != nil || !slices.Equal(keys, []string{key}) {
				t.Fatalf("IndexedKeys = %q, %v", keys, err)
			}
			if key == "committed" {
				must(t, tx.Commit())
			} else {
				must(t, tx.Rollback())
			}
			wantError(t, schedule(t, s.InTx(tx), "late"), sql.ErrTxDone.Error())
		}
		wantWaiting(t, s, "committed")
		d.wantOrders(1)
	})
}

func TestTransactionInAnEmptyDatabase(t *testing.T) {
	withEach(t, commonClients, func(t *testing.T, d *database) {
		d.exec("CREATE TABLE orders (n INT)")
		db := d.open()
		db.SetMaxOpenConns(1)
		s := d.newStore(db)
		tx := begin(t, db, sql.LevelDefault)
		order(t, tx)
		err := schedule(t, s.InTx(tx), "first")
		switch d.engine {
		case sqlite: // only the transaction itself may write
			wantError(t, err, "try it again")
		case mysql: // it reads no table that is newer than its snapshot
			wantError(t, err, "retry transaction")
		default:
			must(t, err)
		}
		order(t, tx)
		must(t, tx.Rollback())
		d.wantOrders(0)

		eventually(t, "a later transaction succeeds", func() bool {
			tx := begin(t, db, sql.LevelDefault)
			err := schedule(t, s.InTx(tx), "second")
			must(t, tx.Commit())
			return err == nil
		})
		wantWaiting(t, s, "second")
	})
}

func TestTransactionThatHoldsADriversLastConnection(t *testing.T) {
	t.Parallel()
	d := pgxFromPool.fresh(t)
	s, db := d.shop()
	for range pgxpoolSize - 1 {
		begin(t, db, sql.LevelDefault)
	}
	tx := begin(t, db, sql.LevelDefault)
	must(t, schedule(t, s.InTx(tx), "a"))
	must(t, tx.Commit())
	wantWaiting(t, s, "a")
}

func TestRepeatableReadGivesNoStaleRecord(t *testing.T) {
	withEach(t, []*client{pgx, libPQ, goSQLDriver, goSQLDriver.with("?innodb_snapshot_isolation=ON")}, func(t *testing.T, d *database) {
		s, db := d.shop()
		swapIndexed(t, s, instance("moved", 0, 1))
		tx := begin(t, db, sql.LevelRepeatableRead)
		order(t, tx)
		swap(t, s, write("task", 0, 7))
		swapIndexed(t, s, instance("moved", 1, 2), instance("new", 0, 3))

		inTx := s.InTx(tx)
		must(t, schedule(t, inTx, "own"))
		if d.engine == postgres { // it shows no transaction a row that is newer than its snapshot
			_, err := inTx.(backend.Index).LoadIndexed(t.Context(), app, []string{"new"})
			wantError(t, err, "try the transaction again")
			_, err = inTx.(backend.Index).SwapIndexed(t.Context(), app, []backend.Write{instance("another", 0, 4), instance("moved", 0, 4)})
			wantError(t, err, "try the transaction again")
		} else {
			wantVersion(t, inTx, "new", 3)
			if r := trySwapIndexed(t, inTx, instance("moved", 0, 4))[0]; r.Current.Version != 2 {
				t.Fatalf("got %+v, want a conflict with version 2", r)
			}
			swapIndexed(t, inTx, instance("moved", 2, 1))
		}
		order(t, tx)
		must(t, tx.Commit())
		d.wantOrders(2)
		if got := slices.Sorted(slices.Values(waiting(t, s))); !slices.Equal(got, []string{"moved", "new", "own"}) {
			t.Errorf("the list holds %q", got)
		}
	})
}

func TestFailedCallLeavesTheTransactionAsItWas(t *testing.T) {
	withEach(t, commonClients, func(t *testing.T, d *database) {
		s, db := d.shop()
		warm := begin(t, db, sql.LevelDefault)
		must(t, schedule(t, s.InTx(warm), "before"))
		must(t, warm.Commit())
		d.exec("DROP TABLE sundial_entries")

		tx := begin(t, db, sql.LevelDefault)
		order(t, tx)
		index, w := s.InTx(tx).(backend.Index), instance("half", 0, 1)
		w.Put = []backend.Entry{{ID: 1, Value: []byte("entry")}}
		_, err := index.SwapIndexed(t.Context(), app, []backend.Write{w})
		wantError(t, err, "sundial_entries")
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = index.SwapIndexed(ended, app, []backend.Write{instance("late", 0, 1)})
		wantError(t, err, "canceled")
		must(t, tx.Commit())
		d.wantOrders(1)
		if n := d.count("sundial_indexed"); n != 1 {
			t.Errorf("there are %d indexed rows, want 1", n)
		}
	})
}

func TestOpenTransactionHoldsUpOnlyItsOwnInstances(t *testing.T) {
	withEach(t, []*client{pgx, libPQ, goSQLDriver, likeMySQL}, func(t *testing.T, d *database) {
		s, db := d.shop()
		swapIndexed(t, s, instance("free", 0, 1), instance("moved", 0, 1), instance("removed", 0, 1))
		tx := begin(t, db, sql.LevelDefault)
		inTx := s.InTx(tx)
		must(t, schedule(t, inTx, "new"))
		wantVersion(t, inTx, "missing", 0)
		swapIndexed(t, inTx, instance("moved", 1, 2), backend.Write{Key: "removed", Old: 1, Drop: []int64{5}})

		// None of this could end if the transaction had locked the app's row, the task's, or a gap.
		node := d.store()
		beat(t, node)
		waiting(t, node)
		task := write("task", int64(len("new")), 9)
		task.Event = []byte("event")
		swap(t, node, task, write("removed too", 0, 1))
		swapIndexed(t, node, instance("missing too", 0, 1), instance("new too", 0, 1))
		other := begin(t, db, sql.LevelDefault)
		must(t, schedule(t, s.InTx(other), "other"))
		must(t, other.Commit())

		wantHeldUp := func(s backend.Store, version int64, writes ...backend.Write) {
			t.Helper()
			results := trySwapIndexed(t, s, writes...)
			if wantApplied(t, writes[1:], results[1:]); !results[0].Conflict || results[0].Current.Version != version {
				t.Fatalf("%q: got %+v, want a conflict with version %d", writes[0].Key, results[0], version)
			}
		}
		wantHeldUp(node, 1, instance("moved", 1, 3), instance("free", 1, 3))
		wantHeldUp(d.store(), 1, instance("removed", 1, 3))
		wantHeldUp(node, 0, instance("new", 0, 3), instance("free", 3, 4))

		must(t, tx.Commit())
		wantHeldUp(node, 2, instance("moved", 1, 3))
		swapIndexed(t, node, instance("moved", 2, 3), instance("new", 1, 3))
		wantVersion(t, node, "free", 4)
	})
}

func TestSQLiteTransactionBesideANode(t *testing.T) {
	withEach(t, []*client{modernc, modernc.with("?_pragma=journal_mode(WAL)"), mattn.with("?_busy_timeout=1")}, func(t *testing.T, d *database) {
		s, db := d.shop()
		beat(t, s)
		tx := begin(t, db, sql.LevelDefault)
		inTx := s.InTx(tx)
		_, err := inTx.Sync(t.Context(), app, backend.Beat{})
		must(t, err)
		if _, err := d.open().Exec("INSERT INTO orders VALUES (1)"); err == nil {
			t.Fatal("another writer got in after the transaction's first read, which can then never write")
		}
		beaten := make(chan error)
		go func() {
			_, err := s.Sync(t.Context(), app, backend.Beat{ID: "node"})
			beaten <- err
		}()
		must(t, schedule(t, inTx, "a"))
		must(t, tx.Rollback())
		must(t, <-beaten)
	})
}

func TestStaleSQLiteTransactionNamesTheCure(t *testing.T) {
	t.Parallel()
	s, db := modernc.with("?_pragma=journal_mode(WAL)").fresh(t).shop()
	tx := begin(t, db, sql.LevelDefault)
	must(t, tx.QueryRow("SELECT COUNT(*) FROM orders").Scan(new(int)))
	beat(t, s)
	wantError(t, schedule(t, s.InTx(tx), "a"), "_txlock=immediate")
	must(t, tx.Commit())
}

func TestMisusedTransactionIsRefused(t *testing.T) {
	t.Parallel()
	s, db := sqlite.fresh(t).shop()
	wantError(t, s.InTx(nil).(backend.Validator).Validate(), "*sql.Tx is nil")
	_, err := s.InTx(begin(t, db, sql.LevelDefault)).Sync(t.Context(), app, backend.Beat{ID: "node"})
	wantError(t, err, "only to NewClient")
}
