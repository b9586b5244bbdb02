package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend/zklock"
)

const (
	app          = "bench"
	startUpLimit = 2 * time.Minute
)

var orders = sundial.Handle[payload]{Task: "orders"}

func (n *node) startSundial(ctx context.Context) error {
	store, err := n.openStore()
	if err != nil {
		return err
	}
	if n.client, err = sundial.NewClient(app, store); err != nil {
		return err
	}
	n.storeBatch = n.scheduleOrders
	config := sundial.Config{App: app, Store: store, Node: n.spec.Name, Zone: time.UTC, Logger: warnings()}
	if n.spec.ZooKeeper != "" {
		config.Locker = zklock.New([]string{n.spec.ZooKeeper})
	}
	scheduler, err := sundial.New(config, n.sundialTasks())
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- scheduler.Run(ctx) }()
	for began := time.Now(); ; {
		err := scheduler.Health()
		if err == nil {
			return nil
		}
		if time.Since(began) > startUpLimit {
			return fmt.Errorf("not ready after %v: %w", startUpLimit, err)
		}
		select {
		case err := <-ended:
			return errors.Join(errors.New("the scheduler ended before it was ready"), err)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (n *node) sundialTasks() []sundial.Task {
	if n.spec.OneOffs {
		run := sundial.AdaptArgs(func(_ context.Context, p payload) error {
			n.runOneOff(p)
			return nil
		})
		return []sundial.Task{{Name: orders.Task, Per: "order", Parallel: n.spec.Parallel, Keep: n.spec.Keep, Func: run}}
	}
	tasks := make([]sundial.Task, n.spec.Tasks)
	for i := range tasks {
		tasks[i] = sundial.Task{Name: taskName(i), Cron: n.spec.Schedules.cron(i, n.spec.Began), Func: func(ctx context.Context) error {
			n.recorder.record(i, sundial.RunFrom(ctx).ScheduledAt, time.Now())
			return nil
		}}
		if n.spec.OnEach {
			tasks[i].On = sundial.OnEach
		}
	}
	return tasks
}

func (n *node) scheduleOrders(ctx context.Context, batch []oneOff) error {
	instances := make([]sundial.Instance[payload], len(batch))
	for i, o := range batch {
		instances[i] = sundial.Instance[payload]{ID: o.id, At: o.due(), Args: o.payload}
	}
	return orders.Schedule(ctx, n.client, instances...)
}
