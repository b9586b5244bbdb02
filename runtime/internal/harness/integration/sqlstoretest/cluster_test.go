package sqlstoretest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
)

const (
	everySecond = "* * * * * ?"
	evenSeconds = "*/2 * * * * ?"
	yearly      = "0 0 0 1 1 ?"
)

var operator = sundial.Edit{Actor: "ops"}

// A cluster is real nodes that follow task_conf, and what they ran and logged.
type cluster struct {
	t     *testing.T
	tasks []sundial.Task
	nodes []*sundial.Scheduler

	mu    sync.Mutex
	ticks map[string][]time.Time
	log   strings.Builder
}

// newCluster declares a task for each name, with the cron that its directive would have.
func newCluster(t *testing.T, crons map[string]string) *cluster {
	c := &cluster{t: t, ticks: map[string][]time.Time{}}
	for name, cron := range crons {
		c.tasks = append(c.tasks, sundial.Task{Name: name, Cron: cron, Func: c.record})
	}
	return c
}

func (c *cluster) start(stores ...sqlstore.Store) {
	for _, store := range stores {
		logger := slog.New(slog.NewTextHandler(c, &slog.HandlerOptions{Level: slog.LevelWarn}))
		node, err := sundial.New(sundial.Config{App: app, Store: store, Zone: time.UTC, Logger: logger}, c.tasks)
		must(c.t, err)
		stopped := make(chan error, 1)
		go func() { stopped <- node.Run(c.t.Context()) }()
		c.t.Cleanup(func() {
			if must(c.t, <-stopped); c.t.Failed() {
				c.t.Log(c.logged())
			}
		})
		c.nodes = append(c.nodes, node)
	}
	for _, node := range c.nodes {
		within(c.t, time.Minute, "the node is healthy", func() bool { return node.Health() == nil })
	}
}

func (d *database) twoNodes() []sqlstore.Store {
	return []sqlstore.Store{d.store(sqlstore.WithTaskConf()), d.store(sqlstore.WithTaskConf())}
}

func (c *cluster) record(ctx context.Context) error {
	run := sundial.RunFrom(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.ContainsFunc(c.ticks[run.Task], run.ScheduledAt.Equal) {
		c.t.Errorf("%s ran twice for %v", run.Task, run.ScheduledAt)
	}
	c.ticks[run.Task] = append(c.ticks[run.Task], run.ScheduledAt)
	return nil
}

func (c *cluster) Write(line []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.Write(line)
}

func (c *cluster) logged() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.String()
}

func (c *cluster) ticksAfter(name string, at time.Time) []time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.ticks[name]), func(tick time.Time) bool { return !tick.After(at) })
}

func (c *cluster) awaitTicks(name string, n int, after time.Time) []time.Time {
	c.t.Helper()
	within(c.t, time.Minute, name+" has run", func() bool { return len(c.ticksAfter(name, after)) >= n })
	return c.ticksAfter(name, after)
}

func (c *cluster) awaitStatus(name, what string, done func(sundial.TaskStatus) bool) {
	c.t.Helper()
	eventually(c.t, name+" "+what, func() bool {
		status, err := c.nodes[0].Task(c.t.Context(), name)
		return err == nil && done(status)
	})
}

func flagged(s sundial.TaskStatus) bool {
	return slices.ContainsFunc(s.Problems, func(p sundial.Problem) bool { return p.Kind == sundial.ProblemBadConf })
}

func (d *database) wantRow(where string) {
	d.t.Helper()
	if n := d.count("task_conf WHERE " + where); n != 1 {
		d.t.Fatalf("%d rows have %s", n, where)
	}
}

func TestRowsDriveTasks(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		d.exec(d.schema(sqlstore.WithTaskConf())...)
		d.exec(`INSERT INTO task_conf (task_name, status, cron) VALUES ('TEST1', 1, '* * * * * ?'), ('typed ', 1, ' * * * * * ?'),
			('disabled', 2, NULL), ('nulls', NULL, NULL), ('stranger', 1, '* * * * * ?'), (NULL, 1, NULL)`)
		c := newCluster(t, map[string]string{"test1": "", "typed": "", "disabled": everySecond, "nulls": everySecond, "rowless": everySecond})
		c.start(d.twoNodes()...)
		for _, name := range []string{"test1", "typed", "nulls", "rowless"} {
			c.awaitTicks(name, 2, time.Time{})
		}
		if ticks := c.ticksAfter("disabled", time.Time{}); len(ticks) > 0 {
			t.Errorf("a disabled task ran at %v", ticks)
		}
		c.awaitStatus("nulls", "is flagged", flagged)
		eventually(t, "the missing row is added", func() bool { return d.count("task_conf") == 7 })
		d.wantRow("task_name = 'rowless' AND status = 1 AND cron IS NULL")
		d.wantRow("task_name = 'nulls' AND status IS NULL AND cron IS NULL")
		if n := strings.Count(c.logged(), "task=stranger"); n != len(c.nodes) {
			t.Errorf("the unknown name was reported %d times, want once by each node", n)
		}
	})
}

