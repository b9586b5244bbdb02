package redisstore

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// A syncState is what a Store remembers of one app between calls of Sync.
type syncState struct {
	marks markTracker
	// beatName changes once a heartbeat has been answered. A restart is reported again to a
	// heartbeat of the same name, so a lost reply does not lose it.
	beatName      atomic.Int64
	needsSnapshot atomic.Bool
}

func (s *Store) syncState(app string) *syncState {
	found, ok := s.syncStates.Load(app)
	if !ok {
		state := new(syncState)
		state.beatName.Store(rand.Int64())
		found, _ = s.syncStates.LoadOrStore(app, state)
	}
	return as[*syncState](found)
}

// Sync implements [backend.Store].
func (s *Store) Sync(ctx context.Context, app string, beat backend.Beat) (backend.Pulse, error) {
	state := s.syncState(app)
	if current := state.marks.current.Load(); beat.Peek && current != nil {
		if pulse, ok := s.peek(ctx, app, current.mark); ok {
			return pulse, nil
		}
	}
	beatName := beat.ID + ":" + strconv.FormatInt(state.beatName.Load(), 10)
	reply, err := state.marks.run(ctx, s.server, app, beat.ID, beat.Info, beat.Leave, beatName)
	if err != nil {
		return backend.Pulse{}, err
	}
	pulse, needsSnapshot, err := parsePulse(reply)
	if beat.ID == "" || err != nil {
		return pulse, err
	}
	if needsSnapshot || state.needsSnapshot.Load() {
		state.needsSnapshot.Store(s.server.requestSnapshot(ctx, appKey(app, stateKey)))
	}
	if ctx.Err() == nil { // otherwise the caller may have stopped waiting
		state.beatName.Add(1)
	}
	return pulse, nil
}

func parsePulse(reply []any) (pulse backend.Pulse, needsSnapshot bool, err error) {
	if pulse.Epoch, err = strconv.ParseInt(as[string](reply[1]), 10, 64); err != nil {
		return pulse, false, fmt.Errorf("redis: reading the epoch: %w", err)
	}
	pulse.Now, pulse.Revision, pulse.LastSeen = timeOf(reply[0]), as[int64](reply[2]), timeOf(reply[3])
	if copied := timeOf(reply[4]); !copied.IsZero() {
		pulse.Restart = &backend.Restart{Copied: copied, Resumed: timeOf(reply[5])}
	}
	pulse.IndexVersion = indexVersion(reply[7], pulse.Epoch)
	for member := range slices.Chunk(reply[8:], 3) {
		pulse.Members = append(pulse.Members, backend.Member{ID: as[string](member[0]), Seen: timeOf(member[1]), Info: bytesOf(member[2])})
	}
	return pulse, as[int64](reply[6]) == 1, nil
}

// indexVersion reads the number that swapindexed.lua stores. Until it has, the epoch serves.
func indexVersion(item any, epoch int64) int64 {
	version, _ := strconv.ParseInt(as[string](item), 10, 64)
	return cmp.Or(version, epoch)
}

// timeOf reads microseconds since 1970, where 0 stands for no time.
func timeOf(item any) time.Time {
	if micros := as[int64](item); micros != 0 {
		return time.UnixMicro(micros)
	}
	return time.Time{}
}
