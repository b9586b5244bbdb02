package instancetest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/testserver"
)

var many = flag.Int("waiting", 1_000_000, "how many instances BenchmarkWaiting compares with a thousand")

// A side is one of the two stores that BenchmarkWaiting compares.
type side struct {
	*cluster
	server  *testserver.Server
	proxy   *testserver.Proxy // between the node and the server; SQLite has neither
	samples map[string][]float64
}

// BenchmarkWaiting measures two servers in turns, and prints the medians and their ratio.
// CPU time includes the server's.
func BenchmarkWaiting(b *testing.B) {
	for _, kind := range storeKinds {
		b.Run(kind.name, func(b *testing.B) {
			sides := []*side{newSide(b, kind, 1000), newSide(b, kind, *many)}
			for round := range 7 {
				for _, s := range sides {
					s.measureNode(round)
				}
			}
			for _, s := range sides {
				s.startAll(1)
			}
			for range 41 {
				for _, s := range sides {
					s.measureQueries()
				}
			}
			var lines []string
			for name := range sides[0].samples {
				few, lots := median(sides[0].samples[name]), median(sides[1].samples[name])
				lines = append(lines, fmt.Sprintf("%-11s %-34s %9.2f %9.2f %6.2f", kind.name, name, few, lots, lots/few))
			}
			slices.Sort(lines)
			fmt.Printf("%46s %9d %9d  ratio\n%s\n", "", 1000, *many, strings.Join(lines, "\n"))
		})
	}
}

func newSide(b *testing.B, kind storeKind, count int) *side {
	store := kind.start(b)
	s := &side{cluster: newCluster(b, nodeConfig{App: "bench", Store: store}), server: store.Server, samples: map[string][]float64{}}
	if s.server != nil {
		s.proxy = testserver.ProxyFor(b, s.server.Addr)
		s.config.Store.DSN = s.server.DSNVia(s.proxy.Addr)
	}
	// A task's first node reads all its instances once, which is not what an ordinary start-up does.
	s.schedule(once, instance{ID: "first"})
	node := s.start()
	s.awaitStart("first")
	time.Sleep(time.Second)
	s.nodes.Kill(node)

	began := time.Now()
	batch := make([]instance, 0, backend.MaxBatch)
	for n := range count {
		at := began.Add(24*time.Hour + time.Duration(n)*time.Second)
		if batch = append(batch, instance{ID: idOf(n), At: at, Args: work{Sleep: time.Second}}); len(batch) == cap(batch) || n == count-1 {
			s.schedule(once, batch...)
			batch = batch[:0]
		}
	}
	runtime.GC()
	return s
}

func (s *side) add(name string, value float64) { s.samples[name] = append(s.samples[name], value) }

// measureNode times a new node until it has started an instance, and then watches it idle.
func (s *side) measureNode(round int) {
	const idle = 2 * time.Second
	id := fmt.Sprint("probe-", round)
	s.schedule(once, instance{ID: id})
	server, began := s.serverCPU(), time.Now()
	node := s.start()
	pid := s.nodes.Pid(node)
	s.add("start-up, ms", micros(s.awaitStart(id).At.Sub(began))/1000)
	s.add("start-up, CPU ms", micros(cpuOf(pid)+s.serverCPU()-server)/1000)

	time.Sleep(time.Second)
	trips, cpu := s.roundTrips(), cpuOf(pid)+s.serverCPU()
	time.Sleep(idle)
	s.add("idle, CPU ms/s", micros(cpuOf(pid)+s.serverCPU()-cpu)/1000/idle.Seconds())
	if s.proxy != nil {
		s.add("idle, round trips/s", float64(s.roundTrips()-trips)/idle.Seconds())
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	s.check(err)
	s.add("peak memory, MB", float64(numberAfter(string(status), "VmHWM:"))/1024)
	s.nodes.Kill(node)
}

func (s *side) measureQueries() {
	ctx, ops, task := s.Context(), s.operator, once.Task
	list := func(q sundial.InstanceQuery) func() error {
		return func() error {
			page, _, err := ops.Instances(ctx, task, q)
			if err == nil && len(page) != 50 {
				err = fmt.Errorf("%+v found %d instances", q, len(page))
			}
			return err
		}
	}
	for name, query := range map[string]func() error{
		"Tasks":               func() error { _, err := ops.Tasks(ctx); return err },
		"Task":                func() error { _, err := ops.Task(ctx, task); return err },
		"Instance":            func() error { _, _, err := ops.Instance(ctx, task, idOf(500)); return err },
		"Instances by prefix": list(sundial.InstanceQuery{Prefix: "order-00000005"}),
		"Instances by state":  list(sundial.InstanceQuery{State: sundial.InstanceWaiting}),
	} {
		const calls = 10
		server := s.serverCPU()
		own, began := ownCPU(), time.Now()
		for range calls {
			s.check(query())
		}
		took, own := time.Since(began), ownCPU()-own
		s.add(name+", µs", micros(took)/calls)
		s.add(name+", CPU µs", micros(own+s.serverCPU()-server)/calls)
	}
}

func (s *side) roundTrips() int64 {
	if s.proxy == nil {
		return 0
	}
	return s.proxy.RoundTrips()
}

func (c *cluster) serverCPU() time.Duration {
	if server := c.config.Store.Server; server != nil {
		return cpuOf(server.Pid())
	}
	return 0
}

// cpuOf returns the CPU time of a process and its children. It leaves out threads that have ended.
func cpuOf(pid int) (sum time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid)) // the pattern is valid
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread + "/schedstat")
		sum += time.Duration(numberAfter(string(stat), ""))
		children, _ := os.ReadFile(thread + "/children")
		for child := range strings.FieldsSeq(string(children)) {
			sum += cpuOf(int(numberAfter(child, "")))
		}
	}
	return sum
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// numberAfter returns the number that follows a label, or 0.
func numberAfter(text, label string) int64 {
	_, rest, _ := strings.Cut(text, label)
	for field := range strings.FieldsSeq(rest) {
		n, _ := strconv.ParseInt(field, 10, 64)
		return n
	}
	return 0
}

func micros(d time.Duration) float64 { return d.Seconds() * 1e6 }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
