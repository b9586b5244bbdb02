//go:build unix

package clustertest

import (
	"fmt"
	"time"
)

const (
	// stallLimit is how much of one second a process may spend waiting for the machine before
	// that excuses a slip. The tightest promise, a tick under 1 s late, has 300 ms to spare.
	stallLimit = 150 * time.Millisecond
	maxTries   = 5
)

// A step is something done to a cluster. It leaves the cluster whole, and returns what it measured.
type step struct {
	name string
	do   func(*cluster) (figures string)
}

// A slip is a broken promise of timing, and the window in which a stall could have caused it.
type slip struct {
	what     string
	from, to time.Time
}

// promise notes a slip unless it was kept.
func (c *cluster) promise(kept bool, from, to time.Time, format string, args ...any) {
	if !kept {
		c.slips = append(c.slips, slip{fmt.Sprintf(format, args...), from, to})
	}
}

// perform does a step and checks safety. It does it again only if a stall explains every slip.
func (c *cluster) perform(s step) {
	for try := 1; ; try++ {
		c.slips = nil
		figures := s.do(c)
		c.audit()
		if len(c.slips) == 0 {
			c.Logf("%s: %s", s.name, figures)
			return
		}
		var stall time.Duration
		for _, slip := range c.slips {
			if stall = c.ledger().stall(slip.from, slip.to); stall < stallLimit || try == maxTries {
				c.Fatalf("%s, try %d: %s, and the machine stalled for %v (%s)", s.name, try, slip.what, round(stall), figures)
			}
		}
		c.Logf("%s: trying again, since the machine stalled for %v: %s", s.name, round(stall), c.slips[len(c.slips)-1].what)
		c.awaitCalm()
	}
}

// expectNoSlip judges the promises of something that cannot be done again: a slip passes only if a stall explains it.
func (c *cluster) expectNoSlip() {
	c.Helper()
	for _, slip := range c.slips {
		stall := c.ledger().stall(slip.from, slip.to)
		if stall < stallLimit {
			c.Fatalf("%s, and the machine stalled for %v", slip.what, round(stall))
		}
		c.Logf("the machine stalled for %v: %s", round(stall), slip.what)
	}
	c.slips = nil
}

// awaitCalm gives a busy machine some time to become less so.
func (c *cluster) awaitCalm() {
	const calm, limit = 3 * time.Second, 20 * time.Second
	for began := time.Now(); time.Since(began) < limit; time.Sleep(time.Second / 2) {
		if now := time.Now(); c.ledger().stall(now.Add(-calm), now) < stallLimit {
			return
		}
	}
}

// A tally says what became of the ticks in a window.
type tally struct {
	ticks, repeated, lost int
	latest                report // the start that was furthest behind its tick
}

func (t tally) lateness() time.Duration { return t.latest.At.Sub(t.latest.Tick) }

func (t tally) String() string {
	return fmt.Sprintf("%d ticks, %d repeated, %d not run, at worst %v late", t.ticks, t.repeated, t.lost, round(t.lateness()))
}

// count tallies the ticks of the instant tasks from a time until now.
func (c *cluster) count(from time.Time) tally {
	c.Helper()
	return c.countLanes(from, c.instantLanes(), func(lane, time.Time) {})
}

// expectEveryTick is count, with the promise that none is lost.
func (c *cluster) expectEveryTick(from time.Time, lanes []lane) tally {
	c.Helper()
	return c.countLanes(from, lanes, func(l lane, tick time.Time) {
		why, err := c.operator.Why(c.Context(), l.task, tick)
		c.promise(false, tick.Add(-c.spec.Lease), tick.Add(time.Second), "%v did not run at %s: %s%s", l, stamp(tick), why, text(err))
	})
}

func (c *cluster) countLanes(from time.Time, lanes []lane, lost func(lane, time.Time)) (t tally) {
	c.Helper()
	through := time.Now()
	c.awaitTicks(through, lanes)
	starts := map[slot][]report{}
	for _, r := range c.ledger().since(from, started) {
		starts[r.slot()] = append(starts[r.slot()], r)
	}
	for _, l := range lanes {
		for _, tick := range ticksOf(l.task, from, through) {
			t.ticks++
			runs := starts[slot{l, tick.Unix()}]
			if len(runs) == 0 {
				t.lost++
				lost(l, tick)
				continue
			}
			t.repeated += len(runs) - 1
			if runs[0].At.Sub(tick) > t.lateness() {
				t.latest = runs[0]
			}
		}
	}
	return t
}

func (c *cluster) instantLanes() (lanes []lane) {
	for _, name := range c.spec.instantTasks() {
		lanes = append(lanes, lane{task: name})
	}
	return lanes
}

func round(d time.Duration) time.Duration { return d.Round(time.Millisecond) }
