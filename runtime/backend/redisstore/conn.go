package redisstore

import (
	"context"
	"errors"
	"time"

	redsyncredis "github.com/go-redsync/redsync/v4/redis"
)

// A conn is what redsync takes for a connection. It turns redsync's calls into commands, and carries them out.
type conn func(command) (refused bool, err error)

// A detour is a context with which redsync's commands go to a conn of the caller's, who sends them later.
type detour struct {
	context.Context
	conn conn
	// deep says that conn needs more stack than redsync's goroutines begin with.
	deep bool
}

type detourKey struct{}

// Deadline is always the earlier one, so redsync sets no timer for each mutex: the sender has one for all.
func (*detour) Deadline() (time.Time, bool) { return time.Time{}, true }

func (d *detour) Value(key any) any {
	if key == (detourKey{}) {
		return d
	}
	return nil
}

func (carry conn) SetNX(key, token string, _ time.Duration) (bool, error) {
	refused, err := carry(command{acquire, key, token})
	return !refused && err == nil, err
}

// Eval stands in for redsync's two scripts, which it tells apart by their arguments.
func (carry conn) Eval(_ *redsyncredis.Script, args ...any) (any, error) {
	var refused bool
	var err error
	switch len(args) {
	case 2: // key and token. It is never refused: either way, the token is no longer there.
		refused, err = carry(command{release, as[string](args[0]), as[string](args[1])})
	case 3: // key, token and ttl
		refused, err = carry(command{extend, as[string](args[0]), as[string](args[1])})
	default:
		err = errors.ErrUnsupported
	}
	if refused || err != nil {
		return int64(0), err
	}
	return int64(1), nil
}

func (conn) Close() error { return nil }

// A mutex that is only tried, extended and unlocked calls none of these.

func (conn) Get(string) (string, error)            { return "", errors.ErrUnsupported }
func (conn) Set(string, string) (bool, error)      { return false, errors.ErrUnsupported }
func (conn) PTTL(string) (time.Duration, error)    { return 0, errors.ErrUnsupported }
func (conn) ScriptLoad(*redsyncredis.Script) error { return errors.ErrUnsupported }
