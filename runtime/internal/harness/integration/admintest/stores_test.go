package admintest

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
	_ "modernc.org/sqlite"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/admin"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/redisstore"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

func succeed(context.Context) error { return nil }

var tasks = []sundial.Task{
	{Name: "beat", Every: "100ms", Func: succeed},
	{Name: "settle", Cron: "0 0 2 1 1 ? 2099", Func: succeed},
	{Name: "slow", Func: func(ctx context.Context) error {
		sundial.RunFrom(ctx).Logger().Info("at work")
		select {
		case <-ctx.Done():
		case <-sundial.RunFrom(ctx).Draining():
		}
		return ctx.Err()
	}},
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// onRealStore runs a node, and serves the API from a process that shares nothing with it but the store.
func onRealStore(t *testing.T, connect func() backend.Store) *site {
	config := sundial.Config{
		App: "shop", Node: "node-a", Store: connect(), Zone: time.UTC, Logger: slog.New(slog.DiscardHandler), HistoryCount: 3, Lease: 4 * time.Second,
	}
	node := must(sundial.New(config, tasks))
	var running sync.WaitGroup
	running.Go(func() { equal(t, "the result of Run", node.Run(t.Context()), nil) })
	t.Cleanup(running.Wait)

	at := serve(t, must(sundial.New(sundial.Config{App: "shop", Store: connect(), Zone: time.UTC, Logger: config.Logger}, nil)))
	eventually(t, "a tick has run", func() bool {
		detail, _ := at.Task(t.Context(), "beat")
		return detail.Task.Last != nil
	})
	return at
}

// operate makes each kind of edit, and reads its effect.
func (s *site) operate() {
	t, ctx := s.t, s.t.Context()
	seen := must(s.Task(ctx, "settle")).Task.Version
	equal(t, "the pause's reason", must(s.Pause(ctx, "settle", time.Hour, admin.Edit{Version: seen, Reason: "月末"})).Task.Pause.Reason, "月末")
	_, err := s.Override(ctx, "settle", "every 1h", admin.Edit{Version: seen})
	refused(t, err, admin.CodeStale)
	if paused := must(s.Tasks(ctx, admin.TaskQuery{State: "paused"})).Tasks; len(paused) != 1 || paused[0].Name != "settle" {
		t.Errorf("the paused tasks are %+v, want settle", paused)
	}
	equal(t, "the schedule", must(s.Override(ctx, "settle", "delay 24h", admin.Edit{})).Task.Schedule.Effective, "delay 24h")
	must(s.Reset(ctx, "settle", admin.Edit{}))
	must(s.Resume(ctx, "settle", admin.Edit{}))
	var actions []string
	for _, entry := range must(s.Audit(ctx, admin.AuditQuery{Task: "settle", Limit: 4})).Entries {
		actions = append(actions, entry.Actor+" "+entry.Action)
	}
	equal(t, "the audit trail", strings.Join(actions, ", "), "olga resume, olga reset, olga override, olga pause")

	id := must(s.RunNow(ctx, "slow", nil, admin.Edit{}))
	eventually(t, "the run's log shows", func() bool { return len(must(s.Run(ctx, "slow", id)).Attempts[0].Log) > 0 })
	must(s.Cancel(ctx, "slow", id, admin.Edit{Reason: "enough"}))
	eventually(t, "the run has ended", func() bool { return !must(s.Run(ctx, "slow", id)).Open })
	equal(t, "why it was cancelled", must(s.Run(ctx, "slow", id)).Attempts[0].CancelReason, "enough")

	// A pause ends a stretch of successes, which later ticks then move into a block of the summary.
	before := must(s.Task(ctx, "beat")).Task.Last
	must(s.Pause(ctx, "beat", 300*time.Millisecond, admin.Edit{}))
	eventually(t, "the tick before the pause is only summarized", func() bool {
		history := must(s.History(ctx, "beat", admin.HistoryQuery{Limit: 1000})).Records
		return slices.ContainsFunc(history, func(r sundial.Record) bool {
			return r.Summary && r.ScheduledAt.After(before.ScheduledAt) && r.Count > 32
		}) || len(history) > 30
	})
	why := must(s.Explain(ctx, "beat", before.ScheduledAt))
	if why.Reason != "succeeded" || !why.Tick.Equal(before.ScheduledAt) || !why.Record.Summary {
		t.Errorf("why = %+v", why)
	}
	equal(t, "tasks", must(s.Overview(ctx)).Counts.Total, 3)
}

// editBesideTaskConf saves just after each of some UPDATEs, sooner than a node looks at the table.
func (s *site) editBesideTaskConf(db *sql.DB) {
	t, ctx := s.t, s.t.Context()
	for year := 2090; year < 2094; year++ {
		seen, byHand := must(s.Task(ctx, "settle")).Task, fmt.Sprint("0 0 3 1 1 ? ", year)
		must(db.ExecContext(ctx, "UPDATE task_conf SET cron = '"+byHand+"' WHERE task_name = 'settle'"))
		_, err := s.Override(ctx, "settle", "every 9h", admin.Edit{Version: seen.Version})
		refused(t, err, admin.CodeStale)
		must(s.Override(ctx, "settle", "every 9h", admin.Edit{}))
		entries := must(s.Audit(ctx, admin.AuditQuery{Task: "settle", Limit: 2})).Entries
		equal(t, "the edit", entries[0].Actor+": "+entries[0].Detail, "olga: "+byHand+" → every 9h")
		equal(t, "the UPDATE", entries[1].Actor, "task_conf")
		if year > 2090 {
			equal(t, "its old value", entries[1].Detail, fmt.Sprintf(`cron "every 9h" → %q`, byHand))
		}
	}
}

func TestOnSQL(t *testing.T) {
	t.Parallel()
	for name, e := range map[string]struct {
		driver   string
		kind     testserver.Kind
		newStore func(*sql.DB, ...sqlstore.Option) sqlstore.Store
	}{
		"MySQL": {"mysql", testserver.MariaDB, sqlstore.MySQL}, "Postgres": {"pgx", testserver.Postgres, sqlstore.Postgres},
		"SQLite": {"sqlite", "", sqlstore.SQLite},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dsn := filepath.Join(t.TempDir(), "sundial.db") + "?_pragma=busy_timeout(20000)&_pragma=synchronous(OFF)" // a busy disk must not fail it
			if e.kind != "" {
				dsn = testserver.For(t, e.kind).DSN()
			}
			open := func() *sql.DB {
				db := must(sql.Open(e.driver, dsn))
				t.Cleanup(func() { db.Close() })
				return db
			}
			at := onRealStore(t, func() backend.Store { return e.newStore(open(), sqlstore.WithTaskConf()) })
			at.operate()
			at.editBesideTaskConf(open())
		})
	}
}

