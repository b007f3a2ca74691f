package upstream

import (
	"context"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// Masters is NodeGroup for the masters. Without their tags, the cluster would look new.
func Masters(deps *scope.Deps) chain.Resource[*scope.Masters] {
	return chain.NewResource("adoption", func(ctx context.Context, p *scope.Masters) error {
		t := tagger{base: &p.Base, spec: p.Spec.Machine, replicas: p.Spec.Replicas, of: "the " + model.KindControlPlane}
		return t.once(ctx, deps, func(a state.Adoption) (state.Adoption, error) {
			names, err := tagMasters(ctx, t, p, membersOf(a, ""))
			return state.Adoption{Masters: names, Leftovers: names}, err
		})
	}, nil)
}

// tagMasters gives each master the first index that no other has, and returns the names of all that upstream made.
func tagMasters(ctx context.Context, t tagger, p *scope.Masters, members []state.AdoptedVM) (names []string, err error) {
	todo, owned, err := t.find(ctx, members)
	if err != nil {
		return nil, err
	}
	var free []model.Master
	for i := range model.MasterIndexes {
		m := model.MasterSet{Placement: p.Placement, OS: p.Spec.Image.OS()}.Master(i)
		if !slices.ContainsFunc(owned, func(r azure.Resource) bool { return r.Tag(model.MasterTag) == m.Name || r.ID.Equal(m.VM) }) {
			free = append(free, m)
		}
	}
	for _, member := range members { // One whose VM has gone meanwhile is still a member of etcd.
		names = append(names, member.Name)
	}
	for _, r := range owned {
		if r.Adopted() && !slices.Contains(names, r.ID.Name()) {
			names = append(names, r.ID.Name())
		}
	}
	errs := make([]error, len(todo))
	for i, u := range todo {
		errs[i] = tagMaster(ctx, t, p, u, free[i])
	}
	return names, chain.Join(errs...)
}

func tagMaster(ctx context.Context, t tagger, p *scope.Masters, u untagged, as model.Master) error {
	id := model.IDOf(u.live.ID)
	nic, err := azure.Get[armnetwork.Interface](ctx, p.Azure, model.AdoptedMasterNIC(id))
	if err != nil {
		return err
	}
	addresses, _ := vm.AddressesOf(nic)
	master := model.Tags{model.MasterTag: as.Name}
	return t.tagVM(ctx, u.live, map[string]model.Tags{
		model.IDOf(nic.ID).Key(): master,
		u.EtcdDisk.Key():         merged(master, addresses.Tags()),
		id.Key(): merged(master, model.Tags{
			model.VersionTag: t.spec.Version.String(),
			model.CreatedTag: ptr.Deref(u.live.Properties.TimeCreated, p.Began).UTC().Format(time.RFC3339),
			model.EtcdTag:    model.EtcdRelease(t.spec.Version, p.Kubeadm.Spec.ClusterConfiguration.Etcd.Local.ImageTag),
		}),
	})
}
