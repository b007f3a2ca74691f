package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestAPlanShowsVMSettingsAndNoProtectedOnes(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t)
	const (
		secret   = "hunter2"
		settings = "vmSize: Standard_D4ds_v5\n" +
			"securityProfile: {encryptionAtHost: true}\n" +
			"networkInterfaces: [{privateIPConfigs: 2}]\n" +
			"vmExtensions: [{name: CustomScript, publisher: Microsoft.Azure.Extensions, version: '2.1', protectedSettings: {commandToExecute: echo " + secret + "}}]"
	)
	cluster := example(t, "cluster.yaml")
	changed := withMasters(cluster, settings+"\nidentity: SystemAssigned")
	changed = edit(t, changed, "    vmSize: Standard_D4s_v5\n", "    "+strings.ReplaceAll(settings, "\n", "\n    ")+"\n")
	check := func(planned plan, master string) {
		assert.Empty(t, planned.Problems)
		assert.Empty(t, planned.Waits)
		assert.NotContains(t, planned.text, secret)
		for _, text := range []string{"securityProfile.encryptionAtHost", "ipconfig-1", "/" + master + "/extensions/CustomScript", "extensions[CustomScript]", "/roleAssignments/"} {
			assert.Contains(t, planned.text, text)
		}
	}
	check(p.plan(changed), "demo-master-0")

	p.apply(cluster)
	p.AwaitReady(p.Example("demo").Cluster)
	planned := p.plan(changed)
	check(planned, "demo-master-1")
	require.Len(t, planned.Machines, 3)
	for _, m := range planned.Machines {
		assert.Contains(t, m.Why, "securityProfile")
		assert.Contains(t, m.Why, "vmExtensions")
	}
}
