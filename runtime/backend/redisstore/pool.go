package redisstore

import (
	"context"
	"sync/atomic"
	"time"

	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/redis/go-redis/v9"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/batch"
	"github.com/sundial-cron/sundial/runtime/internal/stack"
)

// A pool is redsync's view of one server, for mutexes of one app and ttl.
// It gathers the commands of many mutexes into one call of mutex.lua.
type pool struct {
	client redis.UniversalClient
	ttl    time.Duration

	turns    *batch.Batcher[command, bool] // acquiring and releasing, which must stay in order
	renewals *batch.Batcher[command, bool] // never queued behind a wave of turns

	silentSince atomic.Pointer[time.Time] // when the first batch since the last answer was sent
}

// An action is the name of a function in mutex.lua.
type action string

const (
	acquire action = "acquire"
	extend  action = "extend"
	release action = "release"
)

type command struct {
	action     action
	key, token string
}

func newPool(client redis.UniversalClient, ttl time.Duration) *pool {
	p := &pool{client: client, ttl: ttl}
	// A batcher answers within twice its timeout, so every call ends within ttl with no timer of its own.
	timeout := ttl * 2 / 5
	p.turns = batch.New(backend.MaxBatch, timeout, p.send)
	p.renewals = batch.New(backend.MaxBatch, timeout, p.send)
	return p
}

// send reports, for each command, whether the server refused it.
func (p *pool) send(ctx context.Context, commands []command) ([]bool, error) {
	keys := make([]string, len(commands))
	args := []any{p.ttl.Milliseconds()}
	for i, c := range commands {
		keys[i] = c.key
		if i+1 == len(commands) || commands[i+1].action != c.action || commands[i+1].token != c.token {
			args = append(args, string(c.action), c.token, i+1)
		}
	}
	p.silentSince.CompareAndSwap(nil, new(time.Now()))
	indexes, err := run(ctx, p.client, mutexScript, keys, args)
	if err != nil {
		return nil, err
	}
	p.silentSince.Store(nil)
	refused := make([]bool, len(commands))
	for _, i := range indexes {
		refused[as[int64](i)] = true
	}
	return refused, nil
}

func (p *pool) silentFor(span time.Duration) bool {
	since := p.silentSince.Load()
	return since != nil && time.Since(*since) >= span
}

// Get returns the conn that ctx brings, or else one that sends each command with the next batch.
func (p *pool) Get(ctx context.Context) (redsyncredis.Conn, error) {
	if d, ok := ctx.Value(detourKey{}).(*detour); ok {
		if d.deep {
			stack.Grow[stack.Small]()
		}
		return d.conn, nil
	}
	return conn(func(c command) (bool, error) { return p.carry(ctx, c) }), nil
}

func (p *pool) carry(ctx context.Context, c command) (refused bool, err error) {
	switch c.action {
	case extend:
		return p.renewals.Do(ctx, c)
	case release:
		return p.turns.Do(ctx, c)
	}
	if ctx.Err() != nil { // the attempt is over, and its release may have gone ahead
		return false, context.Cause(ctx)
	}
	if refused, err = p.turns.Do(ctx, c); err == nil {
		vote(ctx, !refused)
	}
	return refused, err
}
