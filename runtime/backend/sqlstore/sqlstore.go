// Package sqlstore keeps Sundial's state and mutexes in MySQL, MariaDB, PostgreSQL or SQLite,
// through the application's own [sql.DB]. It imports no driver and needs no flags in the DSN.
//
// Its tables, all named sundial_*, are created on first use, and again if they are dropped.
// If they are already there it sends no DDL; see [Store] for creating them by hand.
//
// While it is in use, a store keeps up to two connections of the pool to itself, or three with
// [WithTaskConf], so that tasks cannot starve it. If the pool is full, or limited to fewer
// than eight, the store raises the limit by one for each. It gives connections and limit back
// when its node stops, or after three idle seconds.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/batch"
)

const (
	callTimeout = 30 * time.Second // for callers that set no deadline
	callTries   = 3
)

// A Store is a [backend.Store] and a [backend.BatchLocker] on one database.
type Store interface {
	backend.Store
	backend.BatchLocker

	// Schema returns the SQL script that creates the store's tables, for applications that
	// have no right to. It does no I/O, so the store may have been made with a nil database.
	Schema() string
}

// An Option changes how a [Store] works.
type Option func(*options)

type options struct{ taskConf bool }

// WithTaskConf makes the table task_conf(id, task_name, status, cron) the home of each task's
// status and cron, so that the [Store] is also a [backend.ConfTable]. An existing table is
// used as it is and never altered; a missing one is created.
func WithTaskConf() Option { return func(o *options) { o.taskConf = true } }

// MySQL returns a store on a MySQL or MariaDB database. It does no I/O.
func MySQL(db *sql.DB, opts ...Option) Store { return newStore(&mysql, db, opts) }

// Postgres returns a store on a PostgreSQL database. It does no I/O.
func Postgres(db *sql.DB, opts ...Option) Store { return newStore(&postgres, db, opts) }

// SQLite returns a store on an SQLite file, which processes on one host may share.
// It does no I/O, changes no pragma, and refuses a database in memory.
func SQLite(db *sql.DB, opts ...Option) Store { return newStore(&sqlite, db, opts) }

type store struct {
	dialect *dialect
	db      *sql.DB
	ready   atomic.Bool   // the tables were there, and nothing has failed since
	writer  chan struct{} // orders this store's calls where the database has a single writer

	vital *lane // renewals and heartbeats: short statements that never wait for a transaction
	work  *lane
	conf  *lane // people lock task_conf by hand

	locks    *batch.Batcher[lockCall, bool]
	renewals *batch.Batcher[lockCall, bool]
	pruned   time.Time // guarded by the work lane
}

func newStore(d *dialect, db *sql.DB, opts []Option) Store {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	s := &store{dialect: d, db: db, writer: make(chan struct{}, 1)}
	s.vital, s.work, s.conf = newLane(db, d), newLane(db, d), newLane(db, d)
	s.vital.urgent = true
	s.locks, s.renewals = s.newLockBatcher(s.work), s.newLockBatcher(s.vital)
	if o.taskConf {
		return confStore{s}
	}
	return s
}

// do runs call on the lane's connection. Every call can be replayed, so any failure gets the same
// cure: a fresh connection, a check of the tables, and another try. That covers a restart, a
// failover, a deadlock and a dropped table without knowing any driver's errors.
func (s *store) do(ctx context.Context, l *lane, call func(session) error) (err error) {
	if s.db == nil {
		return errors.New("sqlstore: the *sql.DB is nil")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for failures := range callTries {
		err = l.use(ctx, func(conn *sql.Conn) error { return s.try(session{ctx, s.dialect, conn, failures}, call) })
		if err == nil {
			return nil
		}
		if ctx.Err() != nil || isRefusal(err) {
			break
		}
		s.ready.Store(false)
	}
	return fmt.Errorf("sqlstore: %w", err)
}

func (s *store) try(c session, call func(session) error) error {
	if s.dialect.singleWriter {
		if err := enter(c.ctx, s.writer); err != nil {
			return err
		}
		defer func() { <-s.writer }()
	}
	if !s.ready.Load() {
		if err := c.setUp(); err != nil {
			return err
		}
		s.ready.Store(true)
	}
	return call(c)
}

// isRefusal reports whether err is this package's own answer, given over a sound connection.
func isRefusal(err error) bool {
	return errors.As(err, new(*backend.FormatError)) || errors.As(err, new(*backend.ConfError))
}

// enter takes a one-slot semaphore. Waiters get it in order of arrival.
func enter(ctx context.Context, slot chan struct{}) error {
	select {
	case slot <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
