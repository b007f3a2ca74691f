package network

import (
	"context"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

const securityRules = "securityRules"

// SecurityGroups keeps the masters' security group and the workers'. Our rules
// in someone else's are deleted after it, when the machines they guard are gone.
func SecurityGroups(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return chain.NewResource("securitygroups", inGroup(func(ctx context.Context, p *scope.Infrastructure) error {
		network := p.Cluster.Network
		_, masters := azure.Own(ctx, p.Azure, network.ControlPlaneSecurityGroup, p.Cluster.Tags, azure.With(armnetwork.SecurityGroup{}))
		_, workers := azure.Own(ctx, p.Azure, network.NodeSecurityGroup, p.Cluster.Tags, azure.With(armnetwork.SecurityGroup{}))
		return p.SecurityGroups.Unless(chain.Join(masters, workers))
	}), func(ctx context.Context, p *scope.Infrastructure) error {
		if err := deleteAll(ctx, p, model.SecurityGroups); err != nil {
			return err
		}
		return deps.OwnedIDs(p).Delete(ctx, in(securityRules))
	})
}

// SecurityRules keeps the manifest's rules, and those that open the API's port.
func SecurityRules(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return resource("securityrules", func(ctx context.Context, p *scope.Infrastructure) error {
		if err := scope.Await(p.SecurityGroups); err != nil {
			return err
		}
		n := p.Cluster.Network
		masters := ruleKeeper{azure: p.Azure, owned: deps.OwnedIDs(p), group: n.ControlPlaneSecurityGroup.ID}
		workers := ruleKeeper{azure: p.Azure, owned: deps.OwnedIDs(p), group: n.NodeSecurityGroup.ID}
		admitted, err := clusterSources(ctx, p)
		if err == nil {
			err = masters.ensure(ctx, n.ControlPlaneRules, admitted)
		}
		return chain.Join(err, workers.ensure(ctx, n.NodeRules, nil))
	})
}

// clusterSources returns where the cluster's machines reach the API from, if the user has narrowed its sources.
func clusterSources(ctx context.Context, p *scope.Infrastructure) (sources []string, err error) {
	if !p.Cluster.Network.APINarrowed {
		return nil, nil
	}
	network, err := p.Network.Get()
	if err = chain.Join(err, scope.Await(p.Subnets, p.NATGateways, p.LoadBalancer, p.Outbound)); err != nil {
		return nil, err
	}
	for _, r := range network.Ranges {
		sources = append(sources, r.String())
	}
	if p.Cluster.API.Private {
		return sources, nil
	}
	addresses, err := machines.ClusterEgress(ctx, p.Azure, p.Cluster)
	for _, address := range addresses {
		sources = append(sources, address.String())
	}
	return sources, err
}

// ruleKeeper keeps our rules in one security group, whoever owns that.
type ruleKeeper struct {
	azure *azure.Client
	owned scope.OwnedIDs
	group model.ID
}

func (k ruleKeeper) id(name string) model.ID { return k.group.Child(securityRules, name) }

// ensure writes the whole group at once, so that rules can swap priorities. It
// adds a rule that opens the API to admitted, unless that is empty.
func (k ruleKeeper) ensure(ctx context.Context, rules []model.SecurityRule, admitted []string) error {
	group, err := azure.Ensure(ctx, k.azure, k.group, azure.With(armnetwork.SecurityGroup{}))
	if err != nil {
		return err
	}
	if len(admitted) > 0 {
		rules = append(slices.Clone(rules), model.AllowAPI(model.ClusterAPIRule, freePriority(group, rules), admitted...))
	}
	rules, ids, err := k.claim(ctx, group, rules)
	if err != nil {
		return err
	}
	stale := slices.DeleteFunc(k.owned.All(), func(id model.ID) bool { return !id.Parent().Equal(k.group) || slices.ContainsFunc(ids, id.Equal) })
	_, err = azure.Ensure(ctx, k.azure, k.group, func(group *armnetwork.SecurityGroup) error {
		if group.ID == nil {
			return nil // The next reconcile makes it again.
		}
		p := filled(&group.Properties)
		p.SecurityRules = slices.DeleteFunc(p.SecurityRules, func(r *armnetwork.SecurityRule) bool {
			return slices.ContainsFunc(stale, k.id(ptr.Deref(r.Name, "")).Equal)
		})
		for _, rule := range rules {
			live := ruleOf(group, rule.Name)
			if live == nil {
				live = &armnetwork.SecurityRule{Name: &rule.Name}
				p.SecurityRules = append(p.SecurityRules, live)
			}
			setRule(live, rule)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return k.owned.Drop(ctx, stale...)
}

// claim claims the rules, and returns those that are ours. In someone else's
// group, a rule of the same name is theirs, and will do if it says the same.
func (k ruleKeeper) claim(ctx context.Context, group *armnetwork.SecurityGroup, rules []model.SecurityRule) (ours []model.SecurityRule, ids []model.ID, err error) {
	for _, rule := range rules {
		id, live := k.id(rule.Name), ruleOf(group, rule.Name)
		switch {
		case live == nil || k.owned.Has(id) || k.azure.Owns(azure.ResourceOf(group)):
			ours, ids = append(ours, rule), append(ids, id)
		case azure.Changes(live, func(r *armnetwork.SecurityRule) { setRule(r, rule) }):
			return nil, nil, chain.Stalled(reason.NameInUse, "%s is someone else's, and differs from the cluster's rule of that name: make them the same, or rename one", id.Describe())
		}
	}
	return ours, ids, k.owned.Add(ctx, ids...)
}

func ruleOf(group *armnetwork.SecurityGroup, name string) *armnetwork.SecurityRule {
	return first(filled(&group.Properties).SecurityRules, func(r *armnetwork.SecurityRule) bool { return strings.EqualFold(ptr.Deref(r.Name, ""), name) })
}

// freePriority returns the first that no other rule has, so that no denial of the user's is likely to come before it.
func freePriority(group *armnetwork.SecurityGroup, rules []model.SecurityRule) int32 {
	taken := map[int32]bool{}
	for _, rule := range rules {
		taken[rule.Priority] = true
	}
	for _, live := range filled(&group.Properties).SecurityRules {
		if live != ruleOf(group, model.ClusterAPIRule) {
			taken[ptr.Deref(filled(&live.Properties).Priority, 0)] = true
		}
	}
	priority := int32(model.FirstFreePriority)
	for taken[priority] {
		priority++
	}
	return priority
}

// setRule sets all that decides what a rule matches. A merge would leave an edit in the other form of a field.
func setRule(live *armnetwork.SecurityRule, rule model.SecurityRule) {
	p := filled(&live.Properties)
	if ptr.Deref(p.Description, "") != rule.Description {
		p.Description = &rule.Description
	}
	p.Priority = &rule.Priority
	p.Direction = new(armnetwork.SecurityRuleDirection(rule.Direction))
	p.Access = new(armnetwork.SecurityRuleAccess(rule.Action))
	p.Protocol = new(armnetwork.SecurityRuleProtocol(rule.Protocol))
	setEither(&p.SourceAddressPrefix, &p.SourceAddressPrefixes, rule.Sources)
	setEither(&p.SourcePortRange, &p.SourcePortRanges, rule.SourcePorts)
	setEither(&p.DestinationAddressPrefix, &p.DestinationAddressPrefixes, rule.Destinations)
	setEither(&p.DestinationPortRange, &p.DestinationPortRanges, rule.DestinationPorts)
	if len(p.SourceApplicationSecurityGroups)+len(p.DestinationApplicationSecurityGroups) > 0 {
		p.SourceApplicationSecurityGroups, p.DestinationApplicationSecurityGroups = nil, nil
	}
}

// setEither sets a field that has a singular and a plural form, unless it has the values in either.
func setEither(one **string, many *[]*string, values []string) {
	has := slices.DeleteFunc(append(azure.Strings(*many), ptr.Deref(*one, "")), func(s string) bool { return s == "" })
	switch {
	case slices.EqualFunc(slices.Sorted(slices.Values(has)), slices.Sorted(slices.Values(values)), strings.EqualFold):
	case len(values) == 1:
		*one, *many = new(values[0]), []*string{}
	default:
		*one, *many = nil, to.SliceOfPtrs(values...)
	}
}
