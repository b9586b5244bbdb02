package bench

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// An observer reads a store's own statistics.
type observer struct {
	size     func(context.Context) (int64, error) // in bytes
	counters []counter                            // of its writes
}

type counter struct {
	name string
	read func(context.Context) (int64, error)
}

// observe uses the SQL drivers that package node registers.
func observe(kind testserver.Kind, server *testserver.Server) (observer, io.Closer, error) {
	switch kind {
	case testserver.Redis:
		client := redis.NewClient(&redis.Options{Addr: server.Addr})
		return redisObserver(client), client, nil
	case testserver.Postgres:
		// From another database, so that its own transactions do not count.
		db, err := sql.Open("pgx", fmt.Sprintf("postgres://postgres@%s/postgres?sslmode=disable", server.Addr))
		return observer{number(db, "SELECT pg_database_size('sundial')"), []counter{
			{"write transactions", number(db, "SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint")},
			// A connection may take ten seconds to report these.
			{"transactions", number(db, "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = 'sundial'")},
		}}, db, err
	default:
		db, err := sql.Open("mysql", server.DSN())
		// The size is that of the files, since the tables' own statistics lag.
		return observer{number(db, "SELECT SUM(file_size) FROM information_schema.innodb_sys_tablespaces WHERE name LIKE 'sundial/%'"), []counter{
			{"binlog bytes", number(db, "SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'BINLOG_BYTES_WRITTEN'")},
		}}, db, err
	}
}

func number(db *sql.DB, query string) func(context.Context) (int64, error) {
	return func(ctx context.Context) (n int64, err error) {
		err = db.QueryRowContext(ctx, query).Scan(&n)
		return n, err
	}
}

func redisObserver(client *redis.Client) observer {
	size := func(ctx context.Context) (int64, error) {
		info := client.InfoMap(ctx, "memory")
		if err := info.Err(); err != nil {
			return 0, err
		}
		return strconv.ParseInt(info.Item("Memory", "used_memory"), 10, 64)
	}
	return observer{size, []counter{
		{"scripts", redisCalls(client, func(c *redis.CommandInfo) bool { return strings.HasPrefix(c.Name, "eval") })},
		{"write commands", redisCalls(client, func(c *redis.CommandInfo) bool { return slices.Contains(c.Flags, "write") })},
	}}
}

// redisCalls counts the calls of some commands, including those that scripts make.
func redisCalls(client *redis.Client, counted func(*redis.CommandInfo) bool) func(context.Context) (int64, error) {
	return func(ctx context.Context) (sum int64, err error) {
		commands, err := client.Command(ctx).Result()
		if err != nil {
			return 0, err
		}
		stats := client.InfoMap(ctx, "commandstats")
		for name, command := range commands {
			var calls int64
			if _, err := fmt.Sscanf(stats.Item("Commandstats", "cmdstat_"+name), "calls=%d", &calls); err == nil && counted(command) {
				sum += calls
			}
		}
		return sum, stats.Err()
	}
}

// sqliteObserver adds up the files, since a query could find the database locked.
func sqliteObserver(path string) observer {
	return observer{size: func(context.Context) (size int64, _ error) {
		for _, file := range []string{path, path + "-wal"} {
			if info, err := os.Stat(file); err == nil {
				size += info.Size()
			}
		}
		return size, nil
	}}
}
