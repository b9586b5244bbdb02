package sundial

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sundial-cron/sundial/runtime/internal/nilcheck"
	"github.com/sundial-cron/sundial/runtime/internal/runner"
)

// SupportsGeneratedCodeV1 is named by every file that `sundial generate` writes, so that
// a runtime too old for that file fails to compile with it.
const SupportsGeneratedCodeV1 = true

// A Registry holds tasks under their folded names; see [FoldName]. Generated code lists its tasks
// in a Registry literal, where the compiler refuses a repeated name, even one that a merge brought.
type Registry map[string]Task

// Tasks returns the tasks in the order of their keys.
func (r Registry) Tasks() []Task {
	tasks := make([]Task, 0, len(r))
	for _, key := range slices.Sorted(maps.Keys(r)) {
		tasks = append(tasks, r[key])
	}
	return tasks
}

// TaskFunc is the set of signatures that [Adapt] accepts.
type TaskFunc interface {
	func() | func() error | func(context.Context) | func(context.Context) error
}

// TaskMethod is the set of method expressions, such as (*T).Sweep, that [Method] accepts.
type TaskMethod[T any] interface {
	func(*T) | func(*T) error | func(*T, context.Context) | func(*T, context.Context) error
}

// InterfaceTaskMethod is the set of method expressions, such as Worker.Sweep, that [InterfaceMethod] accepts.
type InterfaceTaskMethod[I any] interface {
	func(I) | func(I) error | func(I, context.Context) | func(I, context.Context) error
}

// Adapt turns fn into a [Task.Func]. It returns nil for a nil fn, which [New] reports.
// A func(ctx) cannot say that it stopped early, so it counts as stopped if its context has ended.
func Adapt[F TaskFunc](fn F) func(context.Context) error {
	if fn == nil {
		return nil
	}
	switch fn := any(fn).(type) {
	case func():
		return func(context.Context) error { fn(); return nil }
	case func() error:
		return func(context.Context) error { return fn() }
	case func(context.Context):
		return func(ctx context.Context) error { fn(ctx); return context.Cause(ctx) }
	default:
		return fn.(func(context.Context) error)
	}
}

// AdaptArgs is [Adapt] for a function that takes a struct. The struct holds the arguments of an
// instance or of a manual run, and is zero otherwise. Set [Task.Args] to [ArgsOf](fn) so that operators may give it.
func AdaptArgs[A any](fn func(context.Context, A) error) func(context.Context) error {
	if fn == nil {
		return nil
	}
	return func(ctx context.Context) error {
		var args A
		if err := runner.DecodeArgs(ctx, &args); err != nil {
			return err
		}
		return fn(ctx, args)
	}
}

// Method turns a method of recv into a [Task.Func], as in Method(s, (*Service).Sweep).
// A method with a value receiver sees *recv as it is at each run.
// If recv or method is nil the result is nil, which [New] reports under the task's name.
func Method[T any, M TaskMethod[T]](recv *T, method M) func(context.Context) error {
	return InterfaceMethod[*T, M](recv, method)
}

// MethodArgs is [Method] for a method that takes a struct, which it gets as with [AdaptArgs].
// Set [Task.Args] to [ArgsOfMethod](method) so that operators may give it.
func MethodArgs[T, A any](recv *T, method func(*T, context.Context, A) error) func(context.Context) error {
	return InterfaceMethodArgs(recv, method)
}

// MethodAdvice turns a method of recv into an [Advice], as in MethodAdvice(a, (*Auditor).Record).
// If recv or method is nil the result is nil, which [New] reports under the task's name.
func MethodAdvice[T any](recv *T, method func(*T, context.Context, func(context.Context) error) error) Advice {
	return InterfaceMethodAdvice(recv, method)
}

// MethodCalendar turns a method of recv into a [Calendar.Func], as in MethodCalendar(b, (*Bank).Closed).
// If recv or method is nil the result is nil, which [New] reports under the task's name.
func MethodCalendar[T any](recv *T, method func(*T, time.Time) bool) func(time.Time) bool {
	return InterfaceMethodCalendar(recv, method)
}

// InterfaceMethod is [Method] for a method of an interface, as in InterfaceMethod(w, Worker.Sweep).
// An interface that holds a nil pointer counts as nil.
func InterfaceMethod[I any, M InterfaceTaskMethod[I]](recv I, method M) func(context.Context) error {
	if nilcheck.IsNil(recv) || method == nil {
		return nil
	}
	switch method := any(method).(type) {
	case func(I):
		return Adapt(func() { method(recv) })
	case func(I) error:
		return Adapt(func() error { return method(recv) })
	case func(I, context.Context):
		return Adapt(func(ctx context.Context) { method(recv, ctx) })
	default:
		call := method.(func(I, context.Context) error)
		return func(ctx context.Context) error { return call(recv, ctx) }
	}
}

// InterfaceMethodArgs is [MethodArgs] for a method of an interface.
func InterfaceMethodArgs[I, A any](recv I, method func(I, context.Context, A) error) func(context.Context) error {
	if nilcheck.IsNil(recv) || method == nil {
		return nil
	}
	return AdaptArgs(func(ctx context.Context, args A) error { return method(recv, ctx, args) })
}

// ArgsOfInterfaceMethod is [ArgsOf] for a method of an interface; see [InterfaceMethodArgs].
func ArgsOfInterfaceMethod[I, A any](func(I, context.Context, A) error) *Args {
	return ArgsOf[A](nil)
}

// InterfaceMethodAdvice is [MethodAdvice] for a method of an interface.
func InterfaceMethodAdvice[I any](recv I, method func(I, context.Context, func(context.Context) error) error) Advice {
	if nilcheck.IsNil(recv) || method == nil {
		return nil
	}
	return func(ctx context.Context, next func(context.Context) error) error { return method(recv, ctx, next) }
}

// InterfaceMethodCalendar is [MethodCalendar] for a method of an interface.
func InterfaceMethodCalendar[I any](recv I, method func(I, time.Time) bool) func(time.Time) bool {
	if nilcheck.IsNil(recv) || method == nil {
		return nil
	}
	return func(tick time.Time) bool { return method(recv, tick) }
}
