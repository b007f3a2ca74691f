package plan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestAPlanNotesEqualRangesAndRefusesToPeerThem(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t)
	hub := p.Network("network", "virtualNetworks/hub")
	world.Put(p.World, p.Group("network"), json.RawMessage(`{"location": "westeurope"}`))
	world.Put(p.World, hub, json.RawMessage(`{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["172.29.0.0/20"]}}}`))
	one := fmt.Sprintf(spoke, "172.30.0.0/16", hub)
	peered := strings.ReplaceAll(one, "demo", "left") + "---" + strings.ReplaceAll(one, "demo", "right")
	apart := strings.ReplaceAll(peered, ", peerings: [{remoteVnetName: "+hub+"}]", "")
	assertRefused := func() {
		problems := p.plan(peered).Problems
		require.Equal(t, []string{"RangeInUse"}, reasons(problems))
		assert.Contains(t, problems[0].Message, "left")
		assert.Contains(t, problems[0].Message, "right")
	}

	creation := p.plan(apart)
	assert.Empty(t, creation.Problems)
	assert.Contains(t, reasons(creation.Notes), "RangeOverlaps")
	assertRefused()

	p.apply(apart)
	p.AwaitReady(p.Example("left").AzureCluster, p.Example("right").AzureCluster)
	assertRefused()
}
