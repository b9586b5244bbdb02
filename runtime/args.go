package sundial

import (
	"context"
	"reflect"

	"github.com/sundial-cron/sundial/runtime/spec"
)

// Args describes the struct that a task takes from a manual run. [ArgsOf] makes one.
// A nil *Args describes a task that takes nothing.
type Args struct{ typ reflect.Type }

// An ArgField is one member of the JSON object that a manual run may give.
type ArgField struct {
	Name string `json:"name"`
	// Type is "string", "integer", "number", "boolean", "time" (RFC 3339),
	// "duration" (text such as "5m"), or "json" for anything else.
	Type string `json:"type"`
}

// ArgsOf describes the second parameter of a task's function, which must be a struct.
// It does not call the function; see [AdaptArgs].
func ArgsOf[A any](func(context.Context, A) error) *Args {
	return &Args{reflect.TypeFor[A]()}
}

// ArgsOfMethod is [ArgsOf] for a method expression; see [MethodArgs].
func ArgsOfMethod[T, A any](func(*T, context.Context, A) error) *Args {
	return &Args{reflect.TypeFor[A]()}
}

// Check reports why raw cannot be the task's arguments. It accepts nothing at all, or one JSON
// object of at most 64 KiB in which every member is a field of the struct and has its type.
func (a *Args) Check(raw []byte) error { return spec.CheckArgs(a.structType(), raw) }

// Fields lists the struct's fields under their JSON names: its own in order, then those of embedded structs.
func (a *Args) Fields() (fields []ArgField) {
	for _, field := range spec.ArgFields(a.structType()) {
		fields = append(fields, ArgField(field))
	}
	return fields
}

// structType is nil for a task that takes nothing.
func (a *Args) structType() reflect.Type {
	switch {
	case a == nil:
		return nil
	case a.typ == nil: // not made by ArgsOf, which Validate reports
		return reflect.TypeFor[any]()
	}
	return a.typ
}
