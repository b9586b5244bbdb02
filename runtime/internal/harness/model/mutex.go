package model

import (
	"strconv"
)

// This file is runner/mutex.go and package mutexes.

func (w *world) mutex(t *turn) *mutex {
	switch {
	case t.instance.def.OnEach:
		return &t.local
	case t.spare == "":
		return &w.store.mutexes[t.instance.index]
	case w.store.spares[t.spare] == nil:
		set(&w.store.spares, t.spare, &mutex{})
	}
	return w.store.spares[t.spare]
}

func (w *world) lock(t *turn) {
	if w.beat(t.node); !w.takeMutex(t) {
		w.note(t.node.id, "is refused the mutex")
		t.stale, t.freeOf = true, 0
		w.endTurn(t)
		return
	}
	w.note(t.node.id, "locks")
	t.phase, t.cancelled, t.lockedBeside, t.keeps = claiming, 0, 0, false
	if t.instance.def.OnEach {
		t.mutexUntil = never
	}
	w.watch(t)
	if open := new(t.cached.read()).Instance(t.instance.nodeID).Run; open != nil {
		t.stale, t.lockedBeside = true, open.Fence
	}
}

func (w *world) takeMutex(t *turn) bool {
	choice := t.mayTake
	t.spare, t.mutexUntil = choice.Named, w.now+lease
	switch {
	case t.keptUntil > w.now+lease*2/3: // the store may have dropped it meanwhile
		w.note(t.node.id, "has kept the mutex")
		t.spare, t.mutexUntil, t.keptUntil = "", t.keptUntil, 0
		return true
	case (choice.Own || choice.Named != "") && w.mutex(t).lock(t, w.now):
		return true
	case !choice.Spare:
		return false
	}
	w.note(t.node.id, "takes a spare")
	t.spare = strconv.FormatInt(w.store.newVersion(), 10)
	return w.mutex(t).lock(t, w.now)
}

func (w *world) unlock(t *turn) {
	if t.keeps && t.spare == "" {
		t.keptUntil = t.mutexUntil
		return
	}
	w.mutex(t).unlock(t, w.now)
	w.store.mutexes[t.instance.index].unlock(t, w.now)
}

func (w *world) renewMutex(t *turn) {
	if t.phase < claiming || t.instance.def.OnEach {
		return
	}
	if t.spare != "" {
		w.store.mutexes[t.instance.index].lock(t, w.now)
	}
	if m := w.mutex(t); (m.heldBy(t, w.now) || w.now < t.reservedUntil) && m.lock(t, w.now) {
		t.mutexUntil = w.now + lease
		return
	}
	t.mutexUntil = 0
	w.watch(t)
}
