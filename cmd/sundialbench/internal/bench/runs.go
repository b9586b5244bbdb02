package bench

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
)

// stragglers is how long after the window a tick may still start without counting as missed.
const stragglers = 5 * time.Second

func (c *cluster) measureTicks(ctx context.Context) ([]Figure, error) {
	return c.measureRuns(ctx, c.window(0))
}

// measureRuns measures the runs of a window in which each task ticks every second.
func (c *cluster) measureRuns(ctx context.Context, w node.Window) ([]Figure, error) {
	var u usage
	var growth []Figure
	reports, err := c.record(w, func() error {
		var steps errgroup.Group
		if c.Samples > 0 {
			steps.Go(func() (err error) {
				growth, err = c.sample(ctx, w)
				return err
			})
		}
		steps.Go(func() (err error) {
			if u, err = c.meter(ctx, w); err != nil {
				return err
			}
			return c.awaitStragglers(ctx, w)
		})
		return steps.Wait()
	})
	if err != nil {
		return nil, err
	}
	if c.OnEach {
		reports = apart(reports)
	}
	t, seconds, nodes := tally(reports), float64(w.Seconds), float64(c.Nodes)
	return append(append(u.cpu("CPU per run", float64(t.Metered)), []Figure{
		{"p50 start delay, ms", 1, false, t.P50.Seconds() * 1e3},
		{"p99 start delay, ms", 1, true, t.P99.Seconds() * 1e3},
		{"runs", 0, false, float64(t.Runs)},
		{"repeated ticks", 0, false, float64(t.Repeated)},
		{"missed ticks", 0, false, float64(t.Missed)},
		{"round trips per second", 1, false, float64(u.Requests) / seconds},
		{"traffic per second, kB", 1, false, float64(u.Bytes) / 1e3 / seconds},
		{"traffic per run, bytes", 0, c.OnEach, float64(u.Bytes) / float64(t.Metered)},
		{"peak memory per node, MiB", 1, false, float64(u.nodePeak) / mebibyte / nodes},
		{"peak memory of the server, MiB", 1, false, float64(u.serverPeak) / mebibyte},
	}...), growth...), nil
}

// awaitStragglers waits until all the ticks of the window have started, or have had their time.
func (c *cluster) awaitStragglers(ctx context.Context, w node.Window) error {
	const poll = 200 * time.Millisecond
	for moment := w.End(); ; moment = moment.Add(poll) {
		if err := sleepUntil(ctx, moment); err != nil {
			return err
		}
		reports, err := c.ask(node.Request{})
		left := int64(c.Tasks * w.Seconds)
		if c.OnEach {
			left *= int64(c.Nodes)
		}
		for _, report := range reports {
			left -= report.Recorded
		}
		if err != nil || left <= 0 || moment.Sub(w.End()) >= stragglers {
			return err
		}
	}
}
