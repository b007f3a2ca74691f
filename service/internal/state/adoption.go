package state

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Adoption is zero unless the object is of a cluster that upstream built.
type Adoption struct {
	// Tagged says, of the masters or a group of workers, that the VMs which upstream made for them have their tags.
	Tagged bool `json:"tagged,omitempty"`

	// Masters names all that upstream made, for as long as the cluster lives: etcd may still count on one that is lost.
	// Leftovers names those of them that may still have something in Azure.
	Masters   []string `json:"masters,omitempty"`
	Leftovers []string `json:"leftovers,omitempty"`

	// Phase, and all that follows, is the AzureCluster's.
	Phase model.AdoptionPhase `json:"phase,omitempty"`
	// Resources are those that the AzureCluster took over.
	Resources []model.ID `json:"resources,omitempty"`
	// VMs are those that upstream's Machines named, and ScaleSets the names of its pools' sets.
	VMs       []AdoptedVM `json:"vms,omitempty"`
	ScaleSets []string    `json:"scaleSets,omitempty"`
	// Network is the hash of the network's spec, from when it was adopted.
	Network string `json:"network,omitempty"`

	// Evidence says what shows that upstream still writes to Azure, and TagsLost when the operator's tags were last found missing.
	Evidence string    `json:"evidence,omitempty"`
	TagsLost time.Time `json:"tagsLost,omitzero"`
}

// AdoptedVM is what upstream's Machine said of a VM.
type AdoptedVM struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Deployment names a worker's MachineDeployment. A master has an EtcdDisk instead.
	Deployment string   `json:"deployment,omitempty"`
	EtcdDisk   model.ID `json:"etcdDisk,omitempty"`
}

// IsEtcdDisk reports whether id is that of the etcd disk of one of upstream's masters.
func (a Adoption) IsEtcdDisk(id model.ID) bool {
	return id != "" && slices.ContainsFunc(a.VMs, func(vm AdoptedVM) bool { return vm.EtcdDisk.Equal(id) })
}

func (a Adoption) mirror(obj metav1.Object) {
	if a.Evidence != "" {
		a.Phase = model.UpstreamActive
	}
	model.Annotate(obj, model.AdoptionAnnotation, string(a.Phase))
}
