// Package sundial runs scheduled functions so that each tick starts on one node of a cluster.
//
// Mark a function, run `go generate`, and give the generated list to [New]:
//
//	//sundial:task name=billing.settle cron="0 0 2 * * ?" tz=Europe/Berlin
//	func (s *Service) Settle(ctx context.Context) error { ... }
//
//	s, err := sundial.New(sundial.Config{App: "shop", Store: redisstore.New(rdb)}, Tasks(billing))
//	...
//	err = s.Run(ctx)
//
// # How a tick runs
//
//	take the task's mutex -> claim the tick in the store
//	  -> built-in advice (log, timeout, recover) -> user advice -> the function
//	-> record the outcome -> release the mutex
//
// The mutex keeps a task from overlapping itself. The claim, a cursor that only moves forward,
// keeps a tick from starting twice. A run's context is cancelled before another attempt can start,
// and every tick ends in a [Record]. The file internal/runner/tick.go holds this path from top to bottom.
//
// For schedules that the program makes, such as one for each order, see [Handle]. To run one tick from a Job, see [RunOnce].
//
// # Operating
//
// Any [Scheduler] of an app, running or not, sees and controls the whole cluster: see
// [Scheduler.Tasks], [Scheduler.Pause], [Scheduler.Override] and [Scheduler.RunNow].
// Package admin serves the same as a web console and an HTTP API.
package sundial
