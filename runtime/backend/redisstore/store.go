// Package redisstore keeps Sundial's state and mutexes in Redis: one server, Sentinel or Cluster.
//
// An app's keys begin with "sundial:{app}:", so on a Cluster they share one slot:
//
//	state       hash: the Store's own records, with the format, epoch, revision and the server's identity
//	history     hash: the history entries
//	events      stream: the change feed
//	members     hash: the roster
//	indexed     hash: the indexed records, which are the instances of per= tasks
//	keys        sorted set: their keys
//	lists       sorted set: their places
//	mutex:NAME  string: one redsync mutex; no other key expires
//
// Every call is one script, so it reaches the master even if the client reads from replicas.
// Only an idle node's look for changes is plain reads, which are sent to the master by name.
// Redis forgets what it has not saved or replicated; if it loses the state or a key of the index,
// the epoch changes.
//
// The least rights that an ACL user needs on one server, or on a Sentinel's master, are:
//
//	~sundial:* +select +eval +evalsha +time +get +set +pexpire +del +unlink
//	+hmget +hgetall +hkeys +hset +hdel +xadd +xrange +info +bgsave
//	+type +zadd +zrem +zrange +zrangebylex +zlexcount
//
// Only per= tasks need the last line. It works without INFO and BGSAVE, but is then less exact
// about restarts; see docs/backends.md.
package redisstore

import (
	"context"
	"strconv"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// A Store is a [backend.Store], a [backend.Index] and a [backend.BatchLocker] on Redis. Make one with [New].
type Store struct {
	*locker
	server     server
	syncStates sync.Map // app name to *syncState
}

var (
	_ backend.Store       = (*Store)(nil)
	_ backend.Index       = (*Store)(nil)
	_ backend.BatchLocker = (*Store)(nil)
	_ backend.Validator   = (*Store)(nil)
)

// New returns a Store that reaches Redis through client, with its credentials, TLS and failover.
// It does no I/O and never closes the client.
//
// A [redis.Ring] or a [redis.MultiDBClient] is refused, since each node would decide by itself which
// server holds the app. Validate and every call then return the reason.
func New(client redis.UniversalClient) *Store {
	s := newServer(client)
	return &Store{locker: &locker{servers: []server{s}}, server: s}
}

const (
	stateKey   = "state"
	historyKey = "history"
	eventsKey  = "events"
	membersKey = "members"
	mutexKey   = "mutex:"
)

func appKey(app, name string) string { return "sundial:{" + app + "}:" + name }

func appendEntryField(b []byte, key string, id int64) []byte {
	return strconv.AppendInt(append(append(b, key...), ':'), id, 10)
}

// read runs a command that only reads one of the app's keys, and returns a list.
func (s *Store) read(ctx context.Context, app, key string, command ...any) ([]any, error) {
	return readScript.run(ctx, s.server, []string{appKey(app, key)}, command)
}

// fields reads n fields of a hash.
func (s *Store) fields(ctx context.Context, app, key string, n int, field func(i int) []byte) ([]any, error) {
	if n == 0 {
		return nil, nil
	}
	command := append(make([]any, 0, 1+n), "HMGET")
	for i := range n {
		command = append(command, field(i))
	}
	return s.read(ctx, app, key, command...)
}

// Load implements [backend.Store].
func (s *Store) Load(ctx context.Context, app string, keys []string) ([]backend.Record, error) {
	return s.load(ctx, &ownRecords, app, keys)
}

// Keys implements [backend.Store].
func (s *Store) Keys(ctx context.Context, app string) ([]string, error) {
	fields, err := s.read(ctx, app, stateKey, "HKEYS")
	keys := make([]string, 0, len(fields))
	for _, field := range fields {
		if key, ok := strings.CutPrefix(as[string](field), ownRecords.prefix); ok {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// Entries implements [backend.Store].
func (s *Store) Entries(ctx context.Context, app string, refs []backend.EntryRef) ([][]byte, error) {
	fields, err := s.fields(ctx, app, historyKey, len(refs), func(i int) []byte { return appendEntryField(nil, refs[i].Key, refs[i].ID) })
	values := make([][]byte, len(refs))
	for i, field := range fields {
		values[i] = bytesOf(field)
	}
	return values, err
}

// Events implements [backend.Store].
func (s *Store) Events(ctx context.Context, app string, after, through int64) ([]backend.Event, error) {
	if after = max(after, 0); after >= through {
		return nil, nil
	}
	items, err := s.read(ctx, app, eventsKey, "XRANGE", after+1, through)
	events := make([]backend.Event, 0, len(items))
	for _, item := range items {
		entry := as[[]any](item) // an id, and a list of names and values
		revision, err := strconv.ParseInt(strings.TrimSuffix(as[string](entry[0]), "-0"), 10, 64)
		if err == nil { // any other id is not Sundial's
			events = append(events, backend.Event{Revision: revision, Value: bytesOf(as[[]any](entry[1])[1])})
		}
	}
	return events, err
}
