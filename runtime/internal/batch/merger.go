package batch

import (
	"context"
	"time"
)

// patience is how long a batch of a [Merger] holds up the next. It may be waiting for a lock
// that only one of its items needs.
const patience = 50 * time.Millisecond

// A Merger is a [Batcher] for a program's own calls, which should not depend on each other. A slow batch
// is overtaken. An item is not sent if its caller has given up by then, and one that travels alone
// is sent with its caller's context.
type Merger[In, Out any] struct {
	batcher *Batcher[*call[In, Out], struct{}]
	send    func(context.Context, []In) ([]Out, error)
}

// A call has its result once done is closed.
type call[In, Out any] struct {
	ctx  context.Context
	in   In
	out  Out
	err  error
	done chan struct{}
}

// NewMerger returns a Merger that sends at most limit items at a time. send returns one result for
// each item, in order, and must have a deadline of its own.
func NewMerger[In, Out any](limit int, send func(context.Context, []In) ([]Out, error)) *Merger[In, Out] {
	m := &Merger[In, Out]{send: send}
	m.batcher = Over(limit, time.Minute, m.start)
	return m
}

// Do sends item with the next batch and returns its result.
func (m *Merger[In, Out]) Do(ctx context.Context, item In) (none Out, err error) {
	c := &call[In, Out]{ctx: ctx, in: item, done: make(chan struct{})}
	if _, err := m.batcher.Do(ctx, c); err != nil {
		return none, err
	}
	select {
	case <-c.done:
		return c.out, c.err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func (m *Merger[In, Out]) start(calls []*call[In, Out]) ([]struct{}, error) {
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		m.answer(calls)
	}()
	select {
	case <-answered:
	case <-time.After(patience):
	}
	return make([]struct{}, len(calls)), nil
}

func (m *Merger[In, Out]) answer(calls []*call[In, Out]) {
	var wanted []*call[In, Out]
	var items []In
	for _, c := range calls {
		if c.ctx.Err() == nil {
			wanted, items = append(wanted, c), append(items, c.in)
		}
	}
	ctx := context.Background()
	switch len(wanted) {
	case 0:
		return
	case 1:
		ctx = wanted[0].ctx
	}
	outs, err := m.send(ctx, items)
	for i, c := range wanted {
		if c.err = err; err == nil {
			c.out = outs[i]
		}
		close(c.done)
	}
}
