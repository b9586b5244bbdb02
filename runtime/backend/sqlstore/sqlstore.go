// Package sqlstore keeps Sundial's state and mutexes in MySQL, MariaDB, PostgreSQL or SQLite,
// through the application's own [sql.DB]. It imports no driver and needs no flags in the DSN.
//
// Its tables, all named sundial_*, are created on first use, and again if they are dropped.
// If they are already there it sends no DDL; see [Store] for creating them by hand.
//
// While it is in use, a store keeps a connection of the pool to itself, so that tasks cannot starve
// it, and a few more while its calls overlap. It gives them back
// when its node stops, or after a few idle seconds. It raises the pool's limit, by one for each,
// only where the pool cannot spare them.
package sqlstore

import (
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/batch"
)

// A Store is a [backend.Store], a [backend.Index] and a [backend.BatchLocker] on one database.
type Store interface {
	backend.Store
	backend.Index
	backend.BatchLocker

	// InTx returns a store for sundial.NewClient that schedules instances in tx, a transaction on the
	// same database, so that they exist only if it commits. The result is also a [backend.Index].
	// It never ends tx or sends DDL in it, and a call that fails undoes only its own writes.
	//
	// An instance that tx has changed or read may not start until tx ends. Records that are not
	// indexed, which all nodes need, are written outside tx where the database allows it.
	// A move to another store waits for tx, once that has changed an instance.
	InTx(tx *sql.Tx) backend.Store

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
	dialect    *dialect
	pool       *pool
	ready      atomic.Bool   // the tables were there, and nothing has failed since
	confReady  atomic.Bool   // the same for task_conf
	indexReady atomic.Bool   // the same for sundial_indexed
	readyInTx  atomic.Bool   // the same for all tables, as a caller's transaction found them
	sealRows   sync.Map      // the ids of those that are known to exist; see seal.go
	tx         *callerTx     // if set, every call goes through it
	writer     chan struct{} // orders this store's calls where the database has a single writer

	heartbeats *queue // and renewals: short statements that never wait for a transaction
	mutexes    *queue // taking and freeing
	records    *queue
	conf       *queue // people lock task_conf by hand
	index      *queue // callers' transactions lock indexed records
	upkeep     *queue // pruning, and set-up for a caller's transaction

	locks    *batch.Batcher[lockCall, bool]
	renewals *batch.Batcher[lockCall, bool]
	pruned   atomic.Pointer[time.Time] // when unused mutexes were last deleted
	blocked  sync.Map                  // the ids of indexed records that were lately found locked
	joined   sync.Map                  // the apps for which a member has sent a heartbeat through this store
}

func newStore(d *dialect, db *sql.DB, opts []Option) Store {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	s := &store{dialect: d, pool: newPool(db, d), writer: make(chan struct{}, 1)}
	s.heartbeats, s.mutexes, s.records, s.conf = s.pool.newQueue(), s.pool.newQueue(), s.pool.newQueue(), s.pool.newQueue()
	s.index, s.upkeep = s.pool.newQueue(), s.pool.newQueue()
	s.heartbeats.urgent, s.upkeep.urgent = true, d.singleWriter
	s.pruned.Store(new(time.Now())) // a node has enough to do when it starts
	s.locks, s.renewals = s.newLockBatcher(s.mutexes), s.newLockBatcher(s.heartbeats)
	if o.taskConf {
		return confStore{s}
	}
	return s
}

// Validate makes the store a [backend.Validator].
func (s *store) Validate() error {
	if s.pool.db == nil {
		return errors.New("sqlstore: the *sql.DB is nil")
	}
	if s.tx != nil && s.tx.Tx == nil {
		return errors.New("sqlstore: the *sql.Tx is nil")
	}
	return nil
}
