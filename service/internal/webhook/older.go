package webhook

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The fields of v1beta1 that conversion drops, so that no controller could ever speak of them.
var (
	references = []string{
		"spec.infrastructureRef", "spec.controlPlaneRef", "spec.machineTemplate.infrastructureRef",
		"spec.template.spec.infrastructureRef", "spec.template.spec.bootstrap.configRef",
	}
	retired = []struct{ path, instead string }{
		{"clusterConfiguration.networking", "the Cluster's spec.clusterNetwork decides"},
		{"clusterConfiguration.kubernetesVersion", "the version of the control plane, the MachineDeployment or the MachinePool decides"},
		{"clusterConfiguration.clusterName", "the Cluster's name decides"},
		{"useExperimentalRetryJoin", "a failed join is always tried again"},
		{"progressDeadlineSeconds", "a rollout has no deadline, and the condition Ready says what it waits for"},
		{"revisionHistoryLimit", "a MachineSet is deleted once it is outdated and has no Machines"},
	}
)

// foreignReferences finds references to another namespace, which would silently come to mean this one.
func foreignReferences(obj *unstructured.Unstructured) (found field.ErrorList) {
	for _, ref := range references {
		path := ref + ".namespace"
		if namespace, _, _ := unstructured.NestedString(obj.Object, strings.Split(path, ".")...); namespace != "" && namespace != obj.GetNamespace() {
			found = append(found, problem(path, "a cluster's objects share one namespace: remove this field, and put that object into %s", obj.GetNamespace()))
		}
	}
	return found
}

func droppedFields(obj *unstructured.Unstructured) (warnings []string) {
	for _, parent := range []string{"spec.", "spec.kubeadmConfigSpec.", "spec.template.spec."} {
		for _, f := range retired {
			value, set, _ := unstructured.NestedFieldNoCopy(obj.Object, strings.Split(parent+f.path, ".")...)
			if fields, isObject := value.(map[string]any); set && (!isObject || len(fields) > 0) {
				warnings = append(warnings, parent+f.path+" has no effect: "+f.instead)
			}
		}
	}
	return warnings
}
