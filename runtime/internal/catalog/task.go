package catalog

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/safefmt"
	"github.com/sundial-cron/sundial/runtime/spec"
)

const maxDescriptionBytes = 4 << 10

// A Declaration is a task as the program gave it.
type Declaration struct {
	spec.Task
	Description string
	// Call is the function inside the user's advice.
	Call func(context.Context) error
	// Excepts is the calendar that Except names.
	Excepts func(time.Time) bool
}

// A Task is a [Declaration] that has been resolved and checked.
type Task struct {
	// Definition has the folded name as its Key. An [Instance] has the key that renames give it.
	policy.Definition
	Call     func(context.Context) error
	Excepts  func(time.Time) bool
	ArgsType reflect.Type
	// LocalMutex keeps this process's instance of an on=each task from overlapping itself, even across calls of Run.
	LocalMutex sync.Mutex
}

// define returns a task even with faults, so that its name can still be checked against others.
func (c *Catalog) define(declared Declaration) (*Task, []spec.Fault) {
	resolved, faults := declared.Resolve(c.options.Lookup)
	if faults == nil {
		faults = resolved.Validate()
	}
	if declared.Call == nil {
		faults = append(faults, spec.Fault{Key: "func", Err: errors.New("is nil; was a nil receiver passed to Tasks?")})
	}
	if (declared.Except == "") != (declared.Excepts == nil) {
		faults = append(faults, spec.Fault{Key: "except", Err: errors.New("needs a Name and a Func; was a nil receiver passed to Tasks?")})
	}
	task := &Task{
		Definition: Define(resolved, c.options.Schedules.OwnZoneName), Call: declared.Call, Excepts: declared.Excepts, ArgsType: declared.Args,
	}
	task.Description = policy.Cut(declared.Description, maxDescriptionBytes)
	task.OffByDefault = declared.OffByDefault() && task.Schedule.Expr == spec.NoSchedule
	if directive := declared.Schedule(); directive != task.Schedule.Expr {
		task.Directive = directive
	}
	if _, err := c.store.Index(); err != nil && task.HasInstances() {
		faults = append(faults, spec.Fault{Key: map[bool]string{true: "per", false: "shards"}[task.Per != ""], Err: err})
	}
	if faults == nil && !c.options.HostOnUTC {
		if err := c.checkZone(&task.Definition, c.options.Schedules.Get(task.Schedule)); err != nil {
			faults = append(faults, spec.Fault{Key: "tz", Err: err})
		}
	}
	return task, faults
}

// Define returns the rules of a resolved task. ownZone names the zone of a task with no tz, if the program has chosen one.
func Define(t spec.Task, ownZone string) policy.Definition {
	def := policy.Definition{
		Name:        t.Name,
		Key:         spec.FoldName(t.Name),
		Schedule:    policy.ScheduleText{Expr: t.Schedule(), Zone: cmp.Or(t.TZ, ownZone, "UTC")},
		ZoneAssumed: t.TZ == "" && ownZone == "",
		Initial:     clock.Of(t.Initial),
		Jitter:      clock.Of(t.Jitter),
		Timeout:     clock.Of(t.Timeout),
		Retries:     t.Retries,
		Backoff:     clock.Of(t.Backoff),
		Within:      clock.Of(t.Within),
		Overlap:     policy.OverlapNamed(t.Overlap),
		Catchup:     policy.CatchupNamed(t.Catchup),
		Rerun:       t.Recover == "rerun" || t.Recover == "" && t.Retries > 0 && t.On != "each",
		OnEach:      t.On == "each",
		Was:         t.Was,
		Per:         t.Per,
		Shards:      t.Shards,
		After:       t.After,
		Except:      t.Except,
		Role:        spec.FoldName(t.Role),
		Startup:     t.Startup,
		Deadline:    clock.Of(t.Deadline),
		Parallel:    t.Parallel,
		Keep:        clock.Of(t.Keep),
		TakesArgs:   t.Args != nil,
	}
	if t.Group != "" {
		def.Group, def.GroupSlots, _ = spec.ParseGroup(t.Group) // Validate reports the error
		def.PlaceWith = "group/" + def.Group
	}
	for _, field := range spec.ArgFields(t.Args) {
		def.Args = append(def.Args, [2]string{field.Name, field.Type})
	}
	return def
}

// SafeCalendar keeps a calendar's panic from ending the process. The tick then runs, since leaving it out
// would pass for a success. It returns nil for a nil calendar.
func SafeCalendar(name string, excepts func(time.Time) bool, log *slog.Logger) func(time.Time) bool {
	if excepts == nil {
		return nil
	}
	return func(tick time.Time) bool {
		defer func() {
			if value := recover(); value != nil {
				log.Error("a calendar panicked, so it leaves nothing out", "calendar", name, "tick", tick, "panic", safefmt.Sprint(value))
			}
		}()
		return excepts(tick)
	}
}

// Wrap returns fn inside the given advice, outermost first. It returns nil for a nil fn.
func Wrap[A ~func(context.Context, func(context.Context) error) error](fn func(context.Context) error, advice ...[]A) func(context.Context) error {
	if fn == nil {
		return nil
	}
	for _, around := range slices.Backward(slices.Concat(advice...)) {
		next := fn
		fn = func(ctx context.Context) error { return around(ctx, next) }
	}
	return fn
}
