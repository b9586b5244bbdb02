package main

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/bench"
	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
)

// A table is the measurements that are compared. Its rows are the figures of its first column.
type table []*column

type column struct {
	bench.Options
	name   string
	rounds [][]bench.Figure
}

// values returns a figure's value in each round, or nothing if the column lacks that figure.
func (c *column) values(label string) (values []float64) {
	for _, figures := range c.rounds {
		if i := slices.IndexFunc(figures, func(f bench.Figure) bool { return f.Label == label }); i >= 0 {
			values = append(values, figures[i].Value)
		}
	}
	return values
}

func (t table) printHeading(out io.Writer) {
	o := t[0].Options
	fmt.Fprintf(out, "%s: %d tasks", o.Work, o.Tasks)
	if o.Work != bench.Each {
		fmt.Fprintf(out, ", %d nodes", o.Nodes)
	}
	if o.Work != bench.Store {
		fmt.Fprintf(out, ", %d s measured", o.Seconds)
	}
	fmt.Fprintf(out, ", Sundial on %s, %v added to each round trip, %d cores\n\n", o.Backend, o.Delay, runtime.NumCPU())
}

func (t table) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, c := range t {
		fmt.Fprintf(w, "\t%16s", c.name)
	}
	for _, row := range t[0].rounds[0] {
		fmt.Fprint(w, "\n", row.Label)
		for _, c := range t {
			fmt.Fprintf(w, "\t%16s", cell(row, c.values(row.Label)))
		}
	}
	fmt.Fprint(w, "\n\n")
	var gocron []*column
	for _, c := range t[1:] {
		t.printRatios(w, c.name, c)
		if c.System == node.Locker || c.System == node.Elector {
			gocron = append(gocron, c)
		}
	}
	if len(gocron) > 1 {
		t.printRatios(w, "the better of locker and elector", gocron...)
	}
	return w.Flush()
}

func cell(row bench.Figure, values []float64) string {
	if len(values) == 0 {
		return "-"
	}
	if row.Label != "runs" && !strings.HasSuffix(row.Label, " ticks") {
		return fmt.Sprintf("%.*f", row.Decimals, median(values))
	}
	var sum float64 // a median would hide a round in which ticks were missed
	for _, value := range values {
		sum += value
	}
	return fmt.Sprintf("%.0f", sum)
}

// printRatios divides the least figure of some columns by that of the first column, in each round.
func (t table) printRatios(w io.Writer, name string, columns ...*column) {
	fmt.Fprintf(w, "%s, divided by %s:\n", name, t[0].name)
	for _, row := range t[0].rounds[0] {
		if !row.Compared || columns[0].values(row.Label) == nil {
			continue
		}
		var ratios []float64
		for round, first := range t[0].values(row.Label) {
			least := math.Inf(1)
			for _, c := range columns {
				least = min(least, c.values(row.Label)[round])
			}
			ratios = append(ratios, least/first)
		}
		figure, _, _ := strings.Cut(row.Label, ",")
		fmt.Fprintf(w, "  %s\t%.2fx", figure, median(ratios))
		if len(ratios) > 1 {
			fmt.Fprintf(w, " (%.2f to %.2f)", slices.Min(ratios), slices.Max(ratios))
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
