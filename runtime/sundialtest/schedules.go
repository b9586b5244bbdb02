package sundialtest

import (
	"context"
	"reflect"
	"slices"
	"testing"

	sundial "github.com/sundial-cron/sundial/runtime"
)

// Schedules returns the tasks of a generated Tasks function, with no need for its receivers:
//
//	sundialtest.Run(t, sundialtest.Schedules(t, Tasks), ...)
//
// Each task keeps its schedule, options and calendar. It has no advice, and its function succeeds at once.
// A calendar that is a method decides which ticks run, so its receiver must be given, in any order.
func Schedules(t testing.TB, generated any, receivers ...any) []sundial.Task {
	t.Helper()
	fn := reflect.ValueOf(generated)
	if fn.Kind() != reflect.Func || fn.IsNil() || fn.Type().NumOut() != 1 || fn.Type().Out(0) != reflect.TypeFor[[]sundial.Task]() {
		t.Fatalf("sundialtest: Schedules takes the generated function itself, as in Schedules(t, Tasks), and not a %T", generated)
	}
	var args []reflect.Value
	for param := range fn.Type().Ins() {
		args = append(args, reflect.New(param).Elem())
	}
	for _, receiver := range receivers {
		taken := false
		for _, arg := range args {
			if receiver != nil && reflect.TypeOf(receiver).AssignableTo(arg.Type()) {
				arg.Set(reflect.ValueOf(receiver))
				taken = true
			}
		}
		if !taken {
			t.Fatalf("sundialtest: %T takes no %T", generated, receiver)
		}
	}
	tasks := slices.Clone(fn.Call(args)[0].Interface().([]sundial.Task))
	for n := range tasks {
		task := &tasks[n]
		if task.Except.Name != "" && task.Except.Func == nil {
			t.Fatalf("sundialtest: calendar %q of task %q is a method: pass its receiver to Schedules", task.Except.Name, task.Name)
		}
		task.Func, task.Around = func(context.Context) error { return nil }, nil
	}
	return tasks
}
