package sqlstore

import "time"

// This package's tests need drivers, so they are in another module: runtime/internal/harness/integration/sqlstoretest.
// These methods spare them minutes of waiting, and are not part of [Store].

// SetMaxAge changes how long the store keeps one connection. It comes before the first call.
func (s *store) SetMaxAge(age time.Duration) { s.pool.maxAge = age }

// ForgetPruning makes the next pruning due.
func (s *store) ForgetPruning() { s.pruned.Store(new(time.Time)) }
