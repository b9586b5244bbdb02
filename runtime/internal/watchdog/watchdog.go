// Package watchdog renews a mutex, and raises the alarm before anybody else can take over from its holder.
package watchdog

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// A Lock is the part of a backend.Lock that a [Watchdog] needs.
type Lock interface {
	Until() time.Time
	Extend(context.Context) (held bool, err error)
}

// A Holder is told what happens to its mutex.
type Holder interface {
	// WantsMutex is asked before each renewal. After false, the mutex is left to lapse.
	WantsMutex() bool
	// SafeWithoutMutex returns how much longer the holder may carry on if the mutex is gone.
	SafeWithoutMutex() time.Duration
	// Retake tries to make the Lock hold the mutex anew during that time, and reports whether it does.
	Retake(context.Context) bool
	// MutexLost is called when the mutex is gone or is about to expire, and that time is over too.
	MutexLost()
	// LockServerAnswered is called after each renewal, with its error.
	LockServerAnswered(error)
}

// A Watchdog keeps one mutex. Until the first renewal it is only a timer, since most runs end before then.
type Watchdog struct {
	lock   Lock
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
func (w *Watchdog) Start(lock Lock, holder Holder) {
	term := time.Until(lock.Until())
	w.StartWith(lock, holder, term, term/3)
}

// StartWith is [Watchdog.Start] for a lock that need not be new. It lasts for term after each renewal, and first is the wait before one.
func (w *Watchdog) StartWith(lock Lock, holder Holder, term, first time.Duration) {
	w.lock, w.holder, w.born, w.term = lock, holder, time.Now(), term
	w.renewed(w.born)
	if w.first == nil {
		w.first = time.AfterFunc(first, w.renew)
	} else {
		w.first.Reset(first)
	}
}

// Safe reports whether the mutex is certainly still held. Unlike the alarm, it is right
// even in a process that has only just been thawed.
func (w *Watchdog) Safe() bool { return w.remaining() > 0 }

// Stop ends the renewals, and gives up one that is under way.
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
	// The alarm has a goroutine of its own, because a renewal can hang.
	gone := wait.NewSignal()
	var alarm sync.WaitGroup
	defer alarm.Wait()
	alarm.Go(func() { w.watch(r.ctx, gone) })
	for {
		held, err := w.extend(r.ctx)
		if err == nil && !held {
			w.safeFor.Store(0)
			if gone.Raise(); w.holder.SafeWithoutMutex() <= 0 {
				return
			}
			held = w.holder.Retake(r.ctx)
		}
		pause := max(w.term/20, time.Second/20)
		if held {
			w.renewed(time.Now())
			pause = w.term / 3
		}
		if !wait.Sleep(pause, r.ctx.Done()) {
			return
		}
	}
}

// watch raises the alarm once the holder is safe neither with its mutex nor without.
func (w *Watchdog) watch(ctx context.Context, gone wait.Signal) {
	for {
		left := w.remaining()
		if left <= 0 {
			// The holder's time can shrink, as when its function returns, so it is asked often.
			left = min(w.holder.SafeWithoutMutex(), time.Second)
		}
		if left <= 0 {
			w.holder.MutexLost()
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-gone:
		case <-time.After(left):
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
