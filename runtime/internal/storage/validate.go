package storage

import (
	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/nilcheck"
)

// Validate returns what a store or a locker says is wrong with its own settings.
func Validate(server any) error {
	if validator, ok := server.(backend.Validator); ok && !nilcheck.IsNil(server) {
		return validator.Validate()
	}
	return nil
}
