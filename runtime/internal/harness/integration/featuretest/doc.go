// Package featuretest times instances, backfill, chains, control files, RunOnce and a move,
// through each interface and on each store.
package featuretest
