//go:build unix

package nodeproc

import (
	"database/sql"
	"io"
	"testing"

	_ "github.com/go-sql-driver/mysql" // the drivers that an Endpoint may name
	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/redisstore"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// An Endpoint says how to reach a store, from the test or from a node. A test that uses SQLite imports its driver.
type Endpoint struct {
	Driver, DSN string
	// Server is set only in the test, and not for SQLite.
	Server *testserver.Server `json:"-"`
}

// Serve starts a server for the test.
func Serve(t testing.TB, kind testserver.Kind, args ...string) Endpoint {
	t.Helper()
	drivers := map[testserver.Kind]string{testserver.Redis: "redis", testserver.MariaDB: "mysql", testserver.Postgres: "pgx"}
	server := testserver.For(t, kind, args...)
	return Endpoint{drivers[kind], server.DSN(), server}
}

// Open returns the store, and the *sql.DB or Redis client beneath it.
func (e Endpoint) Open() (backend.Store, io.Closer, error) {
	if e.Driver == "redis" {
		client, err := redisstore.NewClient(e.DSN)
		if err != nil {
			return nil, nil, err
		}
		return redisstore.New(client), client, nil
	}
	db, err := sql.Open(e.Driver, e.DSN)
	if err != nil {
		return nil, nil, err
	}
	dialects := map[string]func(*sql.DB, ...sqlstore.Option) sqlstore.Store{"mysql": sqlstore.MySQL, "pgx": sqlstore.Postgres, "sqlite": sqlstore.SQLite}
	return dialects[e.Driver](db), db, nil
}

// OpenFor is [Endpoint.Open] for as long as the test lasts.
func (e Endpoint) OpenFor(t testing.TB) (backend.Store, io.Closer) {
	t.Helper()
	store, connection, err := e.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = connection.Close() })
	return store, connection
}
