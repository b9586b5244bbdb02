//go:build unix

package instancetest

import (
	"slices"
	"sync"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// The instances come in groups. When the first of a group starts, others are moved and removed:
// some that are being claimed at that moment, and some of a later group.
const (
	groupSize = 20
	farAhead  = 20 * groupSize
	// victim runs until its node is killed, so one kill cuts a run short however slow the machine is.
	victim = 3 * groupSize
)

// A killTest runs one-offs while nodes are killed and instances are moved and removed.
type killTest struct {
	*cluster
	count int
	edits sync.WaitGroup
	slots chan struct{} // limits the edits under way
	// These are by an instance's number. ticks holds the time that it was given last.
	ticks   []time.Time
	edited  []bool
	removed []bool
	moves   int
}

func taskOf(n int) handle { return []handle{once, retried}[n/groupSize%2] }

func testKills(c *cluster) {
	count := sized(1200, 100_000)
	k := &killTest{
		cluster: c, count: count, slots: make(chan struct{}, 16),
		ticks: make([]time.Time, count), edited: make([]bool, count), removed: make([]bool, count),
	}
	began := time.Now()
	k.scheduleAll()
	kills := k.disturb(sized(3, 12))
	took := time.Since(began)
	statuses := k.settle()
	c.Logf("%d instances, %d kills and %d moves in %v; settled after %v", count, kills, k.moves, took.Round(time.Second), time.Since(began).Round(time.Second))
	k.verify(statuses)
}

func (k *killTest) scheduleAll() {
	first, byTask := time.Now().Add(sized(time.Second, 20*time.Second)).Truncate(time.Millisecond), map[handle][]instance{}
	for n := range k.count {
		k.ticks[n] = first.Add(time.Duration(n) * time.Millisecond)
		args := work{Sleep: 10 * time.Millisecond, Hang: n == victim}
		if n%groupSize == 0 {
			args.Sleep = 500 * time.Millisecond // so that a kill finds it running
		}
		byTask[taskOf(n)] = append(byTask[taskOf(n)], instance{ID: idOf(n), At: k.ticks[n], Args: args})
	}
	for task, instances := range byTask {
		k.schedule(task, instances...)
	}
}

// disturb follows the starts until none is left to come, so that it races them however fast the store is.
func (k *killTest) disturb(wantKills int) (kills int) {
	defer k.edits.Wait()
	read, furthest := 0, 0
	k.await("the instances to start", func() bool {
		var remove, move []int
		reports := k.seen()
		for _, start := range reports[read:] {
			n := numberOf(start.ID)
			if furthest = max(furthest, n); n%groupSize != 0 {
				continue
			}
			remove, move = append(remove, n+1, n+farAhead+3), append(move, n+2, n+farAhead+4)
			// The kills take turns between the tasks.
			due := kills < wantKills && n > (kills+1)*k.count/(wantKills+2) && taskOf(n) == taskOf(kills*groupSize)
			if (due || n == victim && start.Attempt == 1) && k.alive(start.Node) {
				k.nodes.Kill(start.Node)
				k.start()
				kills++
			}
		}
		read = len(reports)
		k.edit(remove, true)
		k.edit(move, false)
		return furthest >= k.count-groupSize && k.noneLeft()
	})
	return kills
}

// edit moves or removes the instances that have not been edited yet, in the background.
func (k *killTest) edit(numbers []int, remove bool) {
	ids, moved := map[handle][]string{}, map[handle][]instance{}
	for _, n := range numbers {
		if n >= k.count || k.edited[n] {
			continue
		}
		task := taskOf(n)
		if k.edited[n], k.removed[n] = true, remove; remove {
			ids[task] = append(ids[task], idOf(n))
			continue
		}
		k.moves++
		k.ticks[n] = k.ticks[n].Add(time.Second)
		moved[task] = append(moved[task], instance{ID: idOf(n), At: k.ticks[n]})
	}
	for task, instances := range moved {
		k.inBackground(func() error { return task.Schedule(k.Context(), k.client, instances...) })
	}
	for task, ids := range ids {
		k.inBackground(func() error {
			err := task.Unschedule(k.Context(), k.client, ids...)
			for _, id := range ids {
				if err == nil {
					k.nodes.Report(report{Task: task.Task, ID: id})
				}
			}
			return err
		})
	}
}

func (k *killTest) inBackground(call func() error) {
	k.slots <- struct{}{}
	k.edits.Go(func() {
		k.persist(call)
		<-k.slots
	})
}

// noneLeft reports whether no instance is waiting or due.
func (k *killTest) noneLeft() bool {
	return k.countsAre(func(counts *sundial.InstanceCounts) bool { return counts.Waiting+counts.Due == 0 })
}

func (k *killTest) countsAre(good func(*sundial.InstanceCounts) bool) bool {
	tasks, err := k.operator.Tasks(k.Context())
	return err == nil && !slices.ContainsFunc(tasks, func(task sundial.TaskStatus) bool { return !good(task.Instances) })
}

// held reports whether an instance waits out the five minutes after which a dead node's run is recorded
// as lost. Only the full size waits for that.
func (k *killTest) held(status sundial.InstanceStatus) bool {
	return !*full && taskOf(numberOf(status.ID)) == once && status.State == sundial.InstanceRunning && !k.alive(status.Open[0].Node)
}

// settle returns every instance, by id, once nothing more will happen to any.
func (k *killTest) settle() (statuses map[string]sundial.InstanceStatus) {
	k.await("the instances to settle", func() bool {
		if !k.noneLeft() || *full && !k.countsAre(func(counts *sundial.InstanceCounts) bool { return counts.Running == 0 }) {
			return false
		}
		statuses = map[string]sundial.InstanceStatus{}
		for _, task := range []handle{retried, once} {
			for query := (sundial.InstanceQuery{Limit: 500}); ; {
				page, next, err := k.operator.Instances(k.Context(), task.Task, query)
				for _, status := range page {
					if statuses[status.ID] = status; status.State != sundial.InstanceDone && status.State != sundial.InstanceFailed && !k.held(status) {
						return false
					}
				}
				if query.Page = next; err != nil {
					return false
				} else if next == "" {
					break
				}
			}
		}
		return true
	})
	k.nodes.Report(report{ID: "end"}) // all starts come before this
	k.awaitStart("end")
	return statuses
}

func (k *killTest) verify(statuses map[string]sundial.InstanceStatus) {
	tally, last := k.verifyStarts()
	for n := range k.count {
		status, exists := statuses[idOf(n)]
		start, started := last[idOf(n)]
		switch record := status.Last; {
		case exists == k.removed[n]:
			k.Errorf("%s: exists is %v, and so is removed", idOf(n), exists)
		case k.removed[n] && started:
			tally["removed after a start"]++
		case k.removed[n]:
			tally["removed in time"]++
		case k.held(status):
			tally["held by a dead node"]++
		case record == nil || !record.ScheduledAt.Equal(k.ticks[n]):
			k.Errorf("its time %v is not in its record: %+v, %+v", k.ticks[n], status, record)
		case record.Outcome == sundial.Lost && status.State == sundial.InstanceFailed && (taskOf(n) == once || record.Attempt > 1):
			tally["recorded as lost"]++
		case record.Outcome == sundial.Succeeded && start.Tick.Equal(record.ScheduledAt) && start.Attempt == record.Attempt:
			tally["succeeded"]++
			if record.Attempt > 1 {
				tally["succeeded in a rerun"]++
			}
		default:
			k.Errorf("%s is recorded as %+v, but its last start was %+v", status.ID, record, start)
		}
	}
	k.Log(tally)
	if tally["removed in time"]+tally["removed after a start"] == 0 || tally["succeeded in a rerun"]+tally["held by a dead node"]+tally["recorded as lost"] == 0 {
		k.Error("nothing was removed, or no kill cut a run short")
	}
}

// verifyStarts returns some counts, and each instance's last start.
func (k *killTest) verifyStarts() (tally map[string]int, last map[string]report) {
	tally, last = map[string]int{}, map[string]report{}
	removed := map[string]bool{}
	for _, r := range k.seen() {
		if r.Node == "" {
			removed[r.ID] = true
			continue
		}
		before, again := last[r.ID]
		switch last[r.ID] = r; {
		case removed[r.ID]:
			k.Errorf("it started after Unschedule had returned: %+v", r)
		case r.At.Before(r.Tick.Add(-100 * time.Millisecond)): // a node only estimates the store's clock
			k.Errorf("it started early: %+v", r)
		case r.Task == once.Task && r.Attempt > 1:
			k.Errorf("it was rerun with no retries: %+v", r)
		case !again:
		case r.Tick.After(before.Tick) && r.Key != before.Key && k.edited[numberOf(r.ID)]:
			tally["moved after a start"]++
		case !r.Tick.Equal(before.Tick) || r.Key != before.Key || r.Attempt <= before.Attempt:
			k.Errorf("it started twice: %+v, then %+v", before, r)
		}
		tally["starts"]++
	}
	return tally, last
}
