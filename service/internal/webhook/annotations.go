package webhook

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// maxTypos is how many letters of an annotation's name may be wrong for it to count as a misspelling.
const maxTypos = 2

// userAnnotations are those that people type.
var userAnnotations = []string{
	model.DeletionPolicyAnnotation, model.WindowAnnotation, model.CloudProviderAnnotation, model.PodNetworkAnnotation, model.DiskDriverAnnotation,
	model.ForeignResourcesAnnotation, model.VNetPrefixAnnotation, model.SubnetPrefixAnnotation, model.OutboundAnnotation, model.DefaultRouteAnnotation,
	model.VersionAnnotation, model.ReplicasAnnotation, model.MaxSurgeAnnotation, model.ConfirmAnnotation, model.PauseAfterRestoreAnnotation, model.RestoreAnnotation,
	model.RepairAnnotation, model.JoinTimeoutAnnotation, model.NotReadyTimeoutAnnotation, model.MaxUnhealthyAnnotation,
	model.BackupScheduleAnnotation, model.BackupKeepAnnotation, model.BackupGroupAnnotation, model.RestoreRequestAnnotation, model.RotateAfterAnnotation,
	model.HibernateAnnotation, model.HibernationWindowAnnotation, model.RunUntilAnnotation, model.SkipRolloutAnnotation, model.ApproveRolloutAnnotation,
	model.AdoptAnnotation, azure.SharedWithAnnotation,
}

// ineffectiveAnnotations warns of new annotations that do not do what their writer must expect. They are not
// refused: a later release may know the name, and tools put one annotation on every object of a file.
func ineffectiveAnnotations(before, obj *unstructured.Unstructured) (warnings []string) {
	hasPolicy := obj.GetKind() == model.KindCluster || obj.GroupVersionKind().Group == azurev1.GroupVersion.Group
	known := before.GetAnnotations()
	for _, key := range slices.Sorted(maps.Keys(obj.GetAnnotations())) {
		if _, old := known[key]; old {
			continue
		}
		if meant := misspelt(key); meant != "" {
			warnings = append(warnings, fmt.Sprintf("%s has no effect: did you mean %s?", annotation(key), meant))
		} else if key == model.DeletionPolicyAnnotation && !hasPolicy && !model.ExplicitDelete(obj) {
			warnings = append(warnings, fmt.Sprintf("%s has no effect on this %s: set it on the Cluster", annotation(key), obj.GetKind()))
		}
	}
	return warnings
}

// misspelt returns the annotation that key nearly is, if any.
func misspelt(key string) string {
	if slices.Contains(userAnnotations, key) {
		return ""
	}
	for _, meant := range userAnnotations {
		if levenshtein.ComputeDistance(strings.ToLower(key), meant) <= maxTypos {
			return meant
		}
	}
	return ""
}
