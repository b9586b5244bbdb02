package batch_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/batch"
)

// A server doubles numbers. It takes its time, and ignores its context as some clients do.
type server struct {
	latency time.Duration

	mu      sync.Mutex
	batches [][]int
}

var errUnlucky = errors.New("unlucky")

func (s *server) send(_ context.Context, in []int) ([]int, error) {
	s.mu.Lock()
	s.batches = append(s.batches, slices.Clone(in))
	s.mu.Unlock()
	time.Sleep(s.latency)
	out := make([]int, len(in))
	for i, n := range in {
		if n == 13 {
			return nil, errUnlucky
		}
		out[i] = 2 * n
	}
	return out, nil
}

func (s *server) want(t *testing.T, batches string) {
	t.Helper()
	time.Sleep(time.Hour) // for abandoned sends
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := fmt.Sprint(s.batches); got != batches {
		t.Errorf("sent %s, want %s", got, batches)
	}
}

type answer struct {
	out  int
	err  error
	took time.Duration
}

// do makes concurrent calls that begin in the order of items, gap apart.
func do(ctx context.Context, b *batch.Batcher[int, int], gap time.Duration, items ...int) []answer {
	answers := make([]answer, len(items))
	var calls sync.WaitGroup
	for i, item := range items {
		calls.Go(func() {
			start := time.Now()
			out, err := b.Do(ctx, item)
			answers[i] = answer{out, err, time.Since(start)}
		})
		synctest.Wait()
		time.Sleep(gap)
	}
	calls.Wait()
	return answers
}

func TestIdleBatcherAddsNoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{}
		for i, got := range do(context.Background(), batch.New(10, time.Minute, s.send), 0, 1, 2) {
			if want := (answer{out: 2 * (i + 1)}); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		}
		s.want(t, "[[1] [2]]")
	})
}

func TestCallsGatherInOrderAndFailTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{latency: time.Second}
		for i, got := range do(t.Context(), batch.New(3, time.Minute, s.send), 0, 8, 9, 10, 11, 12, 13, 14, 15) {
			item := 8 + i
			if unlucky := item >= 12 && item <= 14; errors.Is(got.err, errUnlucky) != unlucky || !unlucky && got.out != 2*item {
				t.Errorf("item %d: %+v", item, got)
			}
		}
		s.want(t, "[[8] [9 10 11] [12 13 14] [15]]")
	})
}

func TestItemsOfOneCallStayTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{latency: time.Second}
		b := batch.New(4, time.Minute, s.send)
		for _, items := range [][]int{{1}, {2}, {3, 4}, {5, 6}, {7, 8}} {
			go func() {
				out, err := b.DoAll(t.Context(), items)
				if err != nil || !slices.EqualFunc(items, out, func(item, out int) bool { return out == 2*item }) {
					t.Errorf("DoAll(%v) = %v, %v", items, out, err)
				}
			}()
			synctest.Wait()
		}
		s.want(t, "[[1] [2 3 4] [5 6 7 8]]")
	})
}

func TestSilentServerBuildsNoQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const timeout = 10 * time.Second
		s := &server{latency: time.Minute}
		for i, got := range do(context.Background(), batch.New(1, timeout, s.send), time.Second, 1, 2, 3, 4, 5) {
			if !errors.Is(got.err, context.DeadlineExceeded) || got.took > 2*timeout {
				t.Errorf("call %d: %+v, want a timeout within %v", i, got, 2*timeout)
			}
		}
		s.want(t, "[[1] [2]]")
	})
}

func TestCallerMayGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, cause := &server{latency: time.Second}, errors.New("impatient")
		b := batch.New(10, time.Minute, s.send)
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, cause)
		defer cancel()
		for _, got := range do(ctx, b, 0, 1, 2) {
			if !errors.Is(got.err, cause) || got.took != time.Millisecond {
				t.Errorf("got %+v, want the context's cause at once", got)
			}
		}
		if out, err := b.Do(t.Context(), 3); out != 6 || err != nil {
			t.Errorf("the next call: %d, %v", out, err)
		}
		s.want(t, "[[1] [2 3]]")
	})
}

func TestEveryCallerGetsItsOwnResult(t *testing.T) {
	b := batch.New(64, time.Hour, (&server{}).send)
	var calls sync.WaitGroup
	for caller := range 200 {
		calls.Go(func() {
			for round := range 20 {
				item := 100*(caller+1) + round
				if out, err := b.Do(t.Context(), item); out != 2*item || err != nil {
					t.Errorf("Do(%d) = %d, %v", item, out, err)
				}
			}
		})
	}
	calls.Wait()
}

func TestBoundedEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cause, start := errors.New("shutting down"), time.Now()
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, cause)
		defer cancel()
		_, err := batch.Bounded(ctx, time.Minute, func(context.Context) (int, error) {
			time.Sleep(time.Hour)
			return 1, nil
		})
		if took := time.Since(start); !errors.Is(err, cause) || took != time.Second {
			t.Errorf("Bounded returned %v after %v", err, took)
		}
		time.Sleep(time.Hour)
	})
}
