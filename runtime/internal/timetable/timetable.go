// Package timetable keeps each task's next deadline, and has gocron wake the node for the earliest.
package timetable

import (
	"container/heap"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/go-co-op/gocron/v2"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// longestSleep keeps gocron's job alive when nothing is due: a zero time would end it.
const longestSleep = 24 * time.Hour

// A Slot is one item's place in a [Timetable].
type Slot[T any] struct {
	Item T
	// Rank orders the items that fall due together. Taking them in their order in memory saves cache misses.
	Rank  int
	at    clock.Millis // zero while it is not in the queue
	index int
}

// A Timetable calls a function for each item whose deadline has come.
//
// One gocron job serves all items, because a job for each costs more than the rest of a run.
type Timetable[T any] struct {
	clock  *clock.Clock
	steady steadyClock
	woken  wait.Signal

	mu    sync.Mutex
	queue queue[T]
	armed clock.Millis // the deadline that gocron is waiting for
}

// New returns an empty Timetable.
func New[T any](c *clock.Clock) *Timetable[T] {
	return &Timetable[T]{clock: c, steady: newSteadyClock(), woken: wait.NewSignal(), armed: clock.Never}
}

// Wake makes slot due at the given time, unless it is due sooner already.
func (t *Timetable[T]) Wake(slot *Slot[T], at clock.Millis) {
	if at == clock.Never {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case slot.at == 0:
		slot.at = at
		heap.Push(&t.queue, slot)
	case at < slot.at:
		slot.at = at
		heap.Fix(&t.queue, slot.index)
	}
	if at < t.armed {
		t.woken.Raise()
	}
}

// Earliest returns the first deadline, or Never.
func (t *Timetable[T]) Earliest() clock.Millis {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.queue.earliest()
}

// Rearm has gocron measure its wait anew, after the clock has moved.
func (t *Timetable[T]) Rearm() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.armed = clock.Never
	t.woken.Raise()
}

// Run calls due, from one goroutine, until ctx ends.
func (t *Timetable[T]) Run(ctx context.Context, due func(T)) (err error) {
	jobs, err := gocron.NewScheduler(gocron.WithLocation(time.UTC), gocron.WithClock(t.steady))
	if err != nil {
		return err
	}
	jobs.Start()
	defer func() { err = errors.Join(err, jobs.Shutdown()) }()
	var job gocron.Job
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-t.woken:
		}
		for _, slot := range t.takeDue() {
			due(slot.Item)
		}
		if !t.armedTooLate() {
			continue
		}
		// Update would keep the job's id, and gocron drops a job that is then rescheduled twice for one instant.
		if job != nil {
			_ = jobs.RemoveJob(job.ID()) // it can only be gone already
		}
		job, err = jobs.NewJob(gocron.CronJob("timetable", true), gocron.NewTask(t.woken.Raise), gocron.WithCronImplementation(unionCron[T]{t}))
		if err != nil {
			return err
		}
	}
}

func (t *Timetable[T]) takeDue() (slots []*Slot[T]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for now := t.clock.Now(); t.queue.earliest() <= now; {
		slot := heap.Pop(&t.queue).(*Slot[T])
		slot.at = 0
		slots = append(slots, slot)
	}
	slices.SortFunc(slots, func(a, b *Slot[T]) int { return a.Rank - b.Rank })
	return slots
}

func (t *Timetable[T]) armedTooLate() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.queue.earliest() < t.armed
}

// unionCron is the gocron.Cron of all schedules together.
type unionCron[T any] struct{ *Timetable[T] }

func (unionCron[T]) IsValid(string, *time.Location, time.Time) error { return nil }

// Next ignores the last run, because gocron asks twice for a time within the same second.
func (u unionCron[T]) Next(time.Time) time.Time {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.armed = u.queue.earliest()
	sleep := u.clock.Until(u.armed, longestSleep)
	if sleep <= 0 {
		u.armed, sleep = clock.Never, longestSleep
		u.woken.Raise()
	}
	return u.steady.Now().Add(sleep)
}
