package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// churn stores each second's one-offs a second before their time. It also schedules a tenth
// as many every-second instances, and unschedules them three seconds later.
func (n *node) churn(ctx context.Context, w Window) {
	const life = 3
	repeating := func(second int) (instances []sundial.Instance[payload], ids []string) {
		for i := range n.spec.Tasks/10 + 1 {
			id := fmt.Sprintf("tenant-%d-%d", second, i)
			instances, ids = append(instances, sundial.Instance[payload]{ID: id, Every: time.Second}), append(ids, id)
		}
		return instances, ids
	}
	for second := range w.Seconds {
		due := w.From.Add(time.Duration(second) * time.Second)
		time.Sleep(time.Until(due.Add(-time.Second)))
		coming, _ := repeating(second)
		_, going := repeating(second - life)
		err := errors.Join(n.store(ctx, Series{due, n.spec.Tasks}), orders.Schedule(ctx, n.client, coming...), orders.Unschedule(ctx, n.client, going...))
		if err != nil {
			warnings().Error("cannot change instances", "error", err) // one-offs that were not stored count as missed
		}
	}
}
