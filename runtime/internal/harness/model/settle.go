package model

import (
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// settle ends all trouble, and wants each instance to finish what it owes and to start a tick again.
func (w *world) settle() {
	const patience = 400 * second // the longest reservation, a suspension, retries and a few holidays
	w.calm = true
	w.note("all", "is calm")
	for _, n := range w.nodes {
		n.cutOff = false
	}
	if !slices.ContainsFunc(w.nodes, func(n *node) bool { return n.hasRole }) {
		w.startNode()
	}
	since, unsettled := w.now, slices.Clone(w.instances)
	for len(unsettled) > 0 && w.result.Broken == "" {
		progress := w.progress
		if w.now > since+patience {
			w.violate(Resumes, "%s has not settled since %d", unsettled[0].name, since-origin)
		}
		for _, n := range w.nodes {
			w.beat(n)
		}
		for _, i := range w.instances {
			if w.stored(i).Control.PauseNow(w.now) != nil { // a node may restore one at any time
				w.resume(i)
			}
			for _, n := range w.nodes {
				w.completeTurn(n.turns[i.index])
			}
		}
		unsettled = slices.DeleteFunc(unsettled, func(i *instance) bool { return w.settled(i, since) })
		if w.progress == progress {
			w.advance(lease / 2)
		} else {
			w.advance(second / 4) // or a backlog would grow as fast as it is run
		}
	}
}

func (w *world) settled(i *instance, since millis) bool {
	if i.def.OnEach {
		return w.settledOnEach(i, since)
	}
	if i.def.Per != "" && w.settledBooking(i) {
		return true
	}
	if i.def.Per != "" && i.lastTerms().oneOff() && w.store.losses == 0 {
		return false
	}
	return i.lastTickStarted > since && w.caughtUp(i, since) && (len(i.toBackfill) == 0 || w.store.losses > 0)
}

// completeTurn takes steps until the node has looked at a fresh copy, and has done what it found to do.
// A run that waits for its shards gets one round of them.
func (w *world) completeTurn(t *turn) {
	for n := 0; n < 2 || t.phase != looking || t.unanswered != nil || t.waits; n++ {
		if t.phase == running && t.gatherer == nil {
			w.finish(t, policy.Succeeded)
		} else if t.phase == running {
			for range 2 + len(t.instance.shards) {
				if t.phase == running {
					w.gather(t)
				}
			}
			if t.phase == running {
				return
			}
		}
		w.step(t)
	}
}
