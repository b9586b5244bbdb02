package bench

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
)

// Options describe a measurement.
type Options struct {
	node.Load
	Work    Work
	System  node.System
	Backend node.Backend // Sundial's; each baseline has its own
	Nodes   int
	Waiting int           // further one-offs, which do not fall due
	WarmUp  int           // seconds of work before the window
	Seconds int           // the length of the window
	Delay   time.Duration // added to each round trip
	Profile string        // a file for a CPU profile of the first Sundial node, or empty
	Samples int           // how often to write the footprint to Log, after a first time
	Log     io.Writer
}

const (
	maxNodes = 100
	maxTasks = 1_000_000
	maxTicks = 100_000_000 // each node keeps four bytes for each
)

// Validate reports all that is wrong with the options.
func (o Options) Validate() error {
	var errs []error
	refuse := func(bad bool, format string, args ...any) {
		if bad {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	traits, known := o.System.Traits()
	able := map[Work]bool{Ticks: traits.Periodic, Idle: traits.Periodic, OneOffs: traits.OneOffs, Store: traits.OneOffs}[o.Work]
	refuse(!known, "unknown system %q: choose from sundial, river, asynq, locker, elector and elector-cached", o.System)
	refuse(known && !able && o.System != node.Sundial, "%s cannot do -work %s", o.System, o.Work)
	_, known = serverKinds[o.Backend]
	refuse(!known, "unknown back end %q: choose redis, mysql, postgres, sqlite or zookeeper", o.Backend)
	refuse(o.Tasks < 1 || o.Tasks > maxTasks, "tasks must be from 1 to %d", maxTasks)
	refuse(o.Nodes < 1 || o.Nodes > maxNodes, "nodes must be from 1 to %d", maxNodes)
	refuse(o.Seconds < 1 || o.Seconds > maxTicks/max(o.Tasks, 1), "seconds must be at least 1, and tasks times seconds at most %d", maxTicks)
	refuse(min(o.WarmUp, o.Waiting, o.Samples, o.Parallel) < 0 || o.Delay < 0, "-warmup, -waiting, -samples, -parallel and -delay cannot be negative")
	refuse(o.Delay > 0 && o.Backend == node.SQLite, "sqlite has no round trips to delay")
	refuse(o.Waiting > 0 && o.Work != OneOffs && o.Work != Store, "-waiting needs -work oneoffs or store")
	refuse((o.Spread || o.Parallel > 0) && !o.Work.hasOneOffs(), "-spread and -parallel need one-offs")
	refuse(o.Spread && o.System == node.Asynq, "asynq keeps times in whole seconds, so it cannot do -spread")
	refuse(o.Schedules == node.Distinct && o.Work != Ticks && o.Work != Each, "-distinct needs -work ticks or each")
	refuse(o.Samples > 0 && (o.Work == Idle || o.Work == Store), "-samples cannot be combined with -work %s", o.Work)
	return errors.Join(errs...)
}

// window begins at a whole second, after the time to prepare and the warm-up.
func (o Options) window(prepare time.Duration) node.Window {
	from := time.Now().Add(prepare + time.Duration(o.WarmUp)*time.Second + 2*node.Lead).Truncate(time.Second).Add(time.Second)
	return node.Window{From: from, Seconds: o.Seconds}
}

func (o Options) withWarmUp(w node.Window) node.Window {
	return node.Window{From: w.From.Add(-time.Duration(o.WarmUp) * time.Second), Seconds: o.WarmUp + w.Seconds}
}
