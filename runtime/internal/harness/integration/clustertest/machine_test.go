//go:build unix

package clustertest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// This file holds the steps in which a machine misbehaves: its disk, or its clock.

// smallDisk mounts a file system for PostgreSQL, or skips the test if it has no right to.
func (c *cluster) smallDisk() (dir string) {
	c.Helper()
	dir, err := os.MkdirTemp("", "sundial-disk-") // the server's user cannot enter a test's own directory
	c.check(err)
	c.Cleanup(func() { c.check(os.Remove(dir)) })
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=4m,mode=700,uid=postgres", "tmpfs", dir).CombinedOutput(); err != nil {
		c.Skipf("cannot mount a tmpfs: %v: %s", err, output)
	}
	c.Cleanup(func() { c.check(exec.Command("umount", "--lazy", dir).Run()) }) // the server still has files open
	return dir
}

// fill returns a new file that takes all the space that was left.
func (c *cluster) fill(disk string) string {
	c.Helper()
	filler, err := os.Create(filepath.Join(disk, "filler"))
	c.check(err)
	defer filler.Close()
	if _, err := io.WriteString(filler, strings.Repeat("x", 8<<20)); !errors.Is(err, syscall.ENOSPC) {
		c.Fatalf("filling the disk gave %v", err)
	}
	return filler.Name()
}

// problemsNaming returns the problems of the cluster and of its tasks that hold some words.
func (c *cluster) problemsNaming(words string) []sundial.Problem {
	c.Helper()
	var tasks []sundial.TaskStatus
	c.eventually(func() (err error) {
		tasks, err = c.operator.Tasks(c.Context())
		return err
	})
	problems := c.clusterStatus().Problems
	for _, task := range tasks {
		problems = append(problems, task.Problems...)
	}
	return slices.DeleteFunc(problems, func(p sundial.Problem) bool { return !strings.Contains(p.Detail, words) })
}

// Only history is on the small disk. It is what grows, and so what a full disk refuses first, while heartbeats go on.
var fillDisk = step{"PostgreSQL's disk is full", func(c *cluster) string {
	const cause = "No space left on device"
	disk := c.smallDisk()
	c.sql("CREATE TABLESPACE small LOCATION '" + disk + "'")
	c.sql("ALTER TABLE sundial_entries SET TABLESPACE small")
	filler := c.fill(disk)
	c.eventually(func() error {
		if !strings.Contains(c.log(), cause) {
			return errors.New("no node has logged that the disk is full")
		}
		return nil
	})
	refused := time.Now()
	var problems []sundial.Problem
	c.eventually(func() error {
		if problems = c.problemsNaming(cause); len(problems) == 0 {
			return errors.New("no problem says that the disk is full")
		}
		return nil
	})
	shown := time.Since(refused)

	time.Sleep(time.Until(refused.Add(2 * c.spec.Lease)))
	ticks := ticksOf(longTask, refused, time.Now().Add(-time.Second))
	during := c.expectNotSkipped(ticks)
	c.check(os.Remove(filler))
	c.awaitTicks(time.Now(), c.lanes())
	c.eventually(func() error {
		if left := c.problemsNaming(cause); len(left) > 0 {
			return fmt.Errorf("the disk has room, but the problems are %+v", left)
		}
		return nil
	})
	return fmt.Sprintf("after %v status said %q; Why said %q, and later %q", round(shown), problems[0].Detail, during, c.expectNotSkipped(ticks))
}}

// expectNotSkipped asks why of each instant task's ticks, and returns the last answer.
func (c *cluster) expectNotSkipped(ticks []time.Time) (why string) {
	c.Helper()
	for _, task := range c.spec.instantTasks() {
		for _, tick := range ticks {
			c.eventually(func() (err error) {
				why, err = c.operator.Why(c.Context(), task, tick)
				return err
			})
			if strings.Contains(why, "skipped") {
				c.Fatalf("no run of %s was in the way at %s, but Why says: %s", task, stamp(tick), why)
			}
		}
	}
	return why
}

var setWallClockBack = step{"the wall clock goes back a minute, and a task_conf row is disabled", func(c *cluster) string {
	c.program = buildWithLooseClock(c.T)
	n := c.spawn(0)
	c.awaitTicks(time.Now(), c.lanes())
	from := time.Now()
	c.signal(n, setClockBack)
	time.Sleep(3 * time.Second) // timers that were set before the jump have fired
	if offset := c.clockOffset(n); offset > -59*time.Second {
		c.Fatalf("the node's clock is off by %v, want a minute", offset)
	}

	if rows := c.sql("UPDATE task_conf SET status = 2 WHERE task_name = '" + pausedTask + "'"); rows != 1 {
		c.Fatalf("%d rows were disabled", rows)
	}
	disabled := time.Now()
	time.Sleep(2 * time.Second)
	c.check(report{Kind: paused, Task: pausedTask}.send(c.pipe))
	time.Sleep(5 * time.Second)
	t := c.expectEveryTick(from, c.instantLanes())
	if t.lost > 0 || t.lateness() > time.Second {
		c.Fatalf("after the jump: %v", t)
	}
	runs := c.ledger().of(pausedTask, started)
	return fmt.Sprintf("the task last began %v after the UPDATE; other tasks: %v", round(runs[len(runs)-1].At.Sub(disabled)), t)
}}

func (c *cluster) clockOffset(n *node) time.Duration {
	c.Helper()
	for _, status := range c.clusterStatus().Nodes {
		if status.Name == n.name {
			return status.ClockOffset
		}
	}
	return 0
}
