package sqlstore

import (
	"context"
	"slices"
	"strings"

	"github.com/sundial-cron/sundial/runtime/backend"
)

// A swapper is a way to apply writes.
type swapper func(ctx context.Context, app string, writes []backend.Write) ([]backend.Result, error)

// A directSwap is the outcome of [session.swapDirect].
type directSwap struct {
	results []backend.Result
	left    []int // the writes that have no result yet
}

// finish hands the writes that are left to the way that locks their records in a transaction.
func (d directSwap) finish(ctx context.Context, app string, writes []backend.Write, locking swapper) ([]backend.Result, error) {
	if len(d.left) == 0 {
		return d.results, nil
	}
	rest := make([]backend.Write, len(d.left))
	for i, n := range d.left {
		rest[i] = writes[n]
	}
	results, err := locking(ctx, app, rest)
	if err != nil {
		return nil, err
	}
	for i, n := range d.left {
		d.results[n] = results[i]
	}
	return d.results, nil
}

// swapDirect applies writes on PostgreSQL with no transaction: one statement for new records, and one for the others.
// It leaves the writes that have an event, and those whose record somebody has locked.
func (c *session) swapDirect(t table, app string, writes []backend.Write, wasBlocked func(id string) bool) (directSwap, error) {
	d := directSwap{results: make([]backend.Result, len(writes))}
	var creating, changing []int
	for n, w := range writes {
		switch {
		case !c.writableWith || len(w.Event) > 0 || w.Old == w.New || w.Old == 0 && wasBlocked(rowID(app, w.Key)):
			d.left = append(d.left, n)
		case w.Old == 0:
			creating = append(creating, n)
		default:
			changing = append(changing, n)
		}
	}
	// An insert waits for another of the same key, so all nodes insert in key order.
	slices.SortFunc(creating, func(a, b int) int { return strings.Compare(writes[a].Key, writes[b].Key) })
	failed, err := c.applyDirect(t, app, writes, creating)
	if isLockTimeout(err) {
		failed = creating
	} else if err != nil {
		return d, err
	}
	unchanged, err := c.applyDirect(t, app, writes, changing)
	if err != nil {
		return d, err
	}
	failed = append(failed, unchanged...)
	ids := make([]string, len(failed))
	for i, n := range failed {
		ids[i] = rowID(app, writes[n].Key)
	}
	current, err := c.load(t, ids, "", "")
	for i, record := range current {
		switch n := failed[i]; record.Version {
		case writes[n].New: // a replay
		case writes[n].Old:
			d.left = append(d.left, n)
		default:
			d.results[n] = backend.Result{Conflict: true, Current: record}
		}
	}
	return d, err
}

// applyDirect applies the chosen writes, of which all or none create their record, and returns those that it did not apply.
func (c *session) applyDirect(t table, app string, writes []backend.Write, chosen []int) (failed []int, err error) {
	if len(chosen) == 0 {
		return nil, nil
	}
	a := newWriteArrays(len(chosen))
	for _, n := range chosen {
		a.add(t, app, n, &writes[n])
	}
	var n int
	statement := a.statement(t)
	err = c.writeQuery(row{&n}, func() { failed = append(failed, n) }, statement.statement, statement.args...)
	return failed, err
}
