//go:build unix

package instancetest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/internal/harness/faulty"
	"github.com/sundial-cron/sundial/runtime/sundialtest"
)

// This file tests, on fake time, the rules that need hours or days.

type fakeCluster struct {
	*sundialtest.Cluster
	t      *testing.T
	origin time.Time
}

var errFails = errors.New("it fails")

// onFakeTime runs one node. The task's function fails for the id "fails".
func onFakeTime(t *testing.T, task sundial.Task, test func(fakeCluster), options ...sundialtest.Option) {
	t.Parallel()
	task.Name, task.Per = once.Task, "order"
	task.Func = sundial.AdaptArgs(func(ctx context.Context, w work) error {
		if time.Sleep(w.Sleep); sundial.RunFrom(ctx).Instance == "fails" {
			return errFails
		}
		return nil
	})
	sundialtest.Run(t, []sundial.Task{task}, func(t *testing.T, c *sundialtest.Cluster) { test(fakeCluster{c, t, c.Now()}) }, append(options, sundialtest.Nodes(1))...)
}

func (c fakeCluster) at(minutes int) time.Time {
	return c.origin.Add(time.Duration(minutes) * time.Minute)
}

func (c fakeCluster) get(id string) sundialtest.Instance { return c.Instance(once.Task, id) }

func (c fakeCluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c fakeCluster) schedule(instances ...instance) {
	c.t.Helper()
	c.check(once.Schedule(c.t.Context(), c.Client(), instances...))
}

func TestAReplacementAppliesFromItsOwnTimeWhileNoNodeIsUp(t *testing.T) {
	onFakeTime(t, sundial.Task{Catchup: sundial.CatchupAll, Within: 24 * time.Hour}, func(c fakeCluster) {
		c.schedule(instance{ID: "faster", Every: time.Hour}, instance{ID: "now repeats", At: c.at(1)}, instance{ID: "now once", Every: 10 * time.Minute})
		c.AdvanceTo(c.at(5))
		c.Kill("node1")
		c.AdvanceTo(c.at(25))
		c.schedule(instance{ID: "faster", Every: 10 * time.Minute}, instance{ID: "now repeats", Every: 10 * time.Minute},
			instance{ID: "now once", At: c.at(33)}, instance{ID: "new", Every: 10 * time.Minute})
		c.AdvanceTo(c.at(45))
		c.Add()
		c.AdvanceTo(c.at(51))
		c.get("faster").ExpectTicks(c.at(30), c.at(40), c.at(50))
		c.get("new").ExpectTicks(c.at(30), c.at(40), c.at(50))
		c.get("now repeats").ExpectTicks(c.at(1), c.at(30), c.at(40), c.at(50))
		c.get("now once").ExpectTicks(c.at(33))
	})
}

func TestNewArgumentsCostNoTick(t *testing.T) {
	onFakeTime(t, sundial.Task{}, func(c fakeCluster) {
		c.schedule(instance{ID: "a", Every: 10 * time.Minute})
		c.AdvanceTo(c.at(9))
		c.Kill("node1")
		c.AdvanceTo(c.at(11))
		c.schedule(instance{ID: "a", Every: 10 * time.Minute, Args: work{Sleep: 1}})
		c.Add()
		c.AdvanceTo(c.at(21))
		c.get("a").ExpectTicks(c.at(10), c.at(20))
	})
}

func TestALaterUntilCostsNoTickThatBothAllow(t *testing.T) {
	onFakeTime(t, sundial.Task{}, func(c fakeCluster) {
		c.schedule(instance{ID: "a", Every: 10 * time.Minute, Until: c.at(15)})
		c.AdvanceTo(c.at(9))
		c.Kill("node1")
		c.AdvanceTo(c.at(11))
		c.schedule(instance{ID: "a", Every: 10 * time.Minute, Until: c.at(60)})
		c.Add()
		c.AdvanceTo(c.at(21))
		c.get("a").ExpectTicks(c.at(10), c.at(20))
	})
}

