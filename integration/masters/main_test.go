// Package masters_test upgrades, migrates, breaks and restores masters that run a real etcd.
package masters_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

var (
	transition = regexp.MustCompile(`the masters went from (\w+) to (\w+)`)
	made       sync.Map
)

func TestMain(m *testing.M) { world.Main(m, world.Then(checkEveryTransitionWasMade)) }

func noteTransitions(w *world.World) {
	for _, match := range transition.FindAllStringSubmatch(w.Log(), -1) {
		made.Store(match[1]+" --> "+match[2], true)
	}
}

// checkEveryTransitionWasMade compares what the tests saw with the manual's diagram, which is made from the table.
func checkEveryTransitionWasMade() error {
	if flag.Lookup("test.run").Value.String() != "" || !scenario.All() {
		return nil
	}
	manual, err := os.ReadFile("../../docs/masters.md")
	if err != nil {
		return err
	}
	var missed []string
	for _, edge := range regexp.MustCompile(`\w+ --> \w+`).FindAllString(string(manual), -1) {
		// The ways into RollingBack are one piece of code, and the resource's own tests take each.
		if _, ok := made.Load(edge); !ok && !strings.HasSuffix(edge, "RollingBack") {
			missed = append(missed, edge)
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("no test made the transitions %q", missed)
	}
	return nil
}
