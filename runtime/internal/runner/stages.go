package runner

import (
	"github.com/sundial-cron/sundial/runtime/internal/pipeline"
	"github.com/sundial-cron/sundial/runtime/internal/records"
)

const (
	// batchSize is how many instances go through a stage together. More would save round trips,
	// but would no longer fit in the processor's cache.
	batchSize = 256
	// maxInFlight is how many instances may wait for a server before no more are taken up. It lets
	// one batch be worked on while another travels.
	maxInFlight = 2 * batchSize
)

type (
	stage = pipeline.Stage[*Instance]
	wave  = pipeline.Wave[*Instance]
)

// stages holds the instances that wait for each step of a turn.
type stages struct {
	records                                                *records.Cache
	pipeline                                               *pipeline.Pipeline[*Instance]
	toLook, toLock, toClaim, toConfirm, toRecord, toUnlock *stage
}

func (r *Runner) newStages(cache *records.Cache) *stages {
	p, mutexes := pipeline.New[*Instance](maxInFlight), r.member.Locker().BatchSize(batchSize)
	newStage := func(size int, do func([]*Instance)) *stage {
		return p.Stage(size, func(batch []*Instance) {
			together := p.Wave(len(batch))
			for _, i := range batch {
				i.wave = together
			}
			do(batch)
		})
	}
	return &stages{
		records: cache, pipeline: p,
		// These are in order of urgency: starts go ahead of outcomes.
		toConfirm: newStage(batchSize, r.confirm),
		toClaim:   newStage(batchSize, r.claim),
		toLock:    newStage(mutexes, r.lock),
		toLook:    newStage(batchSize, r.look),
		toUnlock:  newStage(mutexes, r.unlock),
		toRecord:  newStage(batchSize, r.record),
	}
}

// await hands the instance to a stage, and returns when that calls resume.
func (i *Instance) await(s *stage) {
	if i.stageDone == nil {
		i.stageDone = make(chan struct{}, 1)
	}
	s.Add(i, i.takeWave())
	<-i.stageDone
}

func (i *Instance) resume() { i.stageDone <- struct{}{} }

// leaveWave is called before anything that may take long, so that the instances from the same batch do not wait for this one.
func (i *Instance) leaveWave() { i.takeWave().Leave() }

func (i *Instance) takeWave() (w *wave) {
	w, i.wave = i.wave, nil
	return w
}
