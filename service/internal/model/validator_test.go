package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProblemNamesItsObjectAndItsField(t *testing.T) {
	var p validator
	p.in(KindCluster, "demo", func() { p.add(specPath.Child("paused"), "odd: %d", 1) })
	p.add(annotationPath.Key("a: b"), "wrong")

	var invalid *InvalidError
	require.ErrorAs(t, p.err(), &invalid)
	assert.Equal(t, []Problem{
		{Kind: "Cluster", Name: "demo", Field: "spec.paused", Detail: "odd: 1"},
		{Field: "metadata.annotations[a: b]", Detail: "wrong"},
	}, invalid.Problems)
	assert.EqualError(t, invalid, "Cluster demo: spec.paused: odd: 1; metadata.annotations[a: b]: wrong")
}

func TestAChangedPlacementNamesTheFieldOfEachSetting(t *testing.T) {
	const rest = `cannot change from "a" to "b" once anything has been made in Azure: change it back`
	for key, want := range map[string]struct{ field, detail string }{
		"spec.server":                            {"spec.server", rest},
		"the Cluster's spec.clusterNetwork.pods": {"spec.clusterNetwork.pods", rest},
		"the name of the control-plane subnet":   {"spec.networkSpec.subnets", "the name of the control-plane subnet " + rest},
		"the AzureCluster":                       {"spec", "the AzureCluster " + rest},
	} {
		was, is := Placement{Fixed: map[string]string{key: "a"}}, Placement{Fixed: map[string]string{key: "b"}}
		var invalid *InvalidError
		require.ErrorAs(t, was.CheckChange(is), &invalid)
		assert.EqualError(t, invalid, key+" "+rest)
		assert.Equal(t, want.field, invalid.Problems[0].Field)
		assert.Equal(t, want.detail, invalid.Problems[0].Detail)
	}
}
