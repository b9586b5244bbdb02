package runner

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/catalog"
	"github.com/sundial-cron/sundial/runtime/internal/harness/faulty"
	"github.com/sundial-cron/sundial/runtime/internal/harness/parts"
	"github.com/sundial-cron/sundial/runtime/internal/membership"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// A cancel reaches an instance as a wake-up. If that comes just as the function starts, either due
// must find the attempt or register must find the wake-up. Both then ask the timetable for another.
func TestNoWakeUpIsLostAsAFunctionStarts(t *testing.T) {
	link := faulty.NewServer(parts.App).Connect()
	env := parts.Env("me", link)
	r := New(t.Context(), env, membership.New(env, membership.Reader{}, link, time.Now))
	instance := catalog.Instance{Definition: &policy.Definition{}}

	var next atomic.Pointer[Instance]
	var over atomic.Bool
	var waker sync.WaitGroup
	waker.Go(func() {
		for spins := 1; !over.Load(); spins++ {
			if i := next.Load(); i != nil {
				r.due(i)
				next.Store(nil)
			}
			yieldAtTimes(spins)
		}
	})
	races := 0
	for began := time.Now(); races < 50_000 && time.Since(began) < 2*time.Second; races++ {
		i := r.newInstance(instance, nil, nil)
		i.wakes.Store(1) // its turn is under way
		a := newAttempt(i)
		a.run = &policy.Record{Outcome: policy.Running}
		a.syncing.Store(true) // so syncSoon goes through the timetable too
		next.Store(i)
		for range races % 500 { // sweeps register across the moment at which due runs
			over.Load()
		}
		a.register()
		for spins := 1; next.Load() != nil; spins++ {
			yieldAtTimes(spins)
		}
		a.unregister()
		a.end()
	}
	over.Store(true)
	waker.Wait()

	last, woken := r.newInstance(instance, nil, nil), 0
	last.wakeAt(env.Clock.Now() + 100)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	parts.Check(t, r.table.Run(ctx, func(i *Instance) {
		if i == last {
			stop()
		} else {
			woken++
		}
	}))
	if woken != races {
		t.Errorf("%d of %d wake-ups were lost", races-woken, races)
	}
}

// yieldAtTimes lets a spinning goroutine share one processor.
func yieldAtTimes(spins int) {
	if spins%10_000 == 0 {
		runtime.Gosched()
	}
}
