package policy

import (
	"slices"
	"strings"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// History says which entries of a task's history exist. It has three lists with a cap each,
// so that neither successes nor skipped ticks push out a failure. All attempts of a run are in one list.
type History struct {
	// A list holds the entries numbered From up to, but not including, To.
	From, To [lists]int64
	// Oldest is no later than the oldest entry, and zero if there is none.
	Oldest clock.Millis
	// Stretches and Blocks are the summary; see summary.go.
	Stretches []Stretch
	Blocks    Blocks
}

const (
	successList = iota
	failureList
	notRunList
	lists

	// MaxHistoryCount is the most records that a list may hold.
	MaxHistoryCount = 10_000

	recentOutcomes = 20
	summaryError   = 200
)

// An Entry is a record and its id in the history.
type Entry struct {
	ID     int64
	Record *Record
}

func entryID(list int, number int64) int64 { return number*lists + int64(list) }

// IDs returns the ids of the entries, each list's oldest first, and then those of the summary's blocks.
func (h History) IDs() (ids []int64) {
	for list := range lists {
		for number := h.From[list]; number < h.To[list]; number++ {
			ids = append(ids, entryID(list, number))
		}
	}
	for number := h.Blocks.From; number < h.Blocks.To; number++ {
		ids = append(ids, firstBlockID+number)
	}
	return ids
}

// Trimmed reports whether the entry with this id is the oldest of a list that has dropped earlier ones.
func (h History) Trimmed(id int64) bool {
	list := int(id % lists)
	return h.From[list] > 0 && id == entryID(list, h.From[list])
}

// record adds an ended attempt or a stretch to the history, and to the task's summary.
func (d *decision) record(r *Record) {
	s, list := &d.State, notRunList
	switch r.Outcome {
	case Succeeded:
		list, d.Recovered = successList, d.instance.Alerting
		if r.Attempt > 1 { // or its failed attempts would outlast it
			list = failureList
		}
		s.Failures, d.instance.Alerting, s.LastSuccess = 0, false, r.Ended()
		if r.Trigger.HasTick() {
			s.LastGoodTick, s.LastTickSuccess = max(s.LastGoodTick, r.Tick), r.Ended()
		}
	case Failed, TimedOut, Lost:
		list = failureList
		s.Failures++
		d.instance.Alerting = d.instance.Alerting || r.Outcome == Lost || !r.Details().Retrying
	case Skipped:
		if r.Attempt > 0 { // its function found nothing to do, which ends a series of failures
			s.Failures, d.instance.Alerting = 0, false
		}
	case Cancelled:
		list = failureList
	}
	kept := *r
	kept.NodeID, kept.Mutex, kept.Backlog, kept.ReservedUntil = "", "", false, 0
	if !r.IsStretch() {
		s.Last = kept.summary()
	}
	if s.Marks == nil {
		recent := s.Recent[max(0, len(s.Recent)-recentOutcomes+1):]
		s.Recent = slices.Concat(recent, []Outcome{r.Outcome})
	}

	d.countMisses(r)
	if s.Marks == nil && s.Booking.At() == 0 && r.Trigger.HasTick() && (r.Detail == nil || !r.Detail.Retrying) { // it ends a tick of a schedule
		if r.Detail != nil && r.Detail.Excused {
			s.LastExcused = max(s.LastExcused, r.Tick, r.Detail.Through)
		}
		if d.HasFollowers {
			d.noteVerdict(r)
		}
		d.summarize(r)
	}

	h, keep := &s.History, int64(d.HistoryCount)
	if d.Once != nil && !d.App.NeverJoined() { // the nodes may keep more than the guest's Config says
		keep = MaxHistoryCount
	}
	if s.Marks != nil { // a node's own record keeps it until it is collected
		list, keep = nodeList, MaxHistoryCount
	}
	d.Added = append(d.Added, Entry{entryID(list, h.To[list]), &kept})
	h.To[list]++
	if h.Oldest == 0 {
		h.Oldest = r.Ended()
	}
	for ; h.To[list]-h.From[list] > keep; h.From[list]++ {
		d.Dropped = append(d.Dropped, entryID(list, h.From[list]))
	}
	d.Changed = true
}

func (r *Record) summary() *Record {
	if r.Detail == nil {
		return r
	}
	return r.With(func(detail *Detail) {
		*detail = Detail{Error: Cut(detail.Error, summaryError), Retrying: detail.Retrying, Actor: detail.Actor, CancelledBy: detail.CancelledBy, Shards: detail.Shards, Guest: detail.Guest}
	})
}

// Prune drops the entries that ended before the given time. ended holds the end of each entry
// that was read, and zero for one that is missing.
func Prune(s *State, ended map[int64]Millis, before Millis) Step {
	step := Step{State: *s, Changed: true}
	h := &step.State.History
	h.Oldest = 0
	keeps := func(at Millis) bool {
		if at >= before && (h.Oldest == 0 || at < h.Oldest) {
			h.Oldest = at
		}
		return at >= before
	}
	drops := func(id int64) bool {
		at, read := ended[id]
		if !read {
			at = before // added since
		}
		if keeps(at) {
			return false
		}
		step.Dropped = append(step.Dropped, id)
		return true
	}
	for list := range lists {
		for h.From[list] < h.To[list] && drops(entryID(list, h.From[list])) {
			h.From[list]++
		}
	}
	for h.Blocks.From < h.Blocks.To && drops(firstBlockID+h.Blocks.From) {
		h.Blocks.From++
	}
	h.Stretches = slices.DeleteFunc(slices.Clone(h.Stretches), func(s Stretch) bool { return !keeps(s.Last()) })
	return step
}

// Cut shortens text to about limit bytes of valid UTF-8.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
