package movetest

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/harness/faulty"
)

// A confStore is a store with a task_conf table.
type confStore struct {
	*faulty.Link
	mu   sync.Mutex
	rows map[string]backend.Conf
}

func withConf(server *faulty.Server, rows ...backend.Conf) *confStore {
	c := &confStore{Link: server.Connect(), rows: map[string]backend.Conf{}}
	for _, row := range rows {
		c.rows[row.Name] = row
	}
	return c
}

func (c *confStore) ReadConf(context.Context) ([]backend.Conf, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.rows)), nil
}

func (c *confStore) WriteConf(_ context.Context, old, next backend.Conf) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rows[next.Name] != old {
		return false, nil
	}
	c.rows[next.Name] = next
	return true, nil
}

func TestARowInTheNewTableLiftsNoPause(t *testing.T) {
	onFakeTime(t, func(_ *testing.T, s scene) {
		s.runOld(s.from.Connect())
		s.start("new", withConf(s.to, backend.Conf{Name: "paused", Status: backend.ConfEnabled}), s.from.Connect())
		advance(time.Minute)
		s.expectMoved()
	})
}

func TestARowThatNoOldNodeReadIsCarriedOver(t *testing.T) {
	onFakeTime(t, func(t *testing.T, s scene) {
		table := withConf(s.from)
		s.runOld(table).stop()
		if ok, _ := table.WriteConf(s.ctx, table.rows["tick"], backend.Conf{Name: "tick", Status: backend.ConfEnabled, Cron: "*/20 * * * * *"}); !ok {
			t.Fatal("the row was not written")
		}
		s.start("new", s.to.Connect(), table)
		advance(time.Minute)
		runs := s.ran("tick", "new")
		if len(runs) != 3 || runs[0].ScheduledAt.Second() != 20 || len(s.ran("paused", "")) > 0 {
			t.Errorf("runs = %+v", runs)
		}
	})
}
