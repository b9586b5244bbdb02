package sundial_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	rewriteRecord(t, store, "task/"+task, change)
}

func rewriteRecord(t *testing.T, store backend.Store, key string, change func(value []byte) []byte) {
	t.Helper()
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
		store := &distant{Store: memstore.New()}
		s, _ := start(t, sundial.Config{Store: store}, counting(starts[:], "10s")...)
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

// A picky back end has a fault for all that concerns the task t15, once it is set.
type picky struct {
	*memstore.Store
	call  string
	fault atomic.Pointer[func() error]
}

func (p *picky) meet(call string, keys ...string) error {
	if fault := p.fault.Load(); fault != nil && call == p.call && slices.Contains(keys, "task/t15") {
		return (*fault)()
	}
	return nil
}

func (p *picky) Load(ctx context.Context, app string, keys []string) ([]backend.Record, error) {
	if err := p.meet("Load", keys...); err != nil {
		return nil, err
	}
	return p.Store.Load(ctx, app, keys)
}

func (p *picky) Swap(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error) {
	for _, write := range writes {
		if err := p.meet("Swap", write.Key); err != nil {
			return nil, err
		}
	}
	return p.Store.Swap(ctx, app, writes)
}

func (p *picky) TryLock(ctx context.Context, app, name string, ttl time.Duration) (backend.Lock, bool, error) {
	if err := p.meet("TryLock", name); err != nil {
		return nil, false, err
	}
	lock, ok, err := p.Store.TryLock(ctx, app, name, ttl)
	return pickyLock{lock, p, name}, ok, err
}

type pickyLock struct {
	backend.Lock
	picky *picky
	name  string
}

func (l pickyLock) Unlock(ctx context.Context) error {
	return errors.Join(l.picky.meet("Unlock", l.name), l.Lock.Unlock(ctx))
}

func (l pickyLock) Extend(ctx context.Context) (bool, error) {
	if err := l.picky.meet("Extend", l.name); err != nil {
		return false, err
	}
	return l.Lock.Extend(ctx)
}

func TestACallThatFailsOrDragsForOneTaskHoldsUpNoOther(t *testing.T) {
	refuse := func() error { return errors.New("no") }
	drag := func() error { return working(7 * time.Second)(context.Background()) }
	for call, fault := range map[string]func() error{"Load": refuse, "Swap": refuse, "TryLock": drag, "Unlock": drag, "Extend": drag} {
		t.Run(call, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var starts [20]atomic.Int64
				store := &picky{Store: memstore.New(), call: call}
				config := sundial.Config{Store: store}
				if call == "Unlock" {
					config.Lease = 8 * time.Second // too short for a mutex to be kept until the next tick
				}
				if call != "Load" && call != "Swap" {
					config.Locker = struct{ backend.Locker }{store} // one that takes no batches
				}
				s, _ := start(t, config, counting(starts[:], "3s")...)
				advance(time.Second)
				store.fault.Store(&fault)
				sundial.ReloadAll(s)
				advance(28 * time.Second)
				for i := range starts {
					if got := starts[i].Load(); got != 9 && i != 15 {
						t.Errorf("t%d started %d times, want 9", i, got)
					}
				}
				troubled := starts[15].Load()
				store.fault.Store(nil)
				if advance(time.Minute); troubled >= 9 || starts[15].Load() < troubled+15 {
					t.Errorf("t15 started %d times with the fault, and %d in all", troubled, starts[15].Load())
				}
			})
		})
	}
}

// counting returns tasks that count their starts.
func counting(starts []atomic.Int64, every string) []sundial.Task {
	tasks := make([]sundial.Task, len(starts))
	for i := range tasks {
		tasks[i] = sundial.Task{Name: fmt.Sprint("t", i), Every: every, Func: func(context.Context) error {
			starts[i].Add(1)
			return nil
		}}
	}
	return tasks
}

func TestAReportThatTheStoreRefusesHoldsUpNoOtherOutcome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var starts [20]atomic.Int64
		tasks := counting(starts[:], "5s")
		for i := range tasks {
			tasks[i].Around = []sundial.Advice{func(ctx context.Context, next func(context.Context) error) error {
				sundial.RunFrom(ctx).Progress(1, 2, "half way")
				time.Sleep(3 * time.Second)
				return next(ctx)
			}}
		}
		store := &picky{Store: memstore.New(), call: "Swap"}
		start(t, sundial.Config{Store: store}, tasks...)
		advance(5500 * time.Millisecond)
		store.fault.Store(new(func() error { return errors.New("no") }))
		advance(24 * time.Second)
		for i := range starts {
			if got := starts[i].Load(); got != 5 && i != 15 {
				t.Errorf("t%d ran %d times, want 5", i, got)
			}
		}
		store.fault.Store(nil)
	})
}
