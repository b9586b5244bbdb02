//go:build linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/bench"
	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

func TestMain(m *testing.M) {
	if os.Getenv(node.Env) != "" {
		main()
		return
	}
	m.Run()
}

func wantLines(t *testing.T, out string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + pattern + "$").MatchString(out) {
			t.Errorf("no line matches %q in:\n%s", pattern, out)
		}
	}
}

func smoke(t *testing.T, args string, more ...string) string {
	t.Helper()
	t.Parallel()
	var out strings.Builder
	testserver.Require(t, run(t.Context(), append(strings.Fields("-tasks 5 -nodes 2 -warmup 0 "+args), more...), &out))
	return out.String()
}

func TestLoad(t *testing.T) {
	profile := filepath.Join(t.TempDir(), "cpu.prof")
	out := smoke(t, "-seconds 2 -distinct -delay 1ms -cpuprofile", profile)
	wantLines(t, out, `runs( +[1-9]\d*){4}`, `repeated ticks +0( +\d+){3}`, `CPU per run, µs( +[\d.]+){4}`)
	if info, err := os.Stat(profile); err != nil || info.Size() == 0 {
		t.Errorf("no profile: %v", err)
	}
}

func TestIdle(t *testing.T) {
	wantLines(t, smoke(t, "-seconds 1 -idle -tasks 5,7"), `5 daily tasks, .*`, `7 daily tasks, .*`, `start-up, ms +\d+`, `heap bytes per task +[1-9]\d*`)
}

func TestSoak(t *testing.T) {
	wantLines(t, smoke(t, "-seconds 2 -soak 2s -backend SQLite"), ` +0s  heap .*`, ` +2s  heap .* MiB`, `repeated ticks +0`)
}

func TestRatioIsToTheBetterBaseline(t *testing.T) {
	load := func(cpu, p99 time.Duration) bench.Load {
		return bench.Load{Usage: bench.Usage{NodeCPU: cpu, ServerCPU: cpu}, Ticks: bench.Ticks{Runs: 1000, P99: p99}}
	}
	var out strings.Builder
	p := printer{&out, bench.Options{Systems: []node.System{node.Locker, node.Sundial, node.Elector, node.CachedElector}, Nodes: 1, Seconds: 1}}
	const ms = time.Millisecond
	if err := p.loads([]bench.Load{load(90*ms, 30*ms), load(10*ms, 10*ms), load(50*ms, 40*ms), load(5*ms, 20*ms)}); err != nil {
		t.Fatal(err)
	}
	wantLines(t, out.String(), `CPU per run, µs +180.0 +20.0 +100.0 +10.0`,
		`the better of locker and elector, .*\n  CPU per run 5.00x, .* p99 start delay 3.00x, .*`,
		`elector-cached, .*\n  CPU per run 0.50x, .* p99 start delay 2.00x, .*`)
}

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"-systems sundial,quartz":       `unknown system "quartz"`,
		"-backend mongo":                `unknown back end "mongo"`,
		"-tasks 0":                      "tasks must be",
		"-tasks 5,000":                  "tasks must be",
		"-nodes -1":                     "nodes must be",
		"-seconds 0":                    "seconds must be",
		"-delay -1ms":                   "negative",
		"-backend sqlite -delay 1ms":    "no round trips",
		"-systems locker -cpuprofile x": "needs sundial",
		"-idle -soak 1m":                "cannot be combined",
		"-soak 1ms":                     "at least 1s",
		"5000":                          "only flags",
	} {
		var out strings.Builder
		if err := run(t.Context(), strings.Fields(args), &out); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("%s: error %v and output %q, want only an error with %q", args, err, &out, want)
		}
	}
}
