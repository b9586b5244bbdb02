package bench

import (
	"context"
	"errors"
	"time"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
)

// usage is what a cluster has spent, summed over its processes.
type usage struct {
	nodeCPU, serverCPU   time.Duration
	nodePeak, serverPeak int64 // resident bytes, at the most since each process began
	node.Traffic
}

// cpu returns the figures for CPU time, divided by a count of what it was spent on.
func (u usage) cpu(label string, count float64) []Figure {
	micros := func(d time.Duration) float64 { return d.Seconds() * 1e6 / count }
	return []Figure{
		{label + ", µs", 1, true, micros(u.nodeCPU + u.serverCPU)},
		{"  in the nodes", 1, false, micros(u.nodeCPU)},
		{"  in the server", 1, false, micros(u.serverCPU)},
	}
}

// meter waits out a window, and returns what was spent in it.
func (c *cluster) meter(ctx context.Context, w node.Window) (usage, error) {
	if err := sleepUntil(ctx, w.From.Add(-node.Lead)); err != nil {
		return usage{}, err
	}
	return c.spentOn(func() error { return sleepUntil(ctx, w.End().Add(-node.Lead)) })
}

func (c *cluster) spentOn(work func() error) (usage, error) {
	before, err := c.usage()
	if err != nil {
		return usage{}, err
	}
	if err := work(); err != nil {
		return usage{}, err
	}
	u, err := c.usage()
	u.nodeCPU -= before.nodeCPU
	u.serverCPU -= before.serverCPU
	u.Requests -= before.Requests
	u.Bytes -= before.Bytes
	return u, err
}

// usage reads CPU time from outside, so that an overloaded node cannot delay the reading.
func (c *cluster) usage() (u usage, err error) {
	var errs []error
	for _, p := range c.nodes {
		errs = append(errs, addProcess(p.pid, &u.nodeCPU, &u.nodePeak))
	}
	for _, server := range c.servers {
		errs = append(errs, addProcess(server.Pid(), &u.serverCPU, &u.serverPeak))
	}
	reports, err := c.ask(node.Request{})
	for _, report := range reports {
		u.Requests += report.Traffic.Requests
		u.Bytes += report.Traffic.Bytes
	}
	return u, errors.Join(append(errs, err)...)
}

// A footprint is what the mean node and the store hold. Sizes are in bytes.
type footprint struct{ heap, goroutines, store float64 }

func (c *cluster) footprint(ctx context.Context) (f footprint, err error) {
	reports, err := c.ask(node.Request{Inspect: true})
	for _, report := range reports {
		f.heap += float64(report.Footprint.Heap) / float64(c.Nodes)
		f.goroutines += float64(report.Footprint.Goroutines) / float64(c.Nodes)
	}
	size, sizeErr := c.observer.size(ctx)
	f.store = float64(size)
	return f, errors.Join(err, sizeErr)
}

func sleepUntil(ctx context.Context, moment time.Time) error {
	select {
	case <-time.After(time.Until(moment)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
