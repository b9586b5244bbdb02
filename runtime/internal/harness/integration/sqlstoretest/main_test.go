package sqlstoretest

import (
	"crypto/rand"
	"database/sql"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

const (
	app      = "shop"
	longTTL  = time.Minute
	patience = 20 * time.Second // less than a call's own timeout, and than longTTL
)

// An engine is one kind of database, with a server that the tests share. None crashes it, so it need not wait for the disk.
type engine struct {
	name, driver string
	kind         testserver.Kind
	args         []string
	newStore     func(*sql.DB, ...sqlstore.Option) sqlstore.Store

	once   sync.Once
	server *testserver.Server
	err    error
}

var (
	mysql    = &engine{name: "MySQL", driver: "mysql", kind: testserver.MariaDB, newStore: sqlstore.MySQL, args: []string{"--max-connections=500", "--log-bin", "--innodb-flush-log-at-trx-commit=0"}}
	postgres = &engine{name: "Postgres", driver: "pgx", kind: testserver.Postgres, newStore: sqlstore.Postgres, args: []string{"-N", "500", "-F"}}
	sqlite   = &engine{name: "SQLite", driver: "sqlite", newStore: sqlstore.SQLite}

	servers = []*engine{mysql, postgres}
	engines = []*engine{mysql, postgres, sqlite}
)

func TestMain(m *testing.M) {
	// Most tests wait for ticks and timeouts, so more can run at once than there are CPUs. A -parallel flag still wins.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	code := m.Run()
	for _, e := range servers {
		if e.server != nil {
			e.server.Close()
		}
	}
	os.Exit(code)
}

// A database is an empty database of one test's own.
type database struct {
	*engine
	t           testing.TB
	dbName, dsn string
	admin       *sql.DB
	connect     func(t testing.TB, dsn string) *sql.DB // if nil, the engine's driver
}

// on runs a test on a fresh database of each engine.
func on(t *testing.T, engines []*engine, test func(*testing.T, *database)) {
	t.Parallel()
	for _, e := range engines {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			test(t, e.fresh(t))
		})
	}
}

// inTurn is like on, for a test that has the servers to itself.
func inTurn(t *testing.T, engines []*engine, test func(*testing.T, *database)) {
	for _, e := range engines {
		t.Run(e.name, func(t *testing.T) { test(t, e.fresh(t)) })
	}
}

func (e *engine) fresh(t testing.TB) *database {
	d := &database{engine: e, t: t, dbName: "t" + strings.ToLower(rand.Text()[:12])}
	if e == sqlite {
		d.dsn = filepath.Join(t.TempDir(), "sundial.db")
		d.admin = d.openDSN(d.dsn + "?_pragma=busy_timeout(20000)")
		return d
	}
	e.once.Do(func() { e.server, e.err = testserver.Start(e.kind, e.args...) })
	testserver.Require(t, e.err)
	d.onServer("CREATE DATABASE " + d.dbName)
	d.dsn = strings.Replace(e.server.DSN(), "/sundial", "/"+d.dbName, 1)
	d.admin = d.open()
	return d
}

func (d *database) onServer(statement string) {
	d.t.Helper()
	db := byName(d.driver)(d.t, d.server.DSN())
	defer db.Close()
	_, err := db.Exec(statement)
	must(d.t, err)
}

func (d *database) openDSN(dsn string) *sql.DB {
	if d.connect != nil {
		return d.connect(d.t, dsn)
	}
	return byName(d.driver)(d.t, dsn)
}

// noSync keeps SQLite's drivers from waiting for the disk.
var noSync = map[string]string{"sqlite": "_pragma=synchronous(0)", "sqlite3": "_sync=0"}

func byName(driver string) func(testing.TB, string) *sql.DB {
	return func(t testing.TB, dsn string) *sql.DB {
		if flag := noSync[driver]; flag != "" && strings.Contains(dsn, "?") {
			dsn += "&" + flag
		} else if flag != "" {
			dsn += "?" + flag
		}
		db, err := sql.Open(driver, dsn)
		must(t, err)
		t.Cleanup(func() { must(t, db.Close()) })
		return db
	}
}

func (d *database) open() *sql.DB { return d.openDSN(d.dsn) }

func (d *database) store(opts ...sqlstore.Option) sqlstore.Store {
	return d.newStore(d.open(), opts...)
}

func (d *database) proxied(opts ...sqlstore.Option) (sqlstore.Store, *testserver.Proxy) {
	db, proxy := d.openProxied()
	return d.newStore(db, opts...), proxy
}

func (d *database) openProxied() (*sql.DB, *testserver.Proxy) {
	proxy := testserver.ProxyFor(d.t, d.server.Addr)
	return d.openDSN(strings.Replace(d.dsn, d.server.Addr, proxy.Addr, 1)), proxy
}

func (d *database) exec(statements ...string) {
	d.t.Helper()
	for _, statement := range statements {
		_, err := d.admin.Exec(statement)
		must(d.t, err)
	}
}

func (d *database) count(from string) (n int) {
	d.t.Helper()
	must(d.t, d.admin.QueryRow("SELECT COUNT(*) FROM "+from).Scan(&n))
	return n
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	within(t, patience, what, done)
}

func within(t testing.TB, limit time.Duration, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > limit {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func beat(t testing.TB, s backend.Store) backend.Pulse {
	t.Helper()
	pulse, err := s.Sync(t.Context(), app, backend.Beat{ID: "node", Info: []byte("info")})
	must(t, err)
	return pulse
}

// write is a write with all the parts that a run has.
func write(key string, old, next int64) backend.Write {
	return backend.Write{
		Key: key, Old: old, New: next, Value: []byte("value"),
		Put: []backend.Entry{{ID: next, Value: []byte("entry")}}, Drop: []int64{old},
	}
}

// edit is a write with an event, which takes a transaction on every engine.
func edit(key string, old, next int64) backend.Write {
	w := write(key, old, next)
	w.Event = []byte("event")
	return w
}

func swap(t testing.TB, s backend.Store, writes ...backend.Write) {
	t.Helper()
	results, err := s.Swap(t.Context(), app, writes)
	must(t, err)
	wantApplied(t, writes, results)
}

func wantApplied(t testing.TB, writes []backend.Write, results []backend.Result) {
	t.Helper()
	for i, r := range results {
		if r.Conflict {
			t.Fatalf("%q is at version %d, want %d", writes[i].Key, r.Current.Version, writes[i].Old)
		}
	}
}

func take(t testing.TB, s backend.Locker, name string) backend.Lock {
	t.Helper()
	lock, ok, err := s.TryLock(t.Context(), app, name, longTTL)
	if !ok {
		t.Fatalf("TryLock(%q) = false, %v", name, err)
	}
	return lock
}

func wantHeld(t *testing.T, lock backend.Lock, want bool) {
	t.Helper()
	if held, err := lock.Extend(t.Context()); held != want || err != nil {
		t.Fatalf("Extend = %t, %v, want %t", held, err, want)
	}
}

func wantError(t *testing.T, err error, mention string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), mention) {
		t.Fatalf("got error %v, want one that mentions %q", err, mention)
	}
}
