package redisstore

import (
	"context"
	_ "embed" // for the scripts
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/redis/go-redis/v9"

	"github.com/sundial-cron/sundial/runtime/backend"
)

var (
	//go:embed lua/open.lua
	openLua string
	//go:embed lua/restart.lua
	restartLua string
	//go:embed lua/sync.lua
	syncLua string
	//go:embed lua/swap.lua
	swapLua string
	//go:embed lua/index.lua
	indexLua string
	//go:embed lua/swapindexed.lua
	swapIndexedLua string
	//go:embed lua/ranges.lua
	rangesLua string
	//go:embed lua/read.lua
	readLua string
	//go:embed lua/setnx.lua
	setNXLua string
	//go:embed lua/extend.lua
	extendLua string
	//go:embed lua/each.lua
	eachLua string

	limitsLua = fmt.Sprintf("local FORMAT, MAX_EVENTS, MEMBER_TTL_MS, PLACE_SIZE = %d, %d, %d, %d\n",
		backend.Format, backend.MaxEvents, backend.MemberTTL.Milliseconds(), placeSize)

	syncSource        = limitsLua + openLua + indexLua + restartLua + syncLua
	swapScript        = newScript(limitsLua + openLua + swapLua + "local refused, write = compare(state) return write() or refused")
	swapIndexedScript = newScript(limitsLua + openLua + indexLua + swapLua + swapIndexedLua)
	rangesScript      = newScript(limitsLua + openLua + indexLua + rangesLua)
	readScript        = newScript(readLua)
)

// openKeys are the KEYS of a script that begins with open.lua.
func openKeys(app string) []string {
	return []string{appKey(app, stateKey), appKey(app, historyKey), appKey(app, eventsKey), appKey(app, membersKey)}
}

// indexKeys are the KEYS of a script that goes on with index.lua.
func indexKeys(app string) []string {
	return append(openKeys(app), appKey(app, indexedKey), appKey(app, sortedKeysKey), appKey(app, listsKey))
}

// newEpoch is ARGV[1] of a script that begins with open.lua.
func newEpoch() int64 { return 1 + rand.Int64N(math.MaxInt64) }

// A script is a Lua script that returns a list.
type script struct{ source, hash string }

func newScript(source string) script { return script{source, redis.NewScript(source).Hash()} }

// run runs the script by its hash, and sends its source if Redis does not know it.
func (s script) run(ctx context.Context, server server, keys []string, args []any) ([]any, error) {
	reply, err := s.runCached(ctx, server, keys, args)
	if isUnknownScript(err) {
		return s.runSource(ctx, server, keys, args)
	}
	return reply, err
}

func (s script) runCached(ctx context.Context, server server, keys []string, args []any) ([]any, error) {
	return server.send(ctx, scriptCommand(ctx, "evalsha", s.hash, keys, args))
}

func (s script) runSource(ctx context.Context, server server, keys []string, args []any) ([]any, error) {
	return server.send(ctx, scriptCommand(ctx, "eval", s.source, keys, args))
}

func scriptCommand(ctx context.Context, name, script string, keys []string, args []any) *redis.Cmd {
	command := append(make([]any, 0, 3+len(keys)+len(args)), name, script, len(keys))
	for _, key := range keys {
		command = append(command, key)
	}
	return redis.NewCmd(ctx, append(command, args...)...)
}

func isUnknownScript(err error) bool { return err != nil && redis.HasErrorPrefix(err, "NOSCRIPT") }

// first returns the first item of a reply, or nil if it is empty.
func first(reply []any) any {
	if len(reply) == 0 {
		return nil
	}
	return reply[0]
}

// as returns an item of a reply, or the zero T if it is of another type.
func as[T any](item any) T {
	value, _ := item.(T)
	return value
}

// bytesOf returns a string item of a reply, or nil for a missing one.
func bytesOf(item any) []byte {
	if text, ok := item.(string); ok {
		return []byte(text)
	}
	return nil
}
