package catalog

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/spec"
)

func TestAnHourWithNoZoneIsRefusedOffUTC(t *testing.T) {
	tokyo := time.FixedZone("JST", 9*3600)
	for _, c := range []struct {
		task    spec.Task
		zone    string
		refused bool
	}{
		{task: spec.Task{Cron: "0 0 2 * * ?"}, refused: true},
		{task: spec.Task{Cron: "@daily"}, refused: true},
		{task: spec.Task{Cron: "0 */5 * * * ?"}},
		{task: spec.Task{Every: "24h"}},
		{task: spec.Task{Cron: "0 0 2 * * ?", TZ: "UTC"}},
		{task: spec.Task{Cron: "0 0 2 * * ?"}, zone: "Asia/Tokyo"},
	} {
		c.task.Name = "t"
		options := Options{Lookup: os.LookupEnv, HostOnUTC: spec.IsUTC(tokyo), Schedules: &policy.Schedules{OwnZoneName: c.zone}}
		_, faults := New(storage.App{}, []Declaration{{Task: c.task, Call: func(context.Context) error { return nil }}}, options)
		if (faults != nil) != c.refused || c.refused && !strings.Contains(faults[0].Err.Error(), "Config.Zone") {
			t.Errorf("%+v in %v: %v", c.task, c.zone, faults)
		}
	}
	if london, _ := spec.LoadZone("Europe/London"); spec.IsUTC(london) {
		t.Error("London is not on UTC in summer")
	}
}
