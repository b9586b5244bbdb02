//go:build unix

package clustertest

import (
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

// recovery ends an outage that began at from, and waits for the cluster to come back unaided.
func (c *cluster) recovery(from time.Time, restore func()) string {
	c.Helper()
	restore()
	back := time.Now()
	c.awaitTicks(back, c.lanes())
	took := time.Since(back)
	return fmt.Sprintf("out for %v, every task running again %v later; %v", round(back.Sub(from)), round(took), c.count(from))
}

// crash kills servers just after a tick, with claims and outcomes on their way, and returns when.
func crash(servers []*testserver.Server) time.Time {
	sleepUntilPhase(time.Second + 5*time.Millisecond)
	for _, s := range servers {
		s.Kill()
	}
	return time.Now()
}

func (c *cluster) restart(servers []*testserver.Server, after time.Duration) func() {
	return func() {
		time.Sleep(after)
		for _, s := range servers {
			c.check(s.Restart())
		}
	}
}

// forgetBefore excuses history from showing what came before a time.
func (c *cluster) forgetBefore(at time.Time) {
	c.recorded = at
	clear(c.seen)
}

func (c *cluster) expectNoAmnesia(from time.Time) {
	c.Helper()
	if alarms := c.ledger().since(from, sundial.EventStoreForgot); len(alarms) > 0 {
		c.Fatalf("%s says that a durable store lost data", alarms[0].Node)
	}
}

var restartStore = step{"the store restarts", func(c *cluster) string {
	at := crash(c.servers.stores)
	figures := c.recovery(at, c.restart(c.servers.stores, c.spec.Lease))
	c.expectNoAmnesia(at)
	return figures
}}

var restartLockServer = step{"the lock server restarts", func(c *cluster) string {
	return c.recovery(crash(c.servers.lockers), c.restart(c.servers.lockers, c.spec.Lease))
}}

var freezeStore = step{"the store stalls for three leases", func(c *cluster) string {
	pid, at := c.servers.stores[0].Pid(), time.Now()
	c.check(syscall.Kill(pid, syscall.SIGSTOP))
	figures := c.recovery(at, func() {
		time.Sleep(3 * c.spec.Lease)
		c.check(syscall.Kill(pid, syscall.SIGCONT))
	})
	c.expectNoAmnesia(at)
	return figures
}}

// Replication is asynchronous, so history is excused if, and only if, the nodes saw it lose a write.
var failOver = step{"the master dies and Sentinel promotes the replica", func(c *cluster) string {
	at := crash(c.servers.stores)
	figures := c.recovery(at, func() { c.servers.failover.KillMaster(c) })
	if len(c.ledger().since(at, sundial.EventStoreForgot)) > 0 {
		c.forgetBefore(at)
		figures += "; the replica lacked the last writes"
	}
	return figures
}}

var loseOneLockServer = step{"one lock server of three is down", func(c *cluster) string {
	one := c.servers.lockers[:1]
	at := crash(one)
	figures := outlastLease(2 * c.spec.Lease).do(c)
	c.restart(one, 0)()
	return fmt.Sprintf("%s; from the crash to the restart: %v", figures, c.expectEveryTick(at, c.instantLanes()))
}}

// restartForgetful brings Redis back within the second, when the tick that has just run is still due.
func restartForgetful(name string) step {
	return step{name, func(c *cluster) string {
		sleepUntilPhase(time.Second + 100*time.Millisecond)
		c.servers.stores[0].Kill()
		at := time.Now()
		c.forgetBefore(at)
		figures := c.recovery(at, c.restart(c.servers.stores, 0))
		for _, n := range c.nodes {
			c.awaitFrom(n, at, sundial.EventStoreForgot)
		}
		return figures
	}}
}

var (
	restartEmpty        = restartForgetful("Redis restarts empty")
	restartFromSnapshot = restartForgetful("Redis restarts from the old snapshot")
)

var snapshot = step{"Redis saves a snapshot", func(c *cluster) string {
	c.redis("SAVE")
	return "done"
}}

func (c *cluster) redis(command ...any) (reply *redis.Cmd) {
	c.Helper()
	var open connections
	defer open.close()
	client, err := open.redis(c.servers.store, 0)
	c.check(err)
	c.eventually(func() error {
		reply = client.Do(c.Context(), command...)
		return reply.Err()
	})
	return reply
}

var startWithoutRedis = step{"Redis is unreachable at the start", func(c *cluster) string {
	server, at := c.servers.stores[0], time.Now()
	server.Kill()
	for _, skew := range c.skews {
		down := c.awaitFrom(c.spawn(skew), at, sundial.EventStoreDown)
		c.expectWords("Health", down.Text, "the store does not answer", "has not joined")
	}
	time.Sleep(c.spec.Lease)
	c.expectWords("the log", c.log(), "cannot use the store; will keep trying", server.Addr, "connection refused")
	if runs := c.ledger().all(started); len(runs) > 0 {
		c.Fatalf("%v ran with no Redis", runs[0])
	}

	c.check(server.Restart())
	back := time.Now()
	for _, n := range c.nodes {
		c.awaitFrom(n, at, sundial.EventJoined)
	}
	return fmt.Sprintf("nothing ran; all joined %v after Redis came up", round(time.Since(back)))
}}

var newerFormat = step{"a newer release changes the stored format", func(c *cluster) string {
	refused := func(n *node) {
		c.expectWords("Run's error", c.awaitReturn(n), fmt.Sprint("format ", backend.Format+1), "upgrade Sundial")
	}
	c.redis("HSET", "sundial:{"+c.spec.App+"}:state", "format", backend.Format+1)
	at := time.Now()
	for _, n := range c.nodes {
		refused(n)
	}
	took := time.Since(at)
	refused(c.spawn(0))
	if runs := c.ledger().all(started).where(func(r report) bool { return r.Tick.After(at) }); len(runs) > 0 {
		c.Fatalf("%v ran on data of a newer format", runs[0])
	}
	return fmt.Sprintf("running nodes stopped within %v, and a new one was refused", round(took))
}}

// expectWords also requires that the message does not give the password away.
func (c *cluster) expectWords(source, message string, words ...string) {
	c.Helper()
	for _, word := range words {
		if !strings.Contains(message, word) {
			c.Fatalf("%s does not say %q: %s", source, word, message)
		}
	}
	if strings.Contains(message, password) {
		c.Fatalf("%s holds the password: %s", source, message)
	}
}
