//go:build linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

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

// TestWork runs its cases all at once, whatever -parallel says, because they mostly wait.
func TestWork(t *testing.T) {
	const exact = `repeated ticks( +0)+`
	var cases sync.WaitGroup
	for args, want := range map[string][]string{
		"-seconds 2 -distinct -delay 1ms -systems sundial,locker,elector,elector-cached": {`runs( +[1-9]\d*){4}`, `repeated ticks +0( +\d+){3}`, `CPU per run, µs( +[\d.]+){4}`},

		"-seconds 2 -warmup 2 -backend postgres":    {`runs( +[1-9]\d*){2}`, exact, `river, divided by sundial:`},
		"-work oneoffs -warmup 1 -waiting 10":       {`runs( +5){3}`, exact, `\+10 waiting, divided by sundial:`, `asynq, divided by sundial:`},
		"-work oneoffs -warmup 1 -backend postgres": {`runs( +5){2}`, exact},
		"-work store -repeat 2":                     {`  CPU per one-off +[\d.]+x \([\d.]+ to [\d.]+\)`},
		"-work idle -tasks 5,7 -seconds 2":          {`idle: 7 tasks, .*`, `heap bytes per task +[1-9]\d*`, `scripts per hour +\d+`},
		"-work idle -backend mysql":                 {`binlog bytes per hour +\d+`},
		"-work idle -backend postgres":              {`write transactions per hour +\d+`},
		"-work each -nodes 1,2 -seconds 2":          {`2 nodes, divided by 1 nodes:`, exact, `traffic per second, kB( +[\d.]*[1-9][\d.]*){2}`},
		"-work soak -seconds 2 -backend SQLite":     {` +0s  heap .*`, ` +2s  heap .* MiB`, `runs +10`, exact},
	} {
		cases.Go(func() {
			t.Run(args, func(t *testing.T) {
				var out strings.Builder
				profile := filepath.Join(t.TempDir(), "cpu.prof")
				testserver.Require(t, run(t.Context(), append(strings.Fields("-tasks 5 -nodes 2 -warmup 0 -seconds 1 "+args), "-cpuprofile", profile), &out))
				wantLines(t, out.String(), want...)
				if info, err := os.Stat(profile); err != nil || info.Size() == 0 {
					t.Errorf("no profile: %v", err)
				}
			})
		})
	}
	cases.Wait()
}

func TestRatiosAreTakenWithinARound(t *testing.T) {
	measured := func(system node.System, cpu ...float64) *column {
		c := &column{name: string(system), Options: bench.Options{System: system}}
		for round, value := range cpu {
			c.rounds = append(c.rounds, []bench.Figure{{Label: "CPU, µs", Compared: true, Value: value}, {Label: "missed ticks", Value: float64(round / 2)}})
		}
		return c
	}
	var out strings.Builder
	if err := (table{measured(node.Sundial, 10, 20, 40), measured(node.Locker, 90, 40, 400), measured(node.Elector, 50, 80, 120)}).print(&out); err != nil {
		t.Fatal(err)
	}
	wantLines(t, out.String(), `CPU, µs +20 +90 +80`, `missed ticks( +1){3}`,
		`locker, divided by sundial:\n  CPU +9.00x \(2.00 to 10.00\)`,
		`the better of locker and elector, .*\n  CPU +3.00x \(2.00 to 5.00\)`)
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
		"-systems locker -cpuprofile x": "need sundial",
		"-work sleep":                   `unknown work "sleep"`,
		"-systems asynq":                "asynq cannot do -work ticks",
		"-work oneoffs -spread":         "whole seconds",
		"-waiting 5":                    "needs -work oneoffs",
		"-work idle -samples 2":         "cannot be combined",
		"-repeat 0":                     "at least 1",
		"5000":                          "only flags",
	} {
		var out strings.Builder
		if err := run(t.Context(), strings.Fields(args), &out); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("%s: error %v and output %q, want only an error with %q", args, err, &out, want)
		}
	}
}
