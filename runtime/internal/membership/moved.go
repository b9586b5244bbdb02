package membership

import (
	"context"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/health"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// This file is what a node does in a store that a move has barred; see package move.

// Evicted is closed once a node that has joined finds that the app is moving. It must then drain and leave.
// It stays healthy, or a whole deployment would stop being ready at once.
func (m *Member) Evicted() <-chan struct{} { return m.evicted }

// IdleIfEvicted keeps an evicted node until ctx ends, since most programs exit when Run returns.
func (m *Member) IdleIfEvicted(ctx context.Context) {
	if wait.Closed(m.evicted) {
		<-ctx.Done()
	}
}

func (m *Member) evictIfMoved() {
	if m.app.Move.BarsClaims() && !wait.Closed(m.evicted) {
		close(m.evicted)
		m.env.Log.Warn("the app is moving to another store, so this node ends its runs and will start no more")
	}
}

// standByForMove keeps a node from joining. One that starts in a store which the app has left is
// not healthy, so that a rollback does not pass for a success.
func (m *Member) standByForMove(move policy.StoreMove) {
	if move.Stage == policy.Arriving {
		m.StandBy("standing by until a node with Config.MoveFrom has moved the app into this store")
		return
	}
	m.env.Health.Set(health.Moved, backend.ErrMoved)
}
