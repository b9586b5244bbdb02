//go:build unix

package clustertest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// This file holds the steps in which a node starts on a store whose past it has not seen.

const dailyTask, backlogTask = "daily", "backlog"

var restartTasks = []extraTask{
	{Name: dailyTask, Cron: tonight},
	{Name: backlogTask, Cron: everySecond, Catchup: sundial.CatchupAll},
}

func killHost(c *cluster) {
	c.servers.stores[0].Kill()
	for _, n := range c.nodes {
		c.kill(n)
	}
}

func stopHost(c *cluster) {
	for _, n := range c.nodes {
		c.stop(n)
	}
	pid := c.servers.stores[0].Pid()
	c.check(syscall.Kill(pid, syscall.SIGTERM))
	c.eventually(func() error {
		if syscall.Kill(pid, 0) == nil {
			return errors.New("the server is still running")
		}
		return nil
	})
}

func (c *cluster) startHost() {
	c.Helper()
	c.check(c.servers.stores[0].Restart())
	c.awaitJoined(c.spawnAll()...)
}

func (c *cluster) dataLosses() []sundial.Problem {
	c.Helper()
	return ofKind(c.clusterStatus().Problems, sundial.ProblemDataLost)
}

// The ledger's own checks find a tick that starts again, of either task.
var crashHost = step{"Redis and all nodes crash, and the snapshot is old", func(c *cluster) string {
	var saved time.Time
	tick := c.tickSoon(dailyTask, func() {
		c.redis("SAVE")
		saved = time.Now()
	})
	run := c.awaitStart(dailyTask, tick)
	c.eventually(func() error { return c.recordedAs(run, sundial.Succeeded) })
	c.eventually(func() error { return c.operator.Pause(c.Context(), pausedTask, 0, sundial.Edit{}) })
	killHost(c)
	c.startHost()
	back := time.Now()
	c.forgetBefore(back)
	c.await("a new tick of "+backlogTask, back, started, func(r report) bool { return r.Task == backlogTask && r.Tick.After(back) })
	c.refute(c.ledger().breaches())
	reason := c.awaitMissed(dailyTask, tick).Error
	c.expectWords("the reason for the missed tick", reason, "may or may not have run")
	c.expectWords("the reason for the missed backlog", c.awaitMissed(backlogTask, tick).Error, "may or may not have run")

	for _, n := range c.nodes { // the problem outlives the nodes that found it
		c.stop(n)
	}
	c.awaitJoined(c.spawnAll()...)
	losses := c.dataLosses()
	if len(losses) != 1 || !namesTimeBetween(losses[0].Detail, c.ledger().all(running)[0].At, saved) {
		c.Fatalf("the problems are %+v, want one that names the copy of %s", losses, stamp(saved))
	}
	c.eventually(func() error { return c.operator.Acknowledge(c.Context(), sundial.Edit{}) })
	if left := c.dataLosses(); len(left) > 0 {
		c.Fatalf("%+v is still there after Acknowledge", left)
	}
	return fmt.Sprintf("missed with %q; the problem was %q", reason, losses[0].Detail)
}}

func namesTimeBetween(message string, from, through time.Time) bool {
	return slices.ContainsFunc(ticksOf(backlogTask, from.Add(-time.Second), through), func(second time.Time) bool {
		return strings.Contains(message, second.UTC().Format(time.TimeOnly))
	})
}

// awaitMissed returns the stretch of missed ticks that holds a tick.
func (c *cluster) awaitMissed(task string, tick time.Time) (stretch sundial.Record) {
	c.Helper()
	c.eventually(func() error {
		history := c.history(task)
		for _, stretch = range history {
			if stretch.Outcome == sundial.Missed && !stretch.ScheduledAt.After(tick) && !stretch.Through.Before(tick) {
				return nil
			}
		}
		return fmt.Errorf("%s at %s is not recorded as missed: %+v", task, stamp(tick), history)
	})
	return stretch
}

