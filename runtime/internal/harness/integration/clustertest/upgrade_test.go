//go:build unix

package clustertest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

func TestUpgrade(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the first release")
	}
	t.Parallel()
	playUpgrades(t, shortLease)
}

// playUpgrades replaces nodes of the first release with today's, on each store.
func playUpgrades(t *testing.T, lease time.Duration) {
	steps := []step{upgradeTwoApps(buildFirstRelease(t))}
	on := func(name string, backEnd func(testing.TB) servers) scenario {
		return scenario{name: name, backEnd: backEnd, skews: twoClocks, lease: lease, instant: 2, extra: restartTasks, steps: steps}
	}
	play(t, 4, []scenario{on("MariaDB", mariaDB), on("PostgreSQL", postgres), on("SQLite", sqlite), on("Redis", plainRedis)})
}

// upgradeTwoApps upgrades one app gracefully while another in its store stays on the first release,
// and then that one with crashes.
func upgradeTwoApps(released string) step {
	return step{"upgrade two apps", func(c *cluster) string {
		neighbour := c.scenario
		neighbour.app, neighbour.backEnd = "neighbour", func(testing.TB) servers { return c.servers }
		first, second := newUpgrade(c, released), newUpgrade(newCluster(c.T, neighbour), released)
		first.standBy()
		ticks := first.rollOver()
		first.startOldNode()
		first.expectKept()

		neighbours := second.expectEveryTick(second.began, second.instantLanes())
		second.expectNoSlip()
		second.crashOver()
		second.expectKept()
		first.expectWords("an old node's error, once all apps are upgraded,", first.startOldNode(), "upgrade Sundial")
		return fmt.Sprintf("%v; the other app meanwhile: %v", ticks, neighbours)
	}}
}

// An upgrade is a cluster that began on the first release, and what that release stored.
type upgrade struct {
	*cluster
	released, current string // programs
	old, fresh        []*node
	began             time.Time

	histories map[string][]sundial.Record
	trail     []sundial.AuditEntry
}

// newUpgrade starts old nodes, and has the first release make edits and run a daily tick.
func newUpgrade(c *cluster, released string) *upgrade {
	u := &upgrade{cluster: c, released: released, current: c.program, histories: map[string][]sundial.Record{}}
	c.editor = u
	for _, skew := range c.skews {
		u.old = append(u.old, u.spawnOld(skew))
	}
	c.awaitJoined(u.old...)
	operate.do(c)
	c.awaitEnd(c.awaitStart(dailyTask, c.tickSoon(dailyTask, func() {})))
	for _, task := range []string{dailyTask, backlogTask, overriddenTask} {
		c.eventually(func() error {
			var history []sundial.Record
			if err := u.ask(call{Method: "History", Task: task}, &history); err != nil {
				return err
			}
			u.histories[task] = slices.DeleteFunc(history, func(r sundial.Record) bool { return r.Outcome != sundial.Succeeded })
			if len(u.histories[task]) == 0 {
				return fmt.Errorf("%s has no history", task)
			}
			return nil
		})
	}
	c.eventually(func() error { return u.ask(call{Method: "Audit"}, &u.trail) })
	u.began = time.Now()
	return u
}

func (u *upgrade) spawnOld(skew time.Duration) *node {
	u.program = u.released
	defer func() { u.program = u.current }()
	return u.spawn(skew)
}

// ask makes a call through the first release.
func (u *upgrade) ask(c call, result any) error {
	s := u.spec
	s.Lease, s.Call = 0, &c
	cmd := u.command(u.released, s)
	cmd.Stderr = u.logs
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%s through the first release: %w", c.Method, err)
	}
	return json.Unmarshal(output, result)
}

func (u *upgrade) Pause(_ context.Context, task string, _ time.Duration, e sundial.Edit) error {
	return u.ask(call{Method: "Pause", Task: task, Edit: e}, new(any))
}

func (u *upgrade) Override(_ context.Context, task, schedule string, e sundial.Edit) error {
	return u.ask(call{Method: "Override", Task: task, Schedule: schedule, Edit: e}, new(any))
}

// spawnStandby starts a new node, and waits until it has said why it stands by.
func (u *upgrade) spawnStandby() *node {
	u.Helper()
	u.spec.LogInfo = true
	n := u.spawn(0)
	u.spec.LogInfo = false
	u.eventually(func() error {
		for line := range strings.Lines(u.log()) {
			if strings.Contains(line, "node="+n.name+" ") && strings.Contains(line, "standing by") {
				return nil
			}
		}
		u.expectStandingBy(n)
		return fmt.Errorf("%s has not logged that it stands by", n.name)
	})
	return n
}

func (u *upgrade) expectStandingBy(n *node) {
	u.Helper()
	if slices.ContainsFunc(u.clusterStatus().Nodes, func(s sundial.NodeStatus) bool { return s.Name == n.name }) {
		u.Fatalf("%s is in the roster beside old nodes", n.name)
	}
}

func (u *upgrade) standBy() {
	u.fresh = []*node{u.spawnStandby(), u.spawnStandby()}
	time.Sleep(2 * time.Second)
	for _, n := range u.fresh {
		u.expectStandingBy(n)
		if err := u.health(n); err != "" {
			u.Fatalf("%s stands by, but its Health is: %s", n.name, err)
		}
	}
	u.audit()
}

