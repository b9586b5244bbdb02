package policy

import "testing"

// These values set the fields of format 2 that instances and batch work use. As in stored_test.go, their files
// are never written again: a new field gets a new file.
var (
	storedOrigin   = Origin{Key: "root", At: 1}
	storedSchedule = ScheduleText{"@hourly", "Europe/Berlin"}

	storedShardRun = Record{
		Outcome: Running, Trigger: Backfill, StartBy: 1,
		Detail: &Detail{
			Replacements: 2, Shards: 3, Began: 4, UnderWay: true, Checkpoint: []byte(`"page"`), RerunsBefore: 5, HandoversBefore: 6,
			Origin: &storedOrigin, CancelReason: "reason", Outages: []Outage{{From: 7, Through: 8}},
		},
	}
	storedBooked = State{
		Booking: &Booking{
			Terms: Terms{At: 1, Expr: "every 1m", Zone: "Asia/Tokyo", From: 2, Until: 3, Args: []byte("{}")},
			Since: 4, Replacements: 5, Moved: 6, NotBefore: 7, Pending: true, Removed: true, Finished: 8, Damaged: []byte("damaged"),
			Run: 9, RemovedFence: 10,
		},
		Listing: Listing{List: DoneList, Due: 11}, Shared: Instance{Run: &storedShardRun},
	}
	storedBatchState = State{
		HasInstances: true, ListedBy: "terms", LastExcused: 1, Late: 2, Misses: &Misses{Count: 3, First: 4, Recorded: 5},
		Control: &Control{RowHolder: 6, RowHeldUntil: 7},
		Verdicts: &Verdicts{
			List:    []Verdict{{At: 8, Tick: 9, Through: 10, Count: 11, Outcome: Skipped, Backfill: true, Origin: storedOrigin}, {Excused: true}},
			Dropped: 12,
		},
		Shared: Instance{
			Wait: &Wait{Cause: ForGroup, Since: 13, Name: "partner"}, ExceptedThrough: 14,
			Followed: map[string]Millis{"root": 15}, Links: []Link{{Tick: 16, At: 17, Backfill: true, Origin: storedOrigin}},
			Backfill: &BackfillList{Ticks: []Millis{18, 19}, Total: 20, Actor: "actor", Changed: 21}, BackfillFrom: 22, BackfillEnded: 23,
			Request: &Record{Trigger: Startup},
		},
		PerNode: map[string]Instance{"full": {Wait: &Wait{Cause: ForNode}}, "web": {Wait: &Wait{Cause: ForRole}}},
		History: History{Stretches: storedStretches, Blocks: Blocks{From: 24, To: 26, Marked: 25, MarkedAt: 27}},
	}
	storedStretches = []Stretch{{Outcome: Failed, Retried: true, First: 1, Span: 2, Count: 3, Schedule: &storedSchedule}}

	storedBatchDefinitions = Definitions{{
		Name: "Task", Key: "key", Per: "order", Parallel: 1, Keep: 2, Shards: 3,
		After: []string{"a", "b"}, RootName: "Root", HasFollowers: true, PlaceWith: "chain",
		Except: "holidays", Group: "partner", GroupSlots: 4, Role: "worker", Startup: true, Deadline: 5,
	}}
)

func TestFormat2InstancesAndBatchWorkCanBeRead(t *testing.T) {
	expectStored(t, "format2/instance", storedBooked)
	expectStored(t, "format2/instance-event", AuditEntry{At: 1, Actor: "actor", Action: "run", Instance: "A-17", Args: "{}"})
	expectStored(t, "format2/batch-state", storedBatchState)
	expectStored(t, "format2/batch-record", Record{Outcome: Skipped, Detail: &Detail{Excused: true, Schedule: &storedSchedule, Stretches: storedStretches}})
	expectStored(t, "format2/batch-definitions", storedBatchDefinitions)
	expectStored(t, "format2/batch-info", Info{Name: "node", Roles: []string{"worker"}, Full: true})
	expectStored(t, "format2/moved-app", App{Move: StoreMove{ID: 1, Stage: 2, Closed: 3, Audit: 4}})
}

var (
	storedEnrolled = State{
		Rewound: 1, Marks: &NodeMarks{Writes: 2, Requested: 3, Rewinds: 4},
		Nodes: map[string]Enrolment{"id": {Since: 5, Collected: 6, Request: &Record{Outcome: Waiting}, Cancels: []Cancellation{{"run", "actor", "reason", 7}}}},
	}
	storedQuietInfo = Info{Name: "node", Idle: true, Woke: 1, Quiet: 2}
)

func TestFormat2NodeRecordsAndQuietNodesCanBeRead(t *testing.T) {
	expectStored(t, "format2/each-state", storedEnrolled)
	expectStored(t, "format2/quiet-info", storedQuietInfo)
}

// The index and each instance's record hold these numbers.
func TestListsKeepTheirNumbers(t *testing.T) {
	for number, name := range []string{"waiting", "queued", "running", "failed", "done"} {
		if list := Lists[number]; int(list) != number || list.String() != name {
			t.Errorf("list %d was %s, and is now %d, %s", number, name, list, list)
		}
	}
}
