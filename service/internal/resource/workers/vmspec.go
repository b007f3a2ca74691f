// Package workers holds the resources of a node group that are the same for both orchestration modes:
// what a new VM is made from, and a Machine for each VM.
package workers

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/connectivity"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/preflight"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// VMSpec returns the resource that finds what a new VM is made from, or says why none can be made now.
func VMSpec(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("vmspec", func(ctx context.Context, p *scope.NodeGroup) error {
		spec, err := newVMSpec(ctx, deps, p)
		if err == nil {
			p.VMSpec.Set(spec)
		}
		if !limitVersion(p) {
			return err
		}
		spec, unusable := newVMSpec(ctx, deps, p)
		if unusable == nil {
			p.VMSpec.Set(spec)
		}
		return chain.Join(err, unusable)
	}, nil)
}

// limitVersion keeps a group at its version until the masters have reached the spec's, and reports whether it does.
// Under a RolloutPolicy that can take days, in which the group must be scaled and repaired.
func limitVersion(p *scope.NodeGroup) bool {
	masters, known := p.MastersVersion.Lookup()
	if !known || p.Spec.Version.Compare(masters) <= 0 || p.Record().Rollout == nil {
		return false
	}
	limited, found := p.Spec.Revisions.LimitVersion(p.Spec.Machine, masters)
	if found {
		p.Asked.Set(p.Spec.Machine)
		p.Spec.Machine = limited
	}
	return found
}

func newVMSpec(ctx context.Context, deps *scope.Deps, p *scope.NodeGroup) (b vm.Spec, err error) {
	recorded := useRevision(p, p.Record().Revisions)
	region, err := p.Azure.Region(ctx)
	if err != nil {
		return b, err
	}
	if b.SKU, err = region.Size(p.Spec.SizeField, p.Spec.Size); err != nil {
		return b, err
	}
	key, noKey := clusterSecret(ctx, deps, p, "ssh", "ssh-publickey")
	b.ClusterSSHKey, b.Ephemeral = strings.TrimSpace(string(key)), p.Spec.Ephemeral
	var unusable error
	if !recorded && noKey == nil {
		unusable = addRevision(ctx, deps, p, b)
	}
	if err := chain.Join(vm.CheckZones(p.Spec.ZonesField, p.Spec.Zones, b.SKU), preflight.CheckDiskZones(requestOf(p), region, b.SKU), unusable, awaitMasters(p)); err != nil {
		return b, err
	}
	b.Machine, b.Accelerated = p.Spec.Machine, p.Spec.Revisions.Accelerated(p.Spec.Machine)
	if b.Attachment, err = p.Attachment.Get(); err != nil {
		return b, err
	}
	if b.FurtherAttachments, err = connectivity.ReadFurtherAttachments(ctx, p.Azure, p.Cluster, b.FurtherNICs, b.Attachment); err != nil {
		return b, err
	}
	if b.BootstrapData, err = bootstrapData(ctx, deps, p, b.SKU.NVMe()); err != nil {
		return b, err
	}
	return b, noKey
}

func awaitMasters(p *scope.NodeGroup) error {
	masters, known := p.MastersVersion.Lookup()
	switch {
	case !known:
		return chain.Pending(reason.WaitingForMasters, "waiting for the masters to serve").UntilWoken()
	case p.Spec.Version.Compare(masters) > 0:
		return chain.Pending(reason.WaitingForMasters, "waiting for the masters, which run %s, to reach %s: nodes must not be newer", masters, p.Spec.Version).UntilWoken()
	}
	return nil
}

func bootstrapData(ctx context.Context, deps *scope.Deps, p *scope.NodeGroup, nvme bool) ([]byte, error) {
	if name := p.Spec.BootstrapSecret; name != "" {
		if len(p.BootstrapData) == 0 {
			return nil, awaitSecret(name, "value")
		}
		return p.BootstrapData, nil
	}
	token, err := p.JoinToken.Get()
	if err != nil {
		return nil, err
	}
	ca, err := clusterSecret(ctx, deps, p, secret.ClusterCA, secret.TLSCrtDataName)
	if err != nil {
		return nil, err
	}
	return bootstrap.Worker{
		Cluster: vm.WorkersCluster(deps.Settings, p.Cluster, p.Spec), Version: p.Spec.Version.String(), CACert: ca, Token: token,
		Spec: withTaints(p.Kubeadm.Spec, p.Spec.Metadata.NodeTaints()), CloudFiles: p.Kubeadm.CloudFiles,
		Ignition: p.Spec.Image.OS() == model.Flatcar, Sysext: p.Spec.Image.NeedsSysext(), NVMe: nvme,
	}.CustomData()
}

// withTaints has a node register with its Machine's taints, so that no pod gets there before they do.
func withTaints(spec bootstrapv1.KubeadmConfigSpec, taints []corev1.Taint) bootstrapv1.KubeadmConfigSpec {
	if len(taints) == 0 {
		return spec
	}
	for _, own := range ptr.Deref(spec.JoinConfiguration.NodeRegistration.Taints, nil) {
		if !slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&own) }) {
			taints = append(taints, own)
		}
	}
	spec.JoinConfiguration.NodeRegistration.Taints = &taints
	return spec
}

func clusterSecret(ctx context.Context, deps *scope.Deps, p *scope.NodeGroup, purpose secret.Purpose, key string) ([]byte, error) {
	name := secret.Name(p.Placement.Cluster, purpose)
	stored, err := deps.Secrets(p).Get(ctx, name)
	if err != nil {
		return nil, err
	}
	if stored == nil || len(stored.Data[key]) == 0 {
		return nil, awaitSecret(name, key)
	}
	return stored.Data[key], nil
}

func awaitSecret(name, key string) error {
	return chain.Pending(reason.WaitingForSecret, "waiting for the Secret %s to have the key %q", name, key)
}
