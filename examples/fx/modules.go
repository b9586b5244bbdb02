package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"go.uber.org/fx"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/admin"
)

// services are what every deployment has. fx builds only those that one uses.
var services = fx.Provide(newClient, newBilling, newOrders)

func newClient(config sundial.Config) (*sundial.Client, error) {
	return sundial.NewClient(config.App, config.Store)
}

// scheduler has fx pass the services to Tasks, and its result to sundial.New.
var scheduler = fx.Provide(Tasks, sundial.New)

// worker is a node of the cluster. fx stops it before whatever its services depend on.
var worker = fx.Options(services, scheduler,
	fx.Invoke(func(life fx.Lifecycle, s *sundial.Scheduler) { life.Append(fx.StartStopHook(s.Start, s.Shutdown)) }),
	fx.StopTimeout(28*time.Second), // fx's default of 15 s would shorten Config.Drain; Kubernetes allows 30 s
)

// web schedules instances and serves the console. Its scheduler has no tasks and is never started, so it is no node.
var web = fx.Options(services, fx.Supply([]sundial.Task{}), fx.Provide(sundial.New, admin.New), fx.Invoke(serve))

func serve(life fx.Lifecycle, listener net.Listener, orders *Orders, console http.Handler) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /orders/{id}", orders.Place)
	mux.Handle("/ops/sundial/", console)
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second}
	life.Append(fx.StartStopHook(func() {
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				slog.Error("the web server stopped", "error", err)
			}
		}()
	}, server.Shutdown))
}

// runOnce starts the services, runs one tick, and stops them.
func runOnce(ctx context.Context, environment fx.Option, task string, tick time.Time) error {
	var s *sundial.Scheduler
	app := fx.New(environment, services, scheduler, fx.Populate(&s))
	if err := app.Start(ctx); err != nil {
		return err
	}
	return errors.Join(s.RunOnce(ctx, task, tick), app.Stop(context.WithoutCancel(ctx)))
}
