package sundial

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-co-op/gocron/v2"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/batch"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/timetable"
)

// cancelGrace is how long cancelled runs get to return.
const cancelGrace = 5 * time.Second

// A node is one call of [Scheduler.Run].
type node struct {
	*Scheduler
	id   string
	base context.Context // the parent of every run's context

	// tasks and byKey are set by join, before the first view.
	tasks []*task
	byKey map[string]*task
	view  atomic.Pointer[view]
	table *timetable.Timetable[*task]
	heart heart

	locker backend.BatchLocker
	loader *batch.Batcher[string, backend.Record]
	writer *batch.Batcher[backend.Write, backend.Result]

	stages
	busy    atomic.Int64 // turns under way, and goroutines that attend to runs
	idle    signal       // busy has fallen to zero
	running atomic.Int64

	// witness is set from noticing that the store forgot until this node has restored what it knows.
	witness  atomic.Pointer[policy.Witness]
	leading  atomic.Int64 // when it took the leader's mutex, while it holds that
	troubles troubles
	// unknownRows holds the rows of task_conf that have been reported as unknown.
	unknownRows map[string]bool

	draining   chan struct{} // closed when it stops claiming
	cancelling atomic.Bool   // set when it cancels its runs
	stopped    chan struct{} // closed when it has stopped waiting for its runs
}

func newNode(ctx context.Context, s *Scheduler) *node {
	n := &node{
		Scheduler: s,
		id:        strings.ToLower(rand.Text()[:10]),
		base:      context.WithoutCancel(ctx),
		table:     timetable.New[*task](s.clock),
		heart:     heart{poked: newSignal(), lockChores: newSignal()},
		loader:    s.store.Loader(),
		writer:    s.store.Writer(),
		idle:      newSignal(),
		draining:  make(chan struct{}),
		stopped:   make(chan struct{}),
	}
	locker, mutexes := batching(s.config.Locker)
	n.locker, n.stages = locker, n.newStages(mutexes)
	return n
}

// live is the whole life of a node: join, serve until ctx ends, drain, leave.
func (n *node) live(ctx context.Context) error {
	if watcher, ok := n.config.Store.(backend.Watcher); ok {
		n.heart.pushed = true
		defer watcher.Watch(n.config.App, n.id, n.heart.poked.raise)()
	}
	if joined, err := n.joinPatiently(ctx); !joined {
		return err
	}
	defer n.leave()

	// These outlive ctx, since runs that drain can still be watched and cancelled.
	background, stopBackground := context.WithCancel(n.base)
	jobs, err := n.startHousekeeping(background)
	if err != nil {
		stopBackground()
		return err
	}
	failed := make(chan error, 2)
	var loops sync.WaitGroup
	loops.Go(func() { failed <- n.table.Run(background, jobs, n.due) })
	loops.Go(func() { failed <- n.keepBeating(background) })
	loops.Go(func() { n.mindLocks(background) })

	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	err = errors.Join(err, n.drain())
	close(n.stopped)
	stopBackground()
	loops.Wait()
	return errors.Join(err, jobs.Shutdown())
}

// startHousekeeping starts gocron with the jobs that run beside the timetable.
func (n *node) startHousekeeping(ctx context.Context) (gocron.Scheduler, error) {
	jobs, err := gocron.NewScheduler(gocron.WithLocation(time.UTC))
	if err != nil {
		return nil, err
	}
	every := func(period, first time.Duration, chore func(context.Context)) {
		var busy atomic.Bool
		_, failure := jobs.NewJob(gocron.DurationJob(period), gocron.NewTask(func() {
			if !busy.Swap(true) {
				defer busy.Store(false)
				chore(ctx)
			}
		}), gocron.WithStartAt(gocron.WithStartDateTimePast(time.Now().Add(first))))
		err = errors.Join(err, failure)
	}
	period := min(max(n.config.HistoryAge/10, time.Second), time.Hour)
	every(period, min(period, time.Minute), n.sweep)
	if n.confTable() != nil {
		every(confPeriod, confPeriod, func(ctx context.Context) { _ = n.followConf(ctx) })
	}
	if err != nil {
		return nil, errors.Join(err, jobs.Shutdown())
	}
	jobs.Start()
	return jobs, nil
}

// drain stops claiming, hands the tasks over, and waits for the runs.
func (n *node) drain() error {
	close(n.draining)
	n.heart.poked.raise()
	if n.waitIdle(n.config.Drain) {
		return nil
	}
	n.cancelling.Store(true)
	for _, x := range n.attempts() {
		x.interrupt(ErrShutdown)
	}
	if n.waitIdle(cancelGrace) {
		return nil
	}
	var survivors []string
	for _, x := range n.attempts() {
		survivors = append(survivors, x.task.def.Name)
	}
	if survivors == nil {
		n.log.Error("stopping before the store has confirmed every outcome; those runs will be recorded as lost")
		return nil
	}
	return fmt.Errorf("still running %v after being cancelled: %s", cancelGrace, strings.Join(survivors, ", "))
}

func (n *node) waitIdle(limit time.Duration) bool {
	timeout := time.After(limit)
	for n.busy.Load() > 0 {
		select {
		case <-n.idle:
		case <-timeout:
			return false
		}
	}
	return true
}

func (n *node) workDone() {
	if n.busy.Add(-1) == 0 {
		n.idle.raise()
	}
}

// attempts returns those whose functions are running now.
func (n *node) attempts() (running []*attempt) {
	for _, t := range n.tasks {
		if x := t.running.Load(); x != nil {
			running = append(running, x)
		}
	}
	return running
}

func (n *node) leave() {
	// If this fails, the others notice the silence instead.
	_, _ = n.store.Sync(n.base, backend.Beat{ID: n.id, Leave: true})
	n.log.Info("left the cluster")
	n.emit(Event{Kind: EventLeft})
}

// wakeNow has the task looked at, by whatever it needs.
func (n *node) wakeNow(t *task) { n.table.Wake(&t.slot, n.clock.Now()) }

// A signal wakes one goroutine. Raising it never blocks, and raising it twice is the same as once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// sleep reports false if stop is closed first.
func sleep(d clock.Millis, stop <-chan struct{}) bool {
	select {
	case <-stop:
		return false
	case <-time.After(d.Duration()):
		return true
	}
}
