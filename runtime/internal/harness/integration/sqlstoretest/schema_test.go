package sqlstoretest

import (
	"database/sql"
	"errors"
	"strings"
	"testing"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
)

func (d *database) schema(opts ...sqlstore.Option) []string {
	return statements(d.newStore(nil, opts...).Schema())
}

func statements(script string) []string {
	return strings.Split(strings.TrimSuffix(script, ";\n"), ";\n")
}

// openWithoutDDLRights connects as a user who may only read and write rows, also of tables yet to be made.
func (d *database) openWithoutDDLRights() *sql.DB {
	const rights = "GRANT SELECT, INSERT, UPDATE, DELETE ON "
	user := d.dbName
	d.exec("CREATE USER " + user)
	if d.engine == mysql {
		d.exec(rights + d.dbName + ".* TO " + user)
	} else {
		d.exec("ALTER DEFAULT PRIVILEGES "+rights+"TABLES TO "+user, "ALTER DEFAULT PRIVILEGES GRANT USAGE ON SEQUENCES TO "+user)
	}
	return d.openDSN(strings.NewReplacer("root@", user+"@", "postgres@", user+"@").Replace(d.dsn))
}

func (d *database) dropTables() {
	for _, table := range []string{"records", "entries", "events", "members", "mutexes", "format", "indexed"} {
		d.exec("DROP TABLE IF EXISTS sundial_" + table)
	}
}

// A node that is killed during set-up leaves some of its statements done.
func TestNodesFinishAnInterruptedSetUpTogether(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		schema := d.schema()
		for _, done := range []int{0, 3, len(schema) - 1} {
			d.dropTables()
			d.exec(schema[:done]...)
			d.exec("DROP TABLE IF EXISTS task_conf")
			var pulses [5]backend.Pulse
			var errs [5]error
			together(len(pulses), func(i int) {
				s := d.store(sqlstore.WithTaskConf())
				if pulses[i], errs[i] = s.Sync(t.Context(), app, backend.Beat{}); errs[i] == nil {
					_, errs[i] = s.(backend.ConfTable).ReadConf(t.Context())
				}
			})
			must(t, errors.Join(errs[:]...))
			for _, p := range pulses {
				if p.Epoch == 0 || p.Epoch != pulses[0].Epoch {
					t.Fatalf("after %d statements, the nodes got %+v, want one epoch", done, pulses)
				}
			}
		}
	})
}

func TestWithoutDDLRights(t *testing.T) {
	on(t, servers, func(t *testing.T, d *database) {
		s := d.newStore(d.openWithoutDDLRights(), sqlstore.WithTaskConf())
		_, err := s.Sync(t.Context(), app, backend.Beat{})
		wantError(t, err, "apply the store's Schema by hand")

		d.exec(d.schema(sqlstore.WithTaskConf())...)
		beat(t, s)
		swap(t, s, write("job", 0, 1))
		swapIndexed(t, s, instance("a", 0, 1))
		take(t, s, "job")
		writeConf(t, s, backend.Conf{}, backend.Conf{Name: "job", Status: 1}, true)
	})
}

func TestNoDDLIsSentWhenTheTablesAreThere(t *testing.T) {
	d := mysql.fresh(t)
	d.exec(d.schema(sqlstore.WithTaskConf())...)
	creates := func() (n string) {
		must(t, d.admin.QueryRow("SHOW GLOBAL STATUS LIKE 'Com_create_table'").Scan(new(string), &n))
		return n
	}
	before, s := creates(), d.store(sqlstore.WithTaskConf())
	beat(t, s)
	readConf(t, s)
	waiting(t, s)
	if after := creates(); after != before {
		t.Errorf("the server's count of CREATE TABLE went from %s to %s", before, after)
	}
}

// It comes before the parallel tests, since DROP DATABASE waits until PostgreSQL has flushed all their databases.
func TestDataIsLostUnderALiveStore(t *testing.T) {
	inTurn(t, engines, func(t *testing.T, d *database) {
		s := d.store()
		losses := []func(){
			func() { d.exec("DELETE FROM sundial_records", "DELETE FROM sundial_mutexes") },
			func() { d.exec("DROP TABLE sundial_records", "DROP TABLE sundial_mutexes") },
			d.dropTables,
		}
		if force, ok := map[*engine]string{mysql: "", postgres: " WITH (FORCE)"}[d.engine]; ok {
			losses = append(losses, func() {
				d.onServer("DROP DATABASE " + d.dbName + force)
				_, err := s.Sync(t.Context(), app, backend.Beat{})
				wantError(t, err, d.dbName)
				d.onServer("CREATE DATABASE " + d.dbName)
			})
		}
		for i, lose := range losses {
			epoch, lock := beat(t, s).Epoch, take(t, s, "job")
			swap(t, s, write("job", 0, int64(i+1)))
			lose()
			if got := beat(t, s).Epoch; got == epoch || got == 0 {
				t.Fatalf("loss %d: the epoch went from %d to %d", i, epoch, got)
			}
			wantHeld(t, lock, false)
		}
	})
}
