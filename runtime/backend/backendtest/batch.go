package backendtest

import (
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// batches has two clients share the names between them, and then swap their shares.
func (l lockerTest) batches(names []string) {
	ctx := l.t.Context()
	mine, theirs := l.mine.(backend.BatchLocker), l.theirs.(backend.BatchLocker)
	all, odd, even := func(int) bool { return true }, func(i int) bool { return i%2 == 1 }, func(i int) bool { return i%2 == 0 }

	first := l.takeBatch(mine, names, all)
	var freed []backend.Lock
	for i := 1; i < len(first); i += 2 {
		freed = append(freed, first[i])
	}
	check(l.t, mine.UnlockAll(ctx, freed))
	second := l.takeBatch(theirs, names, odd)
	l.wantExtend(first[0], true)
	l.wantExtend(first[1], false)
	l.extendBatch(first, even)

	check(l.t, mine.UnlockAll(ctx, first)) // half of these are no longer held
	third := l.takeBatch(mine, names, even)
	l.wantExtend(second[0], true)
	l.unlock(third[0])
	check(l.t, mine.UnlockAll(ctx, append(third[1:], l.take(mine, names[0]))))
	check(l.t, theirs.UnlockAll(ctx, second))
	check(l.t, theirs.UnlockAll(ctx, l.takeBatch(theirs, names, all)))
	check(l.t, mine.UnlockAll(ctx, l.takeBatch(mine, nil, all)))
}

// takeBatch wants to get the mutexes that are free and no others, and returns those.
func (l lockerTest) takeBatch(locker backend.BatchLocker, names []string, free func(i int) bool) (held []backend.Lock) {
	l.t.Helper()
	start := time.Now()
	locks, err := locker.TryLockAll(l.t.Context(), l.app, names, longTTL)
	if err != nil || len(locks) != len(names) {
		l.t.Fatalf("TryLockAll of %d names gave %d locks and %v", len(names), len(locks), err)
	}
	for i, lock := range locks {
		if (lock != nil) != free(i) {
			l.t.Fatalf("TryLockAll got %q: %t, want %t", names[i], lock != nil, free(i))
		}
		if lock != nil {
			l.wantUntil(lock, start)
			held = append(held, lock)
		}
	}
	return held
}

// extendBatch wants the locks that are still held to be extended, and no others, if they are [backend.BatchLock]s.
func (l lockerTest) extendBatch(locks []backend.Lock, stillHeld func(i int) bool) {
	l.t.Helper()
	var batch []backend.BatchLock
	var before []time.Time
	for _, lock := range locks {
		if lock, ok := lock.(backend.BatchLock); ok {
			batch, before = append(batch, lock), append(before, lock.Until())
		}
	}
	if batch == nil {
		return
	}
	start := time.Now()
	held, err := batch[0].ExtendAll(l.t.Context(), batch)
	if err != nil || len(held) != len(batch) {
		l.t.Fatalf("ExtendAll of %d locks gave %d results and %v", len(batch), len(held), err)
	}
	for i, lock := range batch {
		if moved := !lock.Until().Equal(before[i]); held[i] != stillHeld(i) || moved != held[i] {
			l.t.Fatalf("ExtendAll says that lock %d is held: %t, and moved its Until: %t; want %t", i, held[i], moved, stillHeld(i))
		}
		if held[i] {
			l.wantUntil(lock, start)
		}
	}
}
