package cron

import (
	"iter"
	"time"
)

// The years that a year field can name.
const firstYear, lastYear = 1970, 2199

const shortestMonth = 28

// A calendar is what an expression matches, with no time zone. Its methods take
// and return wall times: a reading of the clock, as if it were a Unix time.
type calendar struct {
	clock  clock
	months set
	years  *yearSet // nil: every year

	// Which days match depends only on a month's length and its first weekday,
	// so L, W, # and the rule that joins the day fields are settled by Parse.
	days [4][7]uint32
}

type yearSet [(lastYear-firstYear)/64 + 1]set

func (y *yearSet) add(year int) { y[(year-firstYear)/64] |= 1 << ((year - firstYear) % 64) }

func (y *yearSet) has(year int) bool {
	return year >= firstYear && year <= lastYear && y[(year-firstYear)/64].has((year-firstYear)%64)
}

// end returns the wall time at which the latest year of the set is over.
func (y *yearSet) end() int64 {
	year := lastYear
	for !y.has(year) {
		year--
	}
	return time.Date(year+1, time.January, 1, 0, 0, 0, 0, time.UTC).Unix()
}

// first returns the first match in [lo, hi).
func (c *calendar) first(lo, hi int64) (wall int64, ok bool) {
	for midnight := range c.midnights(lo, hi) {
		if t, ok := c.clock.next(lo - midnight); ok {
			return midnight + t, midnight+t < hi
		}
	}
	return 0, false
}

// count returns the number of matches in [lo, hi), and the last of them.
func (c *calendar) count(lo, hi int64) (n, last int64) {
	var lastMidnight int64
	var lastIndex int
	for midnight := range c.midnights(lo, hi) {
		if from, to := c.clock.below(lo-midnight), c.clock.below(hi-midnight); from < to {
			n += int64(to - from)
			lastMidnight, lastIndex = midnight, to-1
		}
	}
	return n, lastMidnight + c.clock.nth(lastIndex)
}

// midnights yields the start of each matching day that overlaps [lo, hi).
func (c *calendar) midnights(lo, hi int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for m, fromDay := monthAt(lo); m.start < hi; m, fromDay = c.after(m), 1 {
			for days := c.daysIn(m).from(fromDay); days != 0; days = days.rest() {
				if midnight := m.start + int64(days.first()-1)*day; midnight >= hi || !yield(midnight) {
					return
				}
			}
		}
	}
}

// after returns the month to look at after m, skipping the years that are left out.
func (c *calendar) after(m month) month {
	if m = m.next(); c.years == nil || c.years.has(m.year) {
		return m
	}
	year := m.year + 1
	for year <= lastYear && !c.years.has(year) {
		year++
	}
	return month{year, 1, time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC).Unix()}
}

func (c *calendar) daysIn(m month) set {
	if !c.months.has(m.number) || c.years != nil && !c.years.has(m.year) {
		return 0
	}
	return set(c.days[m.length()-shortestMonth][m.firstWeekday()])
}

// everyDay reports whether no date is left out.
func (c *calendar) everyDay() bool {
	for extra, byWeekday := range c.days {
		for _, days := range byWeekday {
			if set(days) != through(1, shortestMonth+extra) {
				return false
			}
		}
	}
	return c.months == through(1, 12) && c.years == nil
}

type month struct {
	year, number int
	start        int64 // wall time
}

// monthAt returns the month of a wall time, and the day of that month.
func monthAt(wall int64) (m month, dayOfMonth int) {
	year, number, dayOfMonth := time.Unix(wall, 0).UTC().Date()
	midnight := wall - (wall%day+day)%day
	return month{year, int(number), midnight - int64(dayOfMonth-1)*day}, dayOfMonth
}

func (m month) next() month {
	return month{m.year + m.number/12, m.number%12 + 1, m.start + int64(m.length())*day}
}

func (m month) firstWeekday() time.Weekday { return time.Unix(m.start, 0).UTC().Weekday() }

var monthLengths = [...]int{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func (m month) length() int {
	if m.number == 2 && m.year%4 == 0 && (m.year%100 != 0 || m.year%400 == 0) {
		return 29
	}
	return monthLengths[m.number]
}
