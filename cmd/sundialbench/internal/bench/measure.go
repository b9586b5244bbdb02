// Package bench starts servers and nodes, and measures them from outside.
package bench

import (
	"context"

	"github.com/sundial-cron/sundial/cmd/sundialbench/internal/node"
)

const mebibyte = 1 << 20

// A Figure is one result of a measurement. Less is better in all that are Compared.
type Figure struct {
	Label    string
	Decimals int
	Compared bool
	Value    float64
}

// A Work is a kind of measurement.
type Work string

// The kinds of measurement, which the command's documentation describes.
const (
	Ticks   Work = "ticks"
	OneOffs Work = "oneoffs"
	Store   Work = "store"
	Idle    Work = "idle"
	Each    Work = "each"
	Soak    Work = "soak"
)

var measurements = map[Work]func(*cluster, context.Context) ([]Figure, error){
	Ticks:   (*cluster).measureTicks,
	OneOffs: (*cluster).measureOneOffs,
	Store:   (*cluster).measureStoring,
	Idle:    (*cluster).measureIdle,
	Each:    (*cluster).measureTicks,
	Soak:    (*cluster).measureSoak,
}

// Measure makes one measurement, on new servers and nodes.
func Measure(ctx context.Context, o Options) (figures []Figure, err error) {
	o.OneOffs, o.OnEach = o.Work.hasOneOffs(), o.Work == Each
	switch o.Work {
	case Idle:
		o.Schedules = node.Daily
	case Soak:
		o.Keep = soakKeep
	}
	if traits, _ := o.System.Traits(); o.System != node.Sundial {
		o.Backend, o.Profile = traits.Backend, ""
	}
	err = withCluster(ctx, o, func(c *cluster) error {
		figures, err = measurements[o.Work](c, ctx)
		return err
	})
	return figures, err
}

func (w Work) hasOneOffs() bool { return w == OneOffs || w == Store || w == Soak }

// record has the nodes record a window, and profile, while work goes on.
func (c *cluster) record(w node.Window, work func() error) ([]node.Report, error) {
	if _, err := c.ask(node.Request{Record: &w}); err != nil {
		return nil, err
	}
	if err := work(); err != nil {
		return nil, err
	}
	return c.ask(node.Request{Collect: true})
}
