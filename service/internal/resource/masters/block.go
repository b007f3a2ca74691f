package masters

import (
	"context"
	"slices"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// The rules that close the API, in the order of their priorities, which are ahead of any that a user can have.
var ruleNames = [...]string{"azure-operator-allow-masters", "azure-operator-allow-probes", "azure-operator-block-api"}

const firstPriority = 100

func (r *run) ruleIDs() (ids []model.ID) {
	for _, name := range ruleNames {
		ids = append(ids, r.Cluster.Network.ControlPlaneSecurityGroup.ID.Child("securityRules", name))
	}
	return ids
}

func isSecurityRule(id model.ID) bool { return id.In("securityRules") }

// block keeps all but the masters from the API until it is proven: a kubelet
// that met an empty etcd would kill its pods.
func block(ctx context.Context, r *run) (state, error) {
	egress, err := machines.MastersEgress(ctx, r.Azure, r.Cluster)
	if err != nil {
		return "", err
	}
	masters := []*string{new(r.Cluster.Network.ControlPlane.Range.String())}
	for _, address := range egress {
		masters = append(masters, new(address.String()))
	}
	allow, deny := new(armnetwork.SecurityRuleAccessAllow), new(armnetwork.SecurityRuleAccessDeny)
	rules := [len(ruleNames)]armnetwork.SecurityRulePropertiesFormat{
		{Access: allow, SourceAddressPrefixes: masters},
		{Access: allow, SourceAddressPrefix: new("AzureLoadBalancer")},
		{Access: deny, SourceAddressPrefix: new("*")},
	}

	ids := r.ruleIDs()
	if err := r.deps.OwnedIDs(r).Add(ctx, ids...); err != nil {
		return "", err
	}
	var errs []error
	for i, rule := range rules {
		rule.Priority, rule.Direction = new(firstPriority+int32(i)), new(armnetwork.SecurityRuleDirectionInbound)
		rule.Protocol, rule.SourcePortRange = new(armnetwork.SecurityRuleProtocolTCP), new("*")
		rule.DestinationAddressPrefix, rule.DestinationPortRange = new("*"), new(strconv.Itoa(model.APIPort))
		_, err := azure.Ensure(ctx, r.Azure, ids[i], azure.With(armnetwork.SecurityRule{Properties: &rule}))
		errs = append(errs, err)
	}
	return DeploymentUninitialized, chain.Join(errs...)
}

func unblock(ctx context.Context, r *run) (state, error) {
	return RestartKubeletOnWorkers, r.removeRules(ctx)
}

// removeRules deletes the rule that denies first, and the first rule last, which so tells whether any is left.
func (r *run) removeRules(ctx context.Context) error {
	ids, claims := r.ruleIDs(), r.deps.OwnedIDs(r)
	if !claims.Has(ids[0]) {
		if _, err := azure.Get[azure.Resource](ctx, r.Azure, ids[0]); err != nil {
			return azure.IgnoreNotFound(err)
		}
	}
	for _, id := range slices.Backward(ids) {
		if err := azure.Delete(ctx, r.Azure, id); err != nil {
			return err
		}
	}
	return claims.Drop(ctx, ids...)
}
