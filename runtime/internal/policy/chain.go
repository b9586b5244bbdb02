package policy

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
)

// This file links the tasks of a chain. A task that has followers notes in its own record what became of
// each tick. A follower reads those notes, and writes only to its own record: which it has read, and the
// runs that follow from them. So no write spans two records, and a crash repeats or drops no link.

const (
	// A task keeps the verdicts of a month, so that a tick which is run again can still be joined with others.
	verdictAge  = 35 * 24 * hour
	maxVerdicts = 256
	maxLinks    = 2000
)

// A Verdict is what finally became of one tick, or of a stretch that was not run.
type Verdict struct {
	// At is when it was noted. It grows with each verdict.
	At            clock.Millis
	Tick, Through clock.Millis
	Count         int
	Outcome       Outcome
	// Backfill says that an operator asked for the run, and Excused that there was nothing to do.
	Backfill, Excused bool
	// Origin is set with Backfill.
	Origin Origin
}

// An Origin is the verdict with which a tick that was run again entered its chain: the key of its task, and its At.
type Origin struct {
	Key string
	At  clock.Millis
}

// Verdicts are a task's latest verdicts, oldest first.
type Verdicts struct {
	List []Verdict `msg:"1,omitempty"`
	// Dropped is the At of the last one that is no longer in List.
	Dropped clock.Millis `msg:"2,omitempty"`

	Unknown string `msg:"?,omitempty"` // see package codec
}

// Latest returns the At of the last verdict, or zero.
func (v *Verdicts) Latest() Millis {
	if v == nil || len(v.List) == 0 {
		return 0
	}
	return v.List[len(v.List)-1].At
}

// Covers reports whether the tick has a verdict.
func (v *Verdicts) Covers(tick Millis) bool {
	return slices.ContainsFunc(v.upTo(clock.Never), func(verdict Verdict) bool { return verdict.covers(tick) })
}

func (v Verdict) covers(tick Millis) bool { return v.Tick <= tick && tick <= v.Through }

// upTo returns the verdicts up to the one with the given At.
func (v *Verdicts) upTo(at Millis) []Verdict {
	if v == nil {
		return nil
	}
	return v.List[:sort.Search(len(v.List), func(n int) bool { return v.List[n].At > at })]
}

// about returns the tick's last verdict up to the given one. A backfill that failed leaves the one before it standing.
func (v *Verdicts) about(tick, upTo Millis) (Verdict, bool) {
	for _, verdict := range slices.Backward(v.upTo(upTo)) {
		if verdict.covers(tick) && (!verdict.Backfill || verdict.Outcome == Succeeded) {
			return verdict, true
		}
	}
	return Verdict{}, false
}

func (v *Verdicts) succeededOnSchedule(tick, upTo Millis) bool {
	return slices.ContainsFunc(v.upTo(upTo), func(verdict Verdict) bool {
		return verdict.covers(tick) && verdict.Outcome == Succeeded && !verdict.Backfill
	})
}

// An Upstream is a task that another runs after, as this node last saw it.
type Upstream struct {
	Name, Key string
	Verdicts  *Verdicts
	// Ancestors holds the keys of the tasks that it runs after, directly or not.
	Ancestors map[string]bool
}

// willRepeat reports whether the task has yet to act on a tick that was run again, given its last verdict on that tick.
func (u Upstream) willRepeat(origin Origin, last Verdict) bool {
	return (u.Key == origin.Key || u.Ancestors[origin.Key]) && last.Origin.At < origin.At
}

// A Link is a follower's run that is still to start.
type Link struct {
	Tick clock.Millis
	// At is when the last upstream task succeeded.
	At       clock.Millis
	Backfill bool
	Origin   Origin
}

