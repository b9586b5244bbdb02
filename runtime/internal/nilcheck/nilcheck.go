// Package nilcheck finds the nil pointers that an interface hides.
package nilcheck

import "reflect"

// IsNil reports whether v is nil, or holds a nil pointer.
func IsNil(v any) bool {
	value := reflect.ValueOf(v)
	return v == nil || value.Kind() == reflect.Pointer && value.IsNil()
}
