package policy

// This file decides which mutex guards a run. Taking and freeing one costs more than the rest of a
// run, so a node keeps a mutex that it will soon need again:
//
//   - The owner of a task that ticks often keeps the task's own mutex between ticks.
//   - Instances and shards seldom run twice in a row, so they take turns with the node's spare mutexes.
//   - A node that takes over a task uses a spare until the last owner's hold has expired. So a dead
//     owner that was running nothing blocks nobody.
//
// The claim names a spare, so that other nodes know which mutex shows that the run is alive.

// ownMutexesFor is how long after a loss of data every run has its own mutex. The store may have forgotten
// a run that is still going on, and then only that mutex keeps the next one from starting.
const ownMutexesFor = 24 * hour

// expirySlack is how long a dead node's mutex may outlast its lease, as a ZooKeeper session can.
const expirySlack = 30_000

// A MutexChoice says which mutexes a turn may take. It tries Named, then Own, then Spare.
type MutexChoice struct {
	Named string // the spare that guards the open run
	Own   bool   // the instance's own mutex
	Spare bool   // any of the node's spares
}

// mutexToStart returns the mutexes under which an attempt may start at the given time.
func (d *decision) mutexToStart(at Millis) MutexChoice {
	// If the store has lost the owner's claim without a sign, only the instance's own mutex shows that run.
	if !d.mayKeepMutexes() || d.Foreign {
		return MutexChoice{Own: true}
	}
	return MutexChoice{Own: d.PerID == "", Spare: d.PerID != "" || at < d.State.KeptUntil}
}

// mutexOf returns the mutex that shows whether a running attempt is alive.
func mutexOf(run *Record) MutexChoice { return MutexChoice{Named: run.Mutex, Own: run.Mutex == ""} }

func (d *decision) mayKeepMutexes() bool {
	loss := d.App.DataLoss.Noticed
	return d.InstanceID == "" && (loss == 0 || d.now-loss > ownMutexesFor)
}

// keepMutex decides whether the node keeps the mutex of an attempt that has ended.
func (d *decision) keepMutex(ended *Record) {
	switch {
	case !d.mayKeepMutexes() || d.Once != nil:
	case ended.Mutex != "":
		d.KeepMutex = true
	case d.PerID == "" && d.NextTick != 0 && d.NextTick-d.now <= d.Lease/4:
		d.KeepMutex, d.State.KeptUntil = true, d.now+d.Lease+expirySlack
	}
}
