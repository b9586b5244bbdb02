// Package crew takes a wave of items through a series of stages, a batch at a time.
//
// One goroutine that works through a batch keeps its stack and its code in the processor's
// cache, and calls a server once for all. A goroutine for each item does neither.
package crew

import (
	"runtime"
	"slices"
	"sync"

	"github.com/sundial-cron/sundial/runtime/internal/stack"
)

// A Crew works on the items that wait at its stages. With none it has no goroutines.
type Crew[T any] struct {
	limit int

	mu        sync.Mutex
	stages    []*Stage[T]
	waiting   int  // items at all stages
	atWork    int  // items in the batches under way
	gathering bool // a goroutine is about to take a batch
}

// New returns a Crew that takes up another batch whenever fewer than limit items are being worked on.
// So a batch that waits for a server holds up no other until then.
func New[T any](limit int) *Crew[T] { return &Crew[T]{limit: limit} }

// A Stage is one kind of work, and the items that wait for it.
type Stage[T any] struct {
	crew  *Crew[T]
	batch int
	do    func([]T)
	queue []T
}

// Stage adds a stage, whose items wait until those of the earlier stages have been taken.
// do is given up to batch items, in a slice that it may change. All stages are added before any item is.
func (c *Crew[T]) Stage(batch int, do func([]T)) *Stage[T] {
	s := &Stage[T]{crew: c, batch: batch, do: do}
	c.stages = append(c.stages, s)
	return s
}

// Add puts an item in the stage's queue.
func (s *Stage[T]) Add(item T) {
	c := s.crew
	c.mu.Lock()
	defer c.mu.Unlock()
	s.queue = append(s.queue, item)
	c.waiting++
	c.summon()
}

func (c *Crew[T]) summon() {
	if c.waiting > 0 && c.atWork < c.limit && !c.gathering {
		c.gathering = true
		go c.work()
	}
}

func (c *Crew[T]) work() {
	stack.Grow[stack.Large]()
	stage, batch := c.gather()
	stage.do(batch)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.atWork -= len(batch)
	c.summon()
}

// gather takes the most urgent batch, once the goroutines that are ready to run have stopped adding to it.
func (c *Crew[T]) gather() (*Stage[T], []T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for seen := 0; seen < c.waiting && !c.mostUrgent().full(); {
		seen = c.waiting
		c.mu.Unlock()
		runtime.Gosched()
		c.mu.Lock()
	}
	stage := c.mostUrgent()
	n := min(len(stage.queue), stage.batch)
	batch := stage.queue[:n:n]
	stage.queue = stage.queue[n:]
	c.waiting, c.atWork, c.gathering = c.waiting-n, c.atWork+n, false
	c.summon()
	return stage, batch
}

func (c *Crew[T]) mostUrgent() *Stage[T] {
	return c.stages[slices.IndexFunc(c.stages, func(s *Stage[T]) bool { return len(s.queue) > 0 })]
}

func (s *Stage[T]) full() bool { return len(s.queue) >= s.batch }
