//go:build unix

package instancetest

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
)

const nodeCount = 4

func TestInstances(t *testing.T) {
	// The small size mostly waits, so all stores go at once, even on fewer processors. The full size takes them in turn.
	var stores sync.WaitGroup
	defer stores.Wait()
	for _, kind := range storeKinds {
		if stores.Go(func() { t.Run(kind.name, kind.test) }); *full {
			stores.Wait()
		}
	}
}

func (k storeKind) test(t *testing.T) {
	store := k.start(t)
	run := func(app string, tests ...func(*cluster)) {
		t.Run(app, func(t *testing.T) {
			c := newCluster(t, nodeConfig{App: app, Store: store, Lease: sized(3*time.Second, 0), Parallel: sized(20, 100)})
			c.startAll(nodeCount)
			for _, test := range tests {
				test(c)
			}
		})
	}
	run("Kills", testKills)
	run("Calm", testBacklog, testDueNow, testTransactions)
}

// testBacklog has all instances fall due at one instant, so their ids give their order.
func testBacklog(c *cluster) {
	count, parallel := sized(1200, 100_000), c.config.Parallel
	backlog, due := make([]instance, count), time.Now()
	for n := range backlog {
		backlog[n] = instance{ID: idOf(count - 1 - n), At: due, Args: work{Sleep: 10 * time.Millisecond}}
	}
	// A pause holds them back until all are stored, however long that takes.
	c.check(c.operator.Pause(c.Context(), once.Task, 0, sundial.Edit{Actor: "test"}))
	time.Sleep(time.Second) // a pause may take this long to reach a node
	c.schedule(once, backlog...)
	c.check(c.operator.Resume(c.Context(), once.Task, sundial.Edit{Actor: "test"}))
	c.await("the backlog to start", func() bool { return len(c.seen()) >= count })

	starts, byNode, seen := c.seen(), map[string]int{}, map[string]bool{}
	ahead, running := 0, int64(0)
	for place, start := range starts {
		if seen[start.ID] {
			c.Errorf("%s started twice", start.ID)
		}
		seen[start.ID] = true
		byNode[start.Node]++
		ahead, running = max(ahead, numberOf(start.ID)-place), max(running, start.Running)
	}
	c.Logf("backlog: %d started in %v, by node %v; at most %d at once on a node, and %d places early",
		count, starts[count-1].At.Sub(starts[0].At).Round(time.Millisecond), byNode, running, ahead)
	if running > int64(parallel) || len(byNode) != nodeCount || ahead > 6*parallel*nodeCount {
		c.Error("the backlog did not start in order, within parallel, on all nodes")
	}
}

// testDueNow wants a round in which each start is prompt, since the machine may stall in any one.
func testDueNow(c *cluster) {
	var delays []time.Duration
	c.await("a round of starts within a second", func() bool {
		first := len(delays)
		for range sized(4, 30) {
			id := fmt.Sprint("now-", len(delays))
			time.Sleep(time.Duration(len(delays)%7) * 70 * time.Millisecond) // at all phases of the nodes' polling
			asked := time.Now()
			c.schedule(retried, instance{ID: id, At: asked})
			delays = append(delays, c.awaitStart(id).At.Sub(asked))
		}
		return slices.Max(delays[first:]) < time.Second
	})
	slices.Sort(delays)
	c.Logf("due now: %d started after %v at the median, and %v at worst", len(delays), delays[len(delays)/2], slices.Max(delays))
}

func testTransactions(c *cluster) {
	db, ok := c.connection.(*sql.DB)
	if !ok {
		return
	}
	ctx := c.Context()
	inTx := func(end func(*sql.Tx) error, call func(*sundial.Client) error) {
		c.persist(func() error {
			tx, err := db.BeginTx(ctx, nil)
			if err != nil {
				return err
			}
			client, err := sundial.NewClient(c.config.App, c.store.(sqlstore.Store).InTx(tx))
			if err == nil {
				err = call(client)
			}
			if err != nil {
				return errors.Join(err, tx.Rollback())
			}
			return end(tx)
		})
	}
	var committing time.Time
	slowCommit := func(tx *sql.Tx) error {
		time.Sleep(700 * time.Millisecond) // long enough for the nodes to look
		committing = time.Now()
		return tx.Commit()
	}
	later := time.Now().Add(time.Hour)
	c.schedule(once, instance{ID: "kept", At: later}, instance{ID: "removed", At: later})
	inTx((*sql.Tx).Rollback, func(client *sundial.Client) error {
		return errors.Join(once.Schedule(ctx, client, instance{ID: "rolled back"}), once.Unschedule(ctx, client, "kept"))
	})
	inTx(slowCommit, func(client *sundial.Client) error {
		return errors.Join(once.Schedule(ctx, client, instance{ID: "committed"}), once.Unschedule(ctx, client, "removed"))
	})

	if start := c.awaitStart("committed"); start.At.Before(committing) {
		c.Errorf("it started %v before its transaction committed", committing.Sub(start.At))
	}
	for id, want := range map[string]error{"kept": nil, "committed": nil, "removed": sundial.ErrNotFound, "rolled back": sundial.ErrNotFound} {
		if _, err := once.Get(ctx, c.client, id); !errors.Is(err, want) {
			c.Errorf("Get(%q) = %v, want %v", id, err, want)
		}
	}
	if slices.ContainsFunc(c.seen(), func(r report) bool { return r.ID == "rolled back" }) {
		c.Error("an instance started although its transaction was rolled back")
	}
}
