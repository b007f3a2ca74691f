package machine

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capiannotations "sigs.k8s.io/cluster-api/util/annotations"
	capilabels "sigs.k8s.io/cluster-api/util/labels"
)

// propagate gives a Node its Machine's labels, annotations and taints, by Cluster API's rules. As upstream
// does, it lists on the Node what it has set, so that only those go when they leave the Machine.
func propagate(m *clusterv1.Machine, node *corev1.Node) {
	earlier := func(annotation string) []string { return strings.Split(node.Annotations[annotation], ",") }
	_, initialized := node.Annotations[clusterv1.TaintsFromMachineAnnotation]

	var labels, annotations, taints []string
	node.Labels, labels = replaceKeys(node.Labels, earlier(clusterv1.LabelsFromMachineAnnotation), capilabels.GetManagedLabels(m.Labels))
	node.Annotations, annotations = replaceKeys(node.Annotations, earlier(clusterv1.AnnotationsFromMachineAnnotation), capiannotations.GetManagedAnnotations(m))
	node.Spec.Taints, taints = replaceTaints(node.Spec.Taints, earlier(clusterv1.TaintsFromMachineAnnotation), m.Spec.Taints, initialized)

	node.Annotations[clusterv1.LabelsFromMachineAnnotation] = strings.Join(labels, ",")
	node.Annotations[clusterv1.AnnotationsFromMachineAnnotation] = strings.Join(annotations, ",")
	node.Annotations[clusterv1.TaintsFromMachineAnnotation] = strings.Join(taints, ",")
}

// replaceTaints returns a Node's taints, and the keys of those that are kept in line with the Machine.
// One that propagates OnInitialization is set once, and is then for others to remove.
func replaceTaints(taints []corev1.Taint, earlier []string, wanted []clusterv1.MachineTaint, initialized bool) (result []corev1.Taint, kept []string) {
	for _, want := range wanted {
		taint := corev1.Taint{Key: want.Key, Value: want.Value, Effect: want.Effect}
		earlier = slices.DeleteFunc(earlier, func(key string) bool { return key == taintKey(taint) })
		if want.Propagation == clusterv1.MachineTaintPropagationAlways {
			kept = append(kept, taintKey(taint))
		} else if initialized {
			continue
		}
		if i := slices.IndexFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }); i >= 0 {
			taints[i].Value = taint.Value
		} else {
			taints = append(taints, taint)
		}
	}
	slices.Sort(kept)
	return slices.DeleteFunc(taints, func(t corev1.Taint) bool { return slices.Contains(earlier, taintKey(t)) }), kept
}

func taintKey(t corev1.Taint) string { return t.Key + ":" + string(t.Effect) }