// rollOver stops the old nodes in turn. The last has a long run to drain.
func (u *upgrade) rollOver() tally {
	run := u.hold()
	last := u.node(run.Node)
	for _, n := range u.old {
		if n != last {
			u.stop(n)
		}
	}
	u.signal(last, syscall.SIGTERM)
	time.Sleep(u.spec.Lease + 2*time.Second)
	u.release()
	u.awaitCleanReturn(last)
	u.awaitJoined(u.fresh...)
	u.audit()
	ticks := u.expectEveryTick(u.began, u.instantLanes())
	u.expectNoSlip()
	return ticks
}

// crashOver kills the last old node, and then new ones after each of their first writes.
func (u *upgrade) crashOver() {
	u.stop(u.old[0])
	u.spec.DieAtWrite = 1
	migrating := u.spawnStandby()
	from := u.kill(u.old[1])
	through := u.awaitDeath(migrating)
	u.spec.DieAtWrite = 0
	u.startOldNode()
	for u.spec.DieAtWrite = 2; u.spec.DieAtWrite <= 4; u.spec.DieAtWrite++ {
		u.awaitDeath(u.spawn(0))
	}
	u.spec.DieAtWrite = 0
	u.awaitJoined(u.spawnAll()...)
	for _, task := range u.spec.instantTasks() {
		u.awaitEveryTick(task, from, through)
	}
	u.audit()
}

// awaitDeath returns when a node was found to have killed itself.
func (u *upgrade) awaitDeath(n *node) time.Time {
	u.Helper()
	select {
	case <-n.exited:
	case <-time.After(patience):
		u.Fatalf("%s has not made %d writes", n.name, u.spec.DieAtWrite)
	}
	return u.kill(n)
}

// startOldNode requires that an old node runs nothing on migrated data, and returns the error of its Run.
// It has none, and keeps trying to join, while the store must still admit the first release: in
// mid-migration, or in a database that has another app of that release.
func (u *upgrade) startOldNode() (refusal string) {
	u.Helper()
	n := u.spawnOld(0)
	own := func(r report) bool { return r.Node == n.name }
	u.eventually(func() error {
		for _, kind := range []sundial.EventKind{returned, sundial.EventStoreDown, sundial.EventJoined} {
			if len(u.ledger().all(kind).where(own)) > 0 {
				return nil
			}
		}
		return fmt.Errorf("%s has not tried to join", n.name)
	})
	select {
	case <-n.exited:
		refusal = u.awaitReturn(n)
	case <-time.After(2 * time.Second):
		u.kill(n)
	}
	if reports := u.ledger().where(own); len(reports.all(sundial.EventJoined))+len(reports.all(started)) > 0 {
		u.Fatalf("%s is of the first release, and joined after the migration", n.name)
	}
	return refusal
}

// expectKept compares what the first release read with what today's does. Each audit checks the controls.
func (u *upgrade) expectKept() {
	u.Helper()
	for task, before := range u.histories {
		now := u.history(task)
		for _, old := range before {
			if !slices.ContainsFunc(now, func(r sundial.Record) bool {
				return r.RunID == old.RunID && r.Outcome == old.Outcome && r.Node == old.Node && r.Fence == old.Fence &&
					r.ScheduledAt.Equal(old.ScheduledAt) && r.StartedAt.Equal(old.StartedAt) && r.EndedAt.Equal(old.EndedAt)
			}) {
				u.Fatalf("history has lost %+v: %+v", old, now)
			}
		}
	}
	var trail []sundial.AuditEntry
	u.eventually(func() (err error) {
		trail, err = u.operator.Audit(u.Context(), 0, 100)
		return err
	})
	if len(u.trail) < 3 {
		u.Fatalf("the first release made three edits, but its audit trail is %+v", u.trail)
	}
	for _, old := range u.trail {
		if !slices.ContainsFunc(trail, func(e sundial.AuditEntry) bool {
			return e.Revision == old.Revision && e.At.Equal(old.At) && e.Actor == old.Actor && e.Action == old.Action &&
				e.Task == old.Task && e.Detail == old.Detail && e.Reason == old.Reason
		}) {
			u.Fatalf("the audit trail has lost %+v: %+v", old, trail)
		}
	}
	u.awaitEveryTick(backlogTask, u.began, time.Now())
	u.expectNoAmnesia(time.Time{})
	u.refute(u.ledger().breaches())
}

// awaitEveryTick waits until each tick has started, or is recorded as lost with a node that was killed as it claimed it.
func (u *upgrade) awaitEveryTick(task string, from, through time.Time) {
	u.Helper()
	u.eventually(func() error {
		starts, history := u.ledger().of(task, started).bySlot(), u.history(task)
		for _, tick := range ticksOf(task, from, through) {
			_, began := starts[slot{lane{task: task}, tick.Unix()}]
			if !began && !slices.ContainsFunc(history, func(r sundial.Record) bool { return r.ScheduledAt.Equal(tick) && r.Outcome == sundial.Lost }) {
				return fmt.Errorf("%s did not run at %s", task, stamp(tick))
			}
		}
		return nil
	})
}
