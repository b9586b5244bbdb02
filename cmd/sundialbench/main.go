// Sundialbench measures Sundial beside River, asynq and hand-wired gocron, on real servers and
// separate processes. It is a module of its own, so that Sundial's users do not depend on those:
//
//	go run -C cmd/sundialbench . -work oneoffs -backend postgres -repeat 5
//
// For each measurement it starts a new server and several nodes, which are copies of itself. Tasks
// do nothing. CPU is that of the nodes plus the server, and start delay is from a tick to the first
// line of the function. It needs Linux, and the servers' programs. Run it with -h for all its flags.
//
// # Work
//
//	ticks    -tasks every-second tasks.
//	oneoffs  -tasks one-offs fall due at the start of each second, or all through it with -spread.
//	         They are stored beforehand. -waiting 1000000 compares with a million more in the store.
//	store    Stores -tasks one-offs, in batches of 1,000.
//	idle     -tasks daily tasks, none of them due. It counts the store's writes, for the whole cluster.
//	each     -tasks every-second tasks with on=each. It compares the numbers of -nodes, and traffic
//	         grows linearly if the traffic per run stays the same.
//	soak     Each second, -tasks one-offs are stored, run and deleted, and a tenth as many repeating
//	         instances are scheduled and unscheduled. It prints the heap and the store's size over time.
//
// # Systems
//
//	sundial         Sundial with its defaults, logging warnings
//	river           River on PostgreSQL, with 2,000 workers and a 50 ms poll; it stores with COPY
//	asynq           asynq on Redis, with 200 workers, checking every 50 to 100 ms, keeping finished tasks
//	locker          gocron with a redsync Locker that tries once
//	elector         gocron with an Elector that checks its Redis lease at each run
//	elector-cached  the same, but trusting the lease's deadline, with no round trip for a run
//
// By default Sundial is compared with River on PostgreSQL and MySQL, and with gocron or asynq on Redis.
// River prepares scheduled jobs every five seconds, so keep -seconds a multiple of five for its one-offs.
//
// # Output
//
// Each column is divided by the first. With -repeat the columns are measured in turns, and the table
// has medians, except that it adds up runs, repeated ticks and missed ticks. Ratios are taken within a
// round, and printed as their median and range.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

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
	f, err := parseFlags(args)
	if err != nil {
		return err
	}
	f.Log = out
	tables, err := f.tables()
	if err != nil {
		return err
	}
	for _, t := range tables {
		t.printHeading(out)
		for range f.repeat {
			for _, c := range t {
				figures, err := bench.Measure(ctx, c.Options)
				if err != nil {
					return fmt.Errorf("%s: %w", c.name, err)
				}
				c.rounds = append(c.rounds, figures)
			}
		}
		if err := t.print(out); err != nil {
			return err
		}
	}
	return nil
}
