// Package instancetest holds no code, only tests: they run the instances of per= tasks on real
// processes and real servers. Only rules_test.go uses fake time.
//
// The nodes come from package nodeproc. They report each start on one pipe, and the test
// reports there each Unschedule that has returned, which puts them in order with no help from a clock.
//
// The full size has 100,000 instances and the default lease. It takes over five minutes for each
// store, since a run with no retries is recorded as lost only that long after its node died:
//
//	go test -C runtime/internal/harness/integration -v -timeout 0 ./instancetest -full
//
// The benchmarks compare a million waiting instances with a thousand, and measure the CPU for a run:
//
//	go test -C runtime/internal/harness/integration -v -timeout 0 -run '^$' -bench . -benchtime 1x ./instancetest
package instancetest
