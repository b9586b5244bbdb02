package node

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/hibiken/asynq"
	"golang.org/x/sync/errgroup"
)

func (n *node) startAsynq(context.Context) error {
	redis, err := n.openRedis()
	if err != nil {
		return err
	}
	client := asynq.NewClientFromRedisClient(redis)
	// asynq has no call for a batch, so a batch goes over all the connections at once.
	n.storeBatch = func(ctx context.Context, batch []oneOff) error {
		var senders errgroup.Group
		for part := range slices.Chunk(batch, len(batch)/redis.Options().PoolSize+1) {
			senders.Go(func() error { return enqueue(ctx, client, part) })
		}
		return senders.Wait()
	}
	server := asynq.NewServerFromRedisClient(redis, asynq.Config{
		Concurrency:              200,
		TaskCheckInterval:        50 * time.Millisecond,
		DelayedTaskCheckInterval: 100 * time.Millisecond,
		LogLevel:                 asynq.WarnLevel,
	})
	return server.Start(asynq.HandlerFunc(func(_ context.Context, task *asynq.Task) error {
		var p payload
		err := json.Unmarshal(task.Payload(), &p)
		n.runOneOff(p)
		return err
	}))
}

func enqueue(ctx context.Context, client *asynq.Client, oneOffs []oneOff) error {
	for _, o := range oneOffs {
		args, err := json.Marshal(o.payload)
		if err != nil {
			return err
		}
		// A finished task is kept for a day, as in Sundial and River.
		_, err = client.EnqueueContext(ctx, asynq.NewTask(o.Kind(), args), asynq.TaskID(o.id), asynq.ProcessAt(o.due()), asynq.Retention(24*time.Hour))
		if err != nil {
			return err
		}
	}
	return nil
}
