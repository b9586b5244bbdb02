package node

import (
	"context"
	"database/sql"
	"net"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
	_ "modernc.org/sqlite" // registers "sqlite"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/redisstore"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
)

// A Backend is where a system keeps its state and mutexes.
type Backend string

// The back ends.
const (
	Redis     Backend = "redis"
	MySQL     Backend = "mysql"
	Postgres  Backend = "postgres"
	SQLite    Backend = "sqlite"
	ZooKeeper Backend = "zookeeper" // for the mutexes, with the state in MySQL
)

// poolSize is the idle connections to a SQL server that a node keeps. With the default of 2 it would keep reconnecting.
const poolSize = 16

func (n *node) openRedis() (*redis.Client, error) {
	client, err := redisstore.NewClient(n.spec.DSN)
	if err == nil {
		client.AddHook(&n.traffic)
	}
	return client, err
}

// openStore returns Sundial's store, which lasts as long as the process.
func (n *node) openStore() (backend.Store, error) {
	switch n.spec.Backend {
	case Redis:
		client, err := n.openRedis()
		if err != nil {
			return nil, err
		}
		return redisstore.New(client), nil
	case Postgres:
		config, err := pgx.ParseConfig(n.spec.DSN)
		if err != nil {
			return nil, err
		}
		config.DialFunc = n.traffic.dial
		return sqlstore.Postgres(pooled(stdlib.OpenDB(*config))), nil
	case SQLite:
		db, err := sql.Open("sqlite", n.spec.DSN)
		if err != nil {
			return nil, err
		}
		return sqlstore.SQLite(pooled(db)), nil
	default:
		mysql.RegisterDialContext("tcp", func(ctx context.Context, addr string) (net.Conn, error) {
			return n.traffic.dial(ctx, "tcp", addr)
		})
		db, err := sql.Open("mysql", n.spec.DSN)
		if err != nil {
			return nil, err
		}
		return sqlstore.MySQL(pooled(db)), nil
	}
}

func pooled(db *sql.DB) *sql.DB {
	db.SetMaxIdleConns(poolSize)
	return db
}
