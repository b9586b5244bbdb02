package oteltest

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/sundialotel"
	"github.com/sundial-cron/sundial/runtime/sundialtest"
)

func newProvider() (*sdktrace.TracerProvider, *tracetest.SpanRecorder) {
	recorder := tracetest.NewSpanRecorder()
	return sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)), recorder
}

// traced runs one tick of a task on three nodes, and returns its spans and its records, oldest first.
func traced(t *testing.T, task sundial.Task) (spans []sdktrace.ReadOnlySpan, records []sundial.Record) {
	t.Helper()
	provider, recorder := newProvider()
	task.Name, task.Every = "report", "1h"
	sundialtest.Run(t, []sundial.Task{task}, func(_ *testing.T, c *sundialtest.Cluster) {
		c.Advance(90 * time.Minute)
	}, sundialtest.Configure(func(config *sundial.Config) {
		config.Advice = []sundial.Advice{sundialotel.Advice(provider)}
	}), sundialtest.OnEvent(func(e sundial.Event) {
		if e.Kind == sundial.EventRecorded {
			records = append(records, e.Record)
		}
	}))
	if spans = recorder.Ended(); len(spans) != len(records) || len(spans) != task.Retries+1 {
		t.Fatalf("%d spans and %d records, want %d of each", len(spans), len(records), task.Retries+1)
	}
	return spans, records
}

func textOf(attributes []attribute.KeyValue) map[string]string {
	text := map[string]string{}
	for _, a := range attributes {
		text[string(a.Key)] = fmt.Sprint(a.Value.AsInterface())
	}
	return text
}

func TestEachAttemptHasASpan(t *testing.T) {
	var inside []trace.SpanID
	spans, records := traced(t, sundial.Task{Retries: 1, Func: func(ctx context.Context) error {
		inside = append(inside, trace.SpanContextFromContext(ctx).SpanID())
		if sundial.RunFrom(ctx).Attempt == 1 {
			return errors.New("no ledger")
		}
		return nil
	}})
	for i, span := range spans {
		got := textOf(span.Attributes())
		for key, want := range map[string]string{
			"task": "report", "tick": "2000-01-01T01:00:00Z", "trigger": "schedule", "attempt": fmt.Sprint(i + 1),
			"node": records[i].Node, "run_id": records[i].RunID, "fence": fmt.Sprint(records[i].Fence), "cancel_cause": "",
		} {
			if got["sundial."+key] != want {
				t.Errorf("attempt %d: %s is %q, want %q", i+1, key, got["sundial."+key], want)
			}
		}
		if span.Name() != "report" || span.SpanContext().SpanID() != inside[i] {
			t.Errorf("attempt %d: span %q is not the one in the function's context", i+1, span.Name())
		}
	}
	if got := spans[0].Status(); got.Code != codes.Error || got.Description != "no ledger" || records[0].Error != "no ledger" {
		t.Errorf("the failure has status %v and was recorded as %q", got, records[0].Error)
	}
	if got := spans[1].Status(); got.Code != codes.Unset {
		t.Errorf("the success has status %v", got)
	}
}

func explode(context.Context) error { panic("boom") }

func TestPanicKeepsItsStack(t *testing.T) {
	spans, records := traced(t, sundial.Task{Func: explode})
	if r := records[0]; r.Error != "panic: boom" || !strings.Contains(r.Stack, "oteltest.explode") {
		t.Errorf("recorded %q with stack\n%s", r.Error, r.Stack)
	}
	events := spans[0].Events()
	if len(events) != 1 || !strings.Contains(textOf(events[0].Attributes)["exception.stacktrace"], "oteltest.explode") {
		t.Errorf("the span's events are %v", events)
	}
}

func TestEndings(t *testing.T) {
	wait := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
	for name, test := range map[string]struct {
		fn            func(context.Context) error
		status, cause string
	}{
		"panic":               {explode, "panic: boom", ""},
		"goexit":              {func(context.Context) error { runtime.Goexit(); return nil }, "the function called runtime.Goexit", ""},
		"timeout":             {wait, "context deadline exceeded", sundial.ErrTimeout.Error()},
		"finished regardless": {func(ctx context.Context) error { _ = wait(ctx); return nil }, "", sundial.ErrTimeout.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			spans, _ := traced(t, sundial.Task{Func: test.fn, Timeout: time.Minute})
			status, cause := spans[0].Status(), textOf(spans[0].Attributes())["sundial.cancel_cause"]
			if status.Description != test.status || (status.Code == codes.Error) != (test.status != "") || cause != test.cause {
				t.Errorf("status %v and cause %q, want %q and %q", status, cause, test.status, test.cause)
			}
		})
	}
}

