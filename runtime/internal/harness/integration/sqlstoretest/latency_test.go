package sqlstoretest

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
)

const farAway = 300 * time.Millisecond

func TestRoundTrips(t *testing.T) {
	for c, want := range map[*client]struct{ sync, swap, claimIndexed int64 }{
		pgx: {1, 1, 1}, wrappedPgx: {1, 1, 1}, libPQ: {1, 1, 1}, serializable: {2, 3, 1}, goSQLDriver: {2, 3, 1}, likeMySQL: {2, 6, 4},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s, proxy := c.fresh(t).proxied(sqlstore.WithTaskConf())
			// The fewest of a few tries, since the first also connects and prepares.
			trips := func(call func(try int64)) int64 {
				fewest := int64(1 << 20)
				for try := range int64(3) {
					before := proxy.RoundTrips()
					call(try)
					fewest = min(fewest, proxy.RoundTrips()-before)
				}
				return fewest
			}
			wantTrips := func(what string, want int64, call func(try int64)) {
				t.Helper()
				if got := trips(call); got != want {
					t.Errorf("%s takes %d round trips, want %d", what, got, want)
				}
			}
			wantTrips("Sync", want.sync, func(int64) { beat(t, s) })
			wantTrips("ReadConf", 1, func(int64) { readConf(t, s) })
			for _, n := range []int{1, 900} {
				wantTrips(fmt.Sprint("Swap of ", n), want.swap, func(try int64) {
					writes := make([]backend.Write, n)
					for i := range writes {
						writes[i] = write(fmt.Sprint(n, "-", i), try, try+1)
					}
					swap(t, s, writes...)
				})
			}
			wantTrips("a claim", 1, func(try int64) {
				swap(t, s, backend.Write{Key: "1-0", Old: 3 + try, New: 4 + try, Value: []byte("claim")})
			})
			wantTrips("Load", 1, func(try int64) {
				_, err := s.Load(t.Context(), app, []string{"1-0", fmt.Sprint(try)})
				must(t, err)
			})
			wantTrips("SwapIndexed of 900", min(want.swap, 4), func(try int64) {
				writes := make([]backend.Write, 900)
				for i := range writes {
					writes[i] = instance(fmt.Sprint(i), try, try+1)
				}
				swapIndexed(t, s, writes...)
			})
			wantTrips("a claim of an instance", want.claimIndexed, func(try int64) { swapIndexed(t, s, instance("0", 3+try, 4+try)) })
			wantTrips("Scan of 400 lists", 1, func(int64) {
				_, err := s.Scan(t.Context(), app, slices.Repeat([]backend.Range{{List: list, Through: backend.MaxDue, Limit: 1}}, 400))
				must(t, err)
			})
			wantTrips("a lock and an unlock", 2, func(int64) { must(t, take(t, s, "job").Unlock(t.Context())) })

			proxy.SetDelay(20 * time.Millisecond)
			if got := trips(func(int64) { together(500, func(i int) { run(t, s, fmt.Sprint(i)) }) }); got > 50 {
				t.Errorf("500 mutexes take %d round trips", got)
			}
		})
	}
}

func TestSetUpGetsThroughInShortCalls(t *testing.T) {
	withEach(t, []*client{pgx, libPQ, goSQLDriver, likeMySQL}, func(t *testing.T, d *database) {
		s, proxy := d.proxied()
		proxy.SetDelay(farAway / 2)
		eventually(t, "the store is set up", func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 3*farAway) // six round trips
			defer cancel()
			_, err := s.Sync(ctx, app, backend.Beat{ID: "node"})
			return err == nil
		})
	})
}

func TestTransactionOutlastsASlowRoundTrip(t *testing.T) {
	withEach(t, []*client{pgx, goSQLDriver}, func(t *testing.T, d *database) {
		s, proxy := d.proxied()
		trips := func(old int64) int64 {
			before := proxy.RoundTrips()
			swap(t, s, edit("job", old, old+1))
			return proxy.RoundTrips() - before
		}
		trips(0) // connects and prepares
		want := trips(1)
		proxy.SetDelay(1100 * time.Millisecond)
		for range 2 {
			_, err := s.Keys(t.Context(), app)
			must(t, err)
		}
		if got := trips(2); got > want {
			t.Errorf("Swap took %d round trips in place of %d, so the server ended its first try", got, want)
		}
	})
}

func TestMutexDoesNotWaitForASwap(t *testing.T) {
	t.Parallel()
	d := pgx.fresh(t)
	s := d.store()
	swap(t, s, write("job", 0, 1))
	defer d.block("sundial_records", func() { _, _ = s.Swap(t.Context(), app, []backend.Write{write("job", 1, 2)}) })()
	take(t, s, "job")
}

func TestFarAwayNodesRunEveryTick(t *testing.T) {
	withEach(t, []*client{pgx, goSQLDriver}, func(t *testing.T, d *database) {
		crons := map[string]string{}
		for i := range 10 {
			crons[fmt.Sprint("job", i)] = "*/5 * * * * ?"
		}
		var stores []sqlstore.Store
		for range 3 {
			s, proxy := d.proxied()
			proxy.SetDelay(farAway)
			defer proxy.SetDelay(0) // the nodes stop sooner
			stores = append(stores, s)
		}
		c := newCluster(t, crons)
		c.start(stores...)
		joined := time.Now()
		for name := range crons {
			// A stalled machine can cost a tick. Runs that take too many round trips never make three in a row.
			within(t, time.Minute, name+" has run three ticks in a row", func() bool {
				ticks := c.ticksAfter(name, joined)
				for i := 2; i < len(ticks); i++ {
					if ticks[i].Sub(ticks[i-2]) == 10*time.Second {
						return true
					}
				}
				return false
			})
		}
	})
}
