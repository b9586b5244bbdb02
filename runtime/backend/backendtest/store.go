package backendtest

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// Store tests a [backend.Store], and its Watch method if it is a [backend.Watcher].
// Each call of connect returns a new client of the same server.
func Store(t *testing.T, connect func(*testing.T) backend.Store) {
	wantValid(t, connect(t))
	runCases(t, connect, []storeCase{
		{"FirstUse", storeTest.firstUse},
		{"Roster", storeTest.roster},
		{"Clock", storeTest.clock},
		{"Peek", storeTest.peek},
		{"Watch", storeTest.watch},
		{"ThousandsDropped", storeTest.thousandsDropped},
		{"EventRanges", storeTest.eventRanges},
		{"EventCap", storeTest.eventCap},
	})
	runCases(t, connect, recordCases)
}

type storeCase struct {
	name string
	run  func(storeTest)
}

// recordCases hold for the Store's own records and for indexed ones.
var recordCases = []storeCase{
	{"NothingThere", storeTest.nothingThere},
	{"CompareAndSwap", storeTest.compareAndSwap},
	{"MixedBatch", storeTest.mixedBatch},
	{"Replay", storeTest.replay},
	{"History", storeTest.history},
	{"FullBatch", storeTest.fullBatch},
	{"Values", storeTest.values},
	{"AwkwardKeys", storeTest.awkwardKeys},
	{"AppsApart", storeTest.appsApart},
	{"LostUpdates", storeTest.lostUpdates},
	{"OneWinner", storeTest.oneWinner},
	{"GaplessRevisions", storeTest.gaplessRevisions},
	{"ConcurrentReplay", storeTest.concurrentReplay},
}

func runCases(t *testing.T, connect func(*testing.T) backend.Store, cases []storeCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.run(storeTest{t, connect, connect(t), freshApp()}) })
	}
}

// A storeTest is one client's view of one app. Its helpers fail the test on an error.
type storeTest struct {
	t       *testing.T
	connect func(*testing.T) backend.Store
	store   backend.Store
	app     string
}

// rivals is the number of clients in a race.
const rivals = 6

func (s storeTest) otherClient() storeTest {
	s.store = s.connect(s.t)
	return s
}

// race calls do at once on each of several new clients.
func (s storeTest) race(do func(i int, store backend.Store) error) {
	s.t.Helper()
	var stores [rivals]backend.Store
	for i := range stores {
		stores[i] = s.connect(s.t)
	}
	concurrently(s.t, rivals, func(i int) error { return do(i, stores[i]) })
}

func newVersion() int64 { return 1 + rand.Int64N(math.MaxInt64) }

// create returns a write that makes a record, with history entry 1 and an event, all holding value.
func create(key, value string) backend.Write {
	v := []byte(value)
	return backend.Write{Key: key, New: newVersion(), Value: v, Put: []backend.Entry{{ID: 1, Value: v}}, Event: v}
}

// update is like create, for the record that last wrote.
func update(last backend.Write, value string) backend.Write {
	w := create(last.Key, value)
	w.Old = last.New
	return w
}

func (s storeTest) sync(beat backend.Beat) backend.Pulse {
	s.t.Helper()
	pulse, err := s.store.Sync(s.t.Context(), s.app, beat)
	check(s.t, err)
	return pulse
}

func (s storeTest) swap(writes ...backend.Write) []backend.Result {
	s.t.Helper()
	sent := make([]backend.Write, len(writes))
	for i, w := range writes {
		sent[i] = w.Clone()
	}
	results, err := s.store.Swap(s.t.Context(), s.app, sent)
	check(s.t, err)
	for _, w := range sent { // the runtime uses this memory again
		clear(w.Value)
		clear(w.Event)
		for _, entry := range w.Put {
			clear(entry.Value)
		}
	}
	if len(results) != len(writes) {
		s.t.Fatalf("Swap gave %d results for %d writes", len(results), len(writes))
	}
	return results
}

// apply swaps, and wants no conflict.
func (s storeTest) apply(writes ...backend.Write) {
	s.t.Helper()
	for i, result := range s.swap(writes...) {
		if result.Conflict {
			s.t.Fatalf("the write of %q met a conflict with %s", writes[i].Key, show(result.Current))
		}
	}
}

