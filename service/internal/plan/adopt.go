package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// asAdopted returns the request's manifests in order, with those that `clusterctl move` wrote as they would be once adopted.
func (p *Planner) asAdopted(request Request) []Manifest {
	manifests := request.ordered()
	if !slices.ContainsFunc(manifests, isMovedCluster) {
		return manifests
	}
	var leftOut []string
	manifests = slices.DeleteFunc(manifests, func(m Manifest) bool {
		if onlyUpstreamHas(m) {
			leftOut = append(leftOut, m.GetKind())
		}
		return onlyUpstreamHas(m)
	})
	if len(leftOut) > 0 {
		kinds := slices.Compact(slices.Sorted(slices.Values(leftOut)))
		p.note(Remark{Reason: reason.NotPlanned, Message: "only upstream's controllers need these kinds, so leave their files out: " + strings.Join(kinds, ", ")})
	}
	for i, m := range manifests {
		m.Unstructured = m.DeepCopy()
		m.SetOwnerReferences(nil)
		m.SetUID("")
		m.SetResourceVersion("")
		m.SetManagedFields(nil)
		if paused, _, _ := unstructured.NestedBool(m.Object, "spec", "paused"); paused && isMovedCluster(m) {
			unstructured.RemoveNestedField(m.Object, "spec", "paused")
			annotations := m.GetAnnotations()
			if annotations == nil {
				annotations = map[string]string{}
			}
			annotations[model.AdoptAnnotation] = "true"
			m.SetAnnotations(annotations)
			p.note(Remark{
				Object: objectName(m.GetKind(), m.GetNamespace(), m.GetName()), Reason: reason.Adopting,
				Message: "it is paused, and the plan is for when it is not, and has the annotation " + model.AdoptAnnotation + "=true",
			})
		}
		manifests[i] = m
	}
	return manifests
}

func isMovedCluster(m Manifest) bool {
	return m.GetKind() == model.KindCluster && model.HasUpstreamFinalizer(m)
}

// onlyUpstreamHas is true for the objects of a pool's instances, and for those of Azure Service Operator v2.
func onlyUpstreamHas(m Manifest) bool {
	return m.GetKind() == "AzureMachinePoolMachine" || strings.HasSuffix(m.GroupVersionKind().Group, ".azure.com")
}
