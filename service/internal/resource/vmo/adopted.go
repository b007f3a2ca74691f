package vmo

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// readAdopted adds the VMs that upstream made for a MachineDeployment. They are in no VMO, and count as in the wanted one.
func (f *vmSet) readAdopted(ctx context.Context) error {
	p := f.group
	if !p.Record().Adoption.Tagged {
		return nil
	}
	vms, err := azure.List[armcompute.VirtualMachine](ctx, p.Azure, p.Placement.Group().All(model.VirtualMachines))
	if err != nil {
		return err
	}
	ready, err := readyVMs(ctx, f.deps, p)
	if err != nil {
		return err
	}
	for _, live := range vms {
		r := azure.ResourceOf(live)
		if !r.Adopted() || !p.Azure.Owns(r) {
			continue
		}
		// Only the list of a scale set's VMs has their power states, and that of one whose node is Ready is no question.
		if !ready.Has(ptr.Deref(live.Properties.VMID, "")) {
			if live.Properties.InstanceView, err = azure.Get[armcompute.VirtualMachineInstanceView](ctx, p.Azure, r.ID.Children("instanceView")); azure.IgnoreNotFound(err) != nil {
				return err
			}
		}
		w := workerOf(f.observed.Set, r, live)
		if len(p.Spec.Zones) > 0 && !slices.Contains(p.Spec.Zones, w.Zone) {
			w.Set = ""
		}
		f.vms, f.live, f.observed.Workers = append(f.vms, r), append(f.live, live), append(f.observed.Workers, w)
	}
	return nil
}

// readyVMs returns the IDs of the VMs whose nodes were Ready when they were last seen.
func readyVMs(ctx context.Context, deps *scope.Deps, p *scope.NodeGroup) (sets.Set[string], error) {
	machines, err := machine.For(deps, p).List(ctx)
	ready := sets.New[string]()
	for _, m := range machines {
		if m.Record.UnreadySince.IsZero() {
			ready.Insert(m.Record.VMID)
		}
	}
	return ready, err
}
