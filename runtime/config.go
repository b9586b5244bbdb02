package sundial

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/nilcheck"
	"github.com/sundial-cron/sundial/runtime/internal/node"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// Config describes one node. Only App and Store are required.
type Config struct {
	// App names the cluster, and every key and row that it stores: at most 64 ASCII letters,
	// digits, '.', '_' and '-'. Nodes with the same App and Store share their ticks.
	App string
	// Store keeps the state. It has no default, because one in memory would run every tick on every replica.
	Store backend.Store
	// Locker hands out the mutexes. The default is the Store's own.
	Locker backend.Locker
	// MoveFrom is the store that the app has used so far. The first node that has it stops the nodes
	// there and copies everything to Store; see docs/moving.md. Once that is done it is never called.
	MoveFrom backend.Store
	// MoveFromLocker is the Locker that went with MoveFrom. The default is that store's own, or else Locker.
	MoveFromLocker backend.Locker
	// Node is this node's label in logs and history, at most 255 bytes. It need not be unique.
	// The default is the host name and the process id.
	Node string
	// Placement says which node runs a task. The default is [Spread].
	Placement Placement

	// Roles lets this node run the tasks that have one of them as their [Task.Role]. Letter case does not count.
	Roles []string
	// MaxRuns, unless zero, is how many runs this node makes at once. Other ticks wait, longest first, or go to another node.
	MaxRuns int

	// Lease is how long a mutex outlives its node, and so the least that a task waits after a crash
	// in mid-run. The default is 15 seconds; it may be from one second to five minutes.
	// A call of the store must take less than a third of it.
	Lease time.Duration
	// Drain is how long [Scheduler.Run] waits for runs to end before it cancels them. The default is 20 seconds.
	Drain time.Duration

	// Zone is the zone of tasks with no TZ. If it is nil they use UTC, except that on a host
	// that is not on UTC, a schedule that names hours or days is refused as ambiguous.
	Zone *time.Location
	// Lookup resolves ${KEY} in a task's schedule and zone. The default is [os.LookupEnv].
	Lookup func(key string) (string, bool)
	// Advice wraps every task, outermost first.
	Advice []Advice

	// HistoryCount is how many successes each task keeps, and also how many failures and how
	// many stretches of ticks not run. The default is 50, and the limit 10,000.
	HistoryCount int
	// HistoryAge is how long a record is kept. The default is 90 days.
	HistoryAge time.Duration

	// Logger gets a line for each attempt and for each trouble. The default is [slog.Default].
	Logger *slog.Logger
	// Now is this node's wall clock; the default is [time.Now]. Ticks follow the store's clock
	// instead, so this only shows in [NodeStatus.ClockOffset].
	Now func() time.Time
}

// A Placement says which node runs a task.
type Placement int

// The placements.
const (
	// Spread shares the tasks among the live nodes that have them.
	// When a node falls silent, others take its tasks within a second.
	Spread Placement = iota
	// Leader has one node hold an app-wide mutex and run every task that it has.
	// When that node dies, another takes over after one lease.
	Leader
)

const maxLease = 5 * time.Minute

var appName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

func (c Config) withDefaults() Config {
	if locker, ok := c.Store.(backend.Locker); ok && c.Locker == nil {
		c.Locker = locker
	}
	c.Node = cmp.Or(strings.TrimSpace(c.Node), node.DefaultName())
	if c.Zone != nil && c.Zone.String() == "Local" && spec.IsUTC(c.Zone) {
		c.Zone = time.UTC
	}
	c.App, c.Roles = strings.TrimSpace(c.App), spec.TidyRoles(c.Roles)
	c.Lease = cmp.Or(c.Lease, 15*time.Second)
	c.Drain = cmp.Or(c.Drain, 20*time.Second)
	c.HistoryCount = cmp.Or(c.HistoryCount, 50)
	c.HistoryAge = cmp.Or(c.HistoryAge, 90*24*time.Hour)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if c.Lookup == nil {
		c.Lookup = os.LookupEnv
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	return c
}

// configFaults collects what is wrong with a Config.
type configFaults []error

func (f *configFaults) refuse(bad bool, format string, args ...any) {
	if bad {
		*f = append(*f, fmt.Errorf("Config."+format, args...))
	}
}

// validateStore checks all that a [Client] needs.
func (c Config) validateStore() error {
	var errs configFaults
	refuse := errs.refuse
	refuse(c.App == "", "App is required: it names the cluster in the store")
	// The value is not quoted, in case it is a misplaced URL with a password.
	refuse(c.App != "" && !appName.MatchString(c.App) || len(c.App) > backend.MaxApp,
		"App may hold at most %d ASCII letters, digits, '.', '_' and '-'", backend.MaxApp)
	refuse(nilcheck.IsNil(c.Store), "Store is required: use redisstore.New, one of sqlstore, or memstore.New for a single process")
	refuse(storage.Validate(c.Store) != nil, "Store cannot be used: %v", storage.Validate(c.Store))
	return errors.Join(errs...)
}

func (c Config) validate() error {
	errs := configFaults{c.validateStore()}
	refuse := errs.refuse
	refuse(!nilcheck.IsNil(c.Store) && nilcheck.IsNil(c.Locker), "Locker is required, because the Store has no mutexes of its own")
	refuse(len(c.Node) > spec.MaxNameBytes, "Node has %d bytes; the limit is %d", len(c.Node), spec.MaxNameBytes)
	refuse(c.Placement != Spread && c.Placement != Leader, "Placement must be Spread or Leader, not %d", c.Placement)
	refuse(c.Lease < time.Second || c.Lease > maxLease, "Lease must be from 1s to %v, not %v", maxLease, c.Lease)
	refuse(c.MaxRuns < 0, "MaxRuns must be positive, not %d", c.MaxRuns)
	for _, role := range c.Roles {
		refuse(spec.CheckRole(role) != nil, "Roles holds one that %v", spec.CheckRole(role))
	}
	refuse(c.Drain < 0, "Drain must be positive, not %v", c.Drain)
	refuse(c.HistoryCount < 0 || c.HistoryCount > policy.MaxHistoryCount, "HistoryCount must be from 1 to %d, not %d", policy.MaxHistoryCount, c.HistoryCount)
	refuse(c.HistoryAge < time.Second, "HistoryAge must be at least 1s, not %v", c.HistoryAge)
	_, err := c.zoneName()
	refuse(err != nil, "Zone %v", err)
	refuse(storage.Validate(c.Store) == nil && storage.Validate(c.Locker) != nil, "Locker cannot be used: %v", storage.Validate(c.Locker))
	refuse(c.MoveFrom != nil && nilcheck.IsNil(c.MoveFrom), "MoveFrom is a nil pointer")
	refuse(hasNil(c.Advice), "Advice holds a nil function")
	return errors.Join(errs...)
}

// zoneName returns the name under which every node knows Zone, or "" if that is not set.
func (c Config) zoneName() (string, error) {
	if c.Zone == nil {
		return "", nil
	}
	return spec.ZoneName(c.Zone)
}

func hasNil(advice []Advice) bool {
	return slices.ContainsFunc(advice, func(a Advice) bool { return a == nil })
}
