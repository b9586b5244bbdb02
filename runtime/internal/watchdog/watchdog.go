// Package watchdog renews a mutex, and raises the alarm before anybody else can take it.
package watchdog

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// A Holder is told what happens to its mutex.
type Holder interface {
	// WantsMutex is asked before each renewal. After false, the mutex is left to lapse.
	WantsMutex() bool
	// MutexLost is called, perhaps more than once, when the mutex is gone or is about to expire.
	MutexLost()
	// LockServerAnswered is called after each renewal, with its error.
	LockServerAnswered(error)
}

// A Watchdog keeps one mutex. Until the first renewal it is only a timer, since most runs end before then.
type Watchdog struct {
	lock   backend.Lock
	holder Holder
	born   time.Time
	// term is how long the mutex lasts, which a lock server may make shorter than was asked.
	term time.Duration
	// safeFor is how long after born the holder may carry on.
	safeFor atomic.Int64

	first    *time.Timer
	renewing atomic.Pointer[renewals]
}

// renewals is the goroutine that renews, once first has fired.
type renewals struct {
	ctx    context.Context
	cancel func()
	ended  chan struct{}
}

// Start watches lock until [Watchdog.Stop]. It may then be called again, which spares a timer.
func (w *Watchdog) Start(lock backend.Lock, holder Holder) {
	w.lock, w.holder, w.born, w.term = lock, holder, time.Now(), 0
	if w.renewed(w.born); w.first == nil {
		w.first = time.AfterFunc(w.term/3, w.renew)
	} else {
		w.first.Reset(w.term / 3)
	}
}

// Safe reports whether the mutex is certainly still held. Unlike the alarm, it is right
// even in a process that has only just been thawed.
func (w *Watchdog) Safe() bool { return w.remaining() > 0 }

// Stop ends the renewals, and gives up one that is under way. The lock is then the caller's again.
func (w *Watchdog) Stop() {
	if !w.first.Stop() {
		r := w.renewals()
		r.cancel()
		<-r.ended
		w.renewing.Store(nil)
	}
	w.lock, w.holder = nil, nil
}

// renewals is made by whichever of renew and Stop comes first.
func (w *Watchdog) renewals() *renewals {
	r := &renewals{ended: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	w.renewing.CompareAndSwap(nil, r)
	return w.renewing.Load()
}

func (w *Watchdog) remaining() time.Duration {
	return time.Duration(w.safeFor.Load()) - time.Since(w.born)
}

// renewed leaves the holder a tenth of the term in which to stop.
func (w *Watchdog) renewed(now time.Time) {
	until := w.lock.Until()
	w.term = max(w.term, until.Sub(now))
	w.safeFor.Store(int64(until.Sub(w.born) - w.term/10))
}

func (w *Watchdog) renew() {
	r := w.renewals()
	defer close(r.ended)
	// The alarm has a timer of its own, because a renewal can hang.
	alarm := time.AfterFunc(w.remaining(), w.holder.MutexLost)
	defer alarm.Stop()
	for {
		held, err := w.extend(r.ctx)
		wait := w.term / 3
		switch {
		case err != nil:
			wait = max(w.term/20, time.Second/20)
		case held:
			w.renewed(time.Now())
			alarm.Reset(w.remaining())
		default:
			w.safeFor.Store(0)
			w.holder.MutexLost()
			return
		}
		select {
		case <-r.ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

func (w *Watchdog) extend(untilStop context.Context) (held bool, err error) {
	if !w.holder.WantsMutex() {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(untilStop, max(w.term/3, time.Second/4))
	defer cancel()
	if held, err = w.lock.Extend(ctx); untilStop.Err() == nil {
		w.holder.LockServerAnswered(err)
	}
	return held, err
}
