package pipeline

import "time"

// maxWait is how long the first items of a wave wait for the last.
const maxWait = 5 * time.Millisecond

// A Wave is items that are on their way to the stages together, each on its own goroutine. From the
// arrival of the first until that of the last, only full batches are taken. Otherwise a batch would
// split at every stage, and each piece would cost a round trip. A nil Wave holds up nothing.
type Wave[T any] struct {
	pipeline *Pipeline[T]
	awaited  int
	timer    *time.Timer // set once the first has arrived
}

// Wave returns a wave of n items. Each must be passed to [Stage.Add] with it, or else call [Wave.Leave].
func (p *Pipeline[T]) Wave(n int) *Wave[T] {
	if n < 2 {
		return nil
	}
	return &Wave[T]{pipeline: p, awaited: n}
}

// Leave says that one of the items is not to be waited for.
func (w *Wave[T]) Leave() {
	if w == nil {
		return
	}
	w.pipeline.mu.Lock()
	defer w.pipeline.mu.Unlock()
	w.arrive()
	w.pipeline.startWorker()
}

// arrive is called with the pipeline's lock held.
func (w *Wave[T]) arrive() {
	if w == nil || w.awaited == 0 {
		return
	}
	if w.timer == nil {
		w.pipeline.moving++
		w.timer = time.AfterFunc(maxWait, w.giveUp)
	}
	if w.awaited--; w.awaited == 0 {
		w.pipeline.moving--
		w.timer.Stop()
	}
}

func (w *Wave[T]) giveUp() {
	w.pipeline.mu.Lock()
	w.awaited = min(w.awaited, 1)
	w.pipeline.mu.Unlock()
	w.Leave()
}
