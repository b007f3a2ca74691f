package azure

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const scaleSetJSON = `{
	"id": "/subscriptions/s/resourceGroups/rg/providers/Microsoft.Compute/virtualMachineScaleSets/pool", "name": "pool", "etag": "\"1\"",
	"location": "westeurope", "zones": ["1", "2", "3"], "tags": {"team": "caf\u00e9", "azure-operator-name": "pool"},
	"sku": {"name": "Standard_D4s_v5", "tier": "Standard", "capacity": 3},
	"identity": {"type": "UserAssigned", "userAssignedIdentities": {"/subscriptions/s/identity": {}}},
	"properties": {
		"provisioningState": "Succeeded", "overprovision": false, "timeCreated": "2026-01-02T03:04:05.6789012+00:00", "upgradePolicy": {"mode": "Manual"},
		"virtualMachineProfile": {
			"billingProfile": {"maxPrice": 0.25},
			"osProfile": {"adminUsername": "capi", "secrets": [], "linuxConfiguration": {"ssh": {"publicKeys": [{"path": "/home/capi", "keyData": "ssh-rsa AAAA"}]}}},
			"storageProfile": {"osDisk": {"createOption": "FromImage", "diskSizeGB": 64, "managedDisk": {"storageAccountType": "Premium_LRS"}}},
			"extensionProfile": {"extensions": [{"name": "script", "properties": {"settings": {"commands": ["a", 1, null]}}}]},
			"networkProfile": {"networkInterfaceConfigurations": [{"name": "nic", "properties": {"primary": true, "ipConfigurations": [
				{"name": "ipconfig", "properties": {"subnet": {"id": "/subscriptions/s/subnet"}, "privateIPAddressVersion": "IPv4"}}
			]}}]}
		}
	}
}`

func decodesAsTheSDK[A any](t *testing.T, text string) {
	t.Helper()
	want := new(A)
	refusal := json.Unmarshal([]byte(text), want)
	got, err := decode[A]([]byte(text))
	if refusal != nil {
		assert.Error(t, err, text)
		return
	}
	require.NoError(t, err, text)
	assert.JSONEq(t, string(encode(want)), string(encode(got)))
}

func TestModelsAreDecodedAsTheSDKDecodesThem(t *testing.T) {
	for _, text := range []string{
		scaleSetJSON, `null`, `{}`, `{"tags": {}, "zones": [], "sku": null}`, `{"tags": {"a": null}, "zones": [null]}`,
		`{"name": "a\u0001\n\"b\"", "unknown\u0001": {"a": 1}}`,
		`{"properties": {"timeCreated": "2026-01-02T03:04:05"}}`, // No time zone.
		`{"properties": {"virtualMachineProfile": {"extensionProfile": {"extensions": [{"properties": {"settings": "\u0001"}}]}}}}`,
		`{"name": 1}`, `{"zones": "1"}`, `{"tags": []}`, `{"sku": {"capacity": 1.5}}`, `{"properties": {"platformFaultDomainCount": 4294967296}}`,
		`{"properties": {"overprovision": "true"}}`, `[]`, `{"name": "cut`, `<html>`,
	} {
		decodesAsTheSDK[armcompute.VirtualMachineScaleSet](t, text)
	}
	// The field of this key is named Active.
	decodesAsTheSDK[armnetwork.VirtualNetworkGateway](t, `{"properties": {"activeActive": true, "enableBgp": true}}`)
}

func TestResourceOfAModelIsWhatItsJSONSays(t *testing.T) {
	assert.Equal(t, *decoded[Resource](t, scaleSetJSON), ResourceOf(decoded[armcompute.VirtualMachineScaleSet](t, scaleSetJSON)))
	const disk = `{"properties": {"creationData": {"createOption": "Copy", "sourceResourceId": "/subscriptions/s/snapshot"}}}`
	assert.Equal(t, *decoded[Resource](t, disk), ResourceOf(decoded[armcompute.Disk](t, disk)))
}

func TestEveryEditIsAChangeUnlessItIsWriteOnly(t *testing.T) {
	type set = armcompute.VirtualMachineScaleSet
	for path, change := range map[string]func(*set){
		"":             func(s *set) { s.Properties.VirtualMachineProfile.OSProfile.CustomData = new("secret") },
		"sku.capacity": func(s *set) { *s.SKU.Capacity = 4 },
		"sku.tier":     func(s *set) { s.SKU.Tier = nil },
		"tags.team":    func(s *set) { *s.Tags["team"] = "" },
		"zones":        func(s *set) { s.Zones = s.Zones[1:] },
		"zones[0]":     func(s *set) { *s.Zones[0] = "4" },
		"properties.virtualMachineProfile.extensionProfile.extensions[0].properties.settings": func(s *set) {
			s.Properties.VirtualMachineProfile.ExtensionProfile.Extensions[0].Properties.Settings = "other"
		},
	} {
		_, found, err := edit([]byte(scaleSetJSON), func(s *set) error { change(s); return nil })
		require.NoError(t, err)
		assert.Equal(t, path, strings.Join(found.paths(), " "))
	}
}

func BenchmarkDecode(b *testing.B) {
	body := []byte(scaleSetJSON)
	for name, run := range map[string]func() error{
		"driver": func() error { _, err := decode[armcompute.VirtualMachineScaleSet](body); return err },
		"SDK":    func() error { return json.Unmarshal(body, new(armcompute.VirtualMachineScaleSet)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, run())
			}
		})
	}
}

func BenchmarkEditThatChangesNothing(b *testing.B) {
	body, mutate := []byte(scaleSetJSON), With(*decoded[armcompute.VirtualMachineScaleSet](b, scaleSetJSON))
	b.ReportAllocs()
	for b.Loop() {
		if _, found, err := edit(body, mutate); err != nil || len(found) > 0 {
			b.Fatal(found, err)
		}
	}
}

func BenchmarkResourceOf(b *testing.B) {
	set := decoded[armcompute.VirtualMachineScaleSet](b, scaleSetJSON)
	b.ReportAllocs()
	for b.Loop() {
		ResourceOf(set)
	}
}
