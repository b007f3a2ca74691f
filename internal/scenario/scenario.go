// Package scenario keeps long tests out of `make test`.
package scenario

import (
	"os"
	"testing"
)

// All reports whether the long scenarios run too, as in `make test-all` and in CI.
func All() bool { return os.Getenv("ALL_SCENARIOS") != "" && !testing.Short() }

// Long skips a scenario that would take `make test` past ten minutes.
func Long(t testing.TB) {
	t.Helper()
	if !All() {
		t.Skip("a long scenario: set ALL_SCENARIOS=1, or run make test-all")
	}
}
