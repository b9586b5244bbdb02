package model_test

import (
	"flag"
	"slices"
	"testing"

	"github.com/sundial-cron/sundial/runtime/internal/harness/model"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
)

var (
	seeds = flag.Uint64("seeds", 4000, "how many histories to play")
	first = flag.Uint64("seed", 1, "the first seed")
)

func TestPromises(t *testing.T) {
	t.Parallel()
	failures := 0
	for seed := *first; seed < *first+*seeds && failures < 20; seed++ {
		result := model.Run(seed, model.Options{})
		if result.Broken == "" {
			continue
		}
		t.Errorf("seed %d: %s: %s", seed, result.Broken, result.Detail)
		if failures++; failures == 1 {
			t.Logf("\n%sto replay it: go test ./runtime/internal/harness/model -run Promises -seed %d -seeds 1", model.Run(seed, model.Options{Trace: true}).Trace, seed)
		}
	}
}

// These histories once broke a promise, and are too rare for the default run to reach.
func TestRareHistories(t *testing.T) {
	t.Parallel()
	for _, seed := range []uint64{9918, 143034, 163462, 250098, 259934, 324834, 393548} {
		if result := model.Run(seed, model.Options{}); result.Broken != "" {
			t.Errorf("seed %d: %s: %s", seed, result.Broken, result.Detail)
		}
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	t.Parallel()
	traces := map[string]bool{}
	for seed := range uint64(100) {
		trace := model.Run(seed, model.Options{Trace: true}).Trace
		for range 3 {
			if again := model.Run(seed, model.Options{Trace: true}).Trace; again != trace {
				t.Fatalf("seed %d gave\n%s\nand then\n%s", seed, trace, again)
			}
		}
		traces[trace] = true
	}
	if len(traces) != 100 {
		t.Errorf("100 seeds gave %d histories", len(traces))
	}
}

// A model that reached nothing would also find nothing.
func TestHistoriesReachEverything(t *testing.T) {
	t.Parallel()
	missing := []string{
		"crashes", "is cut off", "loses the reply", "loses a race", "finds its own claim", "gives its claim back", "is refused the mutex",
		"has kept the mutex", "takes a spare", "evicts the mutexes", "outlives its mutex", "is cancelled", "is emptied", "restarts from its snapshot", "restores the app", "restores a record",
		"pauses", "resumes", "asks for a run", "cancels",
		"gains succeeded", "gains failed", "gains cancelled", "gains lost", "gains paused", "gains skipped", "gains missed",
		"schedules a one-off", "schedules ticks", "replaces terms", "repeats its call", "waits for a claimed attempt", "returns from Unschedule", "expires",
		"calls a link", "names upstream", "names calendar", "misses its deadline",
		"books a shard", "cancels a shard", "suspends its run", "has all its shards",
		"waits for a slot", "names group", "waits for a role", "names role",
		"says Permanent", "says RetryAfter", "says Skip", "stores a checkpoint", "restores a checkpoint", "asks for a backfill", "calls for backfill",
		"calls for startup", "collects", "is given up",
	}
	for seed := uint64(0); seed < 5000 && len(missing) > 0; seed++ {
		reached := model.Run(seed, model.Options{Trace: true}).Reached
		missing = slices.DeleteFunc(missing, func(what string) bool { return reached[what] })
	}
	if len(missing) > 0 {
		t.Errorf("no history reached %q", missing)
	}
}

func before(change func(*policy.State, *policy.Plan)) model.Sabotage {
	return model.Sabotage{Before: change}
}

// define has decisions made from another definition than the task's.
func define(change func(*policy.Definition)) model.Sabotage {
	return before(func(_ *policy.State, p *policy.Plan) {
		p.Definition = new(*p.Definition)
		change(p.Definition)
	})
}

// booking changes the booking that decisions are made from.
func booking(change func(*policy.Booking)) model.Sabotage {
	return before(func(s *policy.State, _ *policy.Plan) {
		if s.Booking != nil {
			s.Booking = new(*s.Booking)
			change(s.Booking)
		}
	})
}

// openRun changes the open run that is written.
func openRun(change func(*policy.Record)) model.Sabotage {
	return model.Sabotage{After: func(step *policy.Step) {
		if run := step.State.Shared.Run; run != nil {
			step.State.Shared.Run = run.With(func(*policy.Detail) {})
			change(step.State.Shared.Run)
		}
	}}
}

// verdicts changes what a follower reads.
func verdicts(change func(*policy.Verdict)) model.Sabotage {
	return before(func(_ *policy.State, p *policy.Plan) {
		for n, upstream := range p.Upstreams {
			if upstream.Verdicts != nil {
				list := slices.Clone(upstream.Verdicts.List)
				for m := range list {
					change(&list[m])
				}
				p.Upstreams[n].Verdicts = &policy.Verdicts{List: list}
			}
		}
	})
}

// firstSeeds spares the long search for a history that catches these. If one no longer does, the search goes on from there.
var firstSeeds = map[string]uint64{
	"no suspension after a loss of data": 16_719,
	"a reservation that is ignored":      3595,
	"ticks that a backfill displaces":    3591,
}

// Each sabotage breaks one rule, and the checks must say which promise went with it.
func TestSabotageIsCaught(t *testing.T) {
	for _, test := range []struct {
		name     string
		sabotage model.Sabotage
		breaks   model.Promise
	}{
		{"a claim that always wins", model.Sabotage{IgnoreVersions: true}, model.StartsOnce},
		{"a claim that overwrites a pause", model.Sabotage{IgnoreVersions: true}, model.Obeys},
		{"a loss of data that is ignored", before(func(_ *policy.State, p *policy.Plan) { p.App = &policy.App{} }), model.StartsOnce},
		{"no suspension after a loss of data", before(func(_ *policy.State, p *policy.Plan) { p.App.DataLoss.Until = 0 }), model.NoOverlap},
		{"no wait for the holder of an evicted mutex", before(func(_ *policy.State, p *policy.Plan) { p.MutexFreeFor = p.Lease }), model.NoOverlap},
		{"a reservation that is ignored", before(func(s *policy.State, p *policy.Plan) {
			if run := s.Shared.Run; run != nil && run.NodeID != p.NodeID {
				s.Shared.Run = new(*run)
				s.Shared.Run.ReservedUntil = 0
			}
		}), model.NoOverlap},
		{"a reservation that never ends", model.Sabotage{After: func(step *policy.Step) {
			if step.Start != nil {
				step.Start.ReservedUntil = step.Start.Started * 2
			}
		}}, model.Resumes},
		{"a fence that does not grow", model.Sabotage{After: func(step *policy.Step) {
			if step.Start != nil {
				step.Start.Fence = 1
			}
		}}, model.FencesGrow},
		{"jitter that is ignored", define(func(d *policy.Definition) { d.Jitter = 0 }), model.NotEarly},
		{"stretches that are not stored", model.Sabotage{After: func(step *policy.Step) {
			step.Added = slices.DeleteFunc(step.Added, func(e policy.Entry) bool { return e.Record.Outcome.NotRun() })
		}}, model.AccountedFor},
		{"a claim that Unschedule does not wait for", openRun(func(r *policy.Record) { r.StartBy = 0 }), model.StaysUnscheduled},
		{"a retry that outlives Unschedule", booking(func(b *policy.Booking) { b.RemovedFence = 0 }), model.StaysUnscheduled},
		{"a one-off that stays pending", booking(func(b *policy.Booking) { b.Pending = true }), model.StartsOnce},
		{"a one-off that is dropped", booking(func(b *policy.Booking) { b.Pending = false }), model.AccountedFor},
		{"an Until that is ignored", booking(func(b *policy.Booking) { b.Terms.Until = 0 }), model.KeepsTerms},
		{"a keep that is cut short", define(func(d *policy.Definition) { d.Keep = 1 }), model.Kept},
		{"a failure that is followed", verdicts(func(v *policy.Verdict) { v.Outcome = policy.Succeeded }), model.Follows},
		{"a success that is not followed", verdicts(func(v *policy.Verdict) { v.Outcome = policy.Failed }), model.Follows},
		{"a calendar that is ignored", before(func(_ *policy.State, p *policy.Plan) { p.Excepts = nil }), model.Excepts},
		{"a shard that is forgotten", define(func(d *policy.Definition) { d.Shards = min(d.Shards, 1) }), model.AllShards},
		{"a claim without a slot", before(func(_ *policy.State, p *policy.Plan) { p.Unadmitted = false }), model.WithinLimit},
		{"a wait that is forgotten", before(func(s *policy.State, _ *policy.Plan) { s.Shared.Wait = nil }), model.SaysWhy},
		{"ticks that a backfill displaces", before(func(s *policy.State, _ *policy.Plan) { s.Shared.BackfillEnded = 0 }), model.WaitsItsTurn},
		{"a backfill of other ticks", before(func(s *policy.State, _ *policy.Plan) {
			if list := s.Shared.Backfill; list != nil {
				s.Shared.Backfill = &policy.BackfillList{Ticks: []policy.Millis{list.Ticks[0] + 1}, Changed: list.Changed}
			}
		}), model.OnlyAsked},
		{"a Permanent that is ignored", model.Sabotage{Result: func(r *policy.Result) { r.Permanent = false }}, model.Heeded},
		{"a RetryAfter that is ignored", model.Sabotage{Result: func(r *policy.Result) { r.RetryAfter = nil }}, model.Heeded},
		{"a checkpoint that is dropped", openRun(func(r *policy.Record) { r.Detail.Checkpoint = nil }), model.CarriesOn},
		{"a start-up with no run", before(func(_ *policy.State, p *policy.Plan) { p.Starting = false }), model.StartsUp},
		{"a start-up after each silence", before(func(_ *policy.State, p *policy.Plan) { p.Starting = p.Startup }), model.StartsOnce},
		{"a deadline that is ignored", define(func(d *policy.Definition) { d.Deadline = 0 }), model.MeetsDeadline},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			for seed := firstSeeds[test.name]; seed < 100_000; seed++ {
				result := model.Run(seed, model.Options{Sabotage: test.sabotage})
				if result.Broken != test.breaks || model.Run(seed, model.Options{}).Broken != "" {
					continue
				}
				t.Logf("caught by seed %d", seed)
				if traced := model.Run(seed, model.Options{Sabotage: test.sabotage, Trace: true}); traced.Detail != result.Detail {
					t.Errorf("it found %q, but its replay %q", result.Detail, traced.Detail)
				}
				return
			}
			t.Errorf("no history broke %q", test.breaks)
		})
	}
}
