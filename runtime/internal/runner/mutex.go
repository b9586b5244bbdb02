package runner

import (
	"context"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/mutexes"
)

// This file gets a turn its mutex, and frees or keeps that afterwards. policy/mutex.go has the rules.

// takeMutex takes a mutex that the policy allows, and creates the attempt. It reports false if none is free.
func (r *Runner) takeMutex(i *Instance) bool {
	if i.ID != "" { // it belongs to this node
		if i.Task.LocalMutex.TryLock() {
			i.attempt = newAttempt(i)
		}
		return i.attempt != nil
	}
	switch i.held = (mutexes.Held{Own: i.record.Key()}); {
	case i.PerID == "" && r.keeper.TakeOwn(&i.held):
		i.attempt = newAttempt(i)
	default:
		choice := i.mayTake
		if i.held.Spare = choice.Named; choice.Own || choice.Named != "" {
			i.await(i.toLock)
		}
		if i.attempt == nil && choice.Spare {
			r.takeSpare(i)
		}
	}
	return i.attempt != nil
}

func (r *Runner) takeSpare(i *Instance) {
	if r.keeper.TakeSpare(&i.held) {
		i.attempt = newAttempt(i)
	} else {
		i.await(i.toLock)
	}
}

// lock gives an attempt to each instance whose mutex it can take.
func (r *Runner) lock(batch []*Instance) {
	names := make([]string, len(batch))
	for n, i := range batch {
		names[n] = i.held.Name()
	}
	for n, lock := range r.member.Locker().TryLockAll(names) {
		i := batch[n]
		if lock != nil {
			i.held.Hold(r.member.Locker(), lock)
			i.attempt = newAttempt(i)
			if open := i.stored().Run; open != nil {
				i.attempt.lockedBeside = open.Fence
				i.record.Invalidate() // that run has most likely ended, now that its mutex is free
			}
		}
		i.resume()
	}
}

// releaseMutex ends the attempt, and keeps or frees its mutex.
func (r *Runner) releaseMutex(i *Instance) {
	a := i.attempt
	keep := a.keepMutex && a.heldMutexThroughout()
	a.end()
	if i.attempt = nil; !a.watched {
		i.Task.LocalMutex.Unlock()
		return
	}
	if keep {
		i.leaveWave()
		r.keeper.Keep(&i.held, (i.nextTick - r.env.Clock.Now()).Duration())
	}
	if !i.held.Empty() {
		i.await(i.toUnlock)
	}
	i.held = mutexes.Held{}
}

func (r *Runner) unlock(batch []*Instance) {
	locks := make([]backend.Lock, 0, len(batch))
	for _, i := range batch {
		locks = i.held.AppendLocks(locks)
	}
	r.member.Locker().UnlockAll(locks, r.stopped)
	for _, i := range batch {
		i.resume()
	}
}

// freeKeptMutexes holds up a shutdown for at most a second, since those mutexes block nobody.
func (r *Runner) freeKeptMutexes() {
	r.busy.Add(1)
	go func() {
		defer r.workDone()
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		r.keeper.Close(ctx)
	}()
}
