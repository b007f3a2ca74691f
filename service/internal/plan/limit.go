package plan

import (
	"fmt"

	"github.com/giantswarm/microerror"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
)

// The most that one plan takes, unless the request has NoLimit. docs/plan.md says what so many cost.
const (
	MaxClusters = 2500
	MaxObjects  = 50000
)

// checkInput refuses too many manifests before any is looked at.
func (r Request) checkInput() error {
	const remedy = "plan a part of it at a time, such as one folder or the files that have changed (with --prune, select that part's live objects with -l or -n), or give --no-limit"
	var clusters int
	for _, m := range r.Manifests {
		if m.GetKind() == model.KindCluster {
			clusters++
		}
	}
	switch {
	case r.NoLimit:
	case clusters > MaxClusters:
		return microerror.Mask(fmt.Errorf("the input has %d clusters, and a plan takes at most %d: %s", clusters, MaxClusters, remedy))
	case len(r.Manifests) > MaxObjects:
		return microerror.Mask(fmt.Errorf("the input has %d objects, and a plan takes at most %d: %s", len(r.Manifests), MaxObjects, remedy))
	}
	return nil
}

// checkAffected refuses too many clusters before any is reconciled. A class, an identity or pruning can reach more than the input has.
func (r Request) checkAffected(affected map[memory.Key]bool) error {
	var clusters int
	for key := range affected {
		if key.Kind == model.KindCluster {
			clusters++
		}
	}
	if clusters > MaxClusters && !r.NoLimit {
		return microerror.Mask(fmt.Errorf("the input affects %d clusters, and a plan takes at most %d: plan a part of it at a time, or give --no-limit", clusters, MaxClusters))
	}
	return nil
}