func TestRowsEditedByHand(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		c := newCluster(t, map[string]string{"paused": everySecond, "moved": yearly, "mistyped": "", "steady": everySecond})
		c.start(d.twoNodes()...)
		eventually(t, "the rows are there", func() bool { return d.count("task_conf") == 4 })
		set := func(name, to string) time.Time {
			d.exec("UPDATE task_conf SET " + to + " WHERE task_name = '" + name + "'")
			return time.Now()
		}
		set("mistyped", "cron = '"+everySecond+"'")
		c.awaitTicks("mistyped", 1, time.Time{})

		set("moved", "cron = '"+evenSeconds+"'")
		set("mistyped", "cron = '61 * * * * ?'")
		edited := set("paused", "status = 2")
		c.awaitStatus("paused", "is paused", func(s sundial.TaskStatus) bool { return s.Pause != nil })
		t.Logf("the edit took effect after %v", time.Since(edited))
		c.awaitStatus("mistyped", "is flagged", flagged)
		seen := time.Now()
		c.awaitTicks("mistyped", 2, seen)
		c.awaitTicks("steady", 2, seen)
		if tick := c.awaitTicks("moved", 1, time.Time{})[0]; tick.Second()%2 != 0 {
			t.Errorf("the new cron fired at %v", tick)
		}
		if ticks := c.ticksAfter("paused", seen); len(ticks) > 0 {
			t.Errorf("a disabled task ran at %v", ticks)
		}
		d.wantRow("cron = '61 * * * * ?'")

		set("moved", "cron = NULL")
		set("mistyped", "cron = '"+evenSeconds+"'")
		c.awaitTicks("paused", 1, set("paused", "status = 1"))
		c.awaitStatus("moved", "is reset", func(s sundial.TaskStatus) bool { return s.Schedule.Effective == yearly })
		c.awaitStatus("mistyped", "is mended", func(s sundial.TaskStatus) bool { return !flagged(s) && s.Schedule.Effective == evenSeconds })
	})
}

func TestEditsAreWrittenBack(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		c := newCluster(t, map[string]string{"job": yearly})
		c.start(d.twoNodes()...)
		ctx, node := t.Context(), c.nodes[1]

		must(t, node.Override(ctx, "job", everySecond, operator))
		must(t, node.Pause(ctx, "job", 0, operator))
		d.wantRow("status = 2 AND cron = '" + everySecond + "'")

		err := node.Override(ctx, "job", "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18 * * * * ?", operator)
		if wantError(t, err, "holds only 50"); !errors.Is(err, sundial.ErrInvalid) {
			t.Errorf("got %v, want ErrInvalid", err)
		}
		must(t, node.Resume(ctx, "job", operator))
		d.wantRow("status = 1 AND cron = '" + everySecond + "'")
		c.awaitTicks("job", 2, time.Time{})
		c.awaitStatus("job", "keeps its override", func(s sundial.TaskStatus) bool {
			return s.Schedule.Effective == everySecond && s.Schedule.Override.Actor == operator.Actor
		})

		must(t, node.Reset(ctx, "job", operator))
		must(t, node.Pause(ctx, "job", time.Second, operator))
		eventually(t, "the end of the pause is written", func() bool { return d.count("task_conf WHERE status = 1 AND cron IS NULL") == 1 })
	})
}

// A busy machine can only make a node ask less often, so this does not depend on its speed.
func TestIdleNodeAsksFiveTimesASecondAtMost(t *testing.T) {
	on(t, servers, func(t *testing.T, d *database) {
		crons := map[string]string{}
		for i := range 30 {
			crons[fmt.Sprint("job", i)] = yearly
		}
		store, proxy := d.proxied(sqlstore.WithTaskConf())
		newCluster(t, crons).start(store)
		eventually(t, "the rows are there", func() bool { return d.count("task_conf") == len(crons) })
		eventually(t, "the node is quiet", func() bool {
			start, before := time.Now(), proxy.RoundTrips()
			time.Sleep(4 * time.Second)
			rate := float64(proxy.RoundTrips()-before) / time.Since(start).Seconds()
			t.Logf("%.2f queries a second", rate)
			return rate <= 5
		})
	})
}

// wantNoLogOf passes over deadlines, which a busy machine can miss.
func (c *cluster) wantNoLogOf(mention string) {
	c.t.Helper()
	for line := range strings.Lines(c.logged()) {
		if strings.Contains(line, mention) && !strings.Contains(line, "deadline") {
			c.t.Errorf("a node logged %s", line)
		}
	}
}
