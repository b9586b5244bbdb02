package watchdog

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const ttl = 15 * time.Second

// A mutex is both a lock and its holder.
type mutex struct {
	until, reservedUntil time.Time
	retaken              bool
	evicted              atomic.Bool
	silent               atomic.Bool
	lost, faults         atomic.Int64
}

func newMutex() *mutex { return &mutex{until: time.Now().Add(ttl)} }

func (m *mutex) Until() time.Time { return m.until }
func (*mutex) WantsMutex() bool   { return true }
func (m *mutex) MutexLost()       { m.lost.Add(1) }

func (m *mutex) SafeWithoutMutex() time.Duration { return time.Until(m.reservedUntil) }

func (m *mutex) Retake(context.Context) bool {
	if m.retaken = !m.evicted.Load(); m.retaken {
		m.until = time.Now().Add(ttl)
	}
	return m.retaken
}

func (m *mutex) Extend(ctx context.Context) (bool, error) {
	if m.silent.Load() {
		<-ctx.Done()
		return false, ctx.Err()
	}
	if m.evicted.Load() || !time.Now().Before(m.until) {
		return false, nil
	}
	m.until = time.Now().Add(ttl)
	return true, nil
}

func (m *mutex) LockServerAnswered(err error) {
	if err != nil {
		m.faults.Add(1)
	}
}

func TestStopGivesUpARenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Watchdog
		m := newMutex()
		m.silent.Store(true)
		w.Start(m, m)
		time.Sleep(ttl/3 + time.Second)
		began := time.Now()
		w.Stop()
		if waited := time.Since(began); waited > 0 || m.faults.Load() > 0 {
			t.Errorf("Stop waited %v, and the server was blamed %d times", waited, m.faults.Load())
		}
	})
}

func TestEachUseWatchesOnlyItsOwnMutex(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Watchdog
		var earlier []*mutex
		for _, held := range []time.Duration{0, time.Minute, ttl / 3, time.Second, time.Minute} {
			m := newMutex()
			w.Start(m, m)
			if time.Sleep(held); !w.Safe() {
				t.Errorf("a mutex was not safe after %v", held)
			}
			w.Stop()
			earlier = append(earlier, m)
		}

		m := newMutex()
		m.silent.Store(true)
		w.Start(m, m)
		defer w.Stop()
		if time.Sleep(ttl - time.Second); w.Safe() || m.lost.Load() == 0 {
			t.Error("no alarm was raised before a mutex expired")
		}
		for i, m := range earlier {
			if m.lost.Load() > 0 {
				t.Errorf("mutex %d was reported lost", i)
			}
		}
	})
}

func TestAReservationOutlastsTheMutex(t *testing.T) {
	for _, comesBack := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			var w Watchdog
			m := newMutex()
			m.reservedUntil = time.Now().Add(2 * time.Minute)
			m.evicted.Store(true)
			w.Start(m, m)
			if time.Sleep(119 * time.Second); m.lost.Load() > 0 || w.Safe() {
				t.Errorf("within the reservation: %d alarms, safe %t", m.lost.Load(), w.Safe())
			}
			m.evicted.Store(!comesBack)
			time.Sleep(time.Hour)
			w.Stop()
			if lost, retaken := m.lost.Load() > 0, m.retaken; lost == comesBack || retaken != comesBack {
				t.Errorf("the mutex can be retaken: %t; lost %t, retaken %t", comesBack, lost, retaken)
			}
		})
	}
}

func TestAKeptMutexIsRenewedAndGivenUpByItsOwnAge(t *testing.T) {
	for _, silent := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var w Watchdog
			m := newMutex()
			m.silent.Store(silent)
			time.Sleep(ttl * 2 / 5)
			w.StartWith(m, m, ttl, 0)
			defer w.Stop()
			time.Sleep(ttl/2 + time.Millisecond) // a tenth of the first term is left
			if lost := m.lost.Load() > 0; lost != silent || w.Safe() == silent {
				t.Errorf("server silent: %t; lost %t, safe %t", silent, lost, w.Safe())
			}
		})
	}
}
