package scaleset

import (
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func TestEachMachineKeepsTheHashThatItWasMadeFrom(t *testing.T) {
	record := model.PoolRecord{Machines: map[string]model.MachineRecord{}}
	for _, list := range []struct{ why, model, machines, hashes string }{
		{"a set from before there were hashes is as wanted", "", "1", "wanted"},
		{"and its machines take the first", "A", "1 2", "A A"},
		{"one that came while the model changed may be of either", "B", "1 2 3", "A A unknown"},
		{"a later one is of the new model", "B", "2 3 4", "A unknown B"},
		{"going back changes no machine", "A", "2 3 4", "A unknown B"},
	} {
		f := instances{seen: azure.Resource{Tags: map[string]string{machines.HashTag: list.model}}}
		for id := range strings.FieldsSeq(list.machines) {
			f.observed.Workers = append(f.observed.Workers, scope.Worker{VMID: id})
		}
		f.note(&record, "wanted")
		var hashes []string
		for _, w := range f.observed.Workers {
			hashes = append(hashes, w.Hash)
		}
		assert.Equal(t, list.hashes, strings.Join(hashes, " "), list.why)
	}
}

func TestWhatAzureCannotChangeIsRefusedByItsField(t *testing.T) {
	build := func(pool model.NodeGroup, premium bool, live *armcompute.VirtualMachineScaleSet) armcompute.VirtualMachineScaleSet {
		return desired(pool, machines.VMSpec{Profile: machines.Profile{Machine: pool.Machine, SKU: azure.Size{PremiumDisks: premium}}}, live)
	}
	pool := model.NodeGroup{Zones: []string{"1", "2"}}
	live := build(pool, false, &armcompute.VirtualMachineScaleSet{})
	for field, change := range map[string]func(*model.NodeGroup){
		"orchestrationMode":        func(p *model.NodeGroup) { p.Flexible = true },
		"platformFaultDomainCount": func(p *model.NodeGroup) { p.FaultDomains = 2 },
		"spotVMOptions":            func(p *model.NodeGroup) { p.Spot.Enabled = true },
		"image":                    func(p *model.NodeGroup) { p.Image.Marketplace.Publisher = "kinvolk" },
		"storageAccountType":       func(p *model.NodeGroup) { p.OSDisk.StorageType = "Premium_LRS" },
		"failureDomains":           func(p *model.NodeGroup) { p.Zones = []string{"1", "3"} },
	} {
		changed := pool
		change(&changed)
		assert.ErrorContains(t, checkChange(&live, build(changed, true, &live), changed), field)
	}

	pool.Zones, pool.Version.Minor = []string{"1", "2", "3"}, 35
	assert.NoError(t, checkChange(&live, build(pool, true, &live), pool), "a size with better disks keeps the type that the set has")
}
