package sqlstoretest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

func TestSilentMembersAreForgotten(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		s := d.store()
		beat(t, s)
		for _, step := range []struct {
			age  time.Duration
			want int
		}{{backend.MemberTTL - time.Minute, 1}, {time.Minute, 0}} {
			d.exec(fmt.Sprint("UPDATE sundial_members SET seen = seen - ", step.age.Microseconds()))
			pulse, err := s.Sync(t.Context(), app, backend.Beat{})
			if rows := d.count("sundial_members"); len(pulse.Members) != step.want || rows != step.want || err != nil {
				t.Fatalf("got %d members in %d rows, %v; want %d", len(pulse.Members), rows, err, step.want)
			}
		}
	})
}

func TestLastSeenShowsAnOlderCopy(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		s := d.store()
		first, second := beat(t, s), beat(t, s)
		if !first.LastSeen.IsZero() || !second.LastSeen.Equal(first.Now) {
			t.Errorf("LastSeen is %v and then %v, want zero and then %v", first.LastSeen, second.LastSeen, first.Now)
		}
		d.exec("UPDATE sundial_members SET seen = seen - 1000000")
		if got, want := beat(t, s).LastSeen, second.Now.Add(-time.Second); !got.Equal(want) {
			t.Errorf("LastSeen = %v, want %v", got, want)
		}
	})
}

func TestUnusedMutexesArePruned(t *testing.T) {
	twoAtATime(t, []*client{pgx, goSQLDriver, mattn}, func(t *testing.T, d *database) {
		s := d.store()
		for batch := range 3 {
			names := make([]string, backend.MaxBatch)
			for i := range names {
				names[i] = fmt.Sprint(batch, "/", i)
			}
			locks, err := s.TryLockAll(t.Context(), app, names, longTTL)
			if must(t, err); batch > 0 { // the first batch expires
				must(t, s.UnlockAll(t.Context(), locks))
			}
		}
		held, _, err := s.TryLock(t.Context(), app, "held", time.Hour)
		must(t, err)
		d.exec(fmt.Sprint("UPDATE sundial_mutexes SET renewed = renewed - ", (3 * time.Minute).Microseconds()))
		must(t, take(t, s, "recent").Unlock(t.Context()))
		s.(hurried).ForgetPruning()
		beat(t, s)
		eventually(t, "two rows are left", func() bool { return d.count("sundial_mutexes") <= 2 })
		wantHeld(t, held, true)
		if n := d.count("sundial_mutexes"); n != 2 {
			t.Errorf("there are %d rows, want the held mutex and the recent one", n)
		}
	})
}

func TestRenewalUndoesNoLaterOne(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		lock := take(t, d.store(), "job")
		// movesBack renews a mutex whose last renewal lies ahead of the statement's clock.
		movesBack := func(ahead time.Duration) bool {
			d.exec(fmt.Sprint("UPDATE sundial_mutexes SET renewed = renewed + ", ahead.Microseconds()))
			var before int64
			must(t, d.admin.QueryRow("SELECT renewed FROM sundial_mutexes").Scan(&before))
			wantHeld(t, lock, true)
			return d.count(fmt.Sprint("sundial_mutexes WHERE renewed < ", before)) == 1
		}
		if movesBack(45 * time.Second) {
			t.Error("a renewal that had waited cut short the one that overtook it")
		}
		if !movesBack(time.Hour) {
			t.Error("a renewal did not follow a clock that was set back, so the mutex would outlast its holder by an hour")
		}
	})
}

func TestDamagedRecordFailsNoCall(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		s, damages := d.store(), []string{"data = SUBSTR(data, 1, 2)", "data = ''"}
		if d.engine == sqlite {
			damages = append(damages, "data = 7.5", "version = 'junk'", "version = X''")
		}
		swap(t, s, write("job", 0, 100), write("sound", 0, 1))
		version := int64(100)
		for _, damage := range damages {
			d.exec(fmt.Sprint("UPDATE sundial_records SET ", damage, " WHERE version = ", version))
			found, err := s.Load(t.Context(), app, []string{"job", "sound"})
			if must(t, err); found[0].Version == 0 || string(found[0].Value) == "value" || string(found[1].Value) != "value" {
				t.Fatalf("after %s, Load = %+v", damage, found)
			}
			version++
			swap(t, s, backend.Write{Key: "job", Old: found[0].Version, New: version, Value: []byte("value")})
		}
	})
}

