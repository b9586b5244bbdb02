// Fx is one program, wired with uber-go/fx, for a web deployment, a worker deployment and a Job. See README.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"go.uber.org/fx"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/admin"
	"github.com/sundial-cron/sundial/runtime/backend/redisstore"
)

//go:generate go tool sundial generate

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 1 && args[0] == "web":
		fx.New(production, web).Run()
	case len(args) == 1 && args[0] == "worker":
		fx.New(production, worker).Run()
	case (len(args) == 2 || len(args) == 3) && args[0] == "once":
		var tick time.Time // the latest, unless one is given
		if len(args) == 3 {
			if err := tick.UnmarshalText([]byte(args[2])); err != nil {
				return err
			}
		}
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return runOnce(ctx, production, args[1], tick)
	default:
		return errors.New("usage: fx web | worker | once TASK [TICK]")
	}
	return nil
}

// production is all that comes from outside the program.
var production = fx.Provide(
	newConfig,
	func() admin.Config { return admin.Config{Auth: admin.Token(os.Getenv("SUNDIAL_TOKEN"))} },
	func() (net.Listener, error) { return net.Listen("tcp", cmp.Or(os.Getenv("LISTEN"), "127.0.0.1:8080")) },
	func() io.Writer { return os.Stdout },
)

func newConfig(life fx.Lifecycle) (sundial.Config, error) {
	client, err := redisstore.NewClient(os.Getenv("REDIS_URL"))
	if err != nil {
		return sundial.Config{}, fmt.Errorf("REDIS_URL: %w", err)
	}
	life.Append(fx.StopHook(client.Close))
	return sundial.Config{App: "shop", Store: redisstore.New(client)}, nil
}
