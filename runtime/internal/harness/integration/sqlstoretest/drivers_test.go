package sqlstoretest

import (
	"slices"
	"testing"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/backendtest"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
)

var (
	// A pgxpool sends what pgx sends, so the shared suites leave it out.
	drivers       = []*client{pgx, libPQ, goSQLDriver, modernc, mattn}
	commonClients = append(slices.Clone(drivers), pgxFromPool)
	serializable  = pgx.with("&default_transaction_isolation=serializable")
)

// storeFor returns a store whose connections go when the subtest ends.
func (d *database) storeFor(t *testing.T) sqlstore.Store {
	sub := *d
	sub.t = t
	return sub.store()
}

func TestStore(t *testing.T) {
	twoAtATime(t, drivers, func(t *testing.T, d *database) {
		backendtest.Store(t, func(t *testing.T) backend.Store { return d.storeFor(t) })
	})
}

// This suite repeats the tests of records, so it alone has the two clients that change how they are read.
func TestIndex(t *testing.T) {
	twoAtATime(t, append(slices.Clone(drivers), wrappedPgx, likeTiDB), func(t *testing.T, d *database) {
		backendtest.Index(t, func(t *testing.T) backend.Store { return d.storeFor(t) })
	})
}

func TestLocker(t *testing.T) {
	atOnce(t, drivers, func(t *testing.T, d *database) {
		backendtest.Locker(t, func(t *testing.T) backend.Locker { return d.storeFor(t) })
	})
}

func TestFiveNodes(t *testing.T) {
	clients := append(slices.Clone(commonClients), pgx.behindPgBouncer(), libPQ.behindPgBouncer(), mattn.with("?cache=shared"))
	atOnce(t, clients, func(t *testing.T, d *database) {
		crons := map[string]string{"a": everySecond, "b": everySecond, "c": everySecond}
		c := newCluster(t, crons)
		for range 5 {
			c.start(d.store(sqlstore.WithTaskConf()))
		}
		must(t, c.nodes[4].Override(t.Context(), "c", "*/1 * * * * ?", operator))
		joined := time.Now()
		for name := range crons {
			c.awaitTicks(name, 3, joined)
		}
		c.wantNoLogOf("sqlstore")
	})
}
