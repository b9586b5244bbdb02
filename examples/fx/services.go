package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// Billing stands for a service that only workers need.
type Billing struct{ ledger io.Writer }

func newBilling(ledger io.Writer) *Billing { return &Billing{ledger} }

// Settle closes yesterday's ledger.
//
//sundial:task name=billing.settle cron="0 0 2 * * ?" tz=Europe/Berlin retries=2
func (b *Billing) Settle(ctx context.Context) error {
	_, err := fmt.Fprintln(b.ledger, "settled", sundial.RunFrom(ctx).ScheduledAt.AddDate(0, 0, -1).Format(time.DateOnly))
	return err
}

// Orders both schedules a task and has it. It takes a Client, since a Scheduler would be a dependency cycle.
type Orders struct {
	sundial *sundial.Client
	ledger  io.Writer
}

func newOrders(client *sundial.Client, ledger io.Writer) *Orders { return &Orders{client, ledger} }

// Place takes an order, and leaves its confirmation to a worker.
func (o *Orders) Place(w http.ResponseWriter, r *http.Request) {
	if err := ConfirmTask.Schedule(r.Context(), o.sundial, sundial.Instance[struct{}]{ID: r.PathValue("id")}); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

// Confirm tells the customer that the order has been taken.
//
//sundial:task name=orders.confirm per=order retries=5
func (o *Orders) Confirm(ctx context.Context) error {
	_, err := fmt.Fprintln(o.ledger, "confirmed", sundial.RunFrom(ctx).Instance)
	return err
}
