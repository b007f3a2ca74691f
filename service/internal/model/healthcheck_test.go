package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func readHealthCheck(t *testing.T, spec string) (model.HealthCheck, error) {
	t.Helper()
	return model.NewHealthCheck(overlay(t, &clusterv1.MachineHealthCheck{}, "spec: {"+spec+"}"))
}

func TestTheDefaultsOfAMachineHealthCheck(t *testing.T) {
	check, err := readHealthCheck(t, "clusterName: demo")
	require.NoError(t, err)
	assert.Equal(t, 10*time.Minute, check.StartupTimeout)
	assert.True(t, check.Selector.Matches(labels.Set{"team": "blue"}))
}

func TestHowManyOfTenMachinesMayBeUnhealthy(t *testing.T) {
	for triggerIf, want := range map[string]struct{ least, most int }{
		``:                                {0, 10},
		`unhealthyLessThanOrEqualTo: 0`:   {0, 0},
		`unhealthyLessThanOrEqualTo: 2`:   {0, 2},
		`unhealthyLessThanOrEqualTo: "2"`: {0, 2},
		`unhealthyLessThanOrEqualTo: 39%`: {0, 3},
		`unhealthyInRange: "[3-5]"`:       {3, 5},
		`unhealthyInRange: "[3-5]", unhealthyLessThanOrEqualTo: 1`: {3, 5},
	} {
		check, err := readHealthCheck(t, "remediation: {triggerIf: {"+triggerIf+"}}")
		require.NoError(t, err, triggerIf)
		for unhealthy := range 11 {
			allowed, spare := check.Allows(unhealthy, 10)
			if assert.Equal(t, want.least <= unhealthy && unhealthy <= want.most, allowed, "%d with %s", unhealthy, triggerIf) && allowed {
				assert.Equal(t, want.most-unhealthy, spare)
			}
		}
	}
}

func TestWhatIsWrongWithAMachineHealthCheckIsNamedByItsPath(t *testing.T) {
	for spec, field := range map[string]string{
		`selector: {matchExpressions: [{key: a, operator: Near}]}`:     "spec.selector",
		`checks: {nodeStartupTimeoutSeconds: 29}`:                      "spec.checks.nodeStartupTimeoutSeconds",
		`checks: {unhealthyMachineConditions: [{type: A}]}`:            "spec.checks.unhealthyMachineConditions[0].type",
		`remediation: {templateRef: {name: reboot}}`:                   "spec.remediation.templateRef.name",
		`remediation: {triggerIf: {unhealthyLessThanOrEqualTo: some}}`: "spec.remediation.triggerIf.unhealthyLessThanOrEqualTo",
		`remediation: {triggerIf: {unhealthyLessThanOrEqualTo: -1}}`:   "spec.remediation.triggerIf.unhealthyLessThanOrEqualTo",
		`remediation: {triggerIf: {unhealthyInRange: "[5-3]"}}`:        "spec.remediation.triggerIf.unhealthyInRange",
		`remediation: {triggerIf: {unhealthyInRange: "3-5"}}`:          "spec.remediation.triggerIf.unhealthyInRange",
	} {
		t.Run(spec, func(t *testing.T) {
			_, err := readHealthCheck(t, spec)
			assert.Equal(t, []string{field}, refusedFields(t, err))
		})
	}
}
