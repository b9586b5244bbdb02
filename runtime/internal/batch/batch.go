// Package batch merges concurrent calls into one request.
package batch

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"
)

var errBacklog = fmt.Errorf("earlier calls took too long: %w", context.DeadlineExceeded)

// A Batcher gathers concurrent calls of Do and sends them with one call of its send function.
// An idle Batcher sends at once and has no goroutine; calls gather only while one batch is
// under way. Batches go out in order.
type Batcher[In, Out any] struct {
	limit   int
	timeout time.Duration
	send    func([]In) ([]Out, error)

	mu      sync.Mutex
	waiting []*batch[In, Out]
	sending bool
}

// A batch holds the items of one send and, once done is closed, their results.
type batch[In, Out any] struct {
	in      []In
	created time.Time
	out     []Out
	err     error
	done    chan struct{}
}

// New returns a Batcher that sends at most limit items at a time. send returns one result for
// each item, in order. A send that outlasts timeout is abandoned, and its batch fails.
// A batch that has waited in the queue for longer than timeout fails unsent, so a silent server
// builds no endless queue and [Batcher.Do] returns within twice timeout.
func New[In, Out any](limit int, timeout time.Duration, send func(context.Context, []In) ([]Out, error)) *Batcher[In, Out] {
	return Over(limit, timeout, func(items []In) ([]Out, error) {
		return Bounded(context.Background(), timeout, func(ctx context.Context) ([]Out, error) { return send(ctx, items) })
	})
}

// Over is [New] for a send that ends within timeout by itself, which spares each batch a goroutine.
func Over[In, Out any](limit int, timeout time.Duration, send func([]In) ([]Out, error)) *Batcher[In, Out] {
	return &Batcher[In, Out]{limit: limit, timeout: timeout, send: send}
}

// Do sends item with the next batch and returns its result. If ctx ends first, the item may still be sent.
func (b *Batcher[In, Out]) Do(ctx context.Context, item In) (out Out, err error) {
	outs, err := b.DoAll(ctx, []In{item})
	if err != nil {
		return out, err
	}
	return outs[0], nil
}

// DoAll is like [Batcher.Do] for up to limit items, which travel in one batch.
// The caller may reuse items only after a success, since an abandoned send may still read them.
func (b *Batcher[In, Out]) DoAll(ctx context.Context, items []In) ([]Out, error) {
	pending, index, first := b.enqueue(items)
	if ended := ctx.Done(); ended == nil {
		if first { // this caller would only wait, so it needs no other goroutine to send its batch
			b.sendNext()
		}
		<-pending.done // much cheaper than a select
	} else {
		if first {
			go b.sendNext()
		}
		select {
		case <-pending.done:
		case <-ended:
			return nil, context.Cause(ctx)
		}
	}
	if pending.err != nil {
		return nil, pending.err
	}
	return pending.out[index:][:len(items)], nil
}

// enqueue reports first if no batch was under way. The caller must then call sendNext.
func (b *Batcher[In, Out]) enqueue(items []In) (pending *batch[In, Out], index int, first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if n := len(b.waiting); n > 0 && len(b.waiting[n-1].in)+len(items) <= b.limit {
		pending = b.waiting[n-1]
		pending.in = append(pending.in, items...)
	} else {
		pending = &batch[In, Out]{in: slices.Clip(items), created: time.Now(), done: make(chan struct{})}
		b.waiting = append(b.waiting, pending)
	}
	first, b.sending = !b.sending, true
	return pending, len(pending.in) - len(items), first
}

// sendNext sends the oldest batch, and leaves any others to a new goroutine.
func (b *Batcher[In, Out]) sendNext() {
	runtime.Gosched() // callers that are ready to run get to join this batch
	b.mu.Lock()
	pending := b.waiting[0]
	b.waiting[0], b.waiting = nil, b.waiting[1:]
	b.mu.Unlock()

	b.sendBatch(pending)

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sending = len(b.waiting) > 0; b.sending {
		go b.sendNext()
	}
}

func (b *Batcher[In, Out]) sendBatch(pending *batch[In, Out]) {
	defer close(pending.done)
	if time.Since(pending.created) > b.timeout {
		pending.err = errBacklog
		return
	}
	pending.out, pending.err = b.send(pending.in)
}