func TestLargeBatchFitsTheServersPackets(t *testing.T) {
	d := mysql.fresh(t)
	writes := make([]backend.Write, 200)
	for i := range writes {
		writes[i] = backend.Write{Key: fmt.Sprint(i), New: 1, Value: make([]byte, 150<<10)}
	}
	swap(t, d.store(), writes...)
	if n := d.count("sundial_records WHERE LENGTH(data) = 153600"); n != len(writes) {
		t.Errorf("%d records are whole, want %d", n, len(writes))
	}
}

func together(n int, do func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { do(i) })
	}
	all.Wait()
}

// run takes a mutex and, if it got it, extends and frees it.
func run(t testing.TB, s backend.Locker, name string) {
	lock, ok, err := s.TryLock(t.Context(), app, name, longTTL)
	if ok {
		if ok, err = lock.Extend(t.Context()); ok {
			err = lock.Unlock(t.Context())
		}
	}
	if err != nil {
		t.Error(err)
	}
}

// The store tries again after a deadlock, so only the server can tell that there was none.
func TestNodesDoNotDeadlock(t *testing.T) {
	for e, deadlocks := range map[*engine]string{
		mysql:    "SELECT count FROM information_schema.innodb_metrics WHERE name = 'lock_deadlocks'",
		postgres: "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()",
	} {
		t.Run(e.name, func(t *testing.T) {
			d := e.fresh(t)
			read := func() (n int) {
				must(t, d.admin.QueryRow(deadlocks).Scan(&n))
				return n
			}
			before := read()
			together(4, func(node int) { contend(t, d.store(), rand.New(rand.NewPCG(1, uint64(node)))) })
			together(3, func(node int) { contendInFullBatches(t, d.store(), node == 0) })
			if n := read() - before; n > 0 {
				t.Errorf("the server broke %d deadlocks", n)
			}
		})
	}
}

// contend writes and locks keys that other nodes want too, in its own order.
func contend(t *testing.T, s sqlstore.Store, random *rand.Rand) {
	versions := map[string]int64{}
	for range 30 {
		var writes []backend.Write
		for _, i := range random.Perm(12)[:8] {
			key := fmt.Sprint("key", i)
			writes = append(writes, write(key, versions[key], 1+random.Int64N(1<<60)))
		}
		if random.IntN(3) == 0 {
			writes[0].Event = []byte("event")
		}
		results, err := s.Swap(t.Context(), app, writes)
		if err != nil {
			t.Error(err)
			return
		}
		for i, w := range writes {
			if versions[w.Key] = w.New; results[i].Conflict {
				versions[w.Key] = results[i].Current.Version
			}
		}
		together(len(writes), func(i int) { run(t, s, writes[i].Key) })
	}
}

// contendInFullBatches creates, changes and deletes more records than one statement may lock.
func contendInFullBatches(t *testing.T, s backend.Store, reversed bool) {
	for _, step := range [][2]int64{{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 0}} {
		var writes []backend.Write
		for i := range backend.MaxBatch {
			writes = append(writes, backend.Write{Key: fmt.Sprint("full", i), Old: step[0], New: step[1], Value: []byte("value")})
		}
		if reversed {
			slices.Reverse(writes)
		}
		if _, err := s.Swap(t.Context(), app, writes); err != nil {
			t.Error(err)
		}
	}
}

