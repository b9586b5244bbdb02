package sqlstoretest

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"
	_ "github.com/mattn/go-sqlite3"

	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

const pgxpoolSize = 4

// A client is one way in which an application reaches a database.
type client struct {
	name      string
	engine    *engine
	connect   func(t testing.TB, dsn string) *sql.DB
	flags     string // added to the DSN
	pgBouncer bool
}

var (
	pgx         = &client{name: "pgx", engine: postgres}
	pgxFromPool = &client{name: "pgxpool", engine: postgres, connect: fromPgxpool}
	wrappedPgx  = &client{name: "wrapped pgx", engine: postgres, connect: rewriting("pgx", func(s string) []string { return []string{s} })}
	libPQ       = &client{name: "pq", engine: postgres, connect: byName("postgres")}
	goSQLDriver = &client{name: "go-sql-driver", engine: mysql}
	modernc     = &client{name: "modernc", engine: sqlite}
	mattn       = &client{name: "mattn", engine: sqlite, connect: openMattn}

	// likeTiDB is MariaDB under another name, where a transaction's plain reads see the data as it was when it began.
	likeTiDB = &client{name: "like TiDB", engine: mysql, connect: rewriting("mysql", func(s string) []string {
		if s == "BEGIN" || strings.HasSuffix(s, "autocommit = 0") {
			return []string{s, "START TRANSACTION WITH CONSISTENT SNAPSHOT"}
		}
		return hideMariaDB(s)
	})}
	likeMySQL = &client{name: "like MySQL", engine: mysql, connect: rewriting("mysql", hideMariaDB)}
)

func hideMariaDB(statement string) []string {
	return []string{strings.Replace(statement, "VERSION()", "'8.4.0'", 1)}
}

func (c client) with(flags string) *client {
	c.name, c.flags = c.name+" "+flags[1:], flags
	return &c
}

func (c client) behindPgBouncer() *client {
	c.name, c.pgBouncer = c.name+" behind PgBouncer", true
	return &c
}

// fresh returns an empty database, whose admin connection stays direct and plain.
func (c *client) fresh(t *testing.T) *database {
	d := c.engine.fresh(t)
	d.connect, d.dsn = c.connect, d.dsn+c.flags
	if c.pgBouncer {
		bouncer := testserver.For(t, testserver.PgBouncer, fmt.Sprintf("* = host=127.0.0.1 port=%d user=postgres pool_size=4", d.server.Port))
		d.dsn = strings.Replace(d.dsn, d.server.Addr, bouncer.Addr, 1)
	}
	return d
}

// withEach runs a test that mostly waits with all the clients at once, beside other such tests.
func withEach(t *testing.T, clients []*client, test func(*testing.T, *database)) {
	t.Parallel()
	atOnce(t, clients, test)
}

// atOnce is withEach for a test that runs beside no other.
func atOnce(t *testing.T, clients []*client, test func(*testing.T, *database)) {
	together(len(clients), func(i int) {
		t.Run(clients[i].name, func(t *testing.T) { test(t, clients[i].fresh(t)) })
	})
}

// twoAtATime is withEach for a test that keeps the CPUs busy. It ends before the tests that wait for ticks begin.
func twoAtATime(t *testing.T, clients []*client, test func(*testing.T, *database)) {
	var next atomic.Int64
	together(2, func(int) {
		for i := next.Add(1); i <= int64(len(clients)); i = next.Add(1) {
			t.Run(clients[i-1].name, func(t *testing.T) { test(t, clients[i-1].fresh(t)) })
		}
	})
}

func fromPgxpool(t testing.TB, dsn string) *sql.DB {
	pool, err := pgxpool.New(context.Background(), fmt.Sprint(dsn, "&pool_max_conns=", pgxpoolSize))
	must(t, err)
	db := stdlib.OpenDBFromPool(pool)
	t.Cleanup(func() {
		must(t, db.Close())
		go pool.Close() // it waits until stores have given back their idle connections
	})
	return db
}

func openMattn(t testing.TB, dsn string) *sql.DB {
	db := byName("sqlite3")(t, "file:"+dsn)
	if err := db.Ping(); err != nil && strings.Contains(err.Error(), "CGO_ENABLED=0") {
		t.Skip(err)
	}
	return db
}

// rewriting wraps a driver, as tracing libraries do, and sends what rewrite makes of each statement.
func rewriting(name string, rewrite func(string) []string) func(testing.TB, string) *sql.DB {
	return func(t testing.TB, dsn string) *sql.DB {
		connector, err := byName(name)(t, dsn).Driver().(driver.DriverContext).OpenConnector(dsn)
		must(t, err)
		db := sql.OpenDB(rewritingConnector{connector, rewrite})
		t.Cleanup(func() { must(t, db.Close()) })
		return db
	}
}

type rewritingConnector struct {
	driver.Connector
	rewrite func(string) []string
}

func (c rewritingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return rewritingConn{conn.(fullConn), c.rewrite}, nil
}

type fullConn interface {
	driver.Conn
	driver.ExecerContext
	driver.QueryerContext
}

type rewritingConn struct {
	fullConn
	rewrite func(string) []string
}

func (c rewritingConn) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (result driver.Result, err error) {
	for _, statement := range c.rewrite(statement) {
		if result, err = c.fullConn.ExecContext(ctx, statement, args); err != nil {
			break
		}
	}
	return result, err
}

func (c rewritingConn) QueryContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Rows, error) {
	return c.fullConn.QueryContext(ctx, c.rewrite(statement)[0], args)
}
