package waves_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestAMistakeInAPolicyIsRefused(t *testing.T) {
	scenario.Long(t)
	w := world.New(t, world.WithWebhooks)
	for waves, want := range map[string]string{
		``:                                   "at least 1",
		`{name: a}`:                          "selector: Required",
		`{name: a, selector: {}, soak: 2d}`:  "such as 48h",
		`{name: a, selector: {}, soak: -1h}`: "such as 48h",
		`{name: a, selector: {}, maxConcurrent: 0}`:                           "greater than or equal to 1",
		`{name: a, selector: {matchLabels: {a: b}}}, {name: a, selector: {}}`: "a name of its own",
		`{name: a, selector: {}}, {name: b, selector: {}}`:                    "the wave a before it selects every cluster",
		`{name: a, selector: {matchExpressions: [{key: a, operator: Is}]}}`:   "not a valid label selector operator",
	} {
		out, err := w.Kubectl("apiVersion: azure-operator.dev/v1alpha1\nkind: RolloutPolicy\nmetadata: {name: wrong}\nspec: {waves: ["+waves+"]}", "create", "--dry-run=server", "-f", "-")
		assert.Error(t, err, waves)
		assert.Contains(t, out, want)
	}
}
