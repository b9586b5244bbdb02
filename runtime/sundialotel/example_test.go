package sundialotel_test

import (
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/otel"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/sundialotel"
)

func ExampleAdvice() {
	provider := otel.GetTracerProvider() // or the application's own
	config := sundial.Config{App: "shop", Advice: []sundial.Advice{sundialotel.Advice(provider)}}

	// The scheduler does this for each attempt.
	fmt.Println(config.Advice[0](context.Background(), func(context.Context) error { return errors.New("no ledger") }))
	// Output: no ledger
}
