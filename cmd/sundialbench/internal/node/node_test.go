package node

import (
	"slices"
	"testing"
	"time"

	"github.com/sundial-cron/sundial/runtime/cron"
)

func TestRecorder(t *testing.T) {
	from := time.Unix(1000, 0)
	var r recorder
	start := func(task, second int, late time.Duration) {
		tick := from.Add(time.Duration(second) * time.Second)
		r.record(task, tick, tick.Add(late))
	}
	start(0, 0, 0) // still warming up
	r.begin(Window{From: from, Seconds: 2}, 2)
	start(0, -1, 0)
	start(1, 0, 0)
	start(0, 1, 3*time.Second)
	start(0, 1, 4*time.Second)
	start(1, 2, 0)
	if got := r.collect(); !slices.Equal(got.Delays, []uint32{0, 1, 3_000_001, 0}) || got.Repeats != 1 || got.Metered != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestSchedules(t *testing.T) {
	began := time.Date(2027, time.February, 28, 23, 59, 59, 0, time.UTC)
	for kind, fits := range map[Schedules]func(wait time.Duration) bool{
		Distinct: func(wait time.Duration) bool { return wait == time.Second },
		Daily:    func(wait time.Duration) bool { return wait > 5*time.Hour },
	} {
		seen := map[string]bool{}
		for task := 0; task < 40_000; task += 37 {
			expr := kind.cron(task, began)
			schedule, err := cron.Parse(expr, time.UTC)
			if err != nil {
				t.Fatal(err)
			}
			if wait := schedule.Next(began).Sub(began); seen[expr] || !fits(wait) {
				t.Fatalf("task %d has %q (seen before: %t), due in %v", task, expr, seen[expr], wait)
			}
			seen[expr] = true
		}
	}
}