func TestOuterSpanIsLinkedAndErrorsAreExportable(t *testing.T) {
	provider, recorder := newProvider()
	ctx, outer := provider.Tracer("main").Start(t.Context(), "startup")
	defer outer.End()
	huge := errors.New("\xff" + strings.Repeat("x", 1<<20))
	if err := sundialotel.Advice(provider)(ctx, func(context.Context) error { return huge }); !errors.Is(err, huge) {
		t.Error("the error was not passed on")
	}
	span := recorder.Ended()[0]
	if links := span.Links(); span.Parent().IsValid() || len(links) != 1 || !links[0].SpanContext.Equal(outer.SpanContext()) {
		t.Errorf("parent %v, links %v", span.Parent(), links)
	}
	if text := span.Status().Description; len(text) > 5000 || !utf8.ValidString(text) {
		t.Errorf("the status has %d bytes; valid UTF-8: %v", len(text), utf8.ValidString(text))
	}
}

func TestAdviceWorksOutsideARun(t *testing.T) {
	provider, spans := newProvider()
	_ = sundialotel.Advice(provider)(t.Context(), func(context.Context) error { return errors.New("no ledger") })
	if got := spans.Ended()[0].Status(); got.Code != codes.Error || got.Description != "no ledger" {
		t.Errorf("the status is %v, want the error", got)
	}
}

// A brokenError panics with its value when it is asked for its text.
type brokenError struct{ value any }

func (e brokenError) Error() string { panic(e.value) }

func TestValueThatCannotBePrintedIsPassedOn(t *testing.T) {
	loop := map[string]any{}
	loop["self"] = loop
	broken := &brokenError{&brokenError{loop}}
	for _, c := range []struct {
		panics         any
		returns, cause error
		want           string
	}{
		{panics: &loop, want: "panic: &map[self:map["},
		{panics: broken, want: "panic: *oteltest.brokenError"},
		{returns: broken, want: "*oteltest.brokenError"},
		{returns: context.Canceled, cause: broken, want: "context canceled"},
	} {
		provider, recorder := newProvider()
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(c.cause)
		func() {
			defer func() {
				if recover() != c.panics {
					t.Errorf("%s: another panic came out than went in", c.want)
				}
			}()
			_ = sundialotel.Advice(provider)(ctx, func(context.Context) error {
				if c.panics != nil {
					panic(c.panics)
				}
				return c.returns
			})
		}()
		if spans := recorder.Ended(); len(spans) != 1 || !strings.HasPrefix(spans[0].Status().Description, c.want) {
			t.Errorf("%d spans ended, want one with the status %q", len(spans), c.want)
		}
	}
}

func TestSpansNameTheInstanceAndTheShard(t *testing.T) {
	provider, recorder := newProvider()
	nothing := func(context.Context) error { return nil }
	tasks := []sundial.Task{{Name: "index", Every: "1h", Shards: 2, Func: nothing}, {Name: "orders", Per: "order", Func: nothing}}
	sundialtest.Run(t, tasks, func(t *testing.T, c *sundialtest.Cluster) {
		if err := (sundial.Handle[struct{}]{Task: "orders"}).Schedule(t.Context(), c.Client(), sundial.Instance[struct{}]{ID: "A-17"}); err != nil {
			t.Fatal(err)
		}
		c.Advance(90 * time.Minute)
	}, sundialtest.Configure(func(config *sundial.Config) { config.Advice = []sundial.Advice{sundialotel.Advice(provider)} }))
	var got []string
	for _, span := range recorder.Ended() {
		a := textOf(span.Attributes())
		got = append(got, span.Name()+":"+a["sundial.instance"]+":"+a["sundial.shard"]+":"+a["sundial.shards"])
	}
	if slices.Sort(got); !slices.Equal(got, []string{"index::0:2", "index::1:2", "orders:A-17::"}) {
		t.Errorf("the spans are %q", got)
	}
}

func TestWhatAFunctionSaysKeepsItsMeaning(t *testing.T) {
	spans, _ := traced(t, sundial.Task{Func: func(context.Context) error { return sundial.Skip("no files") }})
	if got := textOf(spans[0].Attributes())["sundial.skipped"]; got != "no files" || spans[0].Status().Code != codes.Unset {
		t.Errorf("a skip has the reason %q and the status %v", got, spans[0].Status())
	}
	spans, _ = traced(t, sundial.Task{Func: func(context.Context) error { return sundial.Permanent(&time.ParseError{}) }})
	if got := textOf(spans[0].Attributes())["error.type"]; got != "*time.ParseError" {
		t.Errorf("a permanent error has the type %s", got)
	}
}
