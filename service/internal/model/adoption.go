package model

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Annotations that the operator sets on the AzureCluster of a cluster that upstream built.
const (
	// AdoptionAnnotation holds the AdoptionPhase.
	AdoptionAnnotation = Prefix + "adoption"
	// FirstChangeAnnotation names the first object that needs more of Azure than tags.
	FirstChangeAnnotation = Prefix + "first-change"
)

// AdoptionPhase says how far a cluster that upstream built has been taken over. It is empty for any other.
type AdoptionPhase string

// The phases, in order.
const (
	// Tagging lasts until the network has the operator's tags.
	Tagging AdoptionPhase = "Tagging"
	// Unchanged says that Azure is as upstream left it, but for tags.
	Unchanged AdoptionPhase = "Unchanged"
	// Changing lasts until the network can take the operator's own machines.
	Changing AdoptionPhase = "Changing"
	Changed  AdoptionPhase = "Changed"
	// UpstreamActive stands in for any of them while upstream still writes to Azure.
	UpstreamActive AdoptionPhase = "UpstreamActive"
)

// AdoptionPhaseOf reads an AzureCluster's annotation.
func AdoptionPhaseOf(obj metav1.Object) AdoptionPhase {
	return AdoptionPhase(obj.GetAnnotations()[AdoptionAnnotation])
}

// The tags of what has a name of upstream's, from which nothing can be derived.
const (
	// AdoptedTag holds the resource's own name. A copy has another.
	AdoptedTag = TagPrefix + "adopted"
	// VMTag holds, on a NIC or a disk, the name of the VM for which it was made.
	VMTag = TagPrefix + "vm"
	// MasterTag holds the Name of the Master that a VM, a NIC or an etcd disk stands for.
	MasterTag = TagPrefix + "master"
)

// AvailabilitySets are where upstream puts VMs in a region without zones.
const AvailabilitySets Type = "Microsoft.Compute/availabilitySets"

// AdoptedMasterNIC returns the ID of the NIC that upstream gives a VM which has one.
func AdoptedMasterNIC(vm ID) ID { return vm.GroupID().Resource(NetworkInterfaces, vm.Name()+"-nic") }
