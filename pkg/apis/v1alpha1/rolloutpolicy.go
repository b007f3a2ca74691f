package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RolloutPolicy decides when the Clusters that it selects may begin to replace machines. It edits no manifest.
// It is Ready while no cluster replaces machines or waits to, and Stalled while it is halted.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Wave",type=string,JSONPath=".status.wave"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type RolloutPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RolloutPolicySpec `json:"spec"`
	// +optional
	Status RolloutPolicyStatus `json:"status,omitzero"`
}

// RolloutPolicySpec orders clusters.
type RolloutPolicySpec struct {
	// Waves go in order. A Cluster is in the first whose selector matches its labels.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",message="each wave needs a name of its own"
	// +listType=atomic
	Waves []Wave `json:"waves"`
}

// Wave is a set of clusters that get a change before those of the next.
type Wave struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// Selector matches Clusters of any namespace. An empty one matches all.
	Selector metav1.LabelSelector `json:"selector"`

	// MaxConcurrent is how many of the wave's clusters may replace machines at once.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=500
	MaxConcurrent int32 `json:"maxConcurrent,omitempty"`

	// Soak is how long all the wave's clusters must have been done and healthy before a later wave begins.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]{1,5}([.][0-9]+)?(h|m|s|ms)){1,4})$')",message="write hours, minutes or seconds, such as 48h or 1h30m"
	Soak metav1.Duration `json:"soak,omitzero"`
}

// RolloutPhase is what a wave, or a whole policy, is doing.
type RolloutPhase string

// The phases.
const (
	// RolloutIdle means that no cluster replaces machines or waits to.
	RolloutIdle RolloutPhase = "Idle"
	// RolloutWaiting means that clusters wait, and none replaces machines.
	RolloutWaiting RolloutPhase = "Waiting"
	// RolloutProgressing means that clusters replace machines.
	RolloutProgressing RolloutPhase = "Progressing"
	// RolloutSoaking means that a later wave waits for this one's soak to end.
	RolloutSoaking RolloutPhase = "Soaking"
	// RolloutHalted means that no further cluster begins, since one is not healthy or the policy is invalid.
	RolloutHalted RolloutPhase = "Halted"
)

// RolloutPolicyStatus is the progress of a rollout.
type RolloutPolicyStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Phase is that of the Wave.
	// +optional
	Phase RolloutPhase `json:"phase,omitempty"`

	// Wave names the first that is halted, or else progressing, or else soaking, or else waiting.
	// +optional
	Wave string `json:"wave,omitempty"`

	// Waves are in the order of the spec's.
	// +optional
	// +listType=atomic
	Waves []WaveStatus `json:"waves,omitempty"`

	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// WaveStatus is the progress of one wave.
type WaveStatus struct {
	Name  string       `json:"name"`
	Phase RolloutPhase `json:"phase"`

	// Message says what the wave waits for, and what the user can do.
	// +optional
	Message string `json:"message,omitempty"`

	// Clusters counts all of the wave's.
	Clusters int32 `json:"clusters"`

	// Waiting counts those with a change that they may not begin yet.
	// +optional
	Waiting int32 `json:"waiting,omitempty"`

	// Skipped counts those that an annotation leaves out.
	// +optional
	Skipped int32 `json:"skipped,omitempty"`

	// Admitted are the clusters that may replace machines now.
	// +optional
	// +listType=atomic
	Admitted []AdmittedCluster `json:"admitted,omitempty"`

	// HealthySince is when the soak began. It is absent unless all the wave's clusters are done and healthy.
	// +optional
	HealthySince metav1.Time `json:"healthySince,omitzero"`
}

// AdmittedCluster is a Cluster that may replace machines.
type AdmittedCluster struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`

	// Version is the newest version of Kubernetes that its masters may upgrade to. It is absent if they may not upgrade.
	// +optional
	Version string `json:"version,omitempty"`

	// WorkersVersion is the same for its workers.
	// +optional
	WorkersVersion string `json:"workersVersion,omitempty"`
}

// GetConditions returns the conditions.
func (p *RolloutPolicy) GetConditions() []metav1.Condition { return p.Status.Conditions }

// SetConditions replaces the conditions.
func (p *RolloutPolicy) SetConditions(conditions []metav1.Condition) {
	p.Status.Conditions = conditions
}

// RolloutPolicyList is a list of RolloutPolicies.
//
// +kubebuilder:object:root=true
type RolloutPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RolloutPolicy `json:"items"`
}
