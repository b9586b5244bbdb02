package node

import (
	"context"
	"fmt"
	"time"
)

// BatchSize is how many one-offs are stored in one call.
const BatchSize = 1000

// A Series is Count one-offs, of which the spec's number of tasks fall due in each second.
type Series struct {
	From  time.Time
	Count int
}

type oneOff struct {
	id string
	payload
}

// A payload is the arguments of a one-off, which every system stores as JSON.
type payload struct {
	Task int   `json:"n"`            // its place among those of its second
	At   int64 `json:"at,omitempty"` // in Unix milliseconds
}

func (p payload) due() time.Time { return time.UnixMilli(p.At) }

func (n *node) runOneOff(p payload) { n.recorder.record(p.Task, p.due(), time.Now()) }

func (n *node) store(ctx context.Context, s Series) error {
	batch := make([]oneOff, 0, BatchSize)
	for i := range s.Count {
		task, at := i%n.spec.Tasks, s.From.UnixMilli()+int64(i/n.spec.Tasks)*1000
		if n.spec.Spread {
			at += int64(task * 1000 / n.spec.Tasks)
		}
		n.stored++
		batch = append(batch, oneOff{fmt.Sprintf("order-%010d", n.stored), payload{task, at}})
		if len(batch) == BatchSize || i == s.Count-1 {
			if err := n.storeBatch(ctx, batch); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	return nil
}
