package bench

import (
	"context"
	"errors"
	"time"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
)

// storeWaiting stores one-offs that do not fall due during the measurement, and returns how long each took.
func (c *cluster) storeWaiting(count int) (time.Duration, error) {
	began := time.Now()
	err := c.askFirst(node.Request{Store: &node.Series{From: began.Add(24 * time.Hour), Count: count}})
	return time.Since(began) / time.Duration(count), err
}

// measureOneOffs stores all the one-offs first, so that the window holds only their runs.
func (c *cluster) measureOneOffs(ctx context.Context) ([]Figure, error) {
	each, err := c.storeWaiting(c.Waiting + 5*node.BatchSize)
	if err != nil {
		return nil, err
	}
	// They go on after the window, or River would have no later jobs to prepare during it.
	count := c.Tasks * (c.WarmUp + c.Seconds + int(node.RiverInterval.Seconds()))
	traits, _ := c.System.Traits()
	w := c.window(traits.Notice + each*time.Duration(count)*3/2)
	if err := c.askFirst(node.Request{Store: &node.Series{From: c.withWarmUp(w).From, Count: count}}); err != nil {
		return nil, err
	}
	if time.Until(w.From) < node.Lead {
		return nil, errors.New("storing the one-offs slowed down, and ran into the measurement: raise -warmup")
	}
	return c.measureRuns(ctx, w)
}

func (c *cluster) measureStoring(ctx context.Context) ([]Figure, error) {
	if _, err := c.storeWaiting(c.Waiting + node.BatchSize); err != nil { // also opens connections and prepares statements
		return nil, err
	}
	before, err := c.observer.size(ctx)
	if err != nil {
		return nil, err
	}
	var u usage
	var each time.Duration
	_, err = c.record(node.Window{}, func() (err error) {
		u, err = c.spentOn(func() (err error) {
			each, err = c.storeWaiting(c.Tasks)
			return err
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	after, err := c.observer.size(ctx)
	return append(u.cpu("CPU per one-off", float64(c.Tasks)),
		Figure{"time per one-off, µs", 1, true, each.Seconds() * 1e6},
		Figure{"size per one-off, bytes", 0, false, float64(after-before) / float64(c.Tasks)},
	), err
}
