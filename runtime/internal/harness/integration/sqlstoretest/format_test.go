package sqlstoretest

import (
	"errors"
	"testing"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// wantSharedFormat reads the mark as a node of format 1 does, which stops at any other.
func (d *database) wantSharedFormat(when string, want int) {
	d.t.Helper()
	var got int
	if must(d.t, d.admin.QueryRow("SELECT MAX(format) FROM sundial_format").Scan(&got)); got != want {
		d.t.Fatalf("%s, sundial_format is %d, want %d", when, got, want)
	}
}

func join(t *testing.T, s backend.Store, app string) {
	t.Helper()
	_, err := s.Sync(t.Context(), app, backend.Beat{ID: "node"})
	must(t, err)
}

func TestFormatIsRaisedByTheLastAppToUpgrade(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		s := d.store()
		for _, app := range []string{app, "other"} {
			for _, b := range []backend.Beat{{}, {ID: "node", Leave: true}} {
				_, err := s.Sync(t.Context(), app, b)
				must(t, err)
			}
		}
		edit := write("job", 0, 1)
		edit.Event = []byte("event")
		swap(t, s, edit)
		d.exec(d.schema()...)
		d.wantSharedFormat("after set-up, reads, an edit and the schema", 1)
		if n := d.count("sundial_records WHERE LENGTH(data) = 0"); n != 2 {
			t.Fatalf("%d apps are still in format 1, want 2", n)
		}

		join(t, s, app)
		join(t, d.store(), app)
		d.wantSharedFormat("with one app of two upgraded", 1)

		join(t, d.store(), "other")
		d.exec(d.schema()...)
		d.wantSharedFormat("with both upgraded", backend.Format)
		join(t, s, app)
	})
}

func TestLossOfDataStopsNoOlderApp(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		s := d.store()
		_, err := s.Sync(t.Context(), "older", backend.Beat{})
		must(t, err)
		beat(t, s)
		d.dropTables()
		beat(t, s)
		d.wantSharedFormat("before the older app's nodes are back", 1)
	})
}

func TestNewerFormatIsLeftAlone(t *testing.T) {
	on(t, engines, func(t *testing.T, d *database) {
		live := d.store()
		beat(t, live)
		wantRefused := func() {
			t.Helper()
			for _, s := range []backend.Store{live, d.store()} {
				for _, b := range []backend.Beat{{}, {ID: "new"}, {ID: "node", Leave: true}} {
					before := d.count("sundial_members")
					_, err := s.Sync(t.Context(), app, b)
					if newer, ok := errors.AsType[*backend.FormatError](err); !ok || newer.Found != 7 {
						t.Fatalf("got %v, want a FormatError", err)
					}
					if n := d.count("sundial_members"); n != before {
						t.Fatalf("there are %d members after %+v, want %d", n, b, before)
					}
				}
			}
		}
		d.exec("UPDATE sundial_records SET data = '7'")
		wantRefused()
		join(t, live, "other")

		d.exec("UPDATE sundial_records SET data = 'damaged'")
		beat(t, live)
		if n := d.count("sundial_records WHERE LENGTH(data) = 1"); n != 1 {
			t.Fatalf("%d marks were mended, want 1", n)
		}

		d.exec("UPDATE sundial_format SET format = 7")
		wantRefused()
	})
}
