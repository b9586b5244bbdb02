//go:build unix

package clustertest

import (
	"slices"
	"sync"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// A scenario is a cluster, and what is done to it in order.
type scenario struct {
	name      string
	backEnd   func(testing.TB) servers
	skews     []time.Duration // one for each node
	placement sundial.Placement
	lease     time.Duration // shortLease if zero
	instant   int           // how many instant tasks there are; 10 if zero
	each      bool          // there is also a task with on=each
	proxied   bool          // each node reaches the lock server through a proxy of its own
	app       string        // "faults" if empty
	drain     time.Duration
	extra     []extraTask
	steps     []step
}

var (
	threeClocks = []time.Duration{-600 * time.Millisecond, 0, 600 * time.Millisecond}
	fiveClocks  = []time.Duration{-2 * time.Second, -600 * time.Millisecond, 0, 600 * time.Millisecond, 2 * time.Second}
)

// onBackEnd is what every back end goes through, with the outages that its servers can have.
func onBackEnd(name string, backEnd func(testing.TB) servers, outages ...step) scenario {
	steps := slices.Concat([]step{start, operate, steady(5 * time.Second), killMidRun}, outages, []step{steady(3 * time.Second)})
	return scenario{name: name, backEnd: backEnd, skews: fiveClocks, steps: steps}
}

// The longest come first.
var scenarios = []scenario{
	onBackEnd("MariaDB+ZooKeeper", mariaDBWithZooKeeper, restartStore, restartLockServer),
	{
		name: "Spread", backEnd: plainRedis, skews: threeClocks, instant: 20,
		steps: []step{start, steady(10 * time.Second), killBusiest, outlastLease(10 * time.Second), killMidRun, rollingRestart},
	},
	{
		name: "Leader", backEnd: plainRedis, skews: threeClocks, placement: sundial.Leader,
		steps: []step{start, operate, outlastLease(10 * time.Second), killMidRun, rollingRestart, restartEmpty, restartEmpty, restartEmpty},
	},
	onBackEnd("Redlock", redlock, loseOneLockServer, restartStore),
	onBackEnd("MariaDB", mariaDB, restartStore),
	onBackEnd("PostgreSQL", postgres, restartStore),
	onBackEnd("RedisCluster", redisCluster, restartStore),
	onBackEnd("RedisSentinel", redisSentinel, failOver),
	onBackEnd("Redis", durableRedis, restartStore),
	{
		name: "Forgetful", backEnd: plainRedis, skews: fiveClocks, each: true,
		steps: []step{start, operate, restartEmpty, restartEmpty, restartEmpty, steady(3 * time.Second)},
	},
	{
		name: "Frozen", backEnd: plainRedis, skews: threeClocks, each: true,
		steps: []step{start, operate, freeze, freezeStore, steady(3 * time.Second)},
	},
	{
		name: "OldSnapshot", backEnd: plainRedis, skews: threeClocks, each: true,
		steps: []step{start, snapshot, operate, restartFromSnapshot, steady(3 * time.Second)},
	},
	{
		name: "OnEach", backEnd: plainRedis, skews: threeClocks, each: true,
		steps: []step{start, everyNodeRuns, killMidRun, everyNodeRuns},
	},
	// Its nodes are its only servers. It needs the most processor time, so it runs beside the lightest.
	onBackEnd("SQLite", sqlite, killAll),
	// A holder has a tenth of the lease in which to stop, and no stall excuses an overlap.
	{name: "CutOffFromAll", backEnd: plainRedis, skews: threeClocks, lease: 10 * time.Second, proxied: true, steps: []step{start, cutOff}},
	{name: "CutOffFromLocks", backEnd: redisWithLocksApart, skews: threeClocks, lease: 10 * time.Second, proxied: true, steps: []step{start, cutOff}},
	{name: "Refusals", backEnd: redisWithPassword, skews: threeClocks, steps: []step{startWithoutRedis, steady(2 * time.Second), newerFormat}},
}

func TestFaults(t *testing.T) { play(t, 5, scenarios) }

// play runs a number of scenarios at once. Clusters mostly wait, so it is more than t.Parallel would allow.
func play(t *testing.T, atOnce int, scenarios []scenario) {
	if testing.Short() {
		t.Skip("starts many processes and servers")
	}
	places := make(chan struct{}, atOnce)
	var playing sync.WaitGroup
	for _, s := range scenarios {
		places <- struct{}{}
		playing.Go(func() {
			defer func() { <-places }()
			t.Run(s.name, func(t *testing.T) {
				c := newCluster(t, s)
				for _, step := range s.steps {
					c.perform(step)
				}
			})
		})
	}
	playing.Wait()
}
