// Package machines forwards to the package connectivity.
package machines

import "github.com/azure-operator/azure-operator/service/internal/connectivity"

// These have moved to the package connectivity.
var (
	Attach        = connectivity.Attach
	LinksOf       = connectivity.LinksOf
	ClusterEgress = connectivity.ClusterEgress
)
