package runner

import (
	"fmt"
	"strings"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// Drain stops claiming, hands the instances over, and waits up to limit for the attempts. It then
// cancels them and waits a little more. Its error names those that still have not returned.
func (r *Runner) Drain(limit time.Duration) error {
	defer close(r.stopped)
	close(r.draining)
	r.member.Drain()
	r.freeKeptMutexes()
	if r.waitIdle(limit, r.cancelNow) {
		return nil
	}
	cancelled := time.Now()
	r.cancelling.Store(true)
	for _, a := range r.attempts() {
		a.interrupt(ErrShutdown)
	}
	if r.waitIdle(policy.CancelGrace.Duration(), r.giveUpNow) {
		return nil
	}
	var survivors []string
	for _, a := range r.attempts() {
		survivors = append(survivors, a.instance.Definition.Name)
	}
	if survivors == nil {
		r.env.Log.Error("stopping before the store has confirmed every outcome; those runs will be recorded as lost")
		return nil
	}
	return fmt.Errorf("still running %v after being cancelled: %s", time.Since(cancelled).Round(time.Millisecond), strings.Join(survivors, ", "))
}

// DrainBy shortens the waits of [Runner.Drain], so that it returns before the deadline. The attempts
// keep up to half of the time that is left for stopping and for being recorded.
func (r *Runner) DrainBy(deadline time.Time) {
	left := time.Until(deadline)
	left -= min(left/10, time.Second) // for leaving the cluster
	time.AfterFunc(left-min(left/2, policy.CancelGrace.Duration()), r.cancelNow.Raise)
	time.AfterFunc(left, r.giveUpNow.Raise)
}

func (r *Runner) waitIdle(limit time.Duration, early wait.Signal) bool {
	timeout := time.After(limit)
	for r.busy.Load() > 0 {
		select {
		case <-r.idle:
		case <-early:
			return false
		case <-timeout:
			return false
		}
	}
	return true
}

func (r *Runner) workDone() {
	if r.busy.Add(-1) == 0 {
		r.idle.Raise()
	}
}

// attempts returns those whose functions are running now.
func (r *Runner) attempts() (running []*Attempt) {
	for _, i := range r.withBooked() {
		if a := i.running.Load(); a != nil {
			running = append(running, a)
		}
	}
	return running
}
