package redisstore

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// peek answers a [backend.Beat] with Peek by plain reads, in one round trip. It reports false for
// anything unusual, such as an error, damage or a mark other than the given one, which sync.lua then deals with.
func (s *Store) peek(ctx context.Context, app, mark string) (pulse backend.Pulse, ok bool) {
	master, err := s.server.masterOf(ctx, appKey(app, stateKey))
	if err != nil {
		return pulse, false
	}
	// The time comes last, so that no member was seen after it.
	state := redis.NewSliceCmd(ctx, "hmget", appKey(app, stateKey), "format", "mark", "epoch", "revision", "index_version")
	roster, now := redis.NewMapStringStringCmd(ctx, "hgetall", appKey(app, membersKey)), redis.NewTimeCmd(ctx, "time")
	if master.exec(ctx, state, roster, now) != nil {
		return pulse, false
	}
	fields := state.Val()
	epoch, epochErr := strconv.ParseInt(as[string](fields[2]), 10, 64)
	revision, revisionErr := strconv.ParseInt(as[string](fields[3]), 10, 64)
	if fields[0] != strconv.Itoa(backend.Format) || fields[1] != mark || errors.Join(epochErr, revisionErr) != nil {
		return pulse, false
	}
	pulse = backend.Pulse{Now: now.Val(), Epoch: epoch, Revision: revision, IndexVersion: indexVersion(fields[4], epoch)}
	for id, value := range roster.Val() {
		const timeSize = 8 // a double of microseconds
		if len(value) < timeSize {
			return pulse, false
		}
		seen := time.UnixMicro(int64(math.Float64frombits(binary.BigEndian.Uint64([]byte(value)))))
		if pulse.Now.Sub(seen).Abs() > backend.MemberTTL {
			return pulse, false
		}
		pulse.Members = append(pulse.Members, backend.Member{ID: id, Seen: seen, Info: []byte(value[timeSize:])})
	}
	return pulse, true
}
