package bench

import (
	"context"
	"errors"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
)

func (c *cluster) measureIdle(ctx context.Context) ([]Figure, error) {
	var u usage
	var before, after []int64
	w := c.window(0)
	_, err := c.record(node.Window{}, func() (err error) {
		if err := sleepUntil(ctx, w.From); err != nil {
			return err
		}
		if before, err = c.readCounters(ctx); err != nil {
			return err
		}
		if u, err = c.spentOn(func() error { return sleepUntil(ctx, w.End()) }); err != nil {
			return err
		}
		after, err = c.readCounters(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	f, err := c.footprint(ctx)
	nodeSeconds := float64(c.Nodes * c.Seconds)
	figures := append(u.cpu("CPU per node and second", nodeSeconds), []Figure{
		{"round trips per node and second", 1, false, float64(u.Requests) / nodeSeconds},
		{"start-up, ms", 0, true, c.startUp.Seconds() * 1e3}, // of the slowest node, on an empty store
		{"heap bytes per task", 0, true, f.heap / float64(c.Tasks)},
		{"goroutines per node", 0, false, f.goroutines},
		{"store size, MiB", 1, false, f.store / mebibyte},
	}...)
	for i, counter := range c.observer.counters {
		figures = append(figures, Figure{counter.name + " per hour", 0, true, float64(after[i]-before[i]) * 3600 / float64(c.Seconds)})
	}
	return figures, err
}

func (c *cluster) readCounters(ctx context.Context) (counts []int64, err error) {
	for _, counter := range c.observer.counters {
		count, readErr := counter.read(ctx)
		counts, err = append(counts, count), errors.Join(err, readErr)
	}
	return counts, err
}
