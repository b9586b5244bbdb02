// Package node is one process of a benchmark's cluster. It reads a [Spec] and then [Request]s
// as JSON, answers each with a [Report], and ends with its input.
package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// Env is set in the environment of a process that is to call [Serve].
const Env = "SUNDIALBENCH_NODE"

// A Spec says what a node runs.
type Spec struct {
	Load
	Name      string
	System    System
	Backend   Backend
	DSN       string    // of the store
	ZooKeeper string    // the address of the lock server, if it is not the store
	Began     time.Time // the same on all nodes, so that they derive the same schedules
	Profile   string    // a file for a CPU profile from Record to Collect, or empty
}

// A Load is the work of a cluster.
type Load struct {
	Tasks     int // or one-offs a second
	Schedules Schedules
	OnEach    bool          // every node runs every tick
	OneOffs   bool          // there are no periodic tasks
	Spread    bool          // one-offs fall due all through a second, and not at its start
	Parallel  int           // as in Sundial's Task
	Keep      time.Duration // as in Sundial's Task
}

// A Request is a step of the measurement. At most one field is set.
type Request struct {
	Record  *Window // begin to record starts
	Store   *Series // store one-offs
	Churn   *Window // schedule and unschedule instances in the background
	Inspect bool    // report Footprint, which collects garbage
	Collect bool    // report Starts
}

// A Report answers a [Spec], with StartUp, or a [Request].
type Report struct {
	StartUp   time.Duration
	Traffic   Traffic
	Recorded  int64 // the window's ticks that have started on this node
	Footprint Footprint
	Starts    Starts
}

// A Footprint is what a node holds.
type Footprint struct {
	Heap       int64 // live bytes, beyond those of a node with no scheduler
	Goroutines int
}

type node struct {
	spec     Spec
	traffic  trafficMeter
	recorder recorder
	bareHeap int64

	storeBatch func(context.Context, []oneOff) error // set by the systems that have one-offs
	stored     int                                   // one-offs so far
	client     *sundial.Client
}

// Serve runs a node until in ends. It leaves the scheduler running, so the process must then exit.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	requests, reports := json.NewDecoder(in), json.NewEncoder(out)
	var n node
	if err := requests.Decode(&n.spec); err != nil {
		return err
	}
	report, err := n.start(ctx)
	for err == nil {
		if err := reports.Encode(report); err != nil {
			return err
		}
		var request Request
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		report, err = n.answer(ctx, request)
	}
	return fmt.Errorf("%s: %w", n.spec.Name, err)
}

func (n *node) start(ctx context.Context) (report Report, err error) {
	n.bareHeap = liveHeap()
	began := time.Now()
	err = systems[n.spec.System].start(n, ctx)
	return Report{StartUp: time.Since(began)}, err
}

func (n *node) answer(ctx context.Context, request Request) (report Report, err error) {
	switch {
	case request.Record != nil:
		n.recorder.begin(*request.Record, n.spec.Tasks)
		if n.spec.Profile != "" {
			file, err := os.Create(n.spec.Profile) // it stays open until the process ends
			if err != nil {
				return report, err
			}
			return report, pprof.StartCPUProfile(file)
		}
	case request.Store != nil:
		err = n.store(ctx, *request.Store)
	case request.Churn != nil:
		go n.churn(ctx, *request.Churn)
	case request.Inspect:
		report.Footprint = Footprint{Heap: liveHeap() - n.bareHeap, Goroutines: runtime.NumGoroutine()}
	case request.Collect:
		pprof.StopCPUProfile()
		report.Starts = n.recorder.collect()
	}
	report.Traffic, report.Recorded = n.traffic.read(), n.recorder.recorded()
	return report, err
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