// noteVerdict is given each record that ends a tick.
func (d *decision) noteVerdict(r *Record) {
	var next Verdicts
	if old := d.State.Verdicts; old != nil {
		next = *old
	}
	guest := r.Details().Guest // one that was ahead of the cluster gives the tick its first verdict
	verdict := Verdict{
		At: max(d.now, next.Latest()+1), Tick: r.Tick, Through: max(r.Tick, r.Details().Through), Count: max(r.Details().Count, 1),
		Outcome: r.Outcome, Backfill: r.Trigger == Backfill && (guest == nil || !guest.Ahead), Excused: r.Details().Excused,
	}
	if verdict.Backfill {
		verdict.Origin = *cmp.Or(r.Details().Origin, &Origin{d.Key, verdict.At})
	}
	// A backfill may end before a follower on another node next reads, so its verdicts get room of their own.
	room := maxVerdicts
	for _, kept := range next.List {
		if kept.Backfill && room < maxVerdicts+MaxBackfill {
			room++
		}
	}
	for len(next.List) >= room || len(next.List) > 0 && next.List[0].At < d.now-verdictAge {
		next.Dropped, next.List = next.List[0].At, next.List[1:]
	}
	next.List = append(slices.Clip(next.List), verdict)
	d.State.Verdicts = &next
}

// followUpstreams takes in the verdicts that the follower has not read. A new follower has no backlog.
func (d *decision) followUpstreams() {
	for _, upstream := range d.Upstreams {
		if _, known := d.instance.Followed[upstream.Key]; !known {
			d.setFollowed(upstream, d.now-1)
		}
	}
	if slices.ContainsFunc(d.Upstreams, d.behindOn) {
		return
	}
	for n, upstream := range d.Upstreams {
		verdicts, read := upstream.Verdicts, d.instance.Followed[upstream.Key]
		if verdicts.Latest() <= read {
			continue
		}
		if read < verdicts.Dropped {
			d.recordUnread(verdicts.List[0].Tick)
		}
		for _, verdict := range verdicts.List {
			if verdict.At > read && len(d.instance.Links) < maxLinks {
				d.setFollowed(upstream, verdict.At)
				d.follow(n, verdict)
			}
		}
	}
}

// behindOn reports whether another node has read a verdict that this one has not seen. Without it, this
// one would misjudge the verdicts of the other upstream tasks.
func (d *decision) behindOn(upstream Upstream) bool {
	read := d.instance.Followed[upstream.Key]
	return read >= d.instance.Since && upstream.Verdicts.Latest() < read
}

func (d *decision) setFollowed(upstream Upstream, at Millis) {
	followed := make(map[string]Millis, len(d.Upstreams))
	maps.Copy(followed, d.instance.Followed)
	followed[upstream.Key], d.instance.Followed, d.Changed = at, followed, true
}

// recordUnread accounts for the ticks whose verdicts were dropped before the follower could read them.
func (d *decision) recordUnread(before Millis) {
	root, after := d.rootTicks(), d.instance.Cursor
	for _, link := range d.instance.Links {
		after = max(after, link.Tick)
	}
	if count, last := root.count(after, before-1); count > 0 {
		d.recordStretch(Missed, root.next(after), last, count, fellBehind)
		d.instance.Cursor = last
	}
}

// follow acts on one verdict of the nth upstream task. A tick is decided by the first verdict that is no
// success, or else by the last to be read.
func (d *decision) follow(n int, verdict Verdict) {
	switch {
	case verdict.Outcome == Succeeded:
		d.link(n, verdict)
	case !verdict.Backfill: // otherwise the tick has a record already
		d.excusing = verdict.Excused
		for _, part := range d.undecided(n, verdict) {
			d.recordStretch(Skipped, part.Tick, part.Through, part.Count, upstreamFailed+d.Upstreams[n].Name+" ("+verdict.Outcome.String()+")")
		}
		d.excusing, d.instance.Cursor = false, max(d.instance.Cursor, verdict.Through)
	}
}

