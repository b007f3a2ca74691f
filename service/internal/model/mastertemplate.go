package model

import (
	"encoding/json"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// MasterTemplateAnnotation is on an AzureMachine that was made from a KubeadmControlPlane, and holds
// its MasterTemplate. It is written with the spec, so that one edit is one roll.
const MasterTemplateAnnotation = Prefix + "machine-template"

// defaultMasterDrain is how long a disruption budget can hold up a master.
const defaultMasterDrain = 10 * time.Minute

// MasterTemplate is what a KubeadmControlPlane and its template ask for, and an AzureMachine has no field for.
type MasterTemplate struct {
	ObjectMeta   clusterv1.ObjectMeta     `json:"metadata,omitzero"`
	Taints       []clusterv1.MachineTaint `json:"taints,omitempty"`
	DrainSeconds *int32                   `json:"nodeDrainTimeoutSeconds,omitempty"`
	// RolloutAfter is when the VMs that are older become outdated.
	RolloutAfter time.Time `json:"rolloutAfter,omitzero"`
	// NoSurge is a maxSurge of 0.
	NoSurge bool `json:"noSurge,omitempty"`
	// SkipCoreDNS and SkipKubeProxy leave those add-ons' images to the user.
	SkipCoreDNS   bool `json:"skipCoreDNS,omitempty"`
	SkipKubeProxy bool `json:"skipKubeProxy,omitempty"`
}

// Metadata returns what the masters' Machines get.
func (t MasterTemplate) Metadata() Metadata { return MetadataOf(t.Taints, t.ObjectMeta) }

// DrainTimeout returns how long a drain may take. Zero means for ever.
func (t MasterTemplate) DrainTimeout() time.Duration {
	if t.DrainSeconds == nil {
		return defaultMasterDrain
	}
	return time.Duration(*t.DrainSeconds) * time.Second
}

// addMetadata adds the keys that t does not have.
func (t *MasterTemplate) addMetadata(further clusterv1.ObjectMeta) {
	merged := t.Metadata().Over(further)
	t.ObjectMeta = clusterv1.ObjectMeta{}
	if len(merged.Labels)+len(merged.Annotations) > 0 {
		t.ObjectMeta = clusterv1.ObjectMeta{Labels: merged.Labels, Annotations: merged.Annotations}
	}
}

// encode returns "" if nothing is set.
func (t MasterTemplate) encode() string {
	text, _ := json.Marshal(t) //nolint:errchkjson // It was decoded from JSON.
	return strings.TrimPrefix(string(text), "{}")
}

// mastersMetadata refuses the label by which a master is known to have joined etcd.
func (p *validator) mastersMetadata(path *field.Path, template clusterv1.ObjectMeta) clusterv1.ObjectMeta {
	const role = clusterv1.NodeRoleLabelPrefix + "/control-plane"
	if _, set := template.Labels[role]; set {
		p.add(path.Child("labels").Key(role), "kubeadm sets this label once a master has joined: select masters by it without writing it here, or write a label of your own")
	}
	return p.metadata(path, template)
}
