package sqlstoretest

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
)

func readConf(t *testing.T, s sqlstore.Store) []backend.Conf {
	t.Helper()
	rows, err := s.(backend.ConfTable).ReadConf(t.Context())
	must(t, err)
	return rows
}

func wantConf(t *testing.T, s sqlstore.Store, want ...backend.Conf) {
	t.Helper()
	if got := readConf(t, s); !slices.Equal(got, want) {
		t.Fatalf("task_conf holds %+v, want %+v", got, want)
	}
}

func writeConf(t *testing.T, s sqlstore.Store, old, next backend.Conf, want bool) {
	t.Helper()
	if ok, err := s.(backend.ConfTable).WriteConf(t.Context(), old, next); ok != want || err != nil {
		t.Fatalf("WriteConf(%+v, %+v) = %t, %v, want %t", old, next, ok, err, want)
	}
}

func wantRefusal(t *testing.T, s sqlstore.Store, old, next backend.Conf, mention string) {
	t.Helper()
	ok, err := s.(backend.ConfTable).WriteConf(t.Context(), old, next)
	if ok || !errors.As(err, new(*backend.ConfError)) {
		t.Fatalf("WriteConf = %t, %v, want a ConfError", ok, err)
	}
	wantError(t, err, mention)
}

func TestOnlyTheOptionMakesAConfTable(t *testing.T) {
	s := sqlstore.MySQL(nil)
	if _, ok := s.(backend.ConfTable); ok || strings.Contains(s.Schema(), "task_conf") {
		t.Error("a plain store knows of task_conf")
	}
}

func TestConfTableIsSeenThroughAWrapper(t *testing.T) {
	d := sqlite.fresh(t)
	if conf := beat(t, d.store()).Conf; conf != nil {
		t.Errorf("a plain store reports the table %v", conf)
	}
	s, row := d.store(sqlstore.WithTaskConf()), backend.Conf{Name: "job", Status: backend.ConfDisabled}
	writeConf(t, s, backend.Conf{}, row, true)
	pulse, err := struct{ backend.Store }{s}.Sync(t.Context(), app, backend.Beat{})
	if must(t, err); pulse.Conf == nil {
		t.Fatal("the pulse has no table")
	}
	if rows, err := pulse.Conf.ReadConf(t.Context()); !slices.Equal(rows, []backend.Conf{row}) {
		t.Errorf("the pulse's table holds %+v, %v", rows, err)
	}
}

func TestMissingConfTableIsCreated(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		s := d.store(sqlstore.WithTaskConf())
		row := backend.Conf{Name: "Jöb.任务", Status: backend.ConfEnabled, Cron: "0 0 2 * * mon"}
		writeConf(t, s, backend.Conf{}, row, true)
		writeConf(t, s, backend.Conf{}, backend.Conf{Name: "jöB.任务"}, false)
		if _, err := d.admin.Exec("INSERT INTO task_conf (task_name) VALUES ('jöB.任务')"); err == nil {
			t.Fatal("the table takes a name that differs only in case")
		}

		reset := backend.Conf{Name: row.Name, Status: backend.ConfDisabled}
		for _, stale := range []backend.Conf{
			{Name: row.Name, Status: backend.ConfDisabled, Cron: row.Cron},
			{Name: row.Name, Status: row.Status, Cron: strings.ToUpper(row.Cron)},
			{Name: row.Name, Status: row.Status, Cron: row.Cron + " "},
			{Name: "gone", Status: row.Status, Cron: row.Cron},
			reset,
		} {
			writeConf(t, s, stale, reset, false)
		}
		writeConf(t, s, row, row, true)
		wantRefusal(t, s, row, backend.Conf{Name: row.Name, Cron: strings.Repeat("1", 51)}, "holds only 50")
		wantConf(t, s, row)

		writeConf(t, s, row, reset, true)
		if d.count("task_conf WHERE status = 2 AND cron IS NULL") != 1 {
			t.Fatalf("a reset left %+v, want NULL", readConf(t, s))
		}

		d.exec("DROP TABLE task_conf")
		wantConf(t, s)
	})
}

func TestExistingConfTableIsUsedAsItIs(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		d.exec("CREATE TABLE task_conf (TASK_NAME VARCHAR(8), status SMALLINT, cron VARCHAR(60), note VARCHAR(9))",
			"INSERT INTO task_conf VALUES ('a', NULL, NULL, 'kept'), ('b', 7, '', NULL), (NULL, 1, '@daily', NULL), ('', 1, NULL, NULL)")
		s := d.store(sqlstore.WithTaskConf())
		a, b := backend.Conf{Name: "a"}, backend.Conf{Name: "b", Status: 7}
		wantConf(t, s, a, b)

		wide := backend.Conf{Name: "a", Cron: strings.Repeat("é", 60)}
		writeConf(t, s, a, wide, true)
		writeConf(t, s, backend.Conf{}, backend.Conf{Name: "B", Status: 1}, false)
		wantRefusal(t, s, b, backend.Conf{Name: "b", Cron: wide.Cron + " "}, "holds only 60")
		wantRefusal(t, s, backend.Conf{}, backend.Conf{Name: "ninechars"}, "task_name holds only 8")
		wantConf(t, s, wide, b)
		if d.count("task_conf WHERE note = 'kept' AND status IS NULL") != 1 {
			t.Error("other columns have changed")
		}
	})
}

func TestConfColumnsThatTakeNoNULL(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		d.exec("CREATE TABLE task_conf (task_name VARCHAR(255) NOT NULL, status SMALLINT NOT NULL, cron TEXT NOT NULL)")
		s := d.store(sqlstore.WithTaskConf())
		bare, long := backend.Conf{Name: "job"}, backend.Conf{Name: "job", Status: 1, Cron: strings.Repeat("1,", 200)}
		writeConf(t, s, backend.Conf{}, bare, true)
		writeConf(t, s, bare, long, true)
		writeConf(t, s, long, bare, true)
		wantConf(t, s, bare)
	})
}

func TestLenientMySQLDoesNotMangleARow(t *testing.T) {
	d := mysql.fresh(t)
	d.exec("CREATE TABLE task_conf (task_name VARCHAR(255), status TINYINT, cron VARCHAR(50)) CHARSET=latin1")
	s := d.newStore(d.openDSN(d.dsn+"?sql_mode=''"), sqlstore.WithTaskConf())
	if ok, err := s.(backend.ConfTable).WriteConf(t.Context(), backend.Conf{}, backend.Conf{Name: "任务", Status: 1}); ok || err == nil {
		t.Errorf("WriteConf = %t, %v, want an error", ok, err)
	}
	wantConf(t, s)

	row := backend.Conf{Name: "job", Status: 1}
	writeConf(t, s, backend.Conf{}, row, true)
	wantRefusal(t, s, row, backend.Conf{Name: "job", Status: 300}, "types")
	wantRefusal(t, s, backend.Conf{}, backend.Conf{Name: "jôb", Status: 1}, "cannot tell")
	wantConf(t, s, row)
}

func TestSQLiteStatusThatIsNoNumber(t *testing.T) {
	d := sqlite.fresh(t)
	s := d.store(sqlstore.WithTaskConf())
	wantConf(t, s)
	d.exec("INSERT INTO task_conf (task_name, status) VALUES ('job', 'off')")
	typed, fixed := backend.Conf{Name: "job", Status: -1}, backend.Conf{Name: "job", Status: backend.ConfDisabled}
	wantConf(t, s, typed)
	writeConf(t, s, typed, fixed, true)
	wantConf(t, s, fixed)
}
