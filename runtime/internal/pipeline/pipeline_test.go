package pipeline

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestEarlierStagesGoFirstInBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, done := New[int](1), ""
		stage := func(name string) *Stage[int] {
			return p.Stage(2, func(batch []int) {
				done += fmt.Sprint(name, batch, " ")
				time.Sleep(time.Second)
			})
		}
		first, later := stage("first"), stage("later")
		later.Add(0, nil)
		synctest.Wait()
		for _, item := range []int{1, 2, 3} {
			later.Add(item, nil)
			first.Add(item, nil)
		}
		for range 10 {
			synctest.Wait()
			time.Sleep(time.Second)
		}
		if want := "later[0] first[1 2] first[3] later[1 2] later[3] "; done != want {
			t.Errorf("did %s\nwant %s", done, want)
		}
	})
}

func TestSlowBatchesHoldUpOthersOnlyAtTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var begun atomic.Int64
		stage := New[int](10).Stage(4, func(batch []int) {
			begun.Add(int64(len(batch)))
			time.Sleep(time.Second)
		})
		for item := range 15 {
			stage.Add(item, nil)
			if synctest.Wait(); begun.Load() != int64(min(item+1, 10)) {
				t.Fatalf("%d of %d items were begun", begun.Load(), item+1)
			}
		}
		if time.Sleep(time.Minute); begun.Load() != 15 {
			t.Errorf("%d of 15 items were begun in the end", begun.Load())
		}
	})
}

func TestEachItemPassesEachStageOnce(t *testing.T) {
	const items = 5000
	var visits [items]int
	var left sync.WaitGroup
	p := New[int](128)
	last := p.Stage(64, func(batch []int) {
		for _, item := range batch {
			visits[item] += 10
			left.Done()
		}
	})
	first := p.Stage(64, func(batch []int) {
		for _, item := range batch {
			visits[item]++
			last.Add(item, nil)
		}
		clear(append(batch, 0)) // a stage's slice is its own
	})
	left.Add(items)
	for item := range items {
		go first.Add(item, nil)
	}
	left.Wait()
	for item, n := range visits {
		if n != 11 {
			t.Fatalf("item %d was at the first stage %d times, and at the last %d", item, n%10, n/10)
		}
	}
}

func TestAWaveStaysTogetherButDoesNotWaitLong(t *testing.T) {
	for arrivals, want := range map[string]string{"add add leave": "[0 1]@2ms ", "leave add add": "[1 2]@2ms ", "add add": "[0 1]@5ms "} {
		synctest.Test(t, func(t *testing.T) {
			p, began, done := New[int](10), time.Now(), make(chan string, 3)
			stage := p.Stage(10, func(batch []int) { done <- fmt.Sprint(batch, "@", time.Since(began), " ") })
			wave := p.Wave(3)
			for item, arrival := range strings.Fields(arrivals) {
				if arrival == "add" {
					stage.Add(item, wave)
				} else {
					wave.Leave()
				}
				time.Sleep(time.Millisecond)
			}
			if got := <-done; got != want {
				t.Errorf("%s: the first batch is %s, want %s", arrivals, got, want)
			}
		})
	}
}
