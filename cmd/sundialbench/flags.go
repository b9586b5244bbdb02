package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/bench"
	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
)

type flags struct {
	bench.Options
	tasks, nodes, systems string // lists
	repeat                int
}

// defaults has the values of the flags that depend on the work.
var defaults = map[bench.Work]map[string]string{
	bench.Ticks:   {"tasks": "1000"},
	bench.OneOffs: {"tasks": "5000"},
	bench.Store:   {"tasks": "50000"},
	bench.Idle:    {"tasks": "20", "warmup": "10", "seconds": "30"},
	bench.Each:    {"tasks": "1", "nodes": "10,25,50", "seconds": "3"},
	bench.Soak:    {"tasks": "200", "seconds": "600", "samples": "10"},
}

func parseFlags(args []string) (f flags, err error) {
	set := flag.NewFlagSet("sundialbench", flag.ExitOnError)
	work := set.String("work", "ticks", "what to measure: ticks, oneoffs, store, idle, each or soak")
	backend := set.String("backend", "redis", "Sundial's back end: redis, mysql, postgres, sqlite, or zookeeper (with MySQL)")
	set.StringVar(&f.systems, "systems", "", "comma-separated `list` of sundial, river, asynq, locker, elector and elector-cached")
	set.StringVar(&f.tasks, "tasks", "", "number of tasks or one-offs, or a `list` to measure in turn (default by work)")
	set.StringVar(&f.nodes, "nodes", "3", "number of node processes, or a `list`; each has 10,25,50")
	set.IntVar(&f.repeat, "repeat", 1, "how many times to measure")
	set.IntVar(&f.Seconds, "seconds", 5, "seconds to measure; each has 3, idle 30 and soak 600")
	set.IntVar(&f.WarmUp, "warmup", 2, "seconds to run before measuring; idle has 10")
	set.IntVar(&f.Waiting, "waiting", 0, "also measure Sundial with this many more one-offs waiting")
	set.IntVar(&f.Parallel, "parallel", 0, "how many one-offs a Sundial node runs at once (default Sundial's)")
	set.IntVar(&f.Samples, "samples", 0, "print the heap, goroutines and the store's size after each of this many intervals; soak has 10")
	set.BoolVar(&f.Spread, "spread", false, "spread each second's one-offs over that second")
	distinct := set.Bool("distinct", false, "give every task a different cron expression")
	set.DurationVar(&f.Delay, "delay", 0, "time added to each round trip, such as 1ms")
	set.StringVar(&f.Profile, "cpuprofile", "", "write a CPU profile of one node, in Sundial's last measurement, to this `file`")
	_ = set.Parse(args) // it exits on an error

	f.Work, f.Backend = bench.Work(tidy(*work)), node.Backend(tidy(*backend))
	for name, value := range defaults[f.Work] {
		_ = set.Set(name, value) // they are valid
	}
	_ = set.Parse(args) // again, since what is given overrides those
	if *distinct {
		f.Schedules = node.Distinct
	}
	f.systems = cmp.Or(f.systems, "sundial"+baselines(f.Work, f.Backend))
	switch {
	case set.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q: there are only flags", set.Arg(0))
	case defaults[f.Work] == nil:
		err = fmt.Errorf("unknown work %q: choose ticks, oneoffs, store, idle, each or soak", f.Work)
	case f.repeat < 1:
		err = errors.New("-repeat must be at least 1")
	case (f.Profile != "" || f.Waiting != 0) && !slices.Contains(words(f.systems), string(node.Sundial)):
		err = errors.New("-cpuprofile and -waiting need sundial among the systems")
	}
	return f, err
}

func baselines(work bench.Work, backend node.Backend) string {
	switch {
	case work != bench.Ticks && work != bench.OneOffs && work != bench.Store:
		return ""
	case backend == node.Postgres || backend == node.MySQL:
		return ",river"
	case backend != node.Redis:
		return ""
	case work == bench.Ticks:
		return ",locker,elector"
	default:
		return ",asynq"
	}
}

// tables returns a table for each number of tasks with each number of nodes. For on=each, the nodes are its columns.
func (f flags) tables() (tables []table, err error) {
	for _, tasks := range words(f.tasks) {
		for i, nodes := range words(f.nodes) {
			// What is not a number is zero, which Validate refuses.
			f.Tasks, _ = strconv.Atoi(tasks)
			f.Nodes, _ = strconv.Atoi(nodes)
			t := f.columns()
			for _, c := range t {
				if err := c.Validate(); err != nil {
					return nil, err
				}
			}
			if f.Work == bench.Each && i > 0 {
				tables[len(tables)-1] = append(tables[len(tables)-1], t...)
			} else {
				tables = append(tables, t)
			}
		}
	}
	return tables, nil
}

func (f flags) columns() (t table) {
	for _, name := range words(f.systems) {
		o := f.Options
		o.System, o.Waiting = node.System(name), 0
		if f.Work == bench.Each {
			name = fmt.Sprint(f.Nodes, " nodes")
		}
		t = append(t, &column{name: name, Options: o})
		if o.Waiting = f.Waiting; o.Waiting != 0 && o.System == node.Sundial {
			t = append(t, &column{name: fmt.Sprintf("%+d waiting", o.Waiting), Options: o})
		}
	}
	return t
}

func tidy(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

func words(list string) (tidied []string) {
	for word := range strings.SplitSeq(list, ",") {
		tidied = append(tidied, tidy(word))
	}
	return tidied
}