func (s storeTest) wantConflict(got backend.Result, winner backend.Write) {
	s.t.Helper()
	if !got.Conflict || !wrote(winner, got.Current) {
		s.t.Fatalf("%q: Conflict is %t with %s, want a conflict with version %d", winner.Key, got.Conflict, show(got.Current), winner.New)
	}
}

// wantRecords wants each record to be as its write left it.
func (s storeTest) wantRecords(writes ...backend.Write) {
	s.t.Helper()
	keys := make([]string, len(writes))
	for i, w := range writes {
		keys[i] = w.Key
	}
	records, err := s.store.Load(s.t.Context(), s.app, keys)
	check(s.t, err)
	if len(records) != len(keys) {
		s.t.Fatalf("Load gave %d records for %d keys", len(records), len(keys))
	}
	for i, w := range writes {
		if !wrote(w, records[i]) {
			s.t.Fatalf("Load(%q) = %s, want %s", w.Key, show(records[i]), show(backend.Record{Version: w.New, Value: w.Value}))
		}
	}
}

// wantCreated wants the record and the entries of each write.
func (s storeTest) wantCreated(writes ...backend.Write) {
	s.t.Helper()
	s.wantRecords(writes...)
	want := map[backend.EntryRef]string{}
	for _, w := range writes {
		for _, entry := range w.Put {
			want[backend.EntryRef{Key: w.Key, ID: entry.ID}] = string(entry.Value)
		}
	}
	s.wantEntries(want)
}

// wantEntries wants each entry to hold its value, or to be missing where that is empty.
func (s storeTest) wantEntries(want map[backend.EntryRef]string) {
	s.t.Helper()
	var refs []backend.EntryRef
	for ref := range want {
		refs = append(refs, ref)
	}
	values, err := s.store.Entries(s.t.Context(), s.app, refs)
	check(s.t, err)
	if len(values) != len(refs) {
		s.t.Fatalf("Entries gave %d values for %d references", len(values), len(refs))
	}
	for i, ref := range refs {
		if got := values[i]; string(got) != want[ref] || (got == nil) != (want[ref] == "") {
			s.t.Fatalf("entry %d of %q = %.40q (nil: %t), want %.40q", ref.ID, ref.Key, got, got == nil, want[ref])
		}
	}
}

func (s storeTest) wantKeys(want ...string) {
	s.t.Helper()
	got, err := s.store.Keys(s.t.Context(), s.app)
	check(s.t, err)
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		s.t.Fatalf("Keys = %.300s, want %.300s", fmt.Sprintf("%d: %q", len(got), got), fmt.Sprintf("%d: %q", len(want), want))
	}
}

// events returns the values of the events in a range, and wants their revisions to count up from first.
func (s storeTest) events(after, through, first int64) []string {
	s.t.Helper()
	events, err := s.store.Events(s.t.Context(), s.app, after, through)
	check(s.t, err)
	values := make([]string, len(events))
	for i, event := range events {
		if want := first + int64(i); event.Revision != want {
			s.t.Fatalf("Events(%d, %d)[%d] has revision %d, want %d", after, through, i, event.Revision, want)
		}
		values[i] = string(event.Value)
	}
	return values
}

// wantEvents wants these to be all the events ever appended, in any order.
func (s storeTest) wantEvents(want ...string) {
	s.t.Helper()
	if revision := s.sync(backend.Beat{}).Revision; revision != int64(len(want)) {
		s.t.Fatalf("Revision = %d, want %d", revision, len(want))
	}
	got := s.events(0, math.MaxInt64, 1)
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.t.Fatalf("events = %.300s, want %.300s", fmt.Sprintf("%.40q", got), fmt.Sprintf("%.40q", want))
	}
}

func wrote(w backend.Write, r backend.Record) bool {
	return r.Version == w.New && bytes.Equal(r.Value, w.Value)
}

func show(r backend.Record) string {
	return fmt.Sprintf("version %d, %d bytes %.40q", r.Version, len(r.Value), r.Value)
}