func TestThroughARedisFailover(t *testing.T) {
	t.Parallel()
	ctx, servers := t.Context(), testserver.FailoverFor(t)
	at := onRealStore(t, func() backend.Store {
		client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: testserver.MasterName, SentinelAddrs: []string{servers.Sentinel.Addr}})
		t.Cleanup(func() { client.Close() })
		return redisstore.New(client)
	})
	must(at.Pause(ctx, "slow", 0, admin.Edit{Reason: "before the failover"}))
	replica := redis.NewClient(&redis.Options{Addr: servers.Replica.Addr})
	defer replica.Close()
	master := redis.NewClient(&redis.Options{Addr: servers.Master.Addr})
	defer master.Close()
	must(master.Set(ctx, "copied", 1, 0).Result())
	eventually(t, "the replica has the pause", func() bool { return replica.Exists(ctx, "copied").Val() == 1 })

	servers.KillMaster(t)
	killed := time.Now()
	eventually(t, "ticks run again", func() bool {
		detail, err := at.Task(ctx, "beat")
		if err != nil {
			refused(t, err, admin.CodeStoreDown)
		}
		return detail.Task.LastSuccess.After(killed)
	})
	equal(t, "the pause", must(at.Task(ctx, "slow")).Task.Pause.Reason, "before the failover")
	must(at.Resume(ctx, "slow", admin.Edit{}))
	must(at.Acknowledge(ctx, admin.Edit{}))
	eventually(t, "the app has no problem", func() bool { return must(at.Cluster(ctx)).Problems == nil })
	at.operate()
}