func TestFrozenNodeLetsGoOfItsRows(t *testing.T) {
	on(t, servers, func(t *testing.T, d *database) {
		frozen, proxy := d.proxied()
		other := d.store()
		swap(t, frozen, write("job", 0, 1))

		proxy.SetDelay(200 * time.Millisecond)
		late := make(chan []backend.Result, 1)
		go func() {
			results, _ := frozen.Swap(t.Context(), app, []backend.Write{edit("job", 1, 2)})
			late <- results
		}()
		eventually(t, "the row is locked", func() bool {
			_, err := d.admin.Exec("SELECT 1 FROM sundial_records FOR UPDATE NOWAIT")
			return err != nil
		})
		proxy.Stall()
		swap(t, other, write("job", 1, 3))

		proxy.SetDelay(0)
		proxy.Heal()
		if results := <-late; len(results) != 1 || results[0].Current.Version != 3 {
			t.Errorf("the thawed node got %+v, want a conflict with version 3", results)
		}
	})
}

func TestLostReplyDoesNotCostTheMutex(t *testing.T) {
	on(t, servers, func(t *testing.T, d *database) {
		s, proxy := d.proxied()
		must(t, take(t, s, "job").Unlock(t.Context()))
		proxy.HoldReplies()
		ctx, cancel := context.WithCancel(t.Context())
		failed := make(chan error, 1)
		go func() {
			_, _, err := s.TryLock(ctx, app, "job", longTTL)
			failed <- err
		}()
		eventually(t, "the mutex is taken", func() bool { return d.count("sundial_mutexes WHERE ttl > 0") == 1 })
		cancel()
		wantError(t, <-failed, "canceled")
		proxy.Heal()
		eventually(t, "the mutex is free", func() bool { return d.count("sundial_mutexes WHERE ttl > 0") == 0 })
	})
}

func TestSilentServer(t *testing.T) {
	on(t, servers, func(t *testing.T, d *database) {
		s, proxy := d.proxied()
		proxy.Stall()
		_, _, err := s.TryLock(t.Context(), app, "job", 200*time.Millisecond)
		wantError(t, err, "deadline")
		proxy.Heal()
		take(t, s, "other")
	})
}

func TestServerRestart(t *testing.T) {
	t.Parallel()
	for _, e := range servers {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			server := testserver.For(t, e.kind)
			s := e.newStore((&database{engine: e, t: t}).openDSN(server.DSN()))
			epoch, lock := beat(t, s).Epoch, take(t, s, "job")
			swap(t, s, write("job", 0, 1))
			must(t, server.Restart())
			wantHeld(t, lock, true)
			swap(t, s, write("job", 1, 2))
			if got := beat(t, s).Epoch; got != epoch {
				t.Errorf("the epoch went from %d to %d", epoch, got)
			}
		})
	}
}

// BenchmarkRun does what the runtime does for a run, for one task and for 200 that fall due together.
func BenchmarkRun(b *testing.B) {
	for _, e := range engines {
		for _, tasks := range []int{1, 200} {
			b.Run(fmt.Sprint(e.name, "/tasks=", tasks), func(b *testing.B) {
				s := e.fresh(b).store()
				locks, writes := make([]backend.Lock, tasks), make([]backend.Write, tasks)
				var version int64
				var failed atomic.Bool
				for b.Loop() {
					together(tasks, func(i int) {
						locks[i], _, _ = s.TryLock(b.Context(), app, fmt.Sprint(i), longTTL)
					})
					for _, ending := range []bool{false, true} {
						for i := range writes {
							writes[i] = backend.Write{Key: fmt.Sprint(i), Old: version, New: version + 1, Value: make([]byte, 200)}
							if ending {
								writes[i].Put, writes[i].Drop = []backend.Entry{{ID: version + 40, Value: make([]byte, 200)}}, []int64{version}
							}
						}
						swap(b, s, writes...)
						version++
					}
					together(tasks, func(i int) {
						if locks[i] == nil || locks[i].Unlock(b.Context()) != nil {
							failed.Store(true)
						}
					})
				}
				if failed.Load() {
					b.Fatal("a mutex was not taken or not freed")
				}
				b.ReportMetric(float64(b.N*tasks)/b.Elapsed().Seconds(), "runs/s")
			})
		}
	}
}
