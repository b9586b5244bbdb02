//go:build unix

package clustertest

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// lanes returns those of every regular task, and under on=each those of the live nodes.
func (c *cluster) lanes() (lanes []lane) {
	for _, task := range c.spec.regularTasks() {
		if task.On != sundial.OnEach {
			lanes = append(lanes, lane{task: task.Name})
			continue
		}
		for _, n := range c.nodes {
			lanes = append(lanes, lane{task.Name, n.name})
		}
	}
	return lanes
}

// awaitTicks waits until each lane that is not paused has run a tick later than from.
func (c *cluster) awaitTicks(from time.Time, lanes []lane) {
	c.Helper()
	c.eventually(func() error {
		reports := c.ledger()
		done := map[lane]bool{{task: pausedTask}: len(reports.all(paused)) > 0}
		for _, r := range reports.since(from, ended) {
			done[r.lane()] = done[r.lane()] || r.Tick.After(from)
		}
		for _, l := range lanes {
			if !done[l] {
				return fmt.Errorf("%v has run no tick since %s", l, stamp(from))
			}
		}
		return nil
	})
}

// audit waits for every task to run once more, and then ends the test on any breach of safety.
func (c *cluster) audit() {
	c.Helper()
	if len(c.nodes) == 0 {
		c.refute(c.ledger().breaches())
		return
	}
	through := time.Now()
	c.awaitTicks(through, c.lanes())
	reports := c.ledger()
	c.refute(reports.breaches())
	if c.recorded.IsZero() {
		c.recorded = through
	}
	account, histories := reports.account(), c.histories()
	for _, l := range c.lanes() {
		history := histories[l.task]
		c.refute(account.discrepancies(l, history, c.wholeSince(l, through), through))
		c.refute(c.rewritten(l, history))
	}
	c.auditControls()
}

// wholeSince returns the time after which each of a lane's ticks must be in history.
func (c *cluster) wholeSince(l lane, now time.Time) time.Time {
	var first ledger
	switch l.task {
	case overriddenTask:
		first = c.ledger().all(overridden)
	case eachTask:
		// A node that was silent for a lease has left, and has no ticks until it is back.
		var back time.Time
		for _, r := range c.ledger().all(lagged) {
			if r.Node == l.node && r.Lag > c.spec.Lease/2 {
				back = r.At
			}
		}
		first = c.ledger().since(back, started).where(func(r report) bool { return r.lane() == l })
	default:
		return c.recorded
	}
	switch {
	case len(first) == 0:
		return now
	case first[0].At.Before(c.recorded):
		return c.recorded
	}
	return first[0].At
}

// rewritten returns the lane's ended attempts that history has dropped or changed since the last audit.
func (c *cluster) rewritten(l lane, history []sundial.Record) (found []string) {
	now := map[slot]sundial.Record{}
	for _, record := range history {
		if record.Count == 0 && !record.EndedAt.IsZero() && laneOf(record.Task, record.Node) == l {
			now[slot{l, record.ScheduledAt.Unix()}] = record
		}
	}
	for tick, before := range c.seen {
		if tick.lane == l && !reflect.DeepEqual(before, now[tick]) {
			found = append(found, fmt.Sprintf("history changed: %+v became %+v", before, now[tick]))
		}
	}
	maps.Copy(c.seen, now)
	return found
}

func (c *cluster) auditControls() {
	c.Helper()
	if len(c.ledger().all(overridden)) == 0 {
		return
	}
	var tasks []sundial.TaskStatus
	c.eventually(func() (err error) {
		tasks, err = c.operator.Tasks(c.Context(), pausedTask, overriddenTask)
		return err
	})
	if pause := tasks[0].Pause; pause == nil || pause.Reason != pauseReason {
		c.Fatalf("the pause became %+v", pause)
	}
	if schedule := tasks[1].Schedule; schedule.Override == nil || schedule.Effective != evenSeconds {
		c.Fatalf("the overridden schedule became %+v", schedule)
	}
}

func (c *cluster) history(task string) (history []sundial.Record) {
	c.Helper()
	c.eventually(func() (err error) {
		history, err = c.operator.History(c.Context(), task)
		return err
	})
	return history
}

// histories reads those of all regular tasks at once, since on a busy machine each round trip is slow.
func (c *cluster) histories() map[string][]sundial.Record {
	c.Helper()
	tasks := c.spec.regularTasks()
	histories, errs := make([][]sundial.Record, len(tasks)), make([]error, len(tasks))
	c.eventually(func() error {
		var reading sync.WaitGroup
		for i, task := range tasks {
			if histories[i] == nil {
				reading.Go(func() { histories[i], errs[i] = c.operator.History(c.Context(), task.Name) })
			}
		}
		reading.Wait()
		return errors.Join(errs...)
	})
	byTask := map[string][]sundial.Record{}
	for i, task := range tasks {
		byTask[task.Name] = histories[i]
	}
	return byTask
}

func (c *cluster) refute(breaches []string) {
	c.Helper()
	if len(breaches) > 0 {
		c.Fatalf("%d faults, among them:\n%s", len(breaches), strings.Join(breaches[max(0, len(breaches)-10):], "\n"))
	}
}
