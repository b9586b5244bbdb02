package simulation

import (
	"cmp"
	"slices"
	"time"
)

var forever = origin.AddDate(1, 0, 0)

// A span is the time after from, up to and including to.
type span struct{ from, to time.Time }

func (s span) holds(t time.Time) bool { return t.After(s.from) && !t.After(s.to) }

func earliest(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func latest(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// A regime is a span in which a task's schedule is beyond doubt. Between two regimes, while an
// edit or a deploy is under way, either schedule is right.
type regime struct {
	span
	schedule schedule
	// deployed says that the schedule came with a deploy or from configuration. A task takes that up when it next has a node and no open run.
	deployed bool
}

func (s schedule) equals(other schedule) bool {
	for _, kind := range []string{"every", "delay"} {
		if d := s.duration(kind); d > 0 {
			return d == other.duration(kind)
		}
	}
	return s == other
}

func (s *subject) endRegime(at time.Time) {
	last := &s.regimes[len(s.regimes)-1]
	last.to = earliest(last.to, at.Add(-time.Millisecond))
}

// doubt notes that a deploy has begun to change the schedule in the code.
func (s *subject) doubt(at time.Time) {
	if s.mixed, s.redeployed = true, true; s.override == "" {
		s.endRegime(at)
	}
}

// trustCode notes that only nodes with the new schedule are left.
func (s *subject) trustCode(at time.Time) {
	if s.mixed && s.override == "" && !s.buried {
		s.regimes = append(s.regimes, regime{span{at, forever}, s.code, true})
	}
	s.mixed = false
}

// overridden notes an override, or a reset if next is "".
func (s *subject) overridden(next schedule, took span) {
	if s.endRegime(took.from); s.onEach() { // its claims are in the nodes' own records, so only the promised second holds
		took.to = took.to.Add(time.Second)
	}
	if s.override = next; next != "" || !s.mixed {
		s.regimes = append(s.regimes, regime{span{took.to, forever}, cmp.Or(next, s.code), next == "" && (s.redeployed || s.profiled)})
	}
}

// certainRegimes returns the regimes, with each that came by a deploy cut to begin at the first
// tick that started in it, and at the latest when the cluster had settled.
func (s *subject) certainRegimes(settled time.Time) []regime {
	regimes := slices.Clone(s.regimes)
	for i := range regimes {
		if r := &regimes[i]; r.deployed {
			taken := settled
			if s.removed { // no node is left to take it up
				taken = forever
			}
			for _, c := range s.calls {
				if c.fresh() && c.ScheduledAt.After(r.from) && !s.onEach() {
					taken = earliest(taken, c.start)
				}
			}
			r.from = taken
		}
	}
	return regimes
}
