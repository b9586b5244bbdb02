package client_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/memstore"
	"github.com/sundial-cron/sundial/runtime/internal/client"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
)

const latency = time.Millisecond

var orders = client.Task{Name: "orders"}

// A distant store counts its calls, each of which takes a while.
type distant struct {
	backend.Store
	backend.Index
	t     *testing.T
	calls atomic.Int64
}

func (d *distant) travel() {
	d.calls.Add(1)
	time.Sleep(latency)
}

func (d *distant) Sync(ctx context.Context, app string, beat backend.Beat) (backend.Pulse, error) {
	d.travel()
	return d.Store.Sync(ctx, app, beat)
}

func (d *distant) Load(ctx context.Context, app string, keys []string) ([]backend.Record, error) {
	d.travel()
	return d.Store.Load(ctx, app, keys)
}

func (d *distant) LoadIndexed(ctx context.Context, app string, keys []string) ([]backend.Record, error) {
	d.travel()
	return d.Index.LoadIndexed(ctx, app, keys)
}

func (d *distant) SwapIndexed(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error) {
	d.travel()
	keys := map[string]bool{}
	for _, write := range writes {
		if keys[write.Key] = true; strings.HasSuffix(write.Key, "/locked") {
			time.Sleep(time.Second)
		}
	}
	if len(keys) != len(writes) {
		d.t.Errorf("%d writes have only %d keys", len(writes), len(keys))
	}
	return d.Index.SwapIndexed(ctx, app, writes)
}

func newClient(t *testing.T) (*client.Client, *distant) {
	memory := memstore.New()
	store := &distant{Store: memory, Index: memory, t: t}
	c, err := client.New(storage.New(store, "shop", 15*time.Second))
	if err != nil {
		t.Fatal(err)
	}
	return c, store
}

func atOnce(t *testing.T, call func(id string) error) {
	var callers sync.WaitGroup
	for n := range 64 {
		callers.Go(func() {
			if err := call(fmt.Sprint(n)); err != nil {
				t.Errorf("caller %d: %v", n, err)
			}
		})
	}
	callers.Wait()
}

func TestConcurrentCallsShareRoundTrips(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, store := newClient(t)
		ctx := t.Context()
		for i, call := range []func(id string) error{
			func(id string) error {
				return c.Schedule(ctx, orders, []client.Request{{ID: id, Args: map[string]string{"id": id}}})
			},
			func(id string) error {
				booked, err := c.Get(ctx, orders, id)
				if err == nil && string(booked.State.Booking.Terms.Args) != `{"id":"`+id+`"}` {
					return fmt.Errorf("it got the arguments %s", booked.State.Booking.Terms.Args)
				}
				return err
			},
			func(id string) error { return c.Unschedule(ctx, orders, []string{id}, client.Caller{}) },
			func(id string) error {
				if _, err := c.Get(ctx, orders, id); !errors.Is(err, refusal.ErrNotFound) {
					return fmt.Errorf("after Unschedule, Get gave the error %w", err)
				}
				return nil
			},
		} {
			time.Sleep(time.Minute) // so the task must be looked up again
			atOnce(t, call)
			if calls := store.calls.Swap(0); calls > 10 {
				t.Errorf("step %d: 64 callers made %d calls of the store", i, calls)
			}
		}
	})
}

func TestConcurrentCallsMayNameOneInstance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := newClient(t)
		atOnce(t, func(string) error {
			return c.Schedule(t.Context(), orders, []client.Request{{ID: "same", Args: struct{}{}}})
		})
		if _, err := c.Get(t.Context(), orders, "same"); err != nil {
			t.Error(err)
		}
	})
}

func TestCallThatEndsInTheQueueIsNotSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := newClient(t)
		schedule := func(ctx context.Context, id string, want error) {
			if err := c.Schedule(ctx, orders, []client.Request{{ID: id, Args: struct{}{}}}); !errors.Is(err, want) {
				t.Errorf("Schedule(%s) = %v, want %v", id, err, want)
			}
		}
		schedule(t.Context(), "first", nil)
		for _, id := range []string{"under way", "queued", "also queued"} {
			go schedule(t.Context(), id, nil)
			synctest.Wait()
		}
		brief, cancel := context.WithTimeout(t.Context(), latency/2)
		defer cancel()
		schedule(brief, "given up", context.DeadlineExceeded)
		time.Sleep(time.Minute)
		if _, err := c.Get(t.Context(), orders, "given up"); !errors.Is(err, refusal.ErrNotFound) {
			t.Errorf("Get gave the error %v", err)
		}
	})
}

func TestLockedInstanceDoesNotHoldUpLaterCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := newClient(t)
		var callers sync.WaitGroup
		ended := make(chan string, 2)
		for _, id := range []string{"locked", "free"} {
			callers.Go(func() {
				if err := c.Schedule(t.Context(), orders, []client.Request{{ID: id, Args: struct{}{}}}); err != nil {
					t.Error(err)
				}
				ended <- id
			})
			time.Sleep(10 * latency)
		}
		callers.Wait()
		if first := <-ended; first != "free" {
			t.Errorf("the call for %q ended first", first)
		}
	})
}
