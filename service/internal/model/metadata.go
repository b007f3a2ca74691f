package model

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capilabels "sigs.k8s.io/cluster-api/util/labels"
)

// Metadata is what templates give to Machines, and through them to Nodes. It changes in place.
type Metadata struct {
	Labels, Annotations map[string]string
	Taints              []clusterv1.MachineTaint
}

// MetadataOf merges the metadata of a machine's templates. A later one wins.
func MetadataOf(taints []clusterv1.MachineTaint, templates ...clusterv1.ObjectMeta) Metadata {
	m := Metadata{Labels: map[string]string{}, Annotations: map[string]string{}, Taints: taints}
	for _, template := range templates {
		maps.Copy(m.Labels, template.Labels)
		maps.Copy(m.Annotations, template.Annotations)
	}
	return m
}

// Over returns m, with the labels and annotations of a further template where it has none of those keys.
func (m Metadata) Over(template clusterv1.ObjectMeta) Metadata {
	return MetadataOf(m.Taints, template, clusterv1.ObjectMeta{Labels: m.Labels, Annotations: m.Annotations})
}

// NodeLabels returns the labels that reach Nodes, by Cluster API's rules.
func (m Metadata) NodeLabels() map[string]string { return capilabels.GetManagedLabels(m.Labels) }

// NodeTaints returns the taints as a Node has them.
func (m Metadata) NodeTaints() (taints []corev1.Taint) {
	for _, t := range m.Taints {
		taints = append(taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect})
	}
	return taints
}

// metadata checks a template's, which no schema does.
func (p *validator) metadata(path *field.Path, template clusterv1.ObjectMeta) clusterv1.ObjectMeta {
	invalid := template.Validate(path)
	slices.SortFunc(invalid, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	for _, e := range invalid {
		p.add(field.NewPath(e.Field), "%s", e.ErrorBody())
	}
	return template
}

// taints refuses those that Kubernetes and Cluster API set themselves, as upstream does.
func (p *validator) taints(path *field.Path, taints []clusterv1.MachineTaint) []clusterv1.MachineTaint {
	for i, taint := range taints {
		domain, _, _ := strings.Cut(taint.Key, "/")
		reserved := slices.Contains([]string{"node.kubernetes.io", "node.cloudprovider.kubernetes.io", clusterv1.ManagedNodeLabelDomain}, domain)
		if reserved && taint.Key != corev1.TaintNodeOutOfService {
			p.add(path.Index(i).Child("key"), "the taints of %s are not set by users: choose another key", domain)
		}
	}
	return taints
}
