package main

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/sundial-cron/sundial/runtime/admin"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// BenchmarkViews has Chromium open each view of the console, on a node whose tasks run every two
// minutes. It reports the first visit and the median of nine; see console/e2e/views.timing.ts.
//
//	go test ./runtime/internal/harness/browsertest -run '^$' -bench Views -benchtime 1x
func BenchmarkViews(b *testing.B) {
	for _, tenants := range []string{"100", "10000"} {
		b.Run("tasks="+tenants, func(b *testing.B) {
			chromium := requireBrowser(b)
			n, err := startNode(b, "shop-1", testserver.For(b, testserver.Redis).Addr, "-batch", "-tenants", tenants)
			must(b, err)
			client, err := admin.NewClient(n.console, operatorToken)
			must(b, err)
			var run string
			waitFor(b, "a run to show", func() bool {
				run, err = client.RunNow(b.Context(), "tenant.00001.sync", nil, admin.Edit{})
				return err == nil
			})
			for b.Loop() {
				output := drive(b, chromium, "views.timing.ts", []string{n.console}, "SUNDIAL_RUN="+run)
				for _, line := range regexp.MustCompile(`(?m)^timed (\S+) (\S+)$`).FindAllStringSubmatch(output, -1) {
					value, err := strconv.ParseFloat(line[2], 64)
					must(b, err)
					b.ReportMetric(value, line[1])
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
