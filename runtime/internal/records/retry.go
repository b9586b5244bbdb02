package records

import (
	"context"
	"errors"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/health"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// errBatchRefused says that a batch keeps failing although the store answers heartbeats, so one of its items may be to blame.
var errBatchRefused = errors.New("the store refuses this batch")

// retryBatch repeats a call until the store answers it or giveUp is closed. With a nil giveUp it tries once.
func retryBatch[In, Out any](c *Cache, giveUp <-chan struct{}, call func(context.Context, []In) ([]Out, error), items []In) ([]Out, error) {
	if len(items) == 0 {
		return nil, nil
	}
	var firstFailed clock.Millis
	for pause := wait.Backoff(0); ; pause = wait.Backoff(pause) {
		out, err := call(context.Background(), items)
		if c.env.Health.Set(health.Records, err) {
			c.heartbeat.Poke() // so that operators hear of it
		}
		switch {
		case err == nil || giveUp == nil:
			return out, err
		case len(items) == 1:
		case firstFailed == 0:
			firstFailed = c.env.Clock.Now()
			c.heartbeat.Poke() // to learn whether the store is there
		case c.heartbeat.LastAnswered() >= firstFailed:
			return nil, errBatchRefused
		}
		// The pause is random, so that calls which failed together are not batched together again.
		if !wait.Sleep(wait.Jitter(pause), giveUp) {
			return nil, err
		}
	}
}
