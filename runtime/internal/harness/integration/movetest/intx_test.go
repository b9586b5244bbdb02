//go:build unix

package movetest

import (
	"database/sql"
	"errors"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
	"github.com/sundial-cron/sundial/runtime/internal/harness/integration/nodeproc"
)

// moveUnderTransactions checks that what a transaction schedules in the old store either arrives or is refused.
func moveUnderTransactions(a *app, from, to nodeproc.Endpoint) {
	t, later := a.t, time.Now().Add(time.Hour)
	oldStore, db := from.OpenFor(t)
	newStore, _ := to.OpenFor(t)
	a.start("old", oldStore, nil)
	a.await("the old node to run", func() bool { return len(a.ran("tick", "old")) > 0 })
	check(t, a.book(oldStore, "plain", 1, later))

	// Each has a snapshot from before the move.
	begin := func(level sql.IsolationLevel) *sql.Tx {
		tx, err := db.(*sql.DB).BeginTx(t.Context(), &sql.TxOptions{Isolation: level})
		check(t, err)
		check(t, tx.QueryRow("SELECT COUNT(*) FROM sundial_records").Scan(new(int)))
		return tx
	}
	book := func(tx *sql.Tx, prefix string) error {
		return a.book(oldStore.(sqlstore.Store).InTx(tx), prefix, 1, later)
	}
	idle := begin(sql.LevelRepeatableRead)
	first := begin(sql.LevelReadCommitted)
	check(t, book(first, "first"))
	second := begin(sql.LevelRepeatableRead)
	check(t, book(second, "second"))
	check(t, orders.Unschedule(t.Context(), a.client(oldStore.(sqlstore.Store).InTx(second)), "plain0"))

	arrived := a.start("new", newStore, oldStore)
	moved := func() bool { return len(a.ran("tick", "new")) > 0 }
	a.await("the move to wait or to end", func() bool { return moved() || a.logged("waiting for a transaction") })
	check(t, arrived.Health())
	check(t, errors.Join(first.Commit(), second.Commit()))
	a.await("the move", moved)

	for id, want := range map[string]error{"first0": nil, "second0": nil, "plain0": sundial.ErrNotFound} {
		if _, err := orders.Get(t.Context(), a.client(newStore), id); !errors.Is(err, want) {
			t.Errorf("%s in the new store: error = %v, want %v", id, err, want)
		}
	}
	// PostgreSQL reports that the snapshot is out of date, and the next transaction then learns of the move.
	if err := book(idle, "late"); err == nil || from.Driver == "mysql" && !errors.Is(err, sundial.ErrBusy) {
		t.Errorf("a transaction from before the move: error = %v", err)
	}
	check(t, idle.Rollback())
}
