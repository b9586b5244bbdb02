package admin

import (
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend/redisstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// BenchmarkCalls times each call of the API over HTTP, on a running node with Redis. A change is
// timed together with the one that undoes it. The task that is asked about has a full history.
func BenchmarkCalls(b *testing.B) {
	for _, count := range []int{100, 10_000} {
		b.Run(fmt.Sprint("tasks=", count), func(b *testing.B) { timeCalls(b, count) })
	}
}

func timeCalls(b *testing.B, count int) {
	const busy, quiet = "t00001", "t00002"
	redis := must(redisstore.NewClient(testserver.For(b, testserver.Redis).DSN()))
	b.Cleanup(func() { _ = redis.Close() })
	scheduler := newScheduler(redisstore.New(redis), fleet(count)...)
	start(b, scheduler)
	server := httptest.NewServer(must(New(scheduler, Config{Auth: testAuth})))
	defer server.Close()
	ctx, c := b.Context(), must(NewClient(server.URL, operatorToken))

	for scheduler.Health() != nil {
		time.Sleep(10 * time.Millisecond)
	}
	must(c.Override(ctx, busy, "delay 10ms", Edit{}))
	for len(must(c.History(ctx, busy, HistoryQuery{})).Records) < 50 {
		time.Sleep(100 * time.Millisecond)
	}
	must(c.Reset(ctx, busy, Edit{}))
	time.Sleep(time.Second)
	last := must(c.Task(ctx, busy)).Task.Last

	for _, call := range []struct {
		name string
		make func()
	}{
		{"session", func() { must(c.Session(ctx)) }},
		{"health", func() { must(c.Health(ctx)) }},
		{"overview", func() { must(c.Overview(ctx)) }},
		{"cluster", func() { must(c.Cluster(ctx)) }},
		{"tasks", func() { must(c.Tasks(ctx, TaskQuery{Sort: "next", Search: "t0"})) }},
		{"task", func() { must(c.Task(ctx, busy)) }},
		{"history", func() { must(c.History(ctx, busy, HistoryQuery{})) }},
		{"run", func() { must(c.Run(ctx, busy, last.RunID)) }},
		{"preview", func() { must(c.Preview(ctx, busy, "0 0 2 L * ?", 0)) }},
		{"why", func() { must(c.Why(ctx, busy, last.ScheduledAt)) }},
		{"pause+resume", func() { must(c.Pause(ctx, quiet, 0, Edit{})); must(c.Resume(ctx, quiet, Edit{})) }},
		{"schedule+reset", func() { must(c.Override(ctx, quiet, "@weekly", Edit{})); must(c.Reset(ctx, quiet, Edit{})) }},
		// These two may be refused, which costs the same reading.
		{"start+cancel", func() { _, _ = c.RunNow(ctx, quiet, nil, Edit{}); _, _ = c.Cancel(ctx, quiet, "", Edit{}) }},
		{"rewind+forget", func() { _, _ = c.Rewind(ctx, quiet, Edit{}); _, _ = c.Forget(ctx, quiet, Edit{}) }},
		{"pause+resume-all", func() { must(c.PauseAll(ctx, 0, Edit{})); must(c.ResumeAll(ctx, Edit{})) }},
		{"audit", func() { must(c.Audit(ctx, AuditQuery{})) }},
		{"audit-of-one", func() { must(c.Audit(ctx, AuditQuery{Task: busy})) }},
	} {
		b.Run(call.name, func(b *testing.B) {
			for b.Loop() {
				call.make()
			}
		})
	}
}
