package runner

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/health"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// A feeder finds the instances of per= tasks that are due, in the store's index, and gives each one turn.
// So a node holds only those that it is working on, however many wait. One scan serves all tasks.
// Its methods do nothing on a nil feeder.
type feeder struct {
	runner *Runner
	index  storage.Index
	woken  wait.Signal
	next   atomic.Int64 // when the last round wanted another

	mu    sync.Mutex
	feeds []*feed // only appended to or replaced
}

func newFeeder(r *Runner, index storage.Index) *feeder {
	return &feeder{runner: r, index: index, woken: wait.NewSignal()}
}

// add begins to feed a per= task, and stops feeding those that have been removed.
func (f *feeder) add(task *Instance) *feed {
	added := newFeed(f, task)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.feeds = append(slices.DeleteFunc(slices.Clone(f.feeds), func(old *feed) bool { return old.task.removed.Load() && old.busy() == 0 }), added)
	return added
}

func (f *feeder) all() []*feed {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.feeds
}

// active returns the instances that are having their turn.
func (f *feeder) active() (instances []*Instance) {
	for _, feed := range f.all() {
		instances = feed.appendActive(instances)
	}
	return instances
}

// rescan has every task's lists scanned now, since another process may have added to them.
func (f *feeder) rescan() {
	for _, feed := range f.all() {
		feed.scanBy(0)
	}
}

func (f *feeder) run(ctx context.Context) {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.runner.draining:
			return
		case <-f.woken:
		case <-timer.C:
		}
		f.next.Store(int64(f.round(ctx)))
		timer.Reset(f.runner.env.Clock.Until(f.nextRound(), time.Hour))
	}
}

// nextRound returns when the next instance that the feeder knows of is due, or Never.
func (f *feeder) nextRound() clock.Millis {
	if f == nil {
		return clock.Never
	}
	return cmp.Or(clock.Millis(f.next.Load()), clock.Never)
}

// round starts what can be started, scans for more, and returns when the next scan is due.
func (f *feeder) round(ctx context.Context) (next clock.Millis) {
	env := f.runner.env
	feeds := slices.DeleteFunc(slices.Clone(f.all()), func(feed *feed) bool { return !feed.mayRun() })
	var scans []*scan
	var ranges []backend.Range
	for _, feed := range feeds {
		if feed.startQueued(); feed.takeScan() {
			scan := feed.newScan()
			scans, ranges = append(scans, scan), append(ranges, scan.ranges...)
		}
	}
	pages, err := f.index.Scan(ctx, ranges)
	for _, scan := range scans {
		if err != nil {
			scan.feed.scanBy(env.Clock.Now() + policy.Poll)
			continue
		}
		scan.finish(pages[:len(scan.ranges)])
		pages = pages[len(scan.ranges):]
		scan.feed.startQueued()
	}
	next = clock.Never
	for _, feed := range feeds {
		if err == nil {
			err = feed.review(ctx)
		}
		next = min(next, feed.nextScan(), feed.refillAt)
	}
	if (len(scans) > 0 || err != nil) && ctx.Err() == nil && env.Health.Set(health.Index, err) {
		f.runner.member.Poke() // so that operators hear of it
	}
	return next
}
