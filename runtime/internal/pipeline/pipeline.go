// Package pipeline takes many items through a series of stages, a batch at a time.
//
// One goroutine that works through a batch keeps its stack and its code in the processor's
// cache, and calls a server once for all. A goroutine for each item does neither.
package pipeline

import (
	"runtime"
	"slices"
	"sync"
)

// A Pipeline works on the items that wait at its stages. With none it has no goroutines.
type Pipeline[T any] struct {
	limit int

	mu        sync.Mutex
	stages    []*Stage[T]
	waiting   int  // items at all stages
	inFlight  int  // items in the batches under way
	moving    int  // waves that have begun to arrive, and have not ended
	gathering bool // a goroutine is about to take a batch
}

// New returns a Pipeline that takes up another batch whenever fewer than limit items are being worked on.
// So a batch that waits for a server holds up no other until then.
func New[T any](limit int) *Pipeline[T] { return &Pipeline[T]{limit: limit} }

// A Stage is one kind of work, and the items that wait for it.
type Stage[T any] struct {
	pipeline *Pipeline[T]
	batch    int
	do       func([]T)
	queue    []T
}

// Stage adds a stage, whose items wait until those of the earlier stages have been taken.
// do is given up to batch items, in a slice that it may change. All stages are added before any item is.
func (p *Pipeline[T]) Stage(batch int, do func([]T)) *Stage[T] {
	s := &Stage[T]{pipeline: p, batch: batch, do: do}
	p.stages = append(p.stages, s)
	return s
}

// Add puts an item in the stage's queue. It may be one of a wave.
func (s *Stage[T]) Add(item T, wave *Wave[T]) {
	p := s.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	s.queue = append(s.queue, item)
	p.waiting++
	wave.arrive()
	p.startWorker()
}

func (p *Pipeline[T]) startWorker() {
	if p.waiting > 0 && p.inFlight < p.limit && !p.gathering && (p.moving == 0 || p.mostUrgent().full()) {
		p.gathering = true
		go p.work()
	}
}

func (p *Pipeline[T]) work() {
	stage, batch := p.gather()
	stage.do(batch)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.inFlight -= len(batch)
	p.startWorker()
}

// gather takes the most urgent batch, once the goroutines that are ready to run have stopped adding to it.
func (p *Pipeline[T]) gather() (*Stage[T], []T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for seen := 0; seen < p.waiting && !p.mostUrgent().full(); {
		seen = p.waiting
		p.mu.Unlock()
		runtime.Gosched()
		p.mu.Lock()
	}
	stage := p.mostUrgent()
	n := min(len(stage.queue), stage.batch)
	batch := stage.queue[:n:n]
	stage.queue = stage.queue[n:]
	p.waiting, p.inFlight, p.gathering = p.waiting-n, p.inFlight+n, false
	p.startWorker()
	return stage, batch
}

func (p *Pipeline[T]) mostUrgent() *Stage[T] {
	return p.stages[slices.IndexFunc(p.stages, func(s *Stage[T]) bool { return len(s.queue) > 0 })]
}

func (s *Stage[T]) full() bool { return len(s.queue) >= s.batch }
