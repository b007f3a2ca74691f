// Package network_test puts clusters into networks that others own, use and change.
package network_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func TestMain(m *testing.M) { world.Main(m, world.Light) }

var (
	intercepting sync.Once
	// ambushes holds, by resource ID, a channel on which the next PUT waits to be let through.
	ambushes sync.Map
)

type interceptor struct{ next http.RoundTripper }

func (i interceptor) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodPut {
		if gate, set := ambushes.LoadAndDelete(req.URL.Path); set {
			<-gate.(chan struct{})
		}
	}
	return i.next.RoundTrip(req)
}

// open returns a world in which between works.
func open(t *testing.T, options ...func(*world.World)) *world.World {
	t.Helper()
	return world.New(t, append(options, func(w *world.World) {
		intercepting.Do(func() { w.Sim.HTTPClient().Transport = interceptor{w.Sim.HTTPClient().Transport} })
	})...)
}

// between lets meddle run after the operator has read a resource and before the write that provoke causes arrives.
func between(w *world.World, id string, provoke, meddle func()) {
	w.T.Helper()
	gate := make(chan struct{})
	defer close(gate)
	ambushes.Store(id, gate)
	provoke()
	w.Await(func() error {
		_, waiting := ambushes.Load(id)
		return world.Unless(!waiting, "no write to %s", id)
	})
	meddle()
}

// networkSpec reads an AzureCluster's spec.networkSpec as a user writes it.
func networkSpec(w *world.World, text string) (spec infrav1.NetworkSpec) {
	w.T.Helper()
	require.NoError(w.T, yaml.UnmarshalStrict([]byte(text), &spec))
	for _, subnet := range spec.Subnets {
		for i, rule := range subnet.SecurityGroup.SecurityRules {
			if rule.Action == "" { // The Go type would send the empty string.
				subnet.SecurityGroup.SecurityRules[i].Action = infrav1.SecurityRuleActionAllow
			}
		}
	}
	return spec
}

// put writes a resource, given in YAML, as someone else.
func put(w *world.World, id, format string, args ...any) {
	w.T.Helper()
	body, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	require.NoError(w.T, err)
	world.Put(w, id, json.RawMessage(body))
}

// putVNet makes a group with a VNet, and returns the VNet's ID.
func putVNet(w *world.World, group, name, cidr string) string {
	w.T.Helper()
	id := w.Network(group, "virtualNetworks/"+name)
	put(w, w.Group(group), "location: westeurope")
	put(w, id, "{location: westeurope, properties: {addressSpace: {addressPrefixes: [%s]}}}", cidr)
	return id
}

const theirRule = "properties: {priority: %d, direction: Inbound, access: Allow, protocol: Tcp, sourceAddressPrefix: Internet, " +
	"sourcePortRange: '*', destinationAddressPrefix: '*', destinationPortRange: '80'}"

// rulesOf returns a security group's rules by name.
func rulesOf(w *world.World, id string) map[string]*armnetwork.SecurityRulePropertiesFormat {
	w.T.Helper()
	rules := map[string]*armnetwork.SecurityRulePropertiesFormat{}
	for _, rule := range world.Get[armnetwork.SecurityGroup](w, id).Properties.SecurityRules {
		rules[*rule.Name] = rule.Properties
	}
	return rules
}

func awaitExists(w *world.World, id string, wanted bool) {
	w.T.Helper()
	w.Await(func() error { return world.Unless(w.Exists(id) == wanted, "the existence of %s is not %t", id, wanted) })
}

// repairs returns the notes of an object's Repaired events.
func repairs(w *world.World, obj client.Object) string {
	var notes []string
	for _, e := range w.Events(obj) {
		if e.Reason == "Repaired" && e.Type == "Warning" {
			notes = append(notes, e.Note)
		}
	}
	return strings.Join(notes, "\n")
}

func awaitRepair(w *world.World, obj client.Object, note string) {
	w.T.Helper()
	w.Await(func() error {
		notes := repairs(w, obj)
		return world.Unless(strings.Contains(notes, note), "no event says %q, but:\n%s", note, notes)
	})
}

// assertAtRest checks that a new operator, in a whole reconcile of the AzureCluster, writes nothing to Azure.
func assertAtRest(w *world.World) {
	w.T.Helper()
	writes := w.AzureWrites()
	w.Restart()
	w.AwaitReads(2, "/resourceGroups/demo")
	assert.Equal(w.T, writes, w.AzureWrites())
}
