package batch

import (
	"context"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/stack"
)

// Bounded returns what call returns, or an error as soon as timeout passes or ctx ends.
// Client libraries that ignore their context would otherwise decide how long an outage lasts.
func Bounded[T any](ctx context.Context, timeout time.Duration, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	type answer struct {
		value T
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		stack.Grow[stack.Large]()
		value, err := call(ctx)
		answered <- answer{value, err}
	}()
	select {
	case a := <-answered:
		return a.value, a.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}
