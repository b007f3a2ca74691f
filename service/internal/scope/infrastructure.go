package scope

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Infrastructure is the scope of an AzureCluster.
type Infrastructure struct {
	Base
	AzureCluster *infrav1.AzureCluster
	Cluster      model.Cluster
	// Adopt says that the Cluster asks for what upstream built to be taken over.
	Adopt bool
	// Pools names the cluster's node groups. A listed subnet with one of
	// these names is that pool's to allocate, make and delete.
	Pools []string

	Group Exists
	// Network is the cluster's, with all its ranges allocated.
	Network chain.Value[model.Network]
	// OwnVNet says, before the VNet exists, that it is known to be the cluster's own.
	OwnVNet bool

	// Zones are the region's availability zones, if it has any.
	Zones chain.Value[[]string]
	// VNet is as Azure had it, subnets included, before the reconcile wrote to any of them.
	VNet chain.Value[*armnetwork.VirtualNetwork]

	SecurityGroups, RouteTables, NATGateways, Subnets, LoadBalancer, Outbound Exists
	// PrivateIP is the address of an internal load balancer.
	PrivateIP chain.Value[string]
}
