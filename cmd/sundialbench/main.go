// Sundialbench measures Sundial beside hand-wired gocron, on real servers and separate processes.
//
// It starts a Redis and several nodes, which are copies of itself, and runs every-second tasks
// that do nothing under each system in turn:
//
//	sundial         Sundial with its defaults, logging warnings
//	locker          gocron with a redsync Locker that tries once
//	elector         gocron with an Elector that checks its Redis lease at each run
//	elector-cached  the same, but trusting the lease's deadline, with no round trip for a run
//
// It needs Linux, and the servers' programs on the machine. Run it with -h for its flags.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/bench"
	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
)

func main() {
	var err error
	if os.Getenv(node.Env) != "" {
		err = node.Serve(context.Background(), os.Stdin, os.Stdout)
	} else {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		err = run(ctx, os.Args[1:], os.Stdout)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sundialbench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	var o bench.Options
	flags := flag.NewFlagSet("sundialbench", flag.ExitOnError)
	tasks := flags.String("tasks", "1000", "number of tasks, or a comma-separated `list` to measure in turn")
	nodes := flags.String("nodes", "3", "number of node processes, or a `list`")
	flags.IntVar(&o.Seconds, "seconds", 10, "seconds to measure; a ten-minute soak is -soak 1m -seconds 600")
	flags.IntVar(&o.WarmUp, "warmup", 3, "seconds to run before measuring")
	flags.DurationVar(&o.Delay, "delay", 0, "time added to each round trip, such as 1ms")
	flags.StringVar(&o.Profile, "cpuprofile", "", "write a CPU profile of one Sundial node to this `file`")
	systems := flags.String("systems", "", "comma-separated `list` of sundial, locker, elector and elector-cached (default all; sundial with -idle or -soak)")
	backend := flags.String("backend", "redis", "Sundial's back end: redis, mysql, postgres, sqlite, or zookeeper (with MySQL); the baselines use Redis")
	distinct := flags.Bool("distinct", false, "give every task a different cron expression")
	idle := flags.Bool("idle", false, "measure the start-up and upkeep of daily tasks that are not due")
	soak := flags.Duration("soak", 0, "print memory, goroutines and store size at this `interval`, such as 1m")
	_ = flags.Parse(args) // it exits on an error

	switch {
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected argument %q: there are only flags", flags.Arg(0))
	case *idle && (*soak != 0 || *distinct):
		return errors.New("-idle cannot be combined with -soak or -distinct")
	case *soak != 0 && *soak < time.Second:
		return errors.New("the interval of -soak must be at least 1s")
	case *systems == "" && (*idle || *soak != 0):
		*systems = "sundial"
	case *systems == "":
		*systems = "sundial,locker,elector,elector-cached"
	}
	for name := range strings.SplitSeq(*systems, ",") {
		o.Systems = append(o.Systems, node.System(tidy(name)))
	}
	if o.Backend = node.Backend(tidy(*backend)); *distinct {
		o.Schedules = node.Distinct
	}
	sized, err := sizes(o, *tasks, *nodes)
	if err != nil {
		return err
	}
	for i, o := range sized {
		if i > 0 {
			fmt.Fprintln(out)
		}
		if err := measure(ctx, printer{out, o}, *idle, *soak); err != nil {
			return err
		}
	}
	return nil
}

// sizes returns the options for each number of tasks with each number of nodes.
func sizes(o bench.Options, tasks, nodes string) (sized []bench.Options, err error) {
	for taskCount := range strings.SplitSeq(tasks, ",") {
		for nodeCount := range strings.SplitSeq(nodes, ",") {
			// What is not a number is zero, which Validate refuses.
			o.Tasks, _ = strconv.Atoi(tidy(taskCount))
			o.Nodes, _ = strconv.Atoi(tidy(nodeCount))
			if err := o.Validate(); err != nil {
				return nil, err
			}
			sized = append(sized, o)
		}
	}
	return sized, nil
}

func measure(ctx context.Context, p printer, idle bool, soak time.Duration) error {
	o := p.Options
	p.heading(idle)
	switch {
	case idle:
		return each(o, p.idles, func(system node.System) (bench.Idle, error) { return bench.MeasureIdle(ctx, o, system) })
	case soak != 0:
		return each(o, p.loads, func(system node.System) (bench.Load, error) { return bench.Soak(ctx, o, system, soak, p.footprint) })
	default:
		return each(o, p.loads, func(system node.System) (bench.Load, error) { return bench.MeasureLoad(ctx, o, system) })
	}
}

func tidy(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// each measures the systems back to back, and prints the results together.
func each[R any](o bench.Options, show func([]R) error, measure func(node.System) (R, error)) error {
	var results []R
	for _, system := range o.Systems {
		result, err := measure(system)
		if err != nil {
			return fmt.Errorf("%s: %w", system, err)
		}
		results = append(results, result)
	}
	return show(results)
}
