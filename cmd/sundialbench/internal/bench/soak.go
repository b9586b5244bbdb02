package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
)

// soakKeep is how long a finished one-off is kept in a soak, so that they go as fast as they come.
const soakKeep = 10 * time.Second

func (c *cluster) measureSoak(ctx context.Context) ([]Figure, error) {
	w := c.window(time.Second)
	if err := c.askFirst(node.Request{Churn: new(c.withWarmUp(w))}); err != nil {
		return nil, err
	}
	return c.measureRuns(ctx, w)
}

// sample logs the footprint at even intervals, each just before a tick, and compares the last with the middle one.
// It collects garbage, so the window's CPU time is a little high.
func (c *cluster) sample(ctx context.Context, w node.Window) ([]Figure, error) {
	var samples []footprint
	for i := range c.Samples + 1 {
		elapsed := time.Duration(i*w.Seconds/c.Samples) * time.Second
		if err := sleepUntil(ctx, w.From.Add(elapsed-4*node.Lead)); err != nil {
			return nil, err
		}
		f, err := c.footprint(ctx)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(c.Log, "%8v  heap %.1f MiB and %.0f goroutines per node, store %.1f MiB\n", elapsed, f.heap/mebibyte, f.goroutines, f.store/mebibyte)
		samples = append(samples, f)
	}
	middle, last := samples[c.Samples/2], samples[c.Samples]
	return []Figure{
		{"heap at the end, to that halfway", 2, false, last.heap / middle.heap},
		{"store at the end, to that halfway", 2, false, last.store / middle.store},
	}, nil
}
