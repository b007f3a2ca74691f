package masters

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// master is one master as it was observed.
type master struct {
	model.Master
	// vm and disk, which is etcd's, are nil if there is none. So is liveVM, which has all of the VM.
	vm, disk *azure.Resource
	liveVM   *armcompute.VirtualMachine
	// nameTaken says that a VM of its name exists, and is not ours.
	nameTaken bool
	// otherDisks are those that go with the VM.
	otherDisks []azure.Resource
	// encryption is the etcd disk's, if that has a disk encryption set.
	encryption           *armcompute.Encryption
	vmID, size, diskType string
	os                   model.OS
	// zones holds the disk's zone, if it has one.
	zones []string
	// node is zero unless this very VM has reported to an API that answered.
	node workload.Node
	// machine is nil if the master has none yet. deleted says that a user has deleted it, and its VM is still there.
	machine *machine.Machine
	deleted bool
	health  model.Health
}

func hasVM(m master) bool        { return m.vm != nil }
func hasDisk(m master) bool      { return m.disk != nil }
func exists(m master) bool       { return hasVM(m) || hasDisk(m) }
func hasMachine(m master) bool   { return m.machine != nil }
func lacksMachine(m master) bool { return m.machine == nil }
func absent(m master) bool       { return !exists(m) && !m.nameTaken }
func joined(m master) bool       { return m.node.ControlPlane }
func healthy(m master) bool      { return awaitHealthy(m) == nil }

func unreachable(m master) bool { return !joined(m) || m.node.Unreachable }

func (m master) name() string { return m.VM.Name() }

func (m master) is(other master) bool { return m.Index == other.Index }

// zone is "" in a region without zones.
func (m master) zone() string { return strings.Join(m.zones, "") }

// ephemeral reports whether the master has a VM with an ephemeral OS disk.
func (m master) ephemeral() bool {
	if m.liveVM == nil || m.liveVM.Properties.StorageProfile == nil {
		return false
	}
	disk := m.liveVM.Properties.StorageProfile.OSDisk
	return disk != nil && disk.DiffDiskSettings != nil
}

// outlivedVM reports whether the VM that the master's Machine stands for is gone.
func (m master) outlivedVM() bool {
	if recorded := m.machine.Record.VMID; recorded != "" {
		return recorded != m.vmID
	}
	return m.machine.DeletionTimestamp != nil && !hasVM(m)
}

// created returns when the master's VM was made, if its tag tells.
func (m master) created() (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, m.vm.Tag(model.CreatedTag))
	return t, err == nil
}

// version is zero for a master without a VM.
func (m master) version() model.Version {
	v, _ := model.ParseVersion(ptr.Deref(m.vm, azure.Resource{}).Tag(model.VersionTag))
	return v
}

func awaitHealthy(m master) error {
	switch {
	case !joined(m):
		return waiting("waiting for %s to join; its boot diagnostics in Azure show how far it is", m.name())
	case !m.node.Ready:
		return waiting("%s %s", m.name(), m.node.Problem)
	}
	return awaitVersion(m, m.node.Version)
}

// awaitVersion finds out an image that holds another Kubernetes than the master was meant to run.
func awaitVersion(m master, kubelet string) error {
	if v, err := model.ParseVersion(kubelet); err == nil && v != m.version() {
		return waiting("%s runs %s, not %s: spec.image must hold the version that is asked for", m.name(), v, m.version())
	}
	return nil
}

// set is the masters of one operating system, with every index whether it is wanted or not.
type set struct {
	model.MasterSet
	masters []master
}

func (s set) where(test func(master) bool) (found []master) {
	for _, m := range s.masters {
		if test(m) {
			found = append(found, m)
		}
	}
	return found
}

// inUse reports whether anything of the set could hold data.
func (s set) inUse() bool { return slices.ContainsFunc(s.masters, exists) }

// others returns the masters beside m that etcd counts on.
func (s set) others(m master) []master {
	return s.where(func(other master) bool { return other.Index != m.Index && exists(other) })
}

// each does the same to several masters at once.
func each(ctx context.Context, masters []master, do func(context.Context, master) error) error {
	errs := make([]error, len(masters))
	for i, m := range masters {
		errs[i] = do(ctx, m)
	}
	return chain.Join(errs...)
}
