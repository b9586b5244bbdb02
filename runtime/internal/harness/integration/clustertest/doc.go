// Package clustertest holds no code, only tests: they run clusters of real processes on real
// servers, and kill, freeze, cut off and restart their parts.
//
// A node is the test binary, executed again. All nodes of a cluster report each start and end
// of a run on one pipe, which puts the reports in order with no help from any clock.
//
// Safety is checked after every fault, and a breach fails the test at once: no tick starts twice
// or early, no task overlaps itself, fences grow, controls hold, and history has every tick.
//
// Timing, such as "no tick is lost" or "within a lease", holds only on a machine that keeps up.
// Every process therefore reports when it was kept waiting. A fault that broke a promise of
// timing is repeated, a few times at most, only if the machine stalled at that moment.
//
// TestFaults has tasks that tick every second, on every back end. TestIncidents adds daily tasks,
// and what a service meets in ordinary life: a host that crashes, an outage, a deploy, a full disk.
// TestUpgrade builds the first release from git's history, and replaces its nodes with today's.
//
// To see the measured figures, or to run one cluster:
//
//	go test -C runtime/internal/harness/integration -v -run 'TestFaults/PostgreSQL' ./clustertest
//
// TestFullSize has the default lease, two minutes without the store, 100 busy runs on one CPU, and
// a wall clock that is set back. It runs only when asked for:
//
//	go test -C runtime/internal/harness/integration -v -timeout 0 -run TestFullSize ./clustertest -full
package clustertest
