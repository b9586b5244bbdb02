//go:build unix

package clustertest

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend/memstore"
)

// BenchmarkWave has one node, in this process, run every-second tasks on each back end.
// It reports the node's CPU for a run, and how late the last task of a wave starts.
//
//	go test -C runtime/internal/harness/integration ./clustertest -run '^$' -bench Wave -benchtime 5x
func BenchmarkWave(b *testing.B) {
	for _, backEnd := range []struct {
		name  string
		start func(testing.TB) servers
	}{
		{"Memory", nil}, {"Redis", plainRedis}, {"Sentinel", redisSentinel}, {"Cluster", redisCluster}, {"Redlock", redlock},
		{"MariaDB", mariaDB}, {"ZooKeeper", mariaDBWithZooKeeper}, {"PostgreSQL", postgres}, {"SQLite", sqlite},
	} {
		b.Run(backEnd.name, func(b *testing.B) {
			config := sundial.Config{Store: memstore.New(), Logger: slog.New(slog.DiscardHandler)}
			if backEnd.start != nil {
				var opened connections
				defer opened.close()
				servers := backEnd.start(b)
				var err error
				if config.Store, config.Locker, err = opened.both(servers.store, servers.locker); err != nil {
					b.Fatal(err)
				}
			}
			for _, tasks := range []int{300, 3000} {
				config.App = fmt.Sprint("wave", tasks)
				b.Run(fmt.Sprint("tasks=", tasks), func(b *testing.B) { timeWaves(b, config, tasks) })
			}
		})
	}
}

func timeWaves(b *testing.B, config sundial.Config, count int) {
	var starts atomic.Int64
	waves := make(chan time.Duration, 100)
	tasks := make([]sundial.Task, count)
	for i := range tasks {
		tasks[i] = sundial.Task{Name: fmt.Sprint("billing.task", i), Every: "1s", Func: func(ctx context.Context) error {
			if starts.Add(1)%int64(count) == 0 {
				waves <- time.Since(sundial.RunFrom(ctx).ScheduledAt)
			}
			return nil
		}}
	}
	s, err := sundial.New(config, tasks)
	if err != nil {
		b.Fatal(err)
	}
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) // all tasks then have the same first tick
	ctx, stop := context.WithCancel(b.Context())
	stopped := make(chan error)
	go func() { stopped <- s.Run(ctx) }()

	<-waves
	<-waves
	before, late := ownCPU(b), time.Duration(0)
	for b.Loop() {
		late += <-waves
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((ownCPU(b)-before).Seconds()*1e6/float64(b.N*count), "node-µs/run")
	b.ReportMetric(late.Seconds()*1e3/float64(b.N), "last-start-ms")
	if stop(); <-stopped != nil {
		b.Error("the node did not stop cleanly")
	}
}

func ownCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
