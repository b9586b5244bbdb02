// Package control makes operators' edits. Each is one compare-and-swap of a record together with
// its audit entry, which is also how nodes learn of it. It needs no running node, and keeps no state.
package control

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/inspect"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
)

const (
	maxActorBytes  = 256
	maxReasonBytes = 1024
)

// An Editor edits one app.
type Editor struct {
	inspect.Finder
	// DefaultActor is credited with edits that name nobody.
	DefaultActor string
	// Mirror is told of each change of a task's control before that is written.
	Mirror Mirror
	// Edited is called after each edit.
	Edited func()
}

// A Mirror keeps a second copy of tasks' controls.
type Mirror interface {
	// Write copies the change from before to the task's control, which it may annotate.
	// edit is the same for each try of one edit. It may return [ErrAgain].
	Write(ctx context.Context, task *inspect.Task, before *policy.Control, edit int64) error
	// Import returns [ErrAgain] if the copy had a change that the task's control lacked.
	Import(ctx context.Context, task *inspect.Task, edit int64) error
}

// ErrAgain asks for the edit to be made again, from the task's record as it is then.
var ErrAgain = errors.New("try again")

// An Edit is a sundial.Edit.
type Edit struct {
	Actor, Reason string
	Version       int64
}

func (ed Editor) tidy(e Edit) (Edit, error) {
	e.Actor, e.Reason = cmp.Or(strings.TrimSpace(e.Actor), ed.DefaultActor), strings.TrimSpace(e.Reason)
	switch {
	case len(e.Actor) > maxActorBytes:
		return e, refusal.Invalid("the actor has %d bytes; the limit is %d", len(e.Actor), maxActorBytes)
	case len(e.Reason) > maxReasonBytes:
		return e, refusal.Invalid("the reason has %d bytes; the limit is %d", len(e.Reason), maxReasonBytes)
	}
	return e, nil
}

func (e Edit) checkVersion(control *policy.Control) error {
	if e.Version != 0 && e.Version != control.PublicVersion() {
		return refusal.Stale("somebody else has made a change: it is at version %d, not %d", control.PublicVersion(), e.Version)
	}
	return nil
}

// A taskEdit is a change to a task that is under way. Its function alters State and may set detail.
type taskEdit struct {
	*inspect.Task
	Edit
	detail string
	args   []byte
	write  *backend.Write
}

// setControl returns storage.ErrUnchanged if the task has that control already.
func (t *taskEdit) setControl(control *policy.Control) error {
	if control == t.State.Control {
		return storage.ErrUnchanged
	}
	t.State.Control = control
	return nil
}

// editInstances applies change to the state with the instances of all nodes.
func (t *taskEdit) editInstances(change func(policy.State) (policy.State, error)) (err error) {
	t.State, err = policy.EditNodes(t.State, t.Nodes, t.Now, change)
	return err
}

// editTask applies change to a task's record, and writes it with its audit entry.
// change may be called again after a lost race. It returns storage.ErrUnchanged if there is nothing to do.
func (ed Editor) editTask(ctx context.Context, name, action string, e Edit, change func(*taskEdit) error) error {
	e, err := ed.tidy(e)
	if err != nil {
		return err
	}
	checked := time.Now()
	task, err := ed.One(ctx, name)
	if err != nil {
		return err
	}
	if task.AppDamage != nil { // without the renames, the name may lead to the wrong record
		return task.AppDamage
	}
	defer ed.Edited()
	id, began, read := storage.NewVersion(), time.Now(), task.Now
	try := func(state *policy.State, damage error, write *backend.Write) error {
		if damage != nil && action != "repair" && action != "forget" {
			return damage
		}
		if state.Edit == id { // it was written, but the answer was lost
			return storage.ErrUnchanged
		}
		if err := e.checkVersion(state.Control); err != nil {
			return err
		}
		task.State, task.Damage = *state, damage
		edit := taskEdit{Task: task, Edit: e, write: write}
		if err := change(&edit); errors.Is(err, storage.ErrUnchanged) {
			return cmp.Or(ed.Mirror.Import(ctx, task, id), err) // the edit may undo a change that is not known yet
		} else if err != nil {
			return err
		}
		if task.State.Control.PublicVersion() != state.Control.PublicVersion() {
			if err := ed.Mirror.Write(ctx, task, state.Control, id); err != nil {
				return err
			}
		}
		*state = task.State
		state.Name, state.Edit = task.Plan.Name, id
		write.Event = policy.AuditEntry{
			At: task.Now, Actor: e.Actor, Action: action, Key: task.Plan.Key, Task: task.Plan.Name, Detail: edit.detail, Reason: e.Reason,
			Args: string(edit.args),
		}.Encode()
		return nil
	}
	for {
		if err := ed.Store.EditTask(ctx, task.Plan.Key, try); err == nil {
			return ed.Store.Confirm(ctx, checked)
		} else if !errors.Is(err, ErrAgain) {
			return err
		}
		task.Now = read + clock.Of(time.Since(began))
	}
}

// An appEdit is a change to the app's record that is under way.
type appEdit struct {
	*policy.App
	Edit
	now    clock.Millis
	detail string
	damage error
}

// editApp is editTask for the app's own record.
func (ed Editor) editApp(ctx context.Context, action string, e Edit, change func(*appEdit) error) error {
	e, err := ed.tidy(e)
	if err != nil {
		return err
	}
	pulse, err := ed.Store.Sync(ctx, backend.Beat{})
	if err != nil {
		return err
	}
	defer ed.Edited()
	id, now := storage.NewVersion(), clock.At(pulse.Now)
	_, err = ed.Store.EditAnyApp(ctx, func(app *policy.App, damage error, write *backend.Write) error {
		if damage != nil && action != "repair" {
			return damage
		}
		if app.Edit == id {
			return storage.ErrUnchanged
		}
		if err := ed.Store.Usable(app); err != nil && damage == nil {
			return err
		}
		before, edit := app.Control, appEdit{App: app, Edit: e, now: now, damage: damage}
		if err := change(&edit); err != nil {
			return err
		}
		app.Edit = id
		write.Event = policy.AuditEntry{At: now, Actor: e.Actor, Action: action, Detail: edit.detail, Reason: e.Reason}.Encode()
		return e.checkVersion(before)
	})
	return err
}
