package sqlstoretest

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
)

// exhaust takes every connection that the pool will give, as greedy tasks would, and leaves more waiting.
func exhaust(t *testing.T, db *sql.DB) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done, limit := make(chan struct{}), db.Stats().MaxOpenConnections
	go func() {
		defer close(done)
		together(limit+3, func(int) {
			if conn, err := db.Conn(ctx); err == nil {
				<-ctx.Done()
				_ = conn.Close()
			}
		})
	}()
	eventually(t, "the pool is exhausted", func() bool {
		pool := db.Stats()
		return pool.InUse >= pool.MaxOpenConnections && pool.WaitCount >= 3
	})
	return func() {
		cancel()
		<-done
	}
}

func TestTasksCannotStarveTheStore(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		for _, limit := range []int{1, 2, 10} {
			db := d.open()
			db.SetMaxOpenConns(limit)
			s := d.newStore(db, sqlstore.WithTaskConf())
			lock := take(t, s, "job")

			stop := exhaust(t, db)
			wantHeld(t, lock, true)
			beat(t, s)
			if d.engine != sqlite || limit > 1 { // there the rest waits for its turn
				swap(t, s, write("job", 0, 1))
				readConf(t, s)
				must(t, take(t, s, "other").Unlock(t.Context()))
			}
			stop()

			must(t, lock.Unlock(t.Context()))
			leave(t, s)
			eventually(t, "all is given back, also a connection that was still being opened", func() bool {
				pool := db.Stats()
				return pool.InUse == 0 && pool.MaxOpenConnections == limit
			})
		}
	})
}

// leaveNothing has tasks take every connection of a pgxpool as soon as it is free, until the test ends.
func leaveNothing(t *testing.T, db *sql.DB) {
	for range 2 * pgxpoolSize {
		go func() {
			if conn, err := db.Conn(t.Context()); err == nil {
				<-t.Context().Done()
				_ = conn.Close()
			}
		}()
	}
	eventually(t, "tasks wait for the pool", func() bool { return db.Stats().OpenConnections >= 2*pgxpoolSize })
}

func TestTasksCannotStarveTheStoreInADriversOwnPool(t *testing.T) {
	t.Parallel()
	d := pgxFromPool.fresh(t)
	db := d.open()
	s := d.newStore(db, sqlstore.WithTaskConf())
	beat(t, s)
	leaveNothing(t, db)
	lock := take(t, s, "job")
	together(3, func(i int) {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		for version := range int64(20) {
			var err error
			switch i {
			case 0:
				_, err = s.Sync(ctx, app, backend.Beat{ID: "node"})
			case 1:
				_, err = s.Swap(ctx, app, []backend.Write{write("job", version, version+1)})
			case 2:
				_, err = s.(backend.ConfTable).ReadConf(ctx)
			}
			if err != nil {
				t.Error(err)
				return
			}
		}
	})
	wantHeld(t, lock, true)
	if limit := db.Stats().MaxOpenConnections; limit != 0 {
		t.Errorf("the limit is now %d", limit)
	}
	leave(t, s)
}

func leave(t *testing.T, s backend.Store) {
	t.Helper()
	_, err := s.Sync(t.Context(), app, backend.Beat{ID: "node", Leave: true})
	must(t, err)
}

func TestLimitOfFourIsLeftAlone(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		db := d.open()
		db.SetMaxOpenConns(4)
		s := d.newStore(db)
		beat(t, s)
		defer exhaust(t, db)()
		together(8, func(i int) {
			if _, err := s.Swap(t.Context(), app, []backend.Write{write(fmt.Sprint(i), 0, 1)}); err != nil {
				t.Error(err)
			}
		})
		wantHeld(t, take(t, s, "job"), true)
		if limit := db.Stats().MaxOpenConnections; limit != 4 {
			t.Errorf("the limit is now %d", limit)
		}
	})
}

func TestStoreGetsIntoAPoolThatIsAlreadyFull(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		db := d.open()
		db.SetMaxOpenConns(10)
		defer exhaust(t, db)()
		beat(t, d.newStore(db))
	})
}

