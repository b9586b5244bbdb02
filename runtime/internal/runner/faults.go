package runner

import (
	"fmt"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// Faults returns an error for each attempt that does not end, and one for cursors that lie in the future.
func (r *Runner) Faults() (errs []error) {
	now := r.env.Clock.Now()
	var ahead []string
	for _, i := range r.withBooked() {
		if i.own == nil && i.record.State().Shared.AheadOf(now, r.env.Lease) {
			ahead = append(ahead, i.Definition.Name)
		}
		if a := i.running.Load(); a != nil {
			if why := a.stuck(now); why != "" {
				errs = append(errs, fmt.Errorf("task %q is stuck: %s", i.Definition.Name, why))
			}
		}
	}
	if ahead != nil {
		errs = append(errs, fmt.Errorf("the store's clock went back, so %d tasks, such as %q, wait for it until they are rewound", len(ahead), ahead[0]))
	}
	return errs
}

func (a *Attempt) stuck(now clock.Millis) string {
	if at := clock.Millis(a.interrupted.Load()); at != 0 && now-at >= policy.CancelGrace {
		return fmt.Sprintf("it was cancelled %s ago and has not returned", (now - at).Rough())
	}
	return policy.Stuck(a.instance.Definition, a.run, a.runner.env.Schedules.Get(a.instance.Schedule()), now)
}
