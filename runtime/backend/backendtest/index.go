package backendtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// Index tests a [backend.Store] that is also a [backend.Index], and its pushes if it is a [backend.Watcher].
// Each call of connect returns a new client of the same server.
func Index(t *testing.T, connect func(*testing.T) backend.Store) {
	connectIndexed := func(t *testing.T) backend.Store {
		store := connect(t)
		index, ok := store.(backend.Index)
		if !ok {
			t.Fatalf("%T is not a backend.Index", store)
		}
		return indexedStore{store, index}
	}
	runCases(t, connectIndexed, recordCases)
	runCases(t, connectIndexed, []storeCase{
		{"EmptyIndex", storeTest.emptyIndex},
		{"Moves", storeTest.moves},
		{"RefusedWritesStay", storeTest.refusedWritesStay},
		{"Ranges", storeTest.ranges},
		{"Ties", storeTest.ties},
		{"LongList", storeTest.longList},
		{"Prefixes", storeTest.prefixes},
		{"ListsApart", storeTest.listsApart},
		{"ApartFromStore", storeTest.apartFromStore},
		{"RacingMoves", storeTest.racingMoves},
		{"IndexVersion", storeTest.indexVersion},
		{"NewHeadIsPushed", storeTest.newHeadIsPushed},
	})
}

// An indexedStore is a Store whose records are the indexed ones, so that the tests of records serve for both kinds.
type indexedStore struct {
	backend.Store
	index backend.Index
}

func (s indexedStore) Load(ctx context.Context, app string, keys []string) ([]backend.Record, error) {
	return s.index.LoadIndexed(ctx, app, keys)
}

// Swap makes up a place for each record that has none.
func (s indexedStore) Swap(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error) {
	writes = slices.Clone(writes)
	for i, w := range writes {
		if w.New != 0 && w.Place.List == "" {
			writes[i].Place = backend.Place{List: fmt.Sprint("any/", w.New%3), Due: w.New % backend.MaxDue}
		}
	}
	return s.index.SwapIndexed(ctx, app, writes)
}

func (s indexedStore) Keys(ctx context.Context, app string) (keys []string, err error) {
	for after := ""; ; after = keys[len(keys)-1] {
		page, err := s.index.IndexedKeys(ctx, app, "", after, backend.MaxBatch)
		if keys = append(keys, page...); err != nil || len(page) < backend.MaxBatch || page[0] <= after {
			return keys, err
		}
	}
}

func (s storeTest) index() backend.Index { return s.store.(indexedStore).index }

// own returns the same view of the Store's own records.
func (s storeTest) own() storeTest {
	s.store = s.store.(indexedStore).Store
	return s
}

func at(list string, due int64, w backend.Write) backend.Write {
	w.Place = backend.Place{List: list, Due: due}
	return w
}

func whole(list string) backend.Range {
	return backend.Range{List: list, Through: backend.MaxDue, Limit: backend.MaxBatch}
}

// countedExactly is how far every store counts.
const countedExactly = 1000

// wantRanges wants Scan and Count to answer as they must if these writes made all the app's indexed records.
func (s storeTest) wantRanges(stored []backend.Write, ranges ...backend.Range) {
	s.t.Helper()
	scans, err := s.index().Scan(s.t.Context(), s.app, ranges)
	check(s.t, err)
	counts, err := s.index().Count(s.t.Context(), s.app, ranges)
	check(s.t, err)
	if len(scans) != len(ranges) || len(counts) != len(ranges) {
		s.t.Fatalf("Scan gave %d answers and Count %d for %d ranges", len(scans), len(counts), len(ranges))
	}
	for i, r := range ranges {
		want := inRange(stored, r)
		got := counts[i]
		stoppedEarly := got.More && countedExactly <= got.N && got.N < len(want)
		if got != (backend.Count{N: len(want)}) && !stoppedEarly {
			s.t.Fatalf("Count(%+v) = %+v, want %d", r, got, len(want))
		}
		want = want[min(r.Offset, len(want)):]
		wantSame(s.t, fmt.Sprintf("Scan(%+v)", r), scans[i], want[:min(r.Limit, len(want))])
	}
}

func inRange(stored []backend.Write, r backend.Range) (listed []backend.Listed) {
	for _, w := range stored {
		if w.Place.List == r.List && r.From <= w.Place.Due && w.Place.Due <= r.Through {
			listed = append(listed, backend.Listed{Key: w.Key, Due: w.Place.Due})
		}
	}
	slices.SortFunc(listed, func(a, b backend.Listed) int { return cmp.Or(cmp.Compare(a.Due, b.Due), cmp.Compare(a.Key, b.Key)) })
	return listed
}

// wantPage wants IndexedKeys to answer as it must if these are all the app's indexed keys.
func (s storeTest) wantPage(stored []string, prefix, after string, limit int) {
	s.t.Helper()
	got, err := s.index().IndexedKeys(s.t.Context(), s.app, prefix, after, limit)
	check(s.t, err)
	want := slices.DeleteFunc(slices.Sorted(slices.Values(stored)), func(key string) bool { return key <= after || !strings.HasPrefix(key, prefix) })
	wantSame(s.t, fmt.Sprintf("IndexedKeys(%.40q, %.40q, %d)", prefix, after, limit), got, want[:min(limit, len(want))])
}

// wantSame shows two lists from where they first differ.
func wantSame[T comparable](t *testing.T, call string, got, want []T) {
	t.Helper()
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	if i < max(len(got), len(want)) {
		t.Fatalf("%s gave %d items, want %d; from item %d on, it gave %.200q, want %.200q", call, len(got), len(want), i, fmt.Sprint(got[i:]), fmt.Sprint(want[i:]))
	}
}

func (s storeTest) indexVersion() {
	last := s.sync(backend.Beat{ID: "a"}).IndexVersion
	for _, w := range []backend.Write{
		{Key: "key", New: 1, Value: []byte("listed"), Place: backend.Place{List: "list", Due: 2}},
		{Key: "key", Old: 1, New: 2, Value: []byte("moved"), Place: backend.Place{List: "list", Due: 1}},
		{Key: "key", Old: 2},
	} {
		s.otherClient().apply(w)
		version := s.sync(backend.Beat{Peek: true}).IndexVersion
		if version != 0 && version == last {
			s.t.Errorf("IndexVersion is still %d after the write %+v", version, w)
		}
		last = version
	}
}
