//go:build unix

package clustertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// A call is one use of an operator's API by a process of its own, which may be of another release.
type call struct {
	Method, Task, Schedule string
	Edit                   sundial.Edit
}

// answer makes the call, and prints its result as JSON.
func (c call) answer(operator *sundial.Scheduler) (err error) {
	ctx := context.Background()
	var result any
	switch c.Method {
	case "Pause":
		err = operator.Pause(ctx, c.Task, 0, c.Edit)
	case "Override":
		err = operator.Override(ctx, c.Task, c.Schedule, c.Edit)
	case "History":
		result, err = operator.History(ctx, c.Task)
	case "Audit":
		result, err = operator.Audit(ctx, 0, 100)
	default:
		err = fmt.Errorf("unknown method %q", c.Method)
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
