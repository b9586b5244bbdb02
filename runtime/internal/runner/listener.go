package runner

import (
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/membership"
)

// This file is the runner's answer to what heartbeats find.

// ViewChanged implements [membership.Listener].
func (r *Runner) ViewChanged(before, after *membership.View) { r.place(r.Instances(), before, after) }

// place works out what this node has to do with each instance, and wakes those that the change concerns.
func (r *Runner) place(instances []*Instance, before, after *membership.View) {
	roster, self := after.Roster, after.Roster.Node(r.env.ID)
	for _, i := range withOwn(instances) {
		if i.removed.Load() {
			continue
		}
		concerned := before == nil || after.App != before.App || i.FollowsRoster()
		if def := roster.Definition(i.Definition.Key); def != nil {
			was := i.deciding.Swap(def)
			concerned = concerned || was.Schedule != def.Schedule || was.OffByDefault != def.OffByDefault
		}
		owner, delayedUntil := i.Owner(roster), clock.Millis(0)
		if owner == nil && self != nil {
			if delayedUntil = roster.InitialDelayEnd(self, i.Definition.Key); roster.RoleMissing(i.Definition.Key) {
				delayedUntil = clock.Never
			}
		}
		owned := owner != nil && owner == self
		successor := !owned && i.IsSuccessor(roster, r.env.ID)
		standsIn := successor || delayedUntil != 0
		if before != nil && (owned && !i.Owned() || standsIn) {
			i.record.Invalidate() // another node has been writing
		}
		off := i.task != nil && self != nil && roster.LeavesToOthers(self, i.Definition.Key)
		i.off.Store(off)
		i.successor.Store(successor)
		i.delayedUntil.Store(int64(delayedUntil))
		upstreamLeft := i.Definition.HasFollowers && i.Owned() && !owned // it must be polled from now on; see tellFollowers
		newlyOwned := r.setOwned(i, owned)
		if newlyOwned {
			i.chain.wakeUpstreams()
		}
		if i.record.Stale() || standsIn || off || newlyOwned || upstreamLeft || concerned && (owned || i.running.Load() != nil) {
			i.Wake()
		}
	}
}

// setOwned reports whether the instance has just become this node's.
func (r *Runner) setOwned(i *Instance, owned bool) bool {
	was := i.owned.Swap(owned)
	switch {
	case i.own != nil: // the node's own instance is what counts
	case owned && !was:
		r.owned.Add(1)
	case was && !owned:
		r.owned.Add(-1)
	}
	return owned && !was
}

// ViewFresh implements [membership.Listener].
func (r *Runner) ViewFresh() {
	for _, i := range withOwn(r.Instances()) {
		if i.Owned() || i.successor.Load() || i.off.Load() || i.delayedUntil.Load() != 0 {
			i.Wake()
		}
	}
}

// Beat implements [membership.Listener].
func (r *Runner) Beat() { r.feeder.rescan() }

// Reload implements [membership.Listener].
func (r *Runner) Reload(key, id string) {
	i := r.Instance(key)
	if i != nil && id != "" {
		i = i.feed.instance(id)
	}
	if i == nil {
		return
	}
	if i.reload(); i.Definition.Shards > 0 && id == "" { // its run may have been cancelled, and with that its shards
		for _, shard := range i.feed.appendActive(nil) {
			shard.reload()
		}
	}
}

// ReloadAll implements [membership.Listener].
func (r *Runner) ReloadAll() {
	for _, i := range r.withBooked() {
		i.reload()
	}
}

// ClockMoved implements [membership.Listener].
func (r *Runner) ClockMoved() { r.table.Rearm() }

// Load implements [membership.Listener].
func (r *Runner) Load() (owned, running int) { return int(r.owned.Load()), int(r.running.Load()) }

// Full implements [membership.Listener].
func (r *Runner) Full() bool { return r.places.isFull() }

// NextWork implements [membership.Listener].
func (r *Runner) NextWork() clock.Millis {
	if next := min(r.table.Earliest(), r.feeder.nextRound()); r.busy.Load() == 0 {
		return next
	}
	return 0
}
