package workers

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/preflight"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// useRevision gives the spec the hash of the first spelling of the same machine, and reports whether the spec is among the revisions.
func useRevision(p *scope.NodeGroup, revisions model.Revisions) bool {
	p.Spec.Revisions, p.Spec.Machine = revisions, revisions.Distinguish(p.Spec.Machine)
	revision, known := revisions.Of(p.Spec.Hash())
	if known {
		p.Spec.Revision = revision.Hashes[0]
	}
	return known
}

// addRevision records a spec that is seen for the first time, unless Azure could not make its machine. base has what its Defaults reads.
func addRevision(ctx context.Context, deps *scope.Deps, p *scope.NodeGroup, base vm.Spec) error {
	checker, record := preflight.For(deps, p), p.Record()
	image, err := checker.Image(ctx, p.Spec.Machine)
	if err != nil {
		return err
	}
	var set *armcompute.VirtualMachineScaleSet
	if !p.Spec.Flexible {
		if set, err = azure.Get[armcompute.VirtualMachineScaleSet](ctx, p.Azure, p.Placement.ScaleSet(p.Spec.Name)); azure.IgnoreNotFound(err) != nil {
			return err
		}
	}
	digest := p.Spec.Bootstrap
	if p.Spec.BootstrapSecret == "" {
		digest = bootstrap.WorkerDigest(p.Kubeadm)
	}
	// Machines that are older than the record of revisions may run this very spec: from an image that has been withdrawn since, and without today's defaults.
	unrecorded := len(record.Revisions) == 0 && (record.NodeGroup.Model != "" || record.NodeGroup.Serial > 0)
	defaults := base.Defaults(image, set)
	if unrecorded && set == nil {
		defaults.AcceleratedNICs = 0
	}
	revisions, isNew := record.Revisions.With(p.Spec.Machine, digest, defaults)
	useRevision(p, revisions)
	if isNew && !unrecorded {
		if err := checker.Check(ctx, requestOf(p)); err != nil {
			return err
		}
	}
	return deps.Save(ctx, p, func(r *state.Record) { r.Revisions = revisions })
}

func requestOf(p *scope.NodeGroup) preflight.Request {
	return preflight.Request{Machine: p.Spec.Machine, SizeField: p.Spec.SizeField, Zones: p.Spec.Zones}
}

// keepRevisions records which revisions the machines with these hashes have, and forgets the others.
func (s *syncer) keepRevisions(ctx context.Context, hashes []string) error {
	p := s.group
	s.revisions = p.Record().Revisions
	if _, recorded := s.revisions.Of(s.hash); !recorded || p.SpecError != nil {
		return nil
	}
	if asked, limited := p.Asked.Lookup(); limited {
		hashes = append(hashes, asked.Hash())
	}
	s.revisions = s.revisions.InUse(p.Spec.Machine, hashes)
	p.Spec.Revisions = s.revisions
	return s.deps.Save(ctx, p, func(r *state.Record) { r.Revisions = s.revisions })
}
