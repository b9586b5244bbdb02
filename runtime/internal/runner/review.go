package runner

import (
	"context"
	"slices"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

// reviewer is a feed's progress in giving every instance a turn. The task's owner does that when something
// has changed that their listings depend on, such as the default schedule. It uses only slots that are free.
type reviewer struct {
	listedBy string   // what the review is for, or "" while there is none
	after    string   // the last id that was read
	unseen   []string // ids that were read and have not had their turn
}

func (f *feed) review(ctx context.Context) error {
	plan, state := f.task.Plan(), f.task.record.State()
	wanted := plan.ListedBy(&state)
	if !f.task.Owned() || plan.Per == "" || wanted == state.ListedBy {
		f.reviewer = reviewer{}
		return nil
	}
	if wanted != f.listedBy {
		f.reviewer = reviewer{listedBy: wanted}
	}
	f.unseen = append(f.unseen, f.takeUndecided()...)
	if len(f.unseen) == 0 {
		ids, err := f.feeder.index.IDs(ctx, f.names, "", f.after, backend.MaxBatch)
		switch {
		case err != nil:
			return err
		case len(ids) == 0:
			return f.endReview()
		}
		f.unseen, f.after = ids, ids[len(ids)-1]
	}
	for len(f.unseen) > 0 && len(f.queue) == 0 && f.start(f.unseen[0], nil, true) {
		f.unseen = f.unseen[1:]
	}
	if len(f.unseen) == 0 {
		f.feeder.woken.Raise()
	}
	return nil
}

// endReview notes in the task's record that the review is done, once its last turns have decided.
func (f *feed) endReview() error {
	if f.reviewing() {
		return nil
	}
	_, err := f.task.Update(nil, func(state *policy.State) policy.Step {
		step := policy.Step{State: *state, Changed: state.ListedBy != f.listedBy}
		step.State.Name, step.State.ListedBy = f.task.Definition.Name, f.listedBy
		return step
	})
	return err
}

// reviewing reports whether a turn that the review began is under way, or has to be repeated.
func (f *feed) reviewing() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, i := range f.active {
		if i.reviewed && i.running.Load() == nil {
			return true
		}
	}
	return len(f.undecided) > 0
}

// takeUndecided returns the instances whose turn in the review came to no decision, and that have rested since.
func (f *feed) takeUndecided() (ids []string) {
	now := f.now()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.undecided = slices.DeleteFunc(f.undecided, func(id string) bool {
		if f.resting[id] > now {
			return false
		}
		ids = append(ids, id)
		return true
	})
	return ids
}
