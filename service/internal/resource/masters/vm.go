package masters

import (
	"context"
	"errors"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// The power states that matter here.
const (
	running     = "running"
	stopped     = "stopped"
	deallocated = "deallocated"
)

// vms operates the VMs that exist.
type vms struct{ azure *azure.Client }

// power returns a VM's power state, or "" if it has none yet.
func (v vms) power(ctx context.Context, id model.ID) (string, error) {
	view, err := azure.Get[armcompute.VirtualMachineInstanceView](ctx, v.azure, id.Children("instanceView"))
	if err != nil {
		return "", err
	}
	power, _ := vm.ReadStatuses(view.Statuses)
	return power, nil
}

// switchTo returns nil once the VM is in the power state, which action leads to.
func (v vms) switchTo(ctx context.Context, m master, wanted, action string) error {
	if power, err := v.power(ctx, m.VM); err != nil || power == wanted {
		return err
	}
	_, err := azure.Action[struct{}, struct{}](ctx, v.azure, m.VM, action, nil)
	return chain.Join(err, waiting("waiting for %s to be %s", m.name(), wanted))
}

func (v vms) start(ctx context.Context, m master) error { return v.switchTo(ctx, m, running, "start") }

// startIfOff leaves alone a VM that is on its way up or down.
func (v vms) startIfOff(ctx context.Context, m master) error {
	if power, err := v.power(ctx, m.VM); err != nil || (power != stopped && power != deallocated) {
		return err
	}
	return v.start(ctx, m)
}

// deallocate only stops a VM with an ephemeral OS disk, which keeps its host and its cores.
func (v vms) deallocate(ctx context.Context, m master) error {
	if m.ephemeral() {
		return v.switchTo(ctx, m, stopped, "powerOff")
	}
	return v.switchTo(ctx, m, deallocated, "deallocate")
}

// scriptError is the failure of a script that did run.
type scriptError struct{ error }

// broken reports whether err is the machine's fault: a script failed on it, or
// Azure accepted an operation on it and could not finish.
func broken(err error) bool {
	_, failed := errors.AsType[scriptError](err)
	refused, byAzure := errors.AsType[*azure.Error](err)
	return failed || (byAzure && refused.Status == 0)
}

// runScript runs one of remote's scripts on a VM.
// A script that fails is a wait, with a scriptError as its cause.
func (v vms) runScript(ctx context.Context, id model.ID, script string) (remote.Report, error) {
	stdout, err := azure.RunScript(ctx, v.azure, id, script)
	if err != nil {
		return remote.Report{}, err
	}
	report, err := remote.Parse(stdout)
	if err != nil {
		return report, waiting("%s is not ready: %v", id.Describe(), err).Because(scriptError{err})
	}
	return report, nil
}

// delete returns nil once the VM is gone. Its NICs and etcd disk stay.
func (v vms) delete(ctx context.Context, m master) error {
	return azure.DeleteOwned(ctx, v.azure, m.VM)
}

// deleteSet deletes all that is left of a set. The caller holds snapshots of its disks.
func (v vms) deleteSet(ctx context.Context, s set) error {
	if err := each(ctx, s.masters, v.delete); err != nil {
		return err
	}
	return chain.Join(azure.DeleteOwned(ctx, v.azure, s.ID()), each(ctx, s.masters, func(ctx context.Context, m master) error {
		return chain.Join(deleteNICs(ctx, v.azure, m, 0), azure.DeleteOwned(ctx, v.azure, m.EtcdDisk))
	}))
}
