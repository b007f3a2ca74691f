//go:build upgrade

package upgrade_test

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// snapshot identifies what exists at one moment. Each map's value changes if the thing that its key names is made again.
type snapshot struct {
	machines, nodes map[string]string
	// kept are the documented Secrets and the address ranges, which nothing in this test may change.
	kept map[string]string
	// writes is how many writes to Azure the daemons have made.
	writes int
}

// snapshot reads the nodes of the given clusters only, since a migration closes the API.
func (s *suite) snapshot(reachable ...string) snapshot {
	s.T.Helper()
	now := snapshot{machines: s.machines(), nodes: map[string]string{}, kept: map[string]string{}, writes: len(s.writes())}
	for _, cluster := range reachable {
		for _, node := range s.nodes(cluster, "") {
			now.nodes[node.Name] = string(node.UID)
		}
	}
	secrets := []string{"shop-db"}
	for _, cluster := range clusters {
		for _, suffix := range []string{"-ca", "-etcd", "-sa", "-proxy", "-ssh"} {
			secrets = append(secrets, cluster+suffix)
		}
	}
	for _, name := range secrets {
		for key, value := range s.Secret(name).Data {
			if key != "fullyQualifiedUsername" { // The upgrade adds it.
				now.kept["Secret "+name+" "+key] = fmt.Sprintf("%x", sha256.Sum256(value))
			}
		}
	}
	for _, r := range s.Ranges() {
		now.kept["AddressRange "+r.Name] = r.Spec.CIDR
	}
	return now
}

// machines returns the vmId of every VM and scale set instance, by its computer name.
func (s *suite) machines() map[string]string {
	s.T.Helper()
	ids := map[string]string{}
	for _, id := range s.Resources() {
		switch path.Base(path.Dir(id)) {
		case "virtualMachines":
			ids[path.Base(id)] = *world.Get[armcompute.VirtualMachine](s.World, id).Properties.VMID
		case "virtualMachineScaleSets":
			if world.Get[armcompute.VirtualMachineScaleSet](s.World, id).Properties.VirtualMachineProfile == nil {
				continue // Its VMs are resources of their own.
			}
			for _, vm := range world.List[armcompute.VirtualMachineScaleSetVM](s.World, id+"/virtualMachines") {
				ids[strings.ToLower(*vm.Properties.OSProfile.ComputerName)] = *vm.Properties.VMID
			}
		}
	}
	return ids
}

// difference returns the keys of a that b lacks, or has another value for.
func difference(a, b map[string]string) (keys []string) {
	for key, value := range a {
		if b[key] != value {
			keys = append(keys, key)
		}
	}
	return keys
}

func (s *suite) assertUnchanged(before, after snapshot) {
	s.T.Helper()
	assert.Equal(s.T, before.machines, after.machines)
	assert.Equal(s.T, before.nodes, after.nodes)
	s.assertKept(before, after)
}

func (s *suite) assertKept(before, after snapshot) {
	s.T.Helper()
	assert.Empty(s.T, difference(before.kept, after.kept), "these were changed or deleted")
}
