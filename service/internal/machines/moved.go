package machines

import (
	"github.com/azure-operator/azure-operator/service/internal/connectivity"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// These have moved to the packages connectivity and vm.
var (
	Attach         = connectivity.Attach
	ReadAttachment = connectivity.ReadAttachment
	LinksOf        = connectivity.LinksOf
	MastersEgress  = connectivity.MastersEgress
	ClusterEgress  = connectivity.ClusterEgress
	Cluster        = vm.BootstrapCluster
	CheckZones     = vm.CheckZones
)
