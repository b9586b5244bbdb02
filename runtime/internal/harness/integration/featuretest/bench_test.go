//go:build unix

package featuretest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	_ "modernc.org/sqlite"

	"github.com/sundial-cron/sundial/runtime/backend/testserver"
	"github.com/sundial-cron/sundial/runtime/internal/harness/integration/nodeproc"
)

// A call is repeated until it has maxSamples or has used its budget, preparation included.
const (
	maxSamples = 9
	budget     = 100 * time.Millisecond
)

// A size is how much an app holds. The large one has the most ticks that a backfill takes.
type size struct{ instances, failed, ticks, controls, chain int }

var sizes = []size{{100, 10, 10, 10, 3}, {50_000, 1000, 1000, 1000, 30}}

var stores = []struct {
	name  string
	serve func(*testing.B) nodeproc.Endpoint
}{
	{"Redis", func(b *testing.B) nodeproc.Endpoint { return nodeproc.Serve(b, testserver.Redis) }},
	{"PostgreSQL", func(b *testing.B) nodeproc.Endpoint { return nodeproc.Serve(b, testserver.Postgres) }},
	{"MariaDB", func(b *testing.B) nodeproc.Endpoint { return nodeproc.Serve(b, testserver.MariaDB) }},
	{"SQLite", func(b *testing.B) nodeproc.Endpoint {
		return nodeproc.Endpoint{Driver: "sqlite", DSN: filepath.Join(b.TempDir(), "sundial.db")}
	}},
}

// BenchmarkFeatures prints a table of median milliseconds, small / large. Add /Redis to the name for one store.
//
//	go test -C runtime/internal/harness/integration ./featuretest -run '^$' -bench Features -benchtime 1x
func BenchmarkFeatures(b *testing.B) {
	command := filepath.Join(b.TempDir(), "sundial")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-C", "../../../../..", "-o", command, "./cmd/sundial").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	rows := &table{cells: map[string]string{}}
	for _, store := range stores {
		b.Run(store.name, func(b *testing.B) {
			rows.add("call\tthrough", store.name)
			from, to := store.serve(b), store.serve(b)
			times := map[string][]string{}
			for _, size := range sizes {
				a := startApp(b, size, from, to, command)
				for _, f := range a.features() {
					for _, way := range a.ways(f) {
						row := f.name + "\t" + way.name
						times[row] = append(times[row], milliseconds(a.median(row, f.prepare, way.call)))
						if len(times[row]) == len(sizes) {
							rows.add(row, strings.Join(times[row], " / "))
						}
					}
				}
				a.stop()
			}
			b.ReportMetric(0, "ns/op")
		})
	}
	rows.print(b)
}

type way struct {
	name string
	call func() error
}

// ways returns the interfaces that offer a feature.
func (a *app) ways(f feature) []way {
	ways := []way{{"Go", f.api}, {"HTTP", f.http}}
	if f.command != "" {
		ways = append(ways, way{"command", func() error { return a.execute(f.command) }})
	}
	return slices.DeleteFunc(ways, func(w way) bool { return w.call == nil })
}

func (a *app) median(name string, prepare, call func() error) time.Duration {
	var samples []time.Duration
	for first := time.Now(); len(samples) == 0 || len(samples) < maxSamples && time.Since(first) < budget; {
		var err error
		if prepare != nil {
			err = prepare()
		}
		began := time.Now()
		if err = errors.Join(err, call()); err != nil {
			a.b.Fatalf("%s: %v", name, err)
		}
		samples = append(samples, time.Since(began))
	}
	slices.Sort(samples)
	return samples[(len(samples)-1)/2]
}

func milliseconds(d time.Duration) string {
	ms := d.Seconds() * 1000
	if ms < 10 {
		return fmt.Sprintf("%.2g", ms)
	}
	return fmt.Sprintf("%.0f", ms)
}

// A table keeps its rows in the order of their first cells.
type table struct {
	rows  []string
	cells map[string]string
}

func (t *table) add(row, cell string) {
	if t.cells[row] == "" {
		t.rows = append(t.rows, row)
	}
	t.cells[row] += "\t" + cell
}

func (t *table) print(b *testing.B) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range t.rows {
		fmt.Fprintln(w, row+t.cells[row])
	}
	must(b, w.Flush())
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
