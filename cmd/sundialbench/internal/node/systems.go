package node

import (
	"context"
	"log/slog"
	"os"
	"time"
)

// A System is a way to run tasks on a cluster.
type System string

// Sundial and its baselines.
const (
	Sundial System = "sundial"
	River   System = "river"
	Asynq   System = "asynq"
	Locker  System = "locker"  // gocron, with a redsync mutex around each run
	Elector System = "elector" // gocron, running on the node that Redis says holds a lease

	// CachedElector trusts the deadline of its lease, and asks Redis only to renew it.
	CachedElector System = "elector-cached"
)

// Traits say what a system can do and what it needs.
type Traits struct {
	Backend           Backend // its only one, or empty if it takes any
	Periodic, OneOffs bool
	Notice            time.Duration // how long before its time a one-off must be stored, to start on time

	start func(*node, context.Context) error // returns once the scheduler is ready
}

var systems = map[System]Traits{
	Sundial:       {Periodic: true, OneOffs: true, start: (*node).startSundial},
	River:         {Backend: Postgres, Periodic: true, OneOffs: true, Notice: RiverInterval, start: (*node).startRiver},
	Asynq:         {Backend: Redis, OneOffs: true, start: (*node).startAsynq},
	Locker:        {Backend: Redis, Periodic: true, start: (*node).startLocker},
	Elector:       {Backend: Redis, Periodic: true, start: (*node).startElector},
	CachedElector: {Backend: Redis, Periodic: true, start: (*node).startCachedElector},
}

// Traits returns the system's traits, and whether there is such a system.
func (s System) Traits() (Traits, bool) {
	traits, known := systems[s]
	return traits, known
}

func warnings() *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}
