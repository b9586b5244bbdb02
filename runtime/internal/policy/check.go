package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// This file finds damage that still decodes, such as a flipped bit, before a decision or a report trips over it.

const (
	// lastTime is the end of the year 9999, past which times cannot be written as text.
	lastTime Millis = 253_402_300_799_999
	// longestRun is beyond any real run, and within the range of a time.Duration.
	longestRun = 200 * 365 * 24 * hour
	// maxEntries is far beyond the cap of a list of the history.
	maxEntries = 1 << 20
)

func checkTimes(times ...Millis) error {
	for _, at := range times {
		if at < 0 || at > lastTime {
			return fmt.Errorf("it holds %d where a time should be", at)
		}
	}
	return nil
}

// Check returns an error if the state holds a value that no node could have written.
func (s *State) Check() error {
	errs := []error{
		checkTimes(Millis(s.Fence), s.LastSuccess, s.LastGoodTick, s.LastTickSuccess, s.Expected, s.Repaired, s.Rewound, s.History.Oldest),
		s.Control.check(), s.Shared.check(), s.Last.Check(),
	}
	if b := s.Booking; b != nil {
		errs = append(errs, checkTimes(b.Terms.At, b.Terms.From, b.Terms.Until, b.Since, b.Moved, b.NotBefore, b.Finished))
	}
	if s.Listing.List > DoneList || s.Listing.Due != clock.Never && checkTimes(s.Listing.Due) != nil {
		errs = append(errs, fmt.Errorf("it is in list %d at %d", s.Listing.List, s.Listing.Due))
	}
	for _, instance := range s.PerNode {
		errs = append(errs, instance.check())
	}
	for _, enrolment := range s.Nodes {
		errs = append(errs, checkTimes(enrolment.Since, Millis(enrolment.Collected)), enrolment.Request.Check())
	}
	for list := range lists {
		if from, to := s.History.From[list], s.History.To[list]; from < 0 || to < from || to-from > maxEntries {
			errs = append(errs, fmt.Errorf("its history runs from entry %d to %d", from, to))
		}
	}
	if b := s.History.Blocks; b.From < 0 || b.To < b.From || b.To-b.From > maxEntries || b.Marked > b.To {
		errs = append(errs, fmt.Errorf("its summary runs from block %d to %d", b.From, b.To))
	}
	if s.Misses != nil {
		errs = append(errs, checkTimes(s.Misses.First))
	}
	return errors.Join(append(errs, checkStretches(s.History.Stretches))...)
}

func checkStretches(stretches []Stretch) error {
	for _, s := range stretches {
		if err := checkTimes(s.First, s.Span, s.Last()); err != nil {
			return err
		}
	}
	return nil
}

func (i *Instance) check() error {
	times := []Millis{i.ExceptedThrough, i.BackfillFrom, i.BackfillEnded}
	for _, link := range i.Links {
		times = append(times, link.Tick, link.At)
	}
	if i.Wait != nil {
		times = append(times, i.Wait.Since)
	}
	if list := i.Backfill; list != nil && len(list.Ticks) == 0 {
		return errors.New("its backfill has no ticks")
	} else if list != nil {
		times = append(times, list.Ticks...)
	}
	return errors.Join(
		checkTimes(times...),
		checkTimes(i.Since, i.Rescheduled, i.Cursor, i.LastFinished, i.ManualEnded, i.LocalTick, i.LocalTick+i.LocalOffset),
		i.Run.Check(), i.Request.Check())
}

// Check is [State.Check] for a record, which may be nil.
func (r *Record) Check() error {
	switch {
	case r == nil:
		return nil
	case r.Micros < 0 || Millis(r.Micros/1000) > longestRun:
		return fmt.Errorf("it holds a run of %d microseconds", r.Micros)
	}
	detail := r.Details()
	times := []Millis{r.Tick, r.Started, r.Ended(), r.ReservedUntil, r.StartBy, detail.Through}
	if detail.Output != nil {
		for _, line := range detail.Output.Log {
			times = append(times, line.At)
		}
	}
	return errors.Join(checkTimes(times...), checkStretches(detail.Stretches))
}

func (c *Control) check() error {
	c = c.orNone()
	times := []Millis{c.PausesEdited, c.Rescheduled, c.Requested}
	for _, pause := range c.Pauses {
		times = append(times, pause.Since, pause.Until)
	}
	for _, edit := range c.Edits {
		times = append(times, edit.At)
	}
	return checkTimes(times...)
}

// Check is [State.Check] for the app's record.
func (a *App) Check() error {
	loss := a.DataLoss
	times := slices.AppendSeq([]Millis{loss.Noticed, loss.Until, loss.Copied, a.Upgraded, a.Repaired, a.Move.Closed}, maps.Values(loss.LastContact))
	return errors.Join(a.Control.check(), checkTimes(times...))
}

// Check is [State.Check] for an audit entry.
func (e *AuditEntry) Check() error { return checkTimes(e.At) }

// Check is [State.Check] for what a node says of itself.
func (i *Info) Check() error {
	return checkTimes(i.BuildSeen, i.Started, i.Leading, i.Latency, i.Woke, i.Quiet)
}
