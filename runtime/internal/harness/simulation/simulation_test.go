package simulation_test

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/sundial-cron/sundial/runtime/internal/harness/simulation"
)

var (
	seeds = flag.Uint64("seeds", 0, "how many seeds to simulate in each family; 0 for the usual ones")
	first = flag.Uint64("seed", 1, "the first seed")
)

func seedsOf(family simulation.Family) (list []uint64) {
	if *seeds == 0 && family == simulation.Batch { // its histories cost more, so these are the ones that have shown faults
		return []uint64{7, 45, 53, 60, 68, 100, 327, 336, 403, 499, 941, 1567, 2004, 2634}
	}
	if *seeds == 0 {
		list = []uint64{7079} // it once showed a fault
	}
	for n := range cmp.Or(*seeds, 80) {
		list = append(list, *first+n)
	}
	return list
}

func TestPromises(t *testing.T) {
	for _, family := range []simulation.Family{simulation.Plain, simulation.Batch} {
		for _, seed := range seedsOf(family) {
			t.Run(fmt.Sprint(family, ",seed=", seed), func(t *testing.T) {
				t.Parallel()
				if report := simulation.Run(t, family, seed, nil); len(report.Violations) > 0 {
					t.Errorf("%v\nto repeat it: go test ./runtime/internal/harness/simulation -run Promises/%s -seed %d -seeds 1 -count 50", report, family, seed)
				}
			})
		}
	}
}

// A simulation that reached nothing would also find nothing.
func TestHistoriesReachEverything(t *testing.T) {
	t.Parallel()
	reach(t, simulation.Plain, []string{
		"action fault", "action outage", "action kill", "action stop", "action skew", "action deploy", "action forget",
		"action pause", "action resume", "action override", "action run now", "action cancel",
		"event store_down", "event clock_jumped", "event store_forgot", "event mutex_lost", "event leading", "event not_leading",
		"outcome succeeded", "outcome failed", "outcome timed_out", "outcome cancelled", "outcome lost",
		"outcome paused", "outcome skipped", "outcome missed",
		"a cold restart from an old copy", "a node joins a store that has just lost data",
		"a task runs beside a node on which it is off", "a task is repaired", "the app is repaired",
		"a run outlives its mutex", "a run is cancelled because another could start", "a tick waits for a manual run",
	})
	reach(t, simulation.Batch, []string{
		"action fault", "action kill", "action deploy", "event store_forgot", "event clock_jumped", "event mutex_lost",
		"a one-off runs", "a repeating instance runs", "an instance expires", "Schedule races a claim", "Unschedule races a claim",
		"parallel is full", "MaxRuns is full", "a group is full", "a task runs beside a node without its role",
		"a link joins two tasks", "a link follows shards", "a calendar leaves out a tick", "a lost run carries on from its checkpoint",
		"a permanent error with retries left", "a retry waits as it was told", "a function skips",
		"trigger backfill", "trigger startup", "a deadline is missed", "keep outlasts the count",
	})
}

func reach(t *testing.T, family simulation.Family, missing []string) {
	t.Helper()
	for seed := uint64(1); seed <= 300 && len(missing) > 0; seed++ {
		tally := simulation.Run(t, family, seed, nil).Tally
		missing = slices.DeleteFunc(missing, func(what string) bool { return tally[what] > 0 })
	}
	if len(missing) > 0 {
		t.Errorf("no %s history reached %q", family, missing)
	}
}
