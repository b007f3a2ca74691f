// Package faults_test takes clusters through their scenarios while every write of the operator's
// goes wrong in every way, and while much else does. docs/development/reliability.md explains it.
package faults_test

import (
	"flag"
	"testing"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

var (
	all     = flag.Bool("all", false, "run the sweeps, the chaos and the planted bugs, and not only the sample")
	seed    = flag.Uint64("seed", 1, "chooses the sample, and the first run of chaos")
	spacing = flag.Int("spacing", 4, "a run of a sweep injects a fault at every nth write; 0 is one write a run")
	aim     = flag.String("aim", "", "FAULT/PATTERN: the fault of TestAimed, and a pattern of the writes that it is for")
	seeds   = flag.Int("seeds", 12, "how many runs of chaos there are")
)

func TestMain(m *testing.M) { world.Main(m, world.Light) }

func onlyInFull(t *testing.T) {
	t.Helper()
	if !*all {
		t.Skip("`make test-faults` runs this")
	}
}

// runParallel runs parallel subtests, and ends the test if one fails.
func runParallel(t *testing.T, name string, start func(t *testing.T)) {
	t.Helper()
	if !t.Run(name, start) {
		t.FailNow()
	}
}
