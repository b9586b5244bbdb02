//go:build unix

package batchtest

import (
	"context"
	"slices"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// The odd rates move the ticks through every phase of the nodes' polls and heartbeats.

func linkTasks() []sundial.Task {
	work := reported(sleeping(0))
	return []sundial.Task{
		{Name: "first", Every: "1070ms", Role: "a", Func: work},
		{Name: "same-node", After: []string{"first"}, Role: "a", Func: work},
		{Name: "other-node", After: []string{"first"}, Role: "b", Func: work},
	}
}

// BenchmarkLink times from the return of a task's function to the call of its follower's.
func BenchmarkLink(b *testing.B) {
	for _, kind := range []testserver.Kind{testserver.Redis, testserver.Postgres} {
		b.Run(string(kind), func(b *testing.B) {
			c := newCluster(b, settings{servers: serversOf(b, kind), App: "links"}, "a", "b")
			c.awaitEvent("a first link", startOf("other-node"))
			from := len(c.events())
			for b.Loop() {
				c.awaitEvent("a link", startOf("other-node"))
			}
			returned, waits := map[time.Time]time.Time{}, map[string][]time.Duration{}
			for _, e := range c.events()[from:] {
				if at, known := returned[e.Tick]; known && isStart(e) {
					waits[e.Task] = append(waits[e.Task], e.At.Sub(at))
				} else if e.Task == "first" && e.Kind == ended {
					returned[e.Tick] = e.At
				}
			}
			for task, times := range waits {
				report(b, task, times)
			}
		})
	}
}

func instantTasks() []sundial.Task {
	return []sundial.Task{
		{Name: "split", Every: "2070ms", Shards: 1024, Func: func(context.Context) error { return nil }},
		{Name: "next", After: []string{"split"}, Func: reported(sleeping(0))},
	}
}

// BenchmarkShards times from a tick of 1,024 instant shards, on three nodes, to the call of its follower.
func BenchmarkShards(b *testing.B) {
	c := newCluster(b, settings{servers: serversOf(b, testserver.Redis), App: "instant"}, "", "", "")
	var times []time.Duration
	for b.Loop() {
		next := c.awaitEvent("all shards to succeed", startOf("next"))
		times = append(times, next.At.Sub(next.Tick))
	}
	report(b, "run", times)
}

func report(b *testing.B, name string, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, name+"-median-ms")
	b.ReportMetric(times[len(times)-1].Seconds()*1000, name+"-max-ms")
}
