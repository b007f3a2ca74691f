package azure_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/azuresim"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/drift"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// changed reports whether a poll of the fingerprints' sources shows something else than was read.
func changed(t *testing.T, fingerprints []drift.Fingerprint, narrow bool) bool {
	t.Helper()
	return slices.ContainsFunc(fingerprints, func(m drift.Fingerprint) bool {
		view, err := m.Source.Poll(t.Context(), map[bool]string{true: m.Prefix}[narrow])
		require.NoError(t, err)
		return view.Fingerprint(m.Source, m.Prefix).Digest != m.Digest
	})
}

func TestAListShowsWhetherWhatWasReadHasChanged(t *testing.T) {
	w := newWorld(t, fast)
	client, first, second := w.counted(), w.vnet.Child("subnets", "first"), w.vnet.Child("subnets", "second")
	w.settle(own(w, w.c, w.vnet, nil, vnet()))
	w.settle(ensure(t, w.c, first, subnet(1)))
	tag := func(id model.ID) func() error {
		return ensure(t, w.c, id, parse[armresources.ResourceGroup](`{"tags": {"new": "tag"}}`))
	}
	for _, c := range []struct {
		name   string
		read   model.ID
		change func() error
	}{
		{"a group", w.at.Group(), tag(w.at.Group())},
		{"something missing", w.nsg, own(w, w.c, w.nsg, nil, nsg("one", 100))},
		{"a resource", w.nsg, own(w, w.c, w.nsg, nil, nsg("two", 200))},
		{"a child", first, ensure(t, w.c, first, subnet(2))},
		{"children", w.vnet.Children("subnets"), ensure(t, w.c, second, subnet(3))},
		{"a collection", w.at.Group().All(model.RouteTables), own(w, w.c, w.at.ID(model.RouteTables, "table"), nil, armnetwork.RouteTable{})},
	} {
		var reads drift.ReadSet
		if reader := client(azure.Reconcile{ReadSet: &reads}); strings.Count(string(c.read), "/")%2 == 1 {
			require.NoError(t, errOf(azure.List[azure.Resource](t.Context(), reader, c.read)))
		} else {
			require.NoError(t, azure.IgnoreNotFound(errOf(azure.Get[azure.Resource](t.Context(), reader, c.read))))
		}
		fingerprints, whole := reads.Fingerprints()
		require.True(t, whole, c.name)

		w.settle(own(w, w.c, w.at.ID(model.SecurityGroups, "nsg2"), model.Tags{"case": c.name}, armnetwork.SecurityGroup{}))
		assert.False(t, changed(t, fingerprints, true) || changed(t, fingerprints, false), c.name)
		w.settle(c.change)
		assert.True(t, changed(t, fingerprints, true) && changed(t, fingerprints, false), c.name)
	}
}

func TestARoleOnOneResourceIsEnoughToPollIt(t *testing.T) {
	w := newWorld(t, fast)
	w.settle(own(w, w.c, w.vnet, nil, vnet()))
	w.sim.LimitOperator(azuresim.Role{})
	w.sim.Assign(w.sim.Operator(), azuresim.Role{Actions: []string{"*"}}, string(w.vnet))
	var reads drift.ReadSet
	require.NoError(t, errOf(azure.Get[azure.Resource](t.Context(), w.counted()(azure.Reconcile{ReadSet: &reads}), w.vnet)))
	fingerprints, _ := reads.Fingerprints()
	assert.False(t, changed(t, fingerprints, true))
	w.settle(ensure(t, w.c, w.vnet.Child("subnets", "first"), subnet(1)))
	assert.True(t, changed(t, fingerprints, true))
}

func TestAReconcileThatWritesOrReadsWhatNoListShowsDoesNotGoIdle(t *testing.T) {
	w := newWorld(t, fast)
	for name, step := range map[string]func(*azure.Client){
		"a write":      func(c *azure.Client) { w.settle(own(w, c, w.nsg, nil, nsg("one", 100))) },
		"a deployment": func(c *azure.Client) { _, _ = azure.Get[azure.Resource](t.Context(), c, w.at.MastersDeployment()) },
		"a power state": func(c *azure.Client) {
			_, _ = azure.Get[azure.Resource](t.Context(), c, w.at.ID(model.VirtualMachines, "vm").Children("instanceView"))
		},
	} {
		var reads drift.ReadSet
		step(w.counted()(azure.Reconcile{ReadSet: &reads}))
		_, whole := reads.Fingerprints()
		assert.False(t, whole, name)
	}
}

func TestACheckDoesNotGoByAnOlderRead(t *testing.T) {
	w := newWorld(t, fast)
	keep := own(w, w.c, w.nsg, nil, nsg("one", 100))
	w.settle(keep)
	w.settle(keep)
	reads := w.sent(http.MethodGet)
	w.settle(keep)
	require.Equal(t, reads, w.sent(http.MethodGet))

	w.c.During(azure.Reconcile{Since: time.Now()})
	w.settle(keep)
	w.settle(keep)
	assert.Equal(t, reads+1, w.sent(http.MethodGet))
}

// No list would show the end of the operation, so the status would keep the instance's passing state.
func TestAReconcileThatSeesAnOperationOnAnInstanceDoesNotGoIdle(t *testing.T) {
	t.Parallel()
	for state, idle := range map[string]bool{"Succeeded": true, "Failed": true, "Creating": false, "Updating": false, "Deleting": false} {
		var reads drift.ReadSet
		c := newClient(backendFunc(func(context.Context, azure.Request) (azure.Response, error) {
			return reply(200, `{"value": [{"properties": {"provisioningState": "Succeeded"}}, {"properties": {"provisioningState": "`+state+`"}}]}`), nil
		}), owner, somewhere).During(azure.Reconcile{ReadSet: &reads})
		require.NoError(t, errOf(azure.List[azure.Resource](t.Context(), c, somewhere.ScaleSet("workers").Children("virtualMachines"))))
		_, whole := reads.Fingerprints()
		assert.Equal(t, idle, whole, state)
	}
}