func TestMuteConnectionIsAbandoned(t *testing.T) {
	withEach(t, []*client{libPQ, pgx, pgxFromPool, goSQLDriver}, func(t *testing.T, d *database) {
		db, proxy := d.openProxied()
		db.SetMaxOpenConns(1) // the mute connection must not keep the only place
		s := d.newStore(db)
		beat(t, s)
		proxy.Mute()
		defer proxy.Cut()

		var err error
		returned := make(chan struct{})
		try := func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, err = s.Sync(ctx, app, backend.Beat{ID: "node"})
		}
		go func() {
			defer close(returned)
			try()
		}()
		select {
		case <-returned:
			wantError(t, err, "deadline")
		case <-time.After(patience):
			t.Fatal("the call has outlasted its deadline")
		}
		eventually(t, "the store works again", func() bool {
			try()
			return err == nil
		})
		swap(t, s, write("job", 0, 1))
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		must(t, db.PingContext(ctx))
	})
}

func TestOneCallGetsPastManyMuteConnections(t *testing.T) {
	withEach(t, []*client{libPQ, pgx, goSQLDriver}, func(t *testing.T, d *database) {
		db, proxy := d.openProxied()
		db.SetMaxIdleConns(4)
		var conns [4]*sql.Conn
		for i := range conns {
			var err error
			conns[i], err = db.Conn(t.Context())
			must(t, err)
		}
		for _, conn := range conns {
			must(t, conn.Close())
		}
		proxy.Mute()
		defer proxy.Cut()
		defer time.AfterFunc(patience, proxy.Close).Stop() // ends a call that would hang
		beat(t, d.newStore(db))
	})
}

// block locks a table of PostgreSQL, and returns once call waits for it.
func (d *database) block(table string, call func()) (unblock func()) {
	tx, err := d.admin.Begin()
	must(d.t, err)
	_, err = tx.Exec("LOCK TABLE " + table)
	must(d.t, err)
	go call()
	eventually(d.t, "the call waits", func() bool { return d.count("pg_locks WHERE NOT granted AND relation = '"+table+"'::regclass") > 0 })
	return func() { must(d.t, tx.Rollback()) }
}

func TestLockedConfTableStopsNoHeartbeatInAFullPool(t *testing.T) {
	t.Parallel()
	d := pgx.fresh(t)
	db := d.open()
	db.SetMaxOpenConns(10)
	s := d.newStore(db, sqlstore.WithTaskConf())
	readConf(t, s)
	defer exhaust(t, db)()
	defer d.block("task_conf", func() { _, _ = s.(backend.ConfTable).ReadConf(t.Context()) })()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	_, err := s.Sync(ctx, app, backend.Beat{ID: "node"})
	must(t, err)
}

func TestTheStoreCannotStarveTasks(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		db := d.open()
		db.SetMaxOpenConns(1)
		for _, s := range []sqlstore.Store{d.newStore(db), d.newStore(db)} {
			beat(t, s)
			swap(t, s, write("job", 0, 1))
		}
		must(t, db.PingContext(t.Context()))
		if waits := db.Stats().WaitCount; waits > 0 {
			t.Errorf("the application waited %d times", waits)
		}
		eventually(t, "idle stores give everything back", func() bool {
			pool := db.Stats()
			return pool.InUse == 0 && pool.MaxOpenConnections == 1
		})
	})
}

func TestClosedDatabaseIsLetGo(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		db := d.open()
		s := d.newStore(db)
		beat(t, s)
		must(t, db.Close())
		_, err := s.Sync(t.Context(), app, backend.Beat{})
		wantError(t, err, "closed")
		if n := db.Stats().OpenConnections; n != 0 {
			t.Errorf("%d connections are still open", n)
		}
	})
}

func TestSessionSettingsAreRestored(t *testing.T) {
	t.Parallel()
	d := mysql.fresh(t)
	db := d.openDSN(d.dsn + "?wait_timeout=777&innodb_lock_wait_timeout=33")
	s := d.newStore(db)
	swap(t, s, write("job", 0, 1))
	swapIndexed(t, s, instance("a", 0, 1))
	leave(t, s)
	if idle := db.Stats().Idle; idle == 0 {
		t.Fatal("no connection is back")
	}
	var timeout, rowWait int
	var autocommit bool
	if err := db.QueryRow("SELECT @@wait_timeout, @@innodb_lock_wait_timeout, @@autocommit").Scan(&timeout, &rowWait, &autocommit); timeout != 777 || rowWait != 33 || !autocommit {
		t.Errorf("the timeouts are %d and %d, and autocommit is %t, %v; want 777, 33 and true", timeout, rowWait, autocommit, err)
	}
}
