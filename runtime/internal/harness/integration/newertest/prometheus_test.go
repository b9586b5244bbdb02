package newertest

import (
	"context"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/sundialprom"
	"github.com/sundial-cron/sundial/runtime/sundialtest"
)

func TestMetricsPassTheClientsChecks(t *testing.T) {
	tasks := []sundial.Task{{Name: "report", Every: "1m", Func: func(context.Context) error { return nil }}}
	sundialtest.Run(t, tasks, func(t *testing.T, c *sundialtest.Cluster) {
		collector := sundialprom.New(c.SchedulerOf("node1"))
		c.Advance(3 * time.Minute)
		if problems, err := testutil.CollectAndLint(collector); err != nil || len(problems) > 0 {
			t.Errorf("got %v and %v", problems, err)
		}
		if testutil.CollectAndCount(collector, "sundial_outcomes_total") == 0 {
			t.Error("no run was counted")
		}
	}, sundialtest.Nodes(1))
}
