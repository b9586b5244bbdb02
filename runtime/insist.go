package sundial

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// errBatchRefused says that a batch keeps failing although the store is there, so one of its items may be to blame.
var errBatchRefused = errors.New("the store refuses this batch")

// insist repeats a batched call until the store answers it, or giveUp is closed.
func insist[In, Out any](n *node, giveUp <-chan struct{}, call func(context.Context, []In) ([]Out, error), items []In) ([]Out, error) {
	if len(items) == 0 {
		return nil, nil
	}
	var firstFailed clock.Millis
	for wait := backoff(0); ; wait = backoff(wait) {
		out, err := call(context.Background(), items)
		n.report(&n.troubles.records, err)
		switch {
		case err == nil || giveUp == nil:
			return out, err
		case len(items) == 1:
		case firstFailed == 0:
			firstFailed = n.clock.Now()
			n.heart.poked.raise() // to learn whether the store is there
		case n.heart.answered.Load() >= int64(firstFailed):
			return nil, errBatchRefused
		}
		// Calls that failed together must not be batched together again.
		if !sleep(wait/2+rand.N(wait/2+1), giveUp) {
			return nil, err
		}
	}
}

// backoff returns the wait that follows the given one, or the first wait for zero.
func backoff(last clock.Millis) clock.Millis { return min(max(2*last, 20), policy.Poll) }
