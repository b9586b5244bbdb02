package sqlstoretest

import (
	"testing"
	"time"
)

// hurried is what a store without task_conf offers to these tests, beside its public methods.
type hurried interface {
	SetMaxAge(time.Duration)
	ForgetPruning()
}

func TestOldConnectionIsReplaced(t *testing.T) {
	t.Parallel()
	d := pgx.fresh(t)
	db := d.open()
	db.SetConnMaxLifetime(time.Second)
	s := d.newStore(db)
	s.(hurried).SetMaxAge(50 * time.Millisecond)
	beat(t, s)
	eventually(t, "the sql.DB has ended a connection", func() bool {
		beat(t, s)
		return db.Stats().MaxLifetimeClosed > 0
	})
}

func TestOldConnectionIsKeptWhileNoneCanReplaceIt(t *testing.T) {
	t.Parallel()
	d := pgxFromPool.fresh(t)
	db := d.open()
	s := d.newStore(db)
	s.(hurried).SetMaxAge(50 * time.Millisecond)
	beat(t, s)
	leaveNothing(t, db)
	for version := range int64(10) {
		time.Sleep(20 * time.Millisecond)
		beat(t, s)
		swap(t, s, write("job", version, version+1))
	}
	leave(t, s)
}
