package movetest

import (
	"context"
	"errors"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
)

func TestRunOnceDuringAMove(t *testing.T) {
	onFakeTime(t, func(t *testing.T, s scene) {
		s.tasks = append(s.tasks, sundial.Task{Name: "job", Func: func(ctx context.Context) error {
			time.Sleep(15 * time.Second)
			if len(s.ran("tick", "new")) > 0 {
				t.Error("the move did not wait for the run")
			}
			return s.note(ctx)
		}})
		tick := time.Now()
		runOnce := func(store, from backend.Store) error {
			return s.scheduler("job", store, from).RunOnce(s.ctx, "job", tick)
		}
		expectBusy := func(when string, store, from backend.Store) {
			if err := runOnce(store, from); !errors.Is(err, sundial.ErrBusy) {
				t.Errorf("%s: error = %v", when, err)
			}
		}
		s.runOld(s.from.Connect())
		expectBusy("before the move", s.to.Connect(), s.from.Connect())

		result := make(chan error)
		go func() { result <- runOnce(s.from.Connect(), nil) }()
		advance(time.Second)
		s.startNew("new")
		advance(3 * time.Second)
		expectBusy("in the closed store", s.from.Connect(), nil)
		expectBusy("in the new store", s.to.Connect(), nil)
		check(t, <-result)

		advance(time.Minute)
		expectBusy("in the store that was left", s.from.Connect(), nil)
		check(t, runOnce(s.to.Connect(), s.from.Connect()))
		if n := len(s.ran("job", "")); n != 1 {
			t.Errorf("the tick ran %d times", n)
		}
		s.expectMoved()
	})
}
