package sundialtest

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	sundial "github.com/sundial-cron/sundial/runtime"
)

type (
	bank    struct{ closed time.Weekday }
	sweeper interface{ Sweep() }
)

func (*bank) settle()                      { panic("the real function ran") }
func (b *bank) isClosed(at time.Time) bool { return at.Weekday() == b.closed }

func (*bank) audit(context.Context, func(context.Context) error) error { panic("the real advice ran") }

// generated has the form that the generator gives to Tasks.
func generated(s sweeper, b *bank) []sundial.Task {
	return []sundial.Task{
		{Name: "plain", Cron: "@daily", Func: sundial.Adapt(func() { panic("the real function ran") })},
		{Name: "sweep", Every: "12h", Func: sundial.InterfaceMethod(s, sweeper.Sweep)},
		{
			Name: "settle", Cron: "@daily", Func: sundial.Method(b, (*bank).settle), Around: []sundial.Advice{sundial.MethodAdvice(b, (*bank).audit)},
			Except: sundial.Calendar{Name: "closed", Func: sundial.MethodCalendar(b, (*bank).isClosed)},
		},
	}
}

func TestSchedulesNeedsOnlyTheCalendarsReceiver(t *testing.T) {
	Run(t, Schedules(t, generated, &bank{time.Sunday}), func(t *testing.T, c *Cluster) {
		c.Advance(48 * time.Hour) // from a Saturday
		c.ExpectCount("plain", sundial.Succeeded, 2)
		c.ExpectCount("sweep", sundial.Succeeded, 4)
		c.ExpectOutcomes("settle", sundial.Skipped, sundial.Succeeded)
	})
}

func TestSchedulesSaysWhatIsWrong(t *testing.T) {
	for want, args := range map[string][]any{
		`calendar "closed" of task "settle" is a method`: {generated},
		"takes no sundialtest.bank":                      {generated, bank{}},
		"takes no <nil>":                                 {generated, nil},
		"not a []sundial.Task":                           {generated(nil, nil)},
		"not a <nil>":                                    {nil},
		"not a func() time.Time":                         {time.Now},
	} {
		r := &recorder{TB: t}
		var ended sync.WaitGroup
		ended.Go(func() { Schedules(r, args[0], args[1:]...) })
		if ended.Wait(); !strings.Contains(r.text, want) {
			t.Errorf("the failure is %q, want %q", r.text, want)
		}
	}
}
