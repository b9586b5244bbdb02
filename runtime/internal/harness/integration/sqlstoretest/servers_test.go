package sqlstoretest

import (
	"database/sql"
	"testing"

	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

func TestServersKeepTheirDataOverAKill(t *testing.T) {
	t.Parallel()
	for kind, driver := range map[testserver.Kind]string{testserver.MariaDB: "mysql", testserver.Postgres: "pgx"} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s := testserver.For(t, kind)
			db, err := sql.Open(driver, s.DSN())
			must(t, err)
			defer func() { must(t, db.Close()) }()
			db.SetMaxIdleConns(0)
			_, err = db.Exec("CREATE TABLE kept AS SELECT 7 AS n")
			must(t, err)
			must(t, s.Restart())
			var n int
			if err := db.QueryRow("SELECT n FROM kept").Scan(&n); n != 7 {
				t.Fatalf("got %d, %v; want 7", n, err)
			}
		})
	}
}
