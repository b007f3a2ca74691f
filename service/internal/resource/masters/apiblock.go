package masters

import (
	"context"
	"slices"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/connectivity"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// The rules that close the API, in the order of their priorities, which are ahead of any that a user can have.
var ruleNames = [...]string{"azure-operator-allow-masters", "azure-operator-allow-probes", "azure-operator-block-api"}

const firstPriority = 100

// apiBlock closes and opens the API with security rules.
type apiBlock struct{ *common }

func (b apiBlock) ruleIDs() (ids []model.ID) {
	for _, name := range ruleNames {
		ids = append(ids, b.in.cluster.Network.ControlPlaneSecurityGroup.ID.Child("securityRules", name))
	}
	return ids
}

func isSecurityRule(id model.ID) bool { return id.In("securityRules") }

// block keeps all but the masters from the API until the restored data is verified: a kubelet
// that met an empty etcd would kill its pods.
func (b apiBlock) block(ctx context.Context) (stage, error) {
	egress, err := connectivity.MastersEgress(ctx, b.scope.Azure, b.in.cluster)
	if err != nil {
		return stay, err
	}
	masters := []*string{new(b.in.cluster.Network.ControlPlane.Range.String())}
	for _, address := range egress {
		masters = append(masters, new(address.String()))
	}
	allow, deny := new(armnetwork.SecurityRuleAccessAllow), new(armnetwork.SecurityRuleAccessDeny)
	rules := [len(ruleNames)]armnetwork.SecurityRulePropertiesFormat{
		{Access: allow, SourceAddressPrefixes: masters},
		{Access: allow, SourceAddressPrefix: new("AzureLoadBalancer")},
		{Access: deny, SourceAddressPrefix: new("*")},
	}

	ids := b.ruleIDs()
	if err := b.deps.OwnedIDs(b.scope).Add(ctx, ids...); err != nil {
		return stay, err
	}
	var errs []error
	for i, rule := range rules {
		rule.Priority, rule.Direction = new(firstPriority+int32(i)), new(armnetwork.SecurityRuleDirectionInbound)
		rule.Protocol, rule.SourcePortRange = new(armnetwork.SecurityRuleProtocolTCP), new("*")
		rule.DestinationAddressPrefix, rule.DestinationPortRange = new("*"), new(strconv.Itoa(model.APIPort))
		_, err := azure.Ensure(ctx, b.scope.Azure, ids[i], azure.With(armnetwork.SecurityRule{Properties: &rule}))
		errs = append(errs, err)
	}
	return DeploymentUninitialized, chain.Join(errs...)
}

func (b apiBlock) unblock(ctx context.Context) (stage, error) {
	return RestartKubeletOnWorkers, b.removeRules(ctx)
}

// removeRules deletes the rule that denies first, and the first rule last, which so tells whether any is left.
func (b apiBlock) removeRules(ctx context.Context) error {
	ids, owned := b.ruleIDs(), b.deps.OwnedIDs(b.scope)
	if !owned.Has(ids[0]) {
		if _, err := azure.Get[azure.Resource](ctx, b.scope.Azure, ids[0]); err != nil {
			return azure.IgnoreNotFound(err)
		}
	}
	for _, id := range slices.Backward(ids) {
		if err := azure.Delete(ctx, b.scope.Azure, id); err != nil {
			return err
		}
	}
	return owned.Drop(ctx, ids...)
}
