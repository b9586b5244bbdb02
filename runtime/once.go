package sundial

import (
	"context"
	"slices"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend/memstore"
	"github.com/sundial-cron/sundial/runtime/internal/once"
)

// A OnceOption lets [Scheduler.RunOnce] run a tick that it would not.
type OnceOption int

// The options.
const (
	Again        OnceOption = iota + 1 // although the tick has succeeded
	DespitePause                       // although the task or the app is paused, which is otherwise an [ErrBusy]
)

// RunOnce runs one tick of one task in this process, under the cluster's guard, and returns the error of its
// last attempt. It needs no [Scheduler.Run], runs nothing else, and waits for a run that is open elsewhere.
// The zero tick is the latest one. A tick that has succeeded gives nil, and so does one that is skipped.
// The cluster does not run the tick afterwards. When ctx ends, the run is cancelled with [ErrShutdown].
//
// It returns [ErrInvalid] for a time that is no tick or has not come, and for a task with Shards, Per or [OnEach].
func (s *Scheduler) RunOnce(ctx context.Context, name string, tick time.Time, options ...OnceOption) error {
	request := once.Request{Task: name, Tick: tick, Again: slices.Contains(options, Again), DespitePause: slices.Contains(options, DespitePause)}
	return once.Run(ctx, s.host.Config, s.reporter, request)
}

// RunOnce is [New] and [Scheduler.RunOnce], except that it needs no [Config.Store]. With none, nothing guards or remembers the run.
func RunOnce(ctx context.Context, config Config, tasks []Task, name string, tick time.Time, options ...OnceOption) error {
	if config.Store == nil {
		config.Store = memstore.New()
	}
	s, err := New(config, tasks)
	if err != nil {
		return err
	}
	return s.RunOnce(ctx, name, tick, options...)
}
