package plan

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

const assumptions = "Secrets may not be read. The plan takes those that the manifests name to exist and to be as the operator last saw them, " +
	"and all nodes to be Ready. New Flexible machines may get higher numbers than it shows"

// reportUnforeseen takes from a plan what only the stand-ins have caused, and says what they may have hidden.
func (p *Planner) reportUnforeseen(ctx context.Context) error {
	if !p.live.Used() {
		return nil
	}
	p.plan.Notes = slices.DeleteFunc(p.plan.Notes, func(r Remark) bool { return r.Reason == reason.Unreachable })
	p.note(Remark{Reason: reason.SecretUnreadable, Message: assumptions})
	for _, a := range p.applied {
		if a.deleted && a.key.GroupVersionKind == namespaceKind {
			p.plan.Unforeseen = append(p.plan.Unforeseen, p.remark(a.key, reason.SecretUnreadable, "its deletion is refused if it holds Secrets for what was left in Azure"))
		}
	}
	shared, err := p.reportSharedNetworks(ctx)
	if err != nil {
		return err
	}
	p.doubtResults(shared)
	return p.dropStandInChanges(ctx)
}

// secretReasons are those of the waits and stalls that a stand-in, or the lack of one, can cause.
var secretReasons = []reason.Reason{
	reason.WaitingForSecret, reason.AuthorityMissing, reason.SecretLost, reason.InvalidSecret, reason.InvalidIdentity, reason.AdoptionRefused, reason.NameInUse,
}

// doubtResults moves the waits and problems that the operator may not meet. shared names objects that may own more than the plan knows.
func (p *Planner) doubtResults(shared sets.Set[string]) {
	// What a skipped object would have done may be what another waits for.
	namespaces, doubtful := sets.New[string](), sets.New[string]()
	for key := range p.standIns.skipped {
		namespaces.Insert(key.Namespace)
	}
	for key, r := range p.results {
		if shared.Has(key.String()) || slices.Contains(secretReasons, r.reason) || (!r.stalled && namespaces.Has(key.Namespace)) {
			doubtful.Insert(key.String())
		}
	}
	move := func(r Remark) bool {
		switch {
		case !doubtful.Has(r.Object):
			return false
		case r.Reason == reason.WaitingForSecret && strings.HasPrefix(r.Object, model.KindResourceSet+" "):
			p.note(Remark{Object: r.Object, Reason: reason.SecretUnreadable, Message: "what it would apply from Secrets is left out"})
			return true
		case r.Reason != reason.SecretUnreadable:
			r.Message = "the plan ends here, and the operator may not: " + r.Message
		}
		p.plan.Unforeseen = append(p.plan.Unforeseen, r)
		return true
	}
	p.plan.Waits, p.plan.Problems = slices.DeleteFunc(p.plan.Waits, move), slices.DeleteFunc(p.plan.Problems, move)
}

// reportSharedNetworks returns the objects that may change or delete their parts of resources which are not
// the cluster's. Those parts carry no tags, so the plan has taken them for someone else's.
func (p *Planner) reportSharedNetworks(ctx context.Context) (sets.Set[string], error) {
	changed, reported := sets.New[string](), sets.New[string]()
	for _, o := range p.plan.Objects {
		if slices.ContainsFunc(o.Fields, func(path string) bool { return strings.HasPrefix(path, "spec.networkSpec") }) {
			changed.Insert(o.Object)
		}
	}
	for _, key := range sorted(p.standIns.rebuilt) {
		settled, err := p.memory.Find(ctx, key)
		if err != nil {
			return nil, err
		}
		if deleted := settled == nil || settled.GetDeletionTimestamp() != nil; key.Kind == model.KindAzureMachine || (!deleted && !changed.Has(key.String())) {
			continue
		}
		shared, err := p.sharedResource(ctx, p.memory.Original(key))
		if err != nil {
			return nil, err
		} else if shared != "" {
			reported.Insert(key.String())
			p.plan.Unforeseen = append(p.plan.Unforeseen, p.remark(key, reason.SecretUnreadable,
				"%s is not the cluster's, and only the record tells what the operator has added to it: changes to that, and its deletion, are left out", shared.Describe()))
		}
	}
	return reported, nil
}

