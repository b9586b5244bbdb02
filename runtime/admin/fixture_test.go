package admin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/backend/memstore"
	"github.com/sundial-cron/sundial/runtime/internal/harness/apispec"
)

const (
	operatorToken = "operator-secret"
	viewerToken   = "viewer-secret"
)

var quiet = slog.New(slog.DiscardHandler)

var testAuth = Tokens(Account{"olga", operatorToken, Operator}, Account{"victor", viewerToken, Viewer})

var loadSpec = sync.OnceValue(func() *apispec.Spec { return apispec.MustLoad("openapi.yaml") })

// A site is a handler and an operator's client for it. Every exchange is held against openapi.yaml.
type site struct {
	*Client
	t         *testing.T
	scheduler *sundial.Scheduler
	handler   http.Handler
	succeeded sync.Map // the paths that have answered 2xx
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newScheduler(store backend.Store, tasks ...sundial.Task) *sundial.Scheduler {
	config := sundial.Config{App: "shop", Node: "node-a", Store: store, Zone: time.UTC, Logger: quiet}
	if wrapped, ok := store.(*watchedStore); ok {
		config.Locker = wrapped.Store.(backend.Locker)
	}
	return must(sundial.New(config, tasks))
}

// start runs the scheduler until stop is called or the test ends.
func start(t testing.TB, s *sundial.Scheduler) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Errorf("Run: %v", err)
		}
	})
	t.Cleanup(stop)
	return stop
}

// serve serves a scheduler, without running it.
func serve(t *testing.T, s *sundial.Scheduler, auth Auth) *site {
	at := &site{Client: must(NewClient("http://shop.test/ops", operatorToken)), t: t, scheduler: s, handler: must(New(s, Config{Auth: auth}))}
	at.HTTP.Transport = at
	return at
}

// running serves a node that has run the tasks for a second of fake time.
func running(t *testing.T, store backend.Store, tasks ...sundial.Task) *site {
	at := serve(t, newScheduler(store, tasks...), testAuth)
	start(t, at.scheduler)
	pass(time.Second)
	return at
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// idle serves a node that has never run.
func idle(t *testing.T, auth Auth) *site {
	return serve(t, newScheduler(memstore.New(), task("a", "")), auth)
}

// RoundTrip checks the request, which comes from the client, and then serves it.
func (s *site) RoundTrip(r *http.Request) (*http.Response, error) {
	requestErr := loadSpec().Operations[routeOf(r)].CheckRequest(r)
	response := s.exchange(r)
	if requestErr != nil && response.Code < 300 {
		s.t.Errorf("%s was served, but breaks openapi.yaml: %v", r.URL, requestErr)
	}
	return response.Result(), nil
}

func routeOf(r *http.Request) string { return strings.TrimPrefix(r.URL.Path, "/ops") }

func (s *site) exchange(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	if err := loadSpec().Operations[routeOf(r)].CheckResponse(w); err != nil {
		s.t.Errorf("the answer to %s breaks openapi.yaml: %v", r.URL, err)
	}
	if w.Code < 300 {
		s.succeeded.Store(routeOf(r), true)
	}
	return w
}

// raw sends a line such as "GET tasks?limit=1" as the operator, unless header, in pairs, says otherwise.
func (s *site) raw(line, body string, header ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(line, " ")
	r := httptest.NewRequest(method, "http://shop.test/ops/api/"+target, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+operatorToken)
	for pair := range slices.Chunk(header, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	return s.exchange(r)
}

func (s *site) names(q TaskQuery) string {
	var names []string
	for _, task := range must(s.Tasks(s.t.Context(), q)).Tasks {
		names = append(names, task.Name)
	}
	return strings.Join(names, " ")
}

func task(name, cron string) sundial.Task {
	return sundial.Task{Name: name, Cron: cron, Func: func(context.Context) error { return nil }}
}

func failing(name, cron string) sundial.Task {
	return sundial.Task{Name: name, Cron: cron, Func: func(context.Context) error { return errors.New("no luck") }}
}

// blocking logs, reports progress, and waits to be cancelled.
func blocking(name string) sundial.Task {
	return sundial.Task{Name: name, Func: func(ctx context.Context) error {
		run := sundial.RunFrom(ctx)
		run.Logger().Info("at work", "rows", 3)
		run.Progress(1, 4, "copying")
		select {
		case <-ctx.Done():
		case <-run.Draining():
		}
		return ctx.Err()
	}}
}

func fleet(n int) []sundial.Task {
	tasks := make([]sundial.Task, n)
	for i := range tasks {
		tasks[i] = task(fmt.Sprintf("t%05d", i), "@daily")
	}
	return tasks
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func refused(t *testing.T, err error, want Code) {
	t.Helper()
	if e, ok := errors.AsType[*Error](err); !ok || e.Code != want {
		t.Errorf("got error %v, want one with code %s", err, want)
	}
}

// damage cuts a stored record in half.
func damage(store backend.Store, key string) {
	record := must(store.Load(context.Background(), "shop", []string{key}))[0]
	must(store.Swap(context.Background(), "shop", []backend.Write{{Key: key, Old: record.Version, New: 1, Value: record.Value[:len(record.Value)/2]}}))
}
