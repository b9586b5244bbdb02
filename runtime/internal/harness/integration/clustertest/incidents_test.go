//go:build unix

package clustertest

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

var full = flag.Bool("full", false, "also run TestFullSize, which takes over ten minutes")

const shortLease, defaultLease = 2 * time.Second, 15 * time.Second

var twoClocks = []time.Duration{-600 * time.Millisecond, 600 * time.Millisecond}

// incident is a light scenario for an ordinary event in a service's life. It has the default lease.
func incident(name string, backEnd func(testing.TB) servers, extra []extraTask, steps ...step) scenario {
	return scenario{name: name, backEnd: backEnd, skews: twoClocks, lease: defaultLease, instant: 2, extra: extra, steps: steps}
}

func (s scenario) withShortLease() scenario {
	s.lease = shortLease
	return s
}

func (s scenario) withProxies() scenario {
	s.proxied = true
	return s
}

func (s scenario) withShortDrain() scenario {
	s.drain = time.Second
	return s
}

// onRedisAndPostgres returns the scenarios for each of the two, named after it.
func onRedisAndPostgres(scenariosOn func(backEnd func(testing.TB) servers) []scenario) (all []scenario) {
	for name, backEnd := range map[string]func(testing.TB) servers{"Redis": durableRedis, "PostgreSQL": postgres} {
		for _, s := range scenariosOn(backEnd) {
			s.name += "On" + name
			all = append(all, s)
		}
	}
	return all
}

func TestIncidents(t *testing.T) {
	t.Parallel()
	play(t, 7, slices.Concat(
		[]scenario{
			incident("HostCrash", stockRedis, restartTasks, start, crashHost),
			incident("NewcomerFirst", plainRedis, eagerTasks, start, pauseEager, newcomerFirst).withProxies(),
		},
		onRedisAndPostgres(func(backEnd func(testing.TB) servers) []scenario {
			return []scenario{
				incident("Nightly", backEnd, nightlyTasks, start, startLongRuns, outage(5*time.Second), deleteMutex, freezeHolder, finishLongRuns).withShortLease(),
				incident("Takeover", backEnd, periodicTasks, start, takeOverAtNextTick, killMidRun).withShortLease(),
				incident("Deploy", backEnd, deployedTasks, start, startLongRuns, deployMidRun).withShortDrain(),
			}
		}),
		[]scenario{
			incident("FullDisk", postgres, nil, start, fillDisk).withShortLease(),
			incident("CleanRestart", stockRedis, restartTasks, start, catchUpAfter(stopHost)),
			incident("AppendOnlyCrash", durableRedis, restartTasks, start, catchUpAfter(killHost)),
			incident("FirstStart", plainRedis, eagerTasks, firstStart),
		},
	))
}

// TestFullSize has the default Config throughout, and faults that are too long or too heavy for every run.
func TestFullSize(t *testing.T) {
	if !*full {
		t.Skip("needs -full")
	}
	t.Run("Waiting", func(t *testing.T) {
		races := incident("NewcomerRaces", plainRedis, eagerTasks, append([]step{start, pauseEager}, slices.Repeat([]step{newcomerRaces}, 6)...)...)
		play(t, 10, append(onRedisAndPostgres(func(backEnd func(testing.TB) servers) []scenario {
			return []scenario{
				// The run is older than the five minutes that others wait for it.
				incident("Nightly", backEnd, nightlyTasks,
					start, startLongRuns, idle(maxWait+10*time.Second), outage(2*time.Minute), deleteMutex, freezeHolder, finishLongRuns),
				incident("Takeover", backEnd, nightlyTasks, start, startLongRuns, takeOverAfterMaxWait, killMidRun),
				incident("Deploy", backEnd, deployedTasks, start, startLongRuns, deployMidRun),
			}
		}), races, races, races, races))
	})
	t.Run("Upgrade", func(t *testing.T) { playUpgrades(t, defaultLease) })
	t.Run("Starved", func(t *testing.T) {
		play(t, 1, onRedisAndPostgres(func(backEnd func(testing.TB) servers) []scenario {
			return []scenario{incident("Nightly", backEnd, busyTasks, starve)}
		}))
	})
	t.Run("Clock", func(t *testing.T) {
		play(t, 1, []scenario{incident("SetBack", postgresWithTaskConf, nil, setWallClockBack)})
	})
}

func idle(d time.Duration) step {
	return step{"time passes", func(*cluster) string {
		time.Sleep(d)
		return d.String()
	}}
}

// dailyAt returns the cron expression whose one tick of the day is at that time.
func dailyAt(tick time.Time) string { return tick.UTC().Format("5 4 15 * * *") }

// tonight is a daily schedule that does not tick while the tests run.
var tonight = dailyAt(time.Now().Add(12 * time.Hour))

// numbered returns copies of a task, each with a number after its name.
func numbered(count int, task extraTask) []extraTask {
	tasks := slices.Repeat([]extraTask{task}, count)
	for i := range tasks {
		tasks[i].Name += fmt.Sprint("-", i)
	}
	return tasks
}

// tickSoon moves a daily task's tick to a moment from now, and returns it. It calls prepare before
// the tick is due, and tries a later one if the machine was too slow for that.
func (c *cluster) tickSoon(task string, prepare func()) time.Time {
	c.Helper()
	for lead := 2 * time.Second; ; lead *= 2 {
		tick := time.Now().Add(lead).Round(time.Second)
		c.eventually(func() error { return c.editor.Override(c.Context(), task, dailyAt(tick), sundial.Edit{}) })
		if prepare(); time.Now().Before(tick) {
			return tick
		}
	}
}

func (c *cluster) awaitStart(task string, tick time.Time) report {
	c.Helper()
	return c.await(fmt.Sprintf("the start of %s at %s", task, stamp(tick)), time.Time{}, started, func(r report) bool {
		return r.Task == task && r.Tick.Equal(tick)
	})
}

func (c *cluster) clusterStatus() (status sundial.ClusterStatus) {
	c.Helper()
	c.eventually(func() (err error) {
		status, err = c.operator.Cluster(c.Context())
		return err
	})
	return status
}

func ofKind(problems []sundial.Problem, kind sundial.ProblemKind) []sundial.Problem {
	return slices.DeleteFunc(problems, func(p sundial.Problem) bool { return p.Kind != kind })
}

// sql runs a statement on the store's database, and returns how many rows it changed.
func (c *cluster) sql(statement string) int64 {
	c.Helper()
	var open connections
	defer open.close()
	db, err := open.database(c.servers.store)
	c.check(err)
	result, err := db.ExecContext(c.Context(), statement)
	c.check(err)
	rows, err := result.RowsAffected()
	c.check(err)
	return rows
}
