package sundial

import (
	"errors"
	"fmt"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/catalog"
	"github.com/sundial-cron/sundial/runtime/internal/node"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// newCatalog checks every task, and wraps each function in its advice.
func newCatalog(config Config, env *node.Env, tasks []Task) (*catalog.Catalog, error) {
	if len(tasks) > catalog.MaxTasks {
		return nil, fmt.Errorf("there are %d tasks; the limit is %d", len(tasks), catalog.MaxTasks)
	}
	var errs []error
	declarations := make([]catalog.Declaration, len(tasks))
	for i, task := range tasks {
		if hasNil(task.Around) {
			errs = append(errs, &TaskError{task.Name, "around", errors.New("holds a nil advice; was a nil receiver passed to Tasks?")})
		}
		declarations[i] = catalog.Declaration{
			Task: task.spec(), Description: task.Description, Call: catalog.Wrap(task.Func, config.Advice, task.Around),
			Excepts: catalog.SafeCalendar(task.Except.Name, task.Except.Func, env.Log),
		}
	}
	options := catalog.Options{Lookup: config.Lookup, HostOnUTC: spec.IsUTC(time.Local), Schedules: env.Schedules}
	known, faults := catalog.New(env.Store, declarations, options)
	for _, fault := range faults {
		errs = append(errs, &TaskError{fault.Task, fault.Key, fault.Err})
	}
	return known, errors.Join(errs...)
}
