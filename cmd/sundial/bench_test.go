package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend/redisstore"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// BenchmarkCommands times each command, less the start of its process, against a node with Redis
// and a module that declares the same tasks. A change is timed together with the one that undoes it.
func BenchmarkCommands(b *testing.B) {
	for _, count := range []int{100, 10_000} {
		b.Run(fmt.Sprint("tasks=", count), func(b *testing.B) {
			startFleet(b, count)
			for _, commands := range []string{
				"status", "status t1", "status --state paused", "nodes", "history t1", "why t1", "diff", "list", "next @daily",
				"pause t1;resume t1", "schedule t1 @weekly;reset t1", "pause --all;resume --all", "audit",
			} {
				b.Run(commands, func(b *testing.B) {
					for b.Loop() {
						for command := range strings.SplitSeq(commands, ";") {
							var failure strings.Builder
							if execute(b.Context(), strings.Fields(command), io.Discard, &failure) != 0 {
								b.Fatal(&failure)
							}
						}
					}
				})
			}
			b.Run("run --wait", func(b *testing.B) {
				for i := 0; b.Loop(); i++ { // a task refuses the same run twice in a second
					if execute(b.Context(), []string{"run", fmt.Sprint("t", i%count), "--wait"}, io.Discard, io.Discard) != 0 {
						b.Fatal("the run failed")
					}
				}
			})
		})
	}
}

func startFleet(b *testing.B, count int) {
	var source strings.Builder
	source.WriteString("package shop\n")
	tasks := make([]sundial.Task, count)
	for i := range tasks {
		tasks[i] = quietTask(fmt.Sprint("t", i))
		fmt.Fprintf(&source, "\n//sundial:task name=t%d cron=%q\nfunc Task%[1]d() {}\n", i, distant)
	}
	b.Chdir(b.TempDir())
	for name, text := range map[string]string{"go.mod": "module shop\n\ngo 1.26\n", "shop.go": source.String()} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	client, err := redisstore.NewClient(testserver.For(b, testserver.Redis).DSN())
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = client.Close() })
	liveNode(b, "node-a", redisstore.New(client), tasks...)
	eventually(b, "Owner", "status", "t1")
}
