package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/refusal"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/internal/wait"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// startMargin covers the moment between a node's last check of an attempt and the call of its function.
const startMargin clock.Millis = 250

// A Request is a sundial.Instance, with its arguments as they were given.
type Request struct {
	ID          string
	At          time.Time
	Cron        string
	Every       time.Duration
	TZ          string
	From, Until time.Time
	Args        any
}

// Schedule creates or replaces instances. If one is refused, none is stored.
func (c *Client) Schedule(ctx context.Context, task Task, requests []Request) error {
	ids, terms, position := make([]string, 0, len(requests)), make([]policy.Terms, 0, len(requests)), make(map[string]int, len(requests))
	for _, request := range requests {
		checked, err := request.terms()
		if n, repeated := position[request.ID]; err == nil && repeated {
			if terms[n].Equal(&checked) {
				continue
			}
			err = errors.New("it is given twice, with different terms")
		}
		if err != nil {
			return refusal.Invalid("task %q, instance %.255q: %v", task.Name, request.ID, err)
		}
		position[request.ID], ids, terms = len(ids), append(ids, request.ID), append(terms, checked)
	}
	if len(ids) == 0 {
		return nil
	}
	found, err := c.lookUp(ctx, need{Task: task, noted: true})
	if err != nil {
		return err
	}
	err = c.index.Create(ctx, storage.NamesOf(found.key), ids, found.now(), func(n int, state *policy.State) (policy.Step, error) {
		return policy.Book(state, terms[n], found.now()), nil
	})
	if err != nil {
		return err
	}
	return c.store.Confirm(ctx, found.readAt)
}

func (r *Request) terms() (terms policy.Terms, err error) {
	if err := spec.CheckID(r.ID); err != nil {
		return terms, err
	}
	if terms.Expr, terms.Zone, err = r.schedule(); err != nil {
		return terms, err
	}
	for _, t := range []time.Time{r.At, r.From, r.Until} {
		if !t.IsZero() && (t.Unix() < 1 || t.Year() > 9000) {
			return terms, fmt.Errorf("%s is not between the years 1970 and 9000", t.Format(time.RFC3339))
		}
	}
	switch {
	case !r.At.IsZero() && (terms.Expr != "" || !r.From.IsZero() || !r.Until.IsZero()):
		return terms, errors.New("a one-off has only At; leave out Cron, Every, From and Until")
	case !r.Until.IsZero() && r.Until.Before(r.From):
		return terms, errors.New("its Until is before its From")
	}
	terms.At, terms.From, terms.Until = roundUp(r.At), roundUp(r.From), roundUp(r.Until)
	terms.Args, err = spec.EncodeArgs(r.Args)
	return terms, err
}

func (r *Request) schedule() (expr, zoneName string, err error) {
	zone := time.UTC
	if zoneName = strings.TrimSpace(r.TZ); zoneName != "" {
		if zone, err = spec.LoadZone(zoneName); err != nil {
			return "", "", err
		}
	}
	var schedule *spec.Schedule
	switch cron := strings.TrimSpace(r.Cron); {
	case cron != "" && r.Every != 0:
		err = errors.New("it has both Cron and Every; give one")
	case cron != "":
		schedule, err = spec.ParseTypedSchedule(cron, zone)
	case r.Every != 0:
		schedule, err = spec.NewSchedule(spec.Every, r.Every.String(), zone)
	default:
		return "", zoneName, nil
	}
	if err != nil {
		return "", "", err
	}
	return schedule.String(), zoneName, nil
}

// roundUp converts a time so that nothing starts before it. The zero Time stays zero.
func roundUp(t time.Time) clock.Millis {
	if t.IsZero() {
		return 0
	}
	return clock.At(t.Add(time.Millisecond - 1))
}

// A Caller is the attempt from which Unschedule is called, if there is one.
type Caller struct {
	ID    string
	Fence int64
}

// Unschedule removes instances, and returns once no further run of them can start.
func (c *Client) Unschedule(ctx context.Context, task Task, ids []string, caller Caller) error {
	for _, id := range ids {
		if err := spec.CheckID(id); err != nil {
			return refusal.Invalid("task %q, instance %.255q: %v", task.Name, id, err)
		}
	}
	found, err := c.lookUp(ctx, need{Task: task})
	if err != nil {
		return err
	}
	ids, names := slices.Compact(slices.Sorted(slices.Values(ids))), storage.NamesOf(found.key)
	// An attempt that has been claimed may not have reached its function yet.
	mayYetStart := func(id string, state *policy.State) bool {
		run := state.Shared.Run
		return run != nil && run.Outcome == policy.Running && found.now() < run.StartBy+startMargin && (Caller{id, run.Fence}) != caller
	}
	starting := map[string]int64{}
	err = c.index.Edit(ctx, names, ids, found.now(), func(n int, state *policy.State) (policy.Step, error) {
		if delete(starting, ids[n]); mayYetStart(ids[n], state) {
			starting[ids[n]] = state.Fence
		}
		if found.early {
			return policy.UnbookEarly(state, found.now()), nil
		}
		return policy.Unbook(state), nil
	})
	if err == nil {
		err = c.store.Confirm(ctx, found.readAt)
	}
	for pause := wait.Backoff(0); err == nil && len(starting) > 0; pause = min(wait.Backoff(pause), 100*time.Millisecond) {
		if !wait.Sleep(pause, ctx.Done()) {
			return context.Cause(ctx)
		}
		ids = slices.Collect(maps.Keys(starting))
		var states []policy.State
		states, err = c.index.Load(ctx, names, ids, found.now())
		for n := range states {
			if !mayYetStart(ids[n], &states[n]) || states[n].Fence != starting[ids[n]] {
				delete(starting, ids[n])
			}
		}
	}
	return err
}

// Request returns what the program asked for, apart from the arguments.
func (b *Booked) Request() Request {
	terms := &b.State.Booking.Terms
	r := Request{ID: b.ID, At: terms.At.Time(), Cron: terms.Expr, TZ: terms.Zone, From: terms.From.Time(), Until: terms.Until.Time()}
	if schedule, err := spec.ParseSchedule(terms.Expr, time.UTC); err == nil && schedule.Kind == spec.Every {
		r.Cron = ""
		r.Every, _ = spec.ParseDuration(schedule.Value) // it has just been parsed
	}
	return r
}
