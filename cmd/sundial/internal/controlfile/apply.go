package controlfile

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sundial-cron/sundial/runtime/admin"
)

// parallelEdits is how many edits are under way at once.
const parallelEdits = 8

// Apply makes the edits of a plan, which was made at now on the store's clock. Those of one action go out
// together, and end before the next action begins. Once an edit has failed it starts no more.
// Each edit is refused if somebody has made another since the plan, so a pause made meanwhile is not lifted.
func (f File) Apply(ctx context.Context, client *admin.Client, plan []Change, now time.Time) error {
	began, versions := time.Now(), map[string]int64{}
	var done atomic.Int64
	for _, action := range order {
		edits, failed := errgroup.WithContext(ctx) // a failure does not cancel the others, so the count is exact
		edits.SetLimit(parallelEdits)
		for _, c := range plan {
			if c.Action != action || !c.Edits() {
				continue
			}
			edit := admin.Edit{Version: cmp.Or(versions[c.Task], c.version), Reason: f.reason(c.Reason)}
			// The answer's own version could include an edit that somebody made just after this one.
			versions[c.Task] = edit.Version + 1
			edits.Go(func() error {
				err := failed.Err()
				if err == nil {
					err = c.make(ctx, client, now.Add(time.Since(began)), edit)
				}
				if err != nil {
					return fmt.Errorf("%s %s: %w", c.Action, cmp.Or(c.Task, f.App), err)
				}
				done.Add(1)
				return nil
			})
		}
		if err := edits.Wait(); err != nil {
			return fmt.Errorf("after %d of the file's edits, %w", done.Load(), err)
		}
	}
	return nil
}

func (c Change) make(ctx context.Context, client *admin.Client, now time.Time, edit admin.Edit) (err error) {
	var length time.Duration
	if !c.Until.IsZero() {
		length = max(time.Second, c.Until.Sub(now).Round(time.Second))
	}
	switch {
	case c.Task == "" && c.Action == DoPause:
		_, err = client.PauseAll(ctx, length, edit)
	case c.Task == "":
		_, err = client.ResumeAll(ctx, edit)
	case c.Action == DoPause:
		_, err = client.Pause(ctx, c.Task, length, edit)
	case c.Action == DoSchedule:
		_, err = client.Override(ctx, c.Task, c.Schedule, edit)
	case c.Action == DoReset:
		_, err = client.Reset(ctx, c.Task, edit)
	default:
		_, err = client.Resume(ctx, c.Task, edit)
	}
	return err
}
