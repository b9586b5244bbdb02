//go:build unix

package instancetest

import (
	"path/filepath"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/sundial-cron/sundial/runtime/backend/testserver"
	"github.com/sundial-cron/sundial/runtime/internal/harness/integration/nodeproc"
)

// A storeKind is one of the built-in stores. None waits for the disk, since no server is killed here.
type storeKind struct {
	name   string
	server testserver.Kind // none for SQLite
	args   []string
}

var storeKinds = []storeKind{
	{"Redis", testserver.Redis, nil},
	{"MariaDB", testserver.MariaDB, []string{"--innodb-flush-log-at-trx-commit=2", "--innodb-buffer-pool-size=1G"}},
	{"PostgreSQL", testserver.Postgres, []string{"-c", "fsync=off"}},
	{name: "SQLite"},
}

func (k storeKind) start(t testing.TB) nodeproc.Endpoint {
	if k.server != "" {
		return nodeproc.Serve(t, k.server, k.args...)
	}
	return nodeproc.Endpoint{Driver: "sqlite", DSN: filepath.Join(t.TempDir(), "sundial.db") + "?_pragma=synchronous(off)&_pragma=busy_timeout(5000)&_pragma=journal_mode(wal)"}
}