// catchUpAfter takes Redis and all nodes down, in a way that loses no data, over a daily tick.
func catchUpAfter(takeDown func(*cluster)) step {
	return step{"a tick passes while Redis and all nodes are down", func(c *cluster) string {
		var down time.Time
		tick := c.tickSoon(dailyTask, func() {
			if !down.IsZero() {
				c.startHost()
			}
			takeDown(c)
			down = time.Now()
		})
		time.Sleep(time.Until(tick.Add(time.Second)))
		c.startHost()
		c.awaitStart(dailyTask, tick)
		for _, passed := range ticksOf(backlogTask, down, time.Now()) {
			c.awaitStart(backlogTask, passed)
		}
		c.expectNoAmnesia(down)
		if losses := c.dataLosses(); len(losses) > 0 {
			c.Fatalf("no data was lost, but the problems are %+v", losses)
		}
		return "caught up"
	}}
}

// eagerTasks run at once on a store that does not know them.
var eagerTasks = numbered(4, extraTask{Name: "eager", Delay: "1h"})

var pauseEager = step{"pause the tasks that would run at once", func(c *cluster) string {
	for _, task := range c.extra {
		c.await("the first run of "+task.Name, time.Time{}, ended, func(r report) bool { return r.Task == task.Name })
		c.eventually(func() error { return c.operator.Pause(c.Context(), task.Name, 0, sundial.Edit{}) })
	}
	time.Sleep(time.Second) // in which a pause reaches every node
	return "done"
}}

// newcomerFirst keeps the survivors away until the new node has reached Redis.
var newcomerFirst = joinEmptyRedis(func(c *cluster, survivors []*node) {
	for _, n := range survivors {
		n.proxy.Cut()
	}
	c.check(c.servers.stores[0].Restart())
	c.eventually(func() error {
		if c.redis("DBSIZE").Val() == int64(0) {
			return errors.New("the new node has not reached Redis")
		}
		return nil
	})
	time.Sleep(200 * time.Millisecond)
	for _, n := range survivors {
		n.proxy.Heal()
	}
})

// newcomerRaces has an outage so long that each client has slowed its attempts to reconnect.
var newcomerRaces = joinEmptyRedis(func(c *cluster, _ []*node) {
	c.restart(c.servers.stores, 30*time.Second+rand.N(time.Second))()
})

func joinEmptyRedis(bringBack func(c *cluster, survivors []*node)) step {
	return step{"Redis comes back empty while a new node waits for it", func(c *cluster) string {
		survivors, down := c.nodes, time.Now()
		c.servers.stores[0].Kill()
		newcomer := c.spawn(0)
		c.awaitFrom(newcomer, down, sundial.EventStoreDown)
		bringBack(c, survivors)
		joined := c.awaitFrom(newcomer, down, sundial.EventJoined).At
		c.forgetBefore(time.Now())
		for _, n := range survivors {
			c.awaitFrom(n, down, sundial.EventStoreForgot)
		}
		c.awaitTicks(time.Now(), c.lanes())
		for _, task := range c.extra {
			for _, r := range c.ledger().of(task.Name, started).since(down, started) {
				c.promise(false, r.At.Add(-2*time.Second), r.At, "%v ran although it is paused", r)
			}
		}
		c.stop(newcomer)
		return fmt.Sprint("it joined ", round(joined.Sub(c.ledger().since(down, sundial.EventStoreForgot)[0].At)), " after the first survivor spoke")
	}}
}

// The limit leaves less to spare than a stall that nodes would report, so the test takes the best of its tries.
var firstStart = step{"the first node starts on a new store", func(c *cluster) string {
	const limit = 1500 * time.Millisecond
	timeUntil := func(kind sundial.EventKind) time.Duration {
		n := c.spawn(0)
		return c.awaitFrom(n, time.Time{}, kind).At.Sub(c.awaitFrom(n, time.Time{}, running).At)
	}
	var first, usual time.Duration
	c.eventually(func() error {
		for _, n := range c.nodes {
			c.kill(n)
		}
		c.redis("FLUSHALL")
		if first, usual = timeUntil(started), timeUntil(sundial.EventJoined); first-usual > limit {
			return fmt.Errorf("the first run began after %v, and the next node joined in %v; want at most %v more", first, usual, limit)
		}
		return nil
	})
	return fmt.Sprintf("the first run began after %v, and the next node joined in %v", round(first), round(usual))
}}
