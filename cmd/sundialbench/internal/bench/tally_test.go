package bench

import (
	"testing"
	"time"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
)

func TestTally(t *testing.T) {
	got := tally([]node.Report{
		{Starts: node.Starts{Delays: []uint32{11, 0, 91, 0, 0}, Repeats: 2}},
		{Starts: node.Starts{Delays: []uint32{0, 21, 31, 0, 0}}},
	})
	if want := (ticks{Runs: 6, Repeated: 3, Missed: 2, P50: 20 * time.Microsecond, P99: 30 * time.Microsecond}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	each := apart([]node.Report{{Starts: node.Starts{Delays: []uint32{11, 11}}}, {Starts: node.Starts{Delays: []uint32{11, 0}}}})
	if got := tally(each); got.Runs != 3 || got.Repeated != 0 || got.Missed != 1 {
		t.Errorf("on each node: %+v", got)
	}
	if got := tally([]node.Report{{Starts: node.Starts{Delays: []uint32{0}}}}); got != (ticks{Missed: 1}) {
		t.Errorf("with no runs: %+v", got)
	}
}