func TestAOneOffIsMissedOnlyUnderWithin(t *testing.T) {
	onFakeTime(t, sundial.Task{Within: time.Hour, Jitter: time.Minute}, func(c fakeCluster) {
		c.schedule(instance{ID: "late", At: c.at(-50)}, instance{ID: "too late", At: c.at(-70)}, instance{ID: "now"})
		c.AdvanceTo(c.at(2))
		c.get("late").ExpectOutcomes(sundial.Succeeded)
		c.get("now").ExpectOutcomes(sundial.Succeeded)
		c.get("too late").ExpectOutcomes(sundial.Missed)
		c.get("too late").ExpectState(sundial.InstanceFailed)
	})
}

func TestAnInstanceWithItsOwnTimeMissesNoTickOfTheDefault(t *testing.T) {
	onFakeTime(t, sundial.Task{Every: "1m"}, func(c fakeCluster) {
		c.Kill("node1")
		c.schedule(instance{ID: "once", At: c.at(10)}, instance{ID: "own", Every: 10 * time.Minute})
		c.AdvanceTo(c.at(5))
		c.Add()
		c.AdvanceTo(c.at(11))
		c.get("once").ExpectOutcomes(sundial.Succeeded)
		c.get("own").ExpectOutcomes(sundial.Succeeded)
	})
}

func TestWiderBoundsReachBackToNoTick(t *testing.T) {
	onFakeTime(t, sundial.Task{Catchup: sundial.CatchupAll, Within: 24 * time.Hour}, func(c fakeCluster) {
		const every = 10 * time.Minute
		c.schedule(instance{ID: "ended", Every: every, Until: c.at(15)}, instance{ID: "not begun", Every: every, From: c.at(100)})
		c.AdvanceTo(c.at(35))
		c.schedule(instance{ID: "ended", Every: every}, instance{ID: "not begun", Every: every})
		c.AdvanceTo(c.at(41))
		c.get("ended").ExpectTicks(c.at(10), c.at(40))
		c.get("not begun").ExpectTicks(c.at(40))
	})
}

func TestDeletingOldInstancesDelaysNoRun(t *testing.T) {
	var link *faulty.Link
	onFakeTime(t, sundial.Task{Parallel: 50, Keep: time.Minute}, func(c fakeCluster) {
		old := make([]instance, 300)
		for n := range old {
			old[n].ID = fmt.Sprint(n)
		}
		c.schedule(old...)
		c.AdvanceTo(c.at(1).Add(-10 * time.Second))
		for n := range 49 { // they leave one slot
			c.schedule(instance{ID: fmt.Sprint("long", n), Args: work{Sleep: 2 * time.Minute}})
		}
		link.Store.SetLatency(10 * time.Millisecond)
		c.AdvanceTo(c.at(1).Add(time.Second))
		c.schedule(instance{ID: "new"})
		c.Advance(time.Second)
		c.get("new").ExpectOutcomes(sundial.Succeeded)
		c.Advance(30 * time.Second)
		c.get("299").ExpectGone()
	}, sundialtest.Configure(func(config *sundial.Config) { link = config.Locker.(*faulty.Link) }))
}

func TestADeadNodesRunIsRerunAheadOfTheBacklog(t *testing.T) {
	onFakeTime(t, sundial.Task{Parallel: 1, Retries: 1}, func(c fakeCluster) {
		backlog := make([]instance, 100)
		for n := range backlog {
			backlog[n] = instance{ID: idOf(n), Args: work{Sleep: 2 * time.Second}}
		}
		c.schedule(backlog...)
		c.Advance(time.Second)
		c.Kill("node1")
		c.Add()
		c.Advance(30 * time.Second)
		c.get(idOf(0)).ExpectOutcomes(sundial.Lost, sundial.Succeeded)
	})
}

func TestAnUnscheduledRunIsNotRetriedWhenItsIDIsUsedAgain(t *testing.T) {
	onFakeTime(t, sundial.Task{Retries: 1}, func(c fakeCluster) {
		c.schedule(instance{ID: "fails", Args: work{Sleep: 2 * time.Minute}})
		c.AdvanceTo(c.at(1))
		c.check(once.Unschedule(c.t.Context(), c.Client(), "fails"))
		c.schedule(instance{ID: "fails", At: c.at(60)})
		c.AdvanceTo(c.at(10))
		c.get("fails").ExpectOutcomes(sundial.Failed)
	})
}
