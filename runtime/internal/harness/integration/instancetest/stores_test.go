//go:build unix

package instancetest

import (
	"database/sql"
	"io"
	"path/filepath"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/redisstore"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// A storeKind is one of the built-in stores. None waits for the disk, since no server is killed here.
type storeKind struct {
	name, driver string
	server       testserver.Kind // none for SQLite
	args         []string
}

var storeKinds = []storeKind{
	{"Redis", "redis", testserver.Redis, nil},
	{"MariaDB", "mysql", testserver.MariaDB, []string{"--innodb-flush-log-at-trx-commit=2", "--innodb-buffer-pool-size=1G"}},
	{"PostgreSQL", "pgx", testserver.Postgres, []string{"-c", "fsync=off"}},
	{name: "SQLite", driver: "sqlite"},
}

// An endpoint says how to reach a store.
type endpoint struct {
	Driver, DSN string
	server      *testserver.Server
}

func (k storeKind) start(t testing.TB) endpoint {
	if k.server == "" {
		return endpoint{Driver: k.driver, DSN: filepath.Join(t.TempDir(), "sundial.db") + "?_pragma=synchronous(off)&_pragma=busy_timeout(5000)&_pragma=journal_mode(wal)"}
	}
	server := testserver.For(t, k.server, k.args...)
	return endpoint{k.driver, server.DSN(), server}
}

// open returns the store, and the *sql.DB or Redis client beneath it.
func (e endpoint) open() (backend.Store, io.Closer, error) {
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
