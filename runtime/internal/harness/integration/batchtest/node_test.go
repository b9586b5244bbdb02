//go:build unix

package batchtest

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/redisstore"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
	"github.com/sundial-cron/sundial/runtime/backend/zklock"
)

// nodeEnv holds the settings when the test binary is to be a node.
const nodeEnv = "BATCHTEST_NODE"

// servers say how to reach a store and, if it is not the store's own, a locker.
type servers struct {
	Kind           testserver.Kind
	DSN, ZooKeeper string
}

func (s servers) open() (backend.Store, io.Closer, error) {
	switch s.Kind {
	case testserver.Postgres:
		db, err := sql.Open("pgx", s.DSN)
		return sqlstore.Postgres(db), db, err
	case testserver.MariaDB:
		db, err := sql.Open("mysql", s.DSN)
		return sqlstore.MySQL(db), db, err
	default:
		client, err := redisstore.NewClient(s.DSN)
		return redisstore.New(client), client, err
	}
}

type settings struct {
	servers
	// App also chooses the tasks; see programs.
	App, Node, Role, Build string
	MaxRuns                int
}

var programs = map[string]func() []sundial.Task{
	"chain": chainTasks, "shards": shardTasks, "group": groupTasks, "limit": limitTasks, "links": linkTasks, "instant": instantTasks,
}

type eventKind string

const (
	started  eventKind = "started"
	ended    eventKind = "ended"
	starved  eventKind = "starved" // ended, after its node had stalled for most of a lease
	stepping eventKind = "stepping"
	saved    eventKind = "saved"
	killed   eventKind = "killed" // the test's own, just before it kills the node
)

// An event is one line on the pipe.
type event struct {
	Kind                 eventKind
	Node, Task, Key      string
	Tick, At             time.Time
	Attempt, Shard, Step int
}

// write makes one short write, which a pipe keeps whole.
func (e event) write(pipe *os.File) {
	if err := json.NewEncoder(pipe).Encode(e); err != nil {
		panic(err)
	}
}

func emit(run sundial.Run, kind eventKind, step int) {
	event{kind, run.Node, run.Task, run.Key, run.ScheduledAt.UTC(), time.Now(), run.Attempt, run.Shard, step}.write(os.Stdout)
}

// reported returns a function that reports its start and end.
func reported(work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		run, end := sundial.RunFrom(ctx), ended
		emit(run, started, 0)
		err := work(ctx)
		if errors.Is(context.Cause(ctx), sundial.ErrMutexLost) {
			end = starved
		}
		emit(run, end, 0)
		return err
	}
}

// sleeping fails only if its context has ended before it begins, so that a stall makes no timeout.
func sleeping(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		err := ctx.Err()
		time.Sleep(d)
		return err
	}
}

func TestMain(m *testing.M) {
	encoded, isNode := os.LookupEnv(nodeEnv)
	if !isNode {
		os.Exit(m.Run())
	}
	if err := serve(encoded); err != nil {
		log.Fatal(err)
	}
}

func serve(encoded string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	go func() {
		_, _ = os.Stdin.Read(make([]byte, 1)) // it returns when the test has ended
		stop()
	}()
	var s settings
	if err := json.Unmarshal([]byte(encoded), &s); err != nil {
		return err
	}
	store, _, err := s.open()
	if err != nil {
		return err
	}
	config := sundial.Config{
		App: s.App, Node: s.Node, Store: store, Roles: []string{s.Role}, MaxRuns: s.MaxRuns,
		Lease: 3 * time.Second, Drain: 500 * time.Millisecond, HistoryCount: 1000,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if s.ZooKeeper != "" {
		config.Locker = zklock.New([]string{s.ZooKeeper})
	}
	tasks := programs[s.App]()
	tasks[0].Description = s.Build
	scheduler, err := sundial.New(config, tasks)
	if err != nil {
		return err
	}
	return scheduler.Run(ctx)
}
