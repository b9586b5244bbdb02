// Package wait has the few ways in which the runtime's goroutines wait.
package wait

import (
	"math/rand/v2"
	"time"
)

// A Signal wakes one goroutine. Raising it never blocks, and raising it twice is the same as once.
type Signal chan struct{}

// NewSignal returns a Signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise wakes the goroutine that waits for s, now or later.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Closed reports whether c is closed.
func Closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Sleep waits for d, and reports false if stop is closed first.
func Sleep(d time.Duration, stop <-chan struct{}) bool {
	select {
	case <-stop:
		return false
	case <-time.After(d):
		return true
	}
}

// Backoff returns the wait that follows the given one, or the first wait for zero.
func Backoff(last time.Duration) time.Duration {
	return min(max(2*last, 20*time.Millisecond), 500*time.Millisecond)
}

// Jitter returns a random wait between half of d and d.
func Jitter(d time.Duration) time.Duration { return d/2 + rand.N(d/2+1) }
