package masters

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/preflight"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// reviser tells which masters the spec describes, however it is spelled.
type reviser struct{ *common }

// revise gives the input the revisions of the spec and of the VMs, and takes a version that a RolloutPolicy holds out of the spec.
// While the spec's revision is not known, the input has those on record.
func (r reviser) revise(ctx context.Context) error {
	r.in.revisions = r.scope.Record().Revisions
	var hashes []string
	for _, m := range r.in.seen.inBothSets(hasVM) {
		hashes = append(hashes, m.vm.Tag(vm.HashTag))
	}
	r.unrevised = r.use(ctx, r.scope.Spec.Machine, hashes)
	if err := r.askPolicy(ctx); err != nil {
		return err
	}
	if limited, held := r.in.withoutHeldVersion(); held {
		hashes = append(hashes, r.in.spec.Hash())
		r.unrevised = r.use(ctx, limited, hashes)
	}
	if r.unrevised == nil {
		r.in.revisions = r.in.revisions.InUse(r.in.spec.Machine, hashes)
		r.unrevised = r.deps.Save(ctx, r.scope, func(record *state.Record) { record.Revisions = r.in.revisions })
	}
	return nil
}

// use makes the machine the spec's, and gives the input its revision. hashes are those of the VMs.
func (r reviser) use(ctx context.Context, machine model.Machine, hashes []string) error {
	r.scope.Spec.Machine = r.in.revisions.Distinguish(machine)
	r.in.spec.Machine = r.scope.Spec.Machine
	if _, known := r.in.revisions.Of(r.in.spec.Hash()); !known {
		defaults, err := r.defaults(ctx)
		if err != nil {
			return err
		}
		r.in.revisions, _ = r.in.revisions.With(r.in.spec.Machine, bootstrap.MasterDigest(r.scope.Kubeadm, r.scope.Placement.Cluster), defaults)
	}
	r.in.revisions = r.in.revisions.Recognize(r.in.spec.Machine, hashes)
	return nil
}

func (r reviser) defaults(ctx context.Context) (model.Defaults, error) {
	size, noSize := sku(ctx, r.scope)
	key, noKey := r.scope.SSHKey.Get()
	if err := chain.Join(noSize, noKey); err != nil {
		return model.Defaults{}, err
	}
	image, err := preflight.For(r.deps, r.scope).Image(ctx, r.in.spec.Machine)
	if err != nil {
		return model.Defaults{}, err
	}
	defaults := vm.Spec{Machine: r.in.spec.Machine, SKU: size, ClusterSSHKey: key}.Defaults(image, nil)
	defaults.Identity = r.scope.Placement.MastersIdentity()
	// A master of this spec that is older than the record shows what the default was for it.
	if made := r.in.seen.where(func(m master) bool { return hasVM(m) && m.vm.Tag(vm.HashTag) == r.in.spec.Hash() }); len(made) > 0 {
		nic, err := azure.Get[armnetwork.Interface](ctx, r.scope.Azure, made[0].NIC)
		if err != nil {
			return defaults, err
		}
		if nic.Properties == nil || !ptr.Deref(nic.Properties.EnableAcceleratedNetworking, false) {
			defaults.AcceleratedNICs = 0
		}
	}
	return defaults, nil
}