// link adds a run for a tick that has succeeded in the nth upstream task, if it has in all the others.
func (d *decision) link(n int, verdict Verdict) {
	link := Link{Tick: verdict.Tick, At: verdict.At, Backfill: verdict.Backfill, Origin: verdict.Origin}
	for m, other := range d.Upstreams {
		if m == n {
			continue
		}
		earlier, read := other.Verdicts.about(verdict.Tick, d.instance.Followed[other.Key])
		if !read && verdict.Backfill && other.Verdicts != nil && verdict.Tick <= other.Verdicts.Dropped {
			d.recordStretch(Skipped, verdict.Tick, verdict.Tick, 1, upstreamUnknown+other.Name)
		}
		if earlier.Outcome != Succeeded || other.willRepeat(verdict.Origin, earlier) { // that one has decided it, or its verdict is still to come
			return
		}
		if !link.Backfill && !other.Verdicts.succeededOnSchedule(link.Tick, earlier.At) {
			if d.Upstreams[n].willRepeat(earlier.Origin, verdict) {
				return
			}
			link.Backfill, link.Origin = true, earlier.Origin
		}
	}
	d.instance.Links = append(slices.Clip(d.instance.Links), link)
}

// undecided returns the parts of the nth upstream task's verdict that no other task's failure has been recorded for.
func (d *decision) undecided(n int, verdict Verdict) []Verdict {
	parts := []Verdict{verdict}
	for m, other := range d.Upstreams {
		for _, earlier := range other.Verdicts.upTo(d.instance.Followed[other.Key]) {
			if m != n && earlier.Outcome != Succeeded && !earlier.Backfill && earlier.Tick <= verdict.Through && verdict.Tick <= earlier.Through {
				parts = without(parts, earlier, d.rootTicks())
			}
		}
	}
	return parts
}

// without takes one verdict's ticks out of others.
func without(parts []Verdict, cut Verdict, root ticks) (left []Verdict) {
	keep := func(after, through Millis) {
		if count, last := root.count(after, through); count > 0 {
			left = append(left, Verdict{Tick: root.next(after), Through: last, Count: count})
		}
	}
	for _, part := range parts {
		keep(part.Tick-1, min(part.Through, cut.Tick-1))
		keep(max(part.Tick-1, cut.Through), part.Through)
	}
	return left
}

// takeLink returns the follower's next run, if it has one. A link waits however long it must, unless the task sets within.
func (d *decision) takeLink() (_ Record, due bool) {
	for len(d.instance.Links) > 0 {
		n := max(0, slices.IndexFunc(d.instance.Links, func(link Link) bool { return !link.Backfill })) // a scheduled tick goes first
		link := d.instance.Links[n]
		d.instance.Links, d.instance.Cursor, d.Changed = slices.Concat(d.instance.Links[:n], d.instance.Links[n+1:]), max(d.instance.Cursor, link.Tick), true
		switch pause := cmp.Or(d.pauseNow(), d.pauseAt(link.At)); {
		case d.linkTaken(link):
		case link.At <= d.App.UnknownThrough(d.now):
			d.recordStretch(Missed, link.Tick, link.Tick, 1, mayHaveRun)
		case pause != nil:
			d.recordStretch(Paused, link.Tick, link.Tick, 1, pause.describe())
		case d.Within != 0 && d.now-link.At > d.Within:
			d.recordStretch(Missed, link.Tick, link.Tick, 1, d.whyTooLate(link.Tick))
		case d.excepts(link.Tick):
			d.recordExcepted(link.Tick, link.Tick, 1)
		case link.Backfill:
			return Record{Tick: link.Tick, Trigger: Backfill, Attempt: 1, Detail: &Detail{Origin: &link.Origin}}, true
		default:
			return Record{Tick: link.Tick, Trigger: OnSchedule, Attempt: 1}, true
		}
	}
	return Record{}, false
}

// rootTicks returns the ticks that the task's runs are for: its own or, for a follower, those of its chain.
func (d *decision) rootTicks() ticks {
	if len(d.After) == 0 {
		return d.ticks
	}
	return ticks{schedule: d.Schedules.Get(d.Root)}
}
