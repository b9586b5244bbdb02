package runner

import (
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
)

// blocked is what an owner remembers while it cannot start an instance.
type blocked struct {
	lastPause time.Duration
	// refusedSince is when the mutex was first refused with no run open.
	refusedSince clock.Millis
	// freeSince is when the mutex was first seen free while the run with this fence was open.
	freeSince clock.Millis
	fence     int64
}

// tryAgainSoon follows a mutex that was refused. That proves nothing about the tick, which stays
// due until the record shows a claim.
func (r *Runner) tryAgainSoon(i *Instance) {
	i.leaveWave()
	now, b := r.env.Clock.Now(), &i.blocked
	switch open := i.stored().Run; {
	case b.refusedSince == 0 || open != nil && open.Outcome == policy.Running:
		b.refusedSince = now
	case now-b.refusedSince > 2*r.env.Lease:
		step, _ := i.Update(r.draining, policy.MarkOverdue)
		r.announce(i, &step)
	}
	b.fence = 0 // the open run may have taken its mutex again
	i.record.Invalidate()
	b.lastPause = wait.Backoff(b.lastPause)
	i.wake = now + clock.Of(b.lastPause)
}

// mutexFreeFor returns how long the open run has been known to be without its mutex.
func (b *blocked) mutexFreeFor(open *policy.Record, now clock.Millis) clock.Millis {
	if open.Fence != b.fence || now < b.freeSince {
		b.fence, b.freeSince = open.Fence, now
	}
	return now - b.freeSince
}
