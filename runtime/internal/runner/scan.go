package runner

import (
	"cmp"
	"slices"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/membership"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

const (
	// leftToOwner is how long a due instance is left to its owner. After that, any node with a free slot takes it.
	leftToOwner = policy.Poll
	// scanGap lets instances that fall due close together share their round trips.
	scanGap clock.Millis = 10
	// streamGap takes its place while scans keep finding several.
	streamGap clock.Millis = 50
)

// scanner is what a feed keeps from one scan to the next.
type scanner struct {
	// othersSince holds when each due instance of another node was first seen.
	othersSince map[string]clock.Millis
	// The running list is only checked now and then, a page at a time, since its instances are most often fine.
	checkRunningAt clock.Millis
	runningOffset  int
}

// A scan is one look at a task's lists. For each list it has two ranges: what is due, and what comes next.
type scan struct {
	feed   *feed
	view   *membership.View
	now    clock.Millis
	lists  []policy.List
	page   int // the most instances that it reads of a list
	ranges []backend.Range
}

func (f *feed) newScan() *scan {
	s := &scan{feed: f, view: f.task.runner.member.View(), now: f.now(), lists: policy.Lists}
	if pause := cmp.Or(f.task.record.State().Control.PauseNow(s.now), s.view.App.Control.PauseNow(s.now)); pause != nil {
		s.lists = []policy.List{policy.QueuedList, policy.RunningList}
		f.scanBy(pause.End())
	}
	// A page holds this node's share twice over, beyond the instances that it will pass over.
	s.page = min(2*f.parallel()*len(s.view.Roster.Nodes)+f.busy(), backend.MaxBatch)
	for _, list := range s.lists {
		due := f.names.Range(list, 0, s.now, s.page)
		if list == policy.RunningList && s.now < f.checkRunningAt {
			due.Limit = 1
		} else if list == policy.RunningList {
			due.Offset = f.runningOffset
		}
		s.ranges = append(s.ranges, due, f.names.Range(list, s.now+1, clock.Never, 1))
	}
	return s
}

// finish queues the instances that this node is to start, longest due first, and arranges the next scan.
func (s *scan) finish(pages [][]backend.Listed) {
	f, next, more := s.feed, clock.Never, false
	var running, chosen, expired []backend.Listed
	othersSince := map[string]clock.Millis{}
	for n, list := range s.lists {
		due, full := pages[2*n], len(pages[2*n]) == s.ranges[2*n].Limit
		gap := scanGap
		if len(due) > 1 {
			gap = streamGap
		}
		for _, coming := range pages[2*n+1] {
			next = min(next, max(clock.Millis(coming.Due), s.now+gap))
		}
		if list == policy.RunningList {
			running = s.chooseRunning(due, full)
			if len(due) > 0 {
				next = min(next, f.checkRunningAt)
			}
			continue
		}
		for _, listed := range due {
			switch {
			case !s.choose(f.names.ID(listed.Key), othersSince):
			case list == policy.DoneList:
				expired = append(expired, listed)
			default:
				chosen = append(chosen, listed)
			}
		}
		if more = more || full; len(due) > 0 {
			next = min(next, s.now+leftToOwner)
		}
	}
	slices.SortStableFunc(chosen, func(a, b backend.Listed) int { return cmp.Compare(a.Due, b.Due) })
	// A dead node's runs have had their place in the backlog already, and deleting can wait.
	chosen = slices.Concat(running, chosen, expired)
	if more && len(chosen) > f.parallel() { // the next scan fills up the last batch
		chosen = chosen[:len(chosen)-len(chosen)%f.parallel()]
	}
	for _, listed := range chosen {
		f.queue = append(f.queue, f.names.ID(listed.Key))
	}
	f.queuedAt, f.othersSince = s.now, othersSince
	share := s.page / len(s.view.Roster.Nodes)
	switch {
	case more && len(chosen) >= max(1, share/4):
		next = s.now
	case more: // this node has little of its share left in the page, so let the others catch up
		next = min(next, s.now+scanGap)
	}
	f.scanBy(next)
}

// choose reports whether this node should give a due instance its turn. Like all placement, that is only a hint.
func (s *scan) choose(id string, othersSince map[string]clock.Millis) bool {
	f, roster := s.feed, s.view.Roster
	if !f.free(id) {
		return false
	}
	switch {
	case f.owns(roster, id):
		return true
	case roster.NeedsLeader || f.task.Definition.Group != "":
		return false
	}
	othersSince[id] = cmp.Or(f.othersSince[id], s.now)
	return s.now-othersSince[id] >= leftToOwner
}

// chooseRunning returns the running instances to check on. Every node checks all of them, because only
// the node that a record names can tell that it is not running that attempt.
func (s *scan) chooseRunning(due []backend.Listed, full bool) []backend.Listed {
	f := s.feed
	if s.now < f.checkRunningAt || len(due) == 0 && f.runningOffset == 0 {
		return nil
	}
	if f.runningOffset += len(due); !full {
		f.runningOffset, f.checkRunningAt = 0, s.now+f.task.runner.env.Lease/3
	}
	f.scanBy(f.checkRunningAt)
	return slices.DeleteFunc(slices.Clone(due), func(listed backend.Listed) bool { return !f.free(f.names.ID(listed.Key)) })
}
