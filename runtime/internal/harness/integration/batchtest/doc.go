// Package batchtest holds no code, only tests: they run chains, shards, groups and Config.MaxRuns on real
// processes and real servers, while nodes are killed and deployed.
//
// A node is the test binary, executed again. The nodes report on one pipe, which puts their events in
// order with no help from a clock. The benchmarks time a chain's links and a run of 1,024 shards:
//
//	go test -C runtime/internal/harness/integration -run '^$' -bench . -benchtime 20x ./batchtest
package batchtest
