package sundial_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/memstore"
)

// A distant store takes a while over each write, and counts them.
type distant struct {
	*memstore.Store
	swaps atomic.Int64
}

func (d *distant) Swap(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error) {
	d.swaps.Add(1)
	time.Sleep(time.Millisecond)
	return d.Store.Swap(ctx, app, writes)
}

// rewrite changes a task's record behind its owner's back.
func rewrite(t *testing.T, store backend.Store, task string, change func(value []byte) []byte) {
	t.Helper()
	key := "task/" + task
	records, err := store.Load(t.Context(), "test", []string{key})
	if err == nil {
		write := backend.Write{Key: key, Old: records[0].Version, New: 1, Value: change(records[0].Value)}
		_, err = store.Swap(t.Context(), "test", []backend.Write{write})
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestOneTasksTroubleLeavesTheRestOfItsBatchAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const count = 1500
		var starts [count]atomic.Int64
		tasks := make([]sundial.Task, count)
		for i := range tasks {
			tasks[i] = sundial.Task{Name: fmt.Sprint("t", i), Every: "10s", Func: func(context.Context) error {
				starts[i].Add(1)
				return nil
			}}
		}
		store := &distant{Store: memstore.New()}
		s, _ := start(t, sundial.Config{Store: store}, tasks...)
		advance(15 * time.Second)

		const taken, damaged = 100, 101
		if _, ok, err := store.TryLock(t.Context(), "test", "task/t100", time.Hour); !ok {
			t.Fatal("the mutex was not free:", err)
		}
		rewrite(t, store, "t101", func([]byte) []byte { return []byte("damaged") })
		rewrite(t, store, "t102", func(value []byte) []byte { return value }) // it only loses a race
		store.swaps.Store(0)
		advance(5200 * time.Millisecond)

		for i := range starts {
			want := int64(2)
			if i == taken || i == damaged {
				want = 1
			}
			if got := starts[i].Load(); got != want {
				t.Errorf("t%d started %d times, want %d", i, got, want)
			}
		}
		if swaps := store.swaps.Load(); swaps > count/10 {
			t.Errorf("%d runs took %d writes", count, swaps)
		}
		if err := s.Health(); err == nil || !strings.Contains(err.Error(), "t101") {
			t.Errorf("health = %v, want the damaged task named", err)
		}
	})
}
