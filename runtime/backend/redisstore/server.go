package redisstore

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// A server is the way to one Redis: a single one, a Sentinel's master or a Cluster.
type server struct {
	client redis.UniversalClient
	unsafe error // why the client is refused, or nil
}

func newServer(client redis.UniversalClient) server {
	const remedy = "so two nodes could each hold the same mutex: use redis.NewClient, NewFailoverClient or NewClusterClient"
	s := server{client: client}
	// A test by method also finds a type that embeds one of these.
	switch client.(type) {
	case interface{ Options() *redis.RingOptions }:
		s.unsafe = errors.New("redis: a Ring moves keys to another shard when it cannot reach one, " + remedy)
	case interface{ ActiveDatabaseID() int }:
		s.unsafe = errors.New("redis: each MultiDBClient chooses its database by itself, " + remedy)
	default:
		if v := reflect.ValueOf(client); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
			s.unsafe = errors.New("redis: the client is nil")
		}
	}
	return s
}

// send sends commands that each return a list, and joins the lists.
func (s server) send(ctx context.Context, commands ...*redis.Cmd) ([]any, error) {
	queued := make([]redis.Cmder, len(commands))
	for i, command := range commands {
		queued[i] = command
	}
	if err := s.exec(ctx, queued...); err != nil {
		return nil, err
	}
	var replies []any
	for _, command := range commands {
		replies = append(replies, as[[]any](command.Val())...)
	}
	return replies, nil
}

// exec sends commands in one round trip.
//
// Even one command travels as a pipeline. go-redis keeps connections apart for those, so tasks
// that use up the client's main pool do not hold up heartbeats and renewals.
func (s server) exec(ctx context.Context, commands ...redis.Cmder) error {
	if s.unsafe != nil {
		return s.unsafe
	}
	ctx, cancel := withTimeToConnect(ctx)
	defer cancel()
	pipeline := s.client.Pipeline()
	_ = pipeline.BatchProcess(ctx, commands...) // only queues them
	if _, err := pipeline.Exec(ctx); err != nil {
		return explain(err)
	}
	return nil
}

// connectTime is enough to open a connection at a round trip of a second: TCP, TLS, HELLO and the rest.
const connectTime = 10 * time.Second

// withTimeToConnect returns a context that is cancelled with ctx, but whose deadline is at least
// connectTime away. A client that obeys deadlines closes a connection that is not ready in time,
// so on a slow network every call would begin another and none would finish.
func withTimeToConnect(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); !ok || time.Until(deadline) >= connectTime || ctx.Err() != nil {
		return ctx, func() {}
	}
	longer, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTime)
	stop := context.AfterFunc(ctx, cancel)
	return longer, func() { stop(); cancel() }
}

func explain(err error) error {
	if number, ok := strings.CutPrefix(err.Error(), "SUNDIALFORMAT "); ok {
		if found, err := strconv.Atoi(number); err == nil {
			return &backend.FormatError{Found: found}
		}
	}
	if redis.HasErrorPrefix(err, "READONLY") {
		return fmt.Errorf("redis: the client reached a replica, but Sundial needs the master (is ReplicaOnly set?): %w", err)
	}
	return fmt.Errorf("redis: %w", err)
}

// refusedByServer reports whether err is an answer of the server, and not the lack of one.
func refusedByServer(err error) bool {
	_, refused := errors.AsType[redis.Error](err)
	_, newer := errors.AsType[*backend.FormatError](err)
	return refused || newer
}

// masterOf returns the master that holds key, for commands that a client of several servers might send to another.
func (s server) masterOf(ctx context.Context, key string) (_ server, err error) {
	if cluster, ok := s.client.(interface {
		MasterForKey(ctx context.Context, key string) (*redis.Client, error)
	}); ok {
		s.client, err = cluster.MasterForKey(ctx, key)
	}
	return s, err
}

// requestSnapshot asks the master that holds key to save its data, and reports whether to ask
// again later. A server that forbids it is left alone.
func (s server) requestSnapshot(ctx context.Context, key string) (retry bool) {
	master, err := s.masterOf(ctx, key)
	if err != nil {
		return true
	}
	_, err = master.send(ctx, redis.NewCmd(ctx, "bgsave", "schedule"))
	// A snapshot that is under way began too early.
	return err != nil && (!refusedByServer(err) || strings.Contains(err.Error(), "in progress"))
}
