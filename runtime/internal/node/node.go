// Package node describes one call of Scheduler.Run to the packages that do its work.
package node

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/health"
	"github.com/sundial-cron/sundial/runtime/internal/hooks"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
)

// Env is who a node is, and the services that all its parts use. It is not changed once made.
type Env struct {
	// ID is unique to this call of Run. Name is Config.Node.
	ID, Name string
	// Roles are Config.Roles, folded. MaxRuns is zero if there is no limit.
	Roles   []string
	MaxRuns int
	policy.Settings

	Store  storage.App
	Clock  *clock.Clock
	Log    *slog.Logger
	Hooks  *hooks.List
	Health *health.Board
}

// NewID returns an id that no other node has had.
func NewID() string { return strings.ToLower(rand.Text()[:10]) }

// DefaultName returns the host name and the process id.
func DefaultName() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%.200s/%d", cmp.Or(host, "node"), os.Getpid())
}
