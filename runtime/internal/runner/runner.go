// Package runner runs one node's instances: it starts their ticks inside the guard, watches their
// attempts, and drains them at shutdown. tick.go follows one tick from top to bottom.
//
// An [Instance] has one turn at a time, and only that turn touches its unexported, non-atomic
// fields. Everything else asks for a turn through the timetable.
package runner

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sundial-cron/sundial/runtime/internal/catalog"
	"github.com/sundial-cron/sundial/runtime/internal/membership"
	"github.com/sundial-cron/sundial/runtime/internal/mutexes"
	"github.com/sundial-cron/sundial/runtime/internal/node"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/records"
	"github.com/sundial-cron/sundial/runtime/internal/timetable"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// The causes of an attempt's cancellation. Package sundial exports them.
var (
	ErrTimeout   = errors.New("the attempt outlasted its timeout")
	ErrMutexLost = errors.New("the task's mutex may have been lost")
	ErrCancelled = errors.New("an operator cancelled the run")
	ErrReplaced  = errors.New("the next tick replaced the run")
	ErrShutdown  = errors.New("the node is shutting down")
)

// A Runner runs instances on one node. It is that node's [membership.Listener].
type Runner struct {
	env    *node.Env
	base   context.Context // the parent of every attempt's context
	member *membership.Member
	keeper *mutexes.Keeper
	table  *timetable.Timetable[*Instance]
	// Tasks and the instances of per= tasks have stages of their own, so a backlog of those delays no task.
	tasks, booked *stages
	feeder        *feeder // nil if the store has no index

	places *gate    // nil without Config.MaxRuns
	groups sync.Map // name → *group
	// collecting holds a place for each task that is being collected; see collector.go.
	collecting chan struct{}

	mu        sync.Mutex
	instances []*Instance // only appended to or replaced, so a caller may keep reading an old one
	byKey     map[string]*Instance
	added     int

	owned   atomic.Int64
	running atomic.Int64
	busy    atomic.Int64 // turns and syncs under way
	idle    wait.Signal  // busy has fallen to zero

	draining             chan struct{} // closed when it stops claiming
	cancelling           atomic.Bool   // set when it cancels its attempts
	cancelNow, giveUpNow wait.Signal   // they end the two waits of Drain early
	stopped              chan struct{} // closed when it has stopped waiting for them
}

// New returns a Runner with no instances. Attempts get the values of base.
func New(base context.Context, env *node.Env, member *membership.Member) *Runner {
	r := &Runner{
		env: env, base: base, member: member, keeper: mutexes.NewKeeper(member.Locker()),
		table: timetable.New[*Instance](env.Clock), byKey: map[string]*Instance{},
		cancelNow: wait.NewSignal(), giveUpNow: wait.NewSignal(), collecting: make(chan struct{}, collectingAtOnce),
		idle: wait.NewSignal(), draining: make(chan struct{}), stopped: make(chan struct{}),
	}
	if env.MaxRuns > 0 {
		r.places = &gate{free: env.MaxRuns, changed: member.LoadChanged}
	}
	r.tasks = r.newStages(records.NewCache(env, member))
	if index, err := env.Store.Index(); err == nil {
		r.booked, r.feeder = r.newStages(records.NewIndexCache(env, member, index)), newFeeder(r, index)
	}
	return r
}

// Run gives each instance its turn when that is due, until ctx ends.
func (r *Runner) Run(ctx context.Context) error {
	var feeding sync.WaitGroup
	defer feeding.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if r.feeder != nil {
		feeding.Go(func() { r.feeder.run(ctx) })
	}
	return r.table.Run(ctx, r.due)
}

// Add loads the instances' records and begins to run them. Their keys must be new to the runner,
// and the tasks of a chain must come together.
// It is called from the heartbeat's goroutine, as the listener's methods are.
func (r *Runner) Add(ctx context.Context, instances []catalog.Instance) error {
	defs := make([]*policy.Definition, len(instances))
	for n, instance := range instances {
		defs[n] = instance.Definition
	}
	loaded, err := r.tasks.records.Load(ctx, defs)
	if err != nil {
		return err
	}
	r.mu.Lock()
	first := len(r.instances)
	for n, instance := range instances {
		i := r.newTask(instance, loaded[n])
		if i.slot.Rank = r.added; instance.Definition.HasInstances() {
			i.feed = r.feeder.add(i)
		}
		r.instances, r.byKey[i.Definition.Key], r.added = append(r.instances, i), i, r.added+1
	}
	added := r.instances[first:]
	linkChains(added)
	r.mu.Unlock()

	if view := r.member.View(); view != nil {
		r.place(added, nil, view)
	}
	return nil
}

// Remove starts no more ticks of the instances. An attempt that is under way carries on, and is recorded.
// It is called from the heartbeat's goroutine.
func (r *Runner) Remove(instances []catalog.Instance) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, instance := range instances {
		if i := r.byKey[instance.Definition.Key]; i != nil {
			delete(r.byKey, instance.Definition.Key)
			for _, i := range withOwn([]*Instance{i}) {
				i.removed.Store(true)
				i.successor.Store(false)
				i.delayedUntil.Store(0)
				r.setOwned(i, false)
			}
		}
	}
	// One in mid-turn stays in the list, so that Drain still finds its attempt.
	r.instances = slices.DeleteFunc(slices.Clone(r.instances), func(i *Instance) bool {
		return i.removed.Load() && i.wakes.Load() == 0 && (i.own == nil || i.own.wakes.Load() == 0)
	})
}

// Instances returns the instances in the order in which they were added. The caller must not change the slice.
func (r *Runner) Instances() []*Instance {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.instances
}

// withBooked returns [Runner.Instances], this node's own of on=each tasks, and the instances of per= tasks that are having their turn.
func (r *Runner) withBooked() []*Instance {
	return append(withOwn(r.Instances()), r.feeder.active()...)
}

// Instance returns the instance of the task with a key, or nil.
func (r *Runner) Instance(key string) *Instance {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byKey[key]
}
