package sqlstoretest

import (
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// useEverything sends each kind of statement, and wants what one store wrote to be seen by another.
func (d *database) useEverything(t *testing.T) {
	const name = `it's a \`
	s, other := d.store(sqlstore.WithTaskConf()), d.store(sqlstore.WithTaskConf())
	for range 2 {
		_, err := s.Sync(t.Context(), app, backend.Beat{ID: "quiet"})
		must(t, err)
	}
	swap(t, s, edit(name, 0, 1))
	swap(t, other, write(name, 1, 2))
	swap(t, s, backend.Write{Key: name, Old: 2, New: 3, Value: make([]byte, 2000)})
	swap(t, other, backend.Write{Key: name, Old: 3})
	if pulse := beat(t, other); pulse.Revision != 1 || len(pulse.Members) != 2 {
		t.Errorf("the other store sees %+v, want revision 1 and two members", pulse)
	}
	wantWaiting(t, s)
	tx := begin(t, d.open(), sql.LevelDefault)
	inTx := s.InTx(tx)
	_, err := inTx.Sync(t.Context(), app, backend.Beat{})
	must(t, err)
	wantVersion(t, inTx, name, 0)
	swapIndexed(t, inTx, instance(name, 0, 1), backend.Write{Key: "gone", New: 1, Value: []byte("value")})
	swapIndexed(t, inTx, backend.Write{Key: "gone", Old: 1, Drop: []int64{1}})
	must(t, tx.Commit())
	swapIndexed(t, other, instance(name, 1, 2))
	wantWaiting(t, s, name)
	for _, s := range []sqlstore.Store{s, other} {
		lock := take(t, s, name)
		wantHeld(t, lock, true)
		must(t, lock.Unlock(t.Context()))
	}
	writeConf(t, s, backend.Conf{}, backend.Conf{Name: name}, true)
	writeConf(t, other, backend.Conf{Name: name}, backend.Conf{Name: name, Cron: "@daily"}, true)
	wantConf(t, s, backend.Conf{Name: name, Cron: "@daily"})
	leave(t, other)
}

func TestSettingsDoNotMatter(t *testing.T) {
	twoAtATime(t, []*client{
		goSQLDriver.with("?interpolateParams=true&clientFoundRows=true&parseTime=true"),
		goSQLDriver.with("?sql_mode='ANSI,NO_BACKSLASH_ESCAPES'&time_zone='%2B08:00'"),
		goSQLDriver.with("?sql_mode=ORACLE"),
		goSQLDriver.with("?sql_mode=EMPTY_STRING_IS_NULL"),
		goSQLDriver.with("?sql_mode=SIMULTANEOUS_ASSIGNMENT"),
		goSQLDriver.with("?autocommit=0"),
		goSQLDriver.with("?completion_type=CHAIN"),
		likeMySQL,
		pgx.with("&default_query_exec_mode=exec"),
		pgx.with("&description_cache_capacity=0"),
		pgx.with("&default_query_exec_mode=simple_protocol"),
		libPQ.with("&standard_conforming_strings=off"),
		pgx.with("&default_query_exec_mode=simple_protocol&default_transaction_isolation=serializable"),
		libPQ.with("&default_transaction_isolation=serializable"),
		wrappedPgx.with("&default_transaction_isolation=serializable"),
		pgx.behindPgBouncer(),
		libPQ.behindPgBouncer(),
		wrappedPgx.with("&default_query_exec_mode=exec").behindPgBouncer(),
		modernc.with("?_pragma=journal_mode(WAL)&_pragma=busy_timeout(5000)&_txlock=immediate"),
		mattn.with("?cache=shared"),
	}, func(t *testing.T, d *database) { d.useEverything(t) })
}

func TestChangedSessionNeverReachesTheApplication(t *testing.T) {
	t.Parallel()
	d := goSQLDriver.with("?autocommit=0&sql_mode=ORACLE").fresh(t)
	db := d.open()
	s := d.newStore(db)
	swap(t, s, write("job", 0, 1))
	leave(t, s)
	var autocommit bool
	var mode string
	if err := db.QueryRow("SELECT @@autocommit, @@sql_mode").Scan(&autocommit, &mode); autocommit || !strings.Contains(mode, "ORACLE") {
		t.Errorf("the application has autocommit %t and sql_mode %q, %v", autocommit, mode, err)
	}
}

// rush has five nodes beat, write and lock at once.
func (d *database) rush(t *testing.T) {
	beat(t, d.store())
	together(5, func(node int) {
		s := d.store()
		together(2, func(i int) {
			if i == 0 {
				contend(t, s, rand.New(rand.NewPCG(1, uint64(node))))
				return
			}
			for range 50 {
				if _, err := s.Sync(t.Context(), app, backend.Beat{ID: fmt.Sprint(node)}); err != nil {
					t.Error(err)
					return
				}
			}
		})
	})
}

// wantNoServerLogOf finds what the store hides by trying again.
func (d *database) wantNoServerLogOf(mention string) {
	d.t.Helper()
	log, err := d.server.Log()
	must(d.t, err)
	if i := bytes.Index(log, []byte(mention)); i >= 0 {
		d.t.Errorf("the server logged this %d times: %.600s", bytes.Count(log, []byte(mention)), log[i:])
	}
}

func TestSerializableByDefault(t *testing.T) {
	d := serializable.fresh(t)
	d.rush(t)
	d.wantNoServerLogOf("could not serialize")
}

func TestPgBouncer(t *testing.T) {
	twoAtATime(t, []*client{pgx.behindPgBouncer(), libPQ.behindPgBouncer()}, func(t *testing.T, d *database) { d.rush(t) })
}

func TestPgBouncerWithHiddenPgxNamesTheSetting(t *testing.T) {
	t.Parallel()
	d := wrappedPgx.behindPgBouncer().fresh(t)
	var err error
	eventually(t, "two clients meet on one connection of the server", func() bool {
		_, err = d.store().Sync(t.Context(), app, backend.Beat{})
		return err != nil
	})
	wantError(t, err, "default_query_exec_mode=exec")
}

func TestSharedCache(t *testing.T) {
	mattn.with("?cache=shared").fresh(t).rush(t)
}

func TestStatementsAreSafeToReplicate(t *testing.T) {
	d := goSQLDriver.with("?binlog_format=STATEMENT").fresh(t)
	d.useEverything(t)
	d.wantNoServerLogOf("Unsafe statement")
}

func TestUnfitDatabasesAreRefused(t *testing.T) {
	t.Parallel()
	refused := func(s sqlstore.Store, mention string) {
		t.Helper()
		_, err := s.Sync(t.Context(), app, backend.Beat{ID: "node"})
		wantError(t, err, mention)
	}
	refused(sqlstore.Postgres(nil), "nil")
	refused(sqlstore.SQLite(sqlite.fresh(t).openDSN(":memory:")), "use a file")
	if v, ok := sqlstore.Postgres(nil).(backend.Validator); !ok || v.Validate() == nil {
		t.Error("a store with no database passes for valid")
	}

	server := testserver.For(t, testserver.MariaDB, "--read-only", "--max-allowed-packet=1M")
	s := sqlstore.MySQL(byName("mysql")(t, server.DSN())) // root may write all the same
	refused(s, "must reach the primary")

	writes := make([]backend.Write, 30)
	for i := range writes {
		writes[i] = backend.Write{Key: fmt.Sprint(i), New: 1, Value: make([]byte, 100<<10)}
	}
	swap(t, s, writes...)
	_, err := s.Swap(t.Context(), app, []backend.Write{{Key: "large", New: 1, Value: make([]byte, 2<<20)}})
	wantError(t, err, "max_allowed_packet of 1048576")
}

// At read committed, MySQL does not lock a row that is missing.
func TestSwapOfAMissingRecordLeavesANewOneAlone(t *testing.T) {
	t.Parallel()
	d := goSQLDriver.with("?tx_isolation='READ-COMMITTED'").fresh(t)
	other := d.store()
	beat(t, other)
	d.connect = rewriting("mysql", func(statement string) []string {
		if strings.Contains(statement, "autocommit = 1") { // the commit, and the writes that travel with it
			if _, err := other.Swap(t.Context(), app, []backend.Write{write("job", 0, 3)}); err != nil {
				t.Error(err)
			}
		}
		return []string{statement}
	})
	results, err := d.store().Swap(t.Context(), app, []backend.Write{write("job", 1, 2)})
	if must(t, err); !results[0].Conflict {
		t.Error("a write from version 1 was applied to a missing record")
	}
	swap(t, other, write("job", 3, 4))
}