// sharedResource returns a resource of someone else's to which the cluster of a live object may have added, or "".
func (p *Planner) sharedResource(ctx context.Context, live client.Object) (model.ID, error) {
	at := placementOf(live)
	owner, errOwner := p.liveObject(ctx, &clusterv1.Cluster{}, live.GetNamespace(), at.Cluster)
	object, errInfra := p.liveObject(ctx, &infrav1.AzureCluster{}, live.GetNamespace(), at.Infrastructure)
	cluster, _ := owner.(*clusterv1.Cluster)
	infra, _ := object.(*infrav1.AzureCluster)
	if cluster == nil || infra == nil {
		return "", cmp.Or(errOwner, errInfra)
	}
	m, _ := model.NewCluster(p.deps.Settings, cluster, infra) // The operator has accepted it.
	for _, peering := range m.Network.Peerings {
		if remote := peering.Forward.Remote; !strings.EqualFold(remote.SubscriptionID(), at.SubscriptionID) {
			return remote, nil
		}
	}
	ids := []model.ID{m.Network.VNet.ID, m.API.DNSZone.ID, m.Network.ControlPlaneSecurityGroup.ID}
	for _, group := range m.Network.NodeSecurityGroups() {
		ids = append(ids, group.ID)
	}
	reader := p.azureOf(live)
	for _, id := range slices.DeleteFunc(ids, func(id model.ID) bool { return id == "" }) {
		// One of the cluster's own may be gone by now.
		if r, err := azure.Get[azure.Resource](ctx, reader, id); azure.IgnoreNotFound(err) != nil {
			return "", err
		} else if err == nil && !reader.InCluster(*r) {
			return id, nil
		}
	}
	return "", nil
}

// dropStandInChanges takes the custom data and the SSH key out of the changes in which they differ only by the stand-ins.
func (p *Planner) dropStandInChanges(ctx context.Context) error {
	spurious, err := p.standInFields(ctx)
	if err != nil {
		return err
	}
	for i, change := range p.plan.Resources {
		if names := spurious[change.ID.Key()]; change.Action != overlay.Create {
			p.plan.Resources[i].Fields = slices.DeleteFunc(change.Fields, func(f overlay.Field) bool { return slices.Contains(names, path.Ext(f.Path)) })
		}
	}
	p.plan.Resources = slices.DeleteFunc(p.plan.Resources, func(c overlay.Change) bool {
		return c.Action == overlay.Update && len(c.Fields) == 0 && len(spurious[c.ID.Key()]) > 0
	})
	return nil
}

// standInFields returns the ends of those fields' paths, by the key of a Uniform set or of a VM that is made again under its name.
func (p *Planner) standInFields(ctx context.Context) (map[string][]string, error) {
	spurious, withClusterKey := map[string][]string{}, sets.New[string]()
	for key, rebuilt := range p.standIns.rebuilt {
		if rebuilt.inputs.sshKey == "" {
			withClusterKey.Insert(key.String())
		}
		if rebuilt.set == "" {
			continue
		}
		digest, err := p.customDataDigest(ctx, p.memory.Original(key), rebuilt.set)
		if err != nil {
			return nil, err
		}
		if digest == rebuilt.customData {
			spurious[rebuilt.set.Key()] = []string{".customData"}
		}
		if rebuilt.inputs.sshKey == "" {
			spurious[rebuilt.set.Key()] = append(spurious[rebuilt.set.Key()], ".keyData")
		}
	}
	for _, m := range p.plan.Machines {
		if withClusterKey.Has(m.Object) {
			spurious[m.ID.Key()] = []string{".keyData"}
		}
	}
	return spurious, nil
}
