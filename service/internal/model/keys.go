// Package model turns manifests into defaulted, validated plain values, and
// derives the names of things in Azure. It has no clients.
package model

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Prefix starts the names of the operator's labels, annotations and finalizers.
const Prefix = "azure-operator.dev/"

// Finalizer is the operator's only finalizer.
const Finalizer = Prefix + "finalizer"

// Annotations that users set.
const (
	VersionAnnotation       = Prefix + "kubernetes-version"
	ReplicasAnnotation      = Prefix + "replicas"
	CloudProviderAnnotation = Prefix + "install-cloud-provider"
	PodNetworkAnnotation    = Prefix + "install-pod-network"
	DiskDriverAnnotation    = Prefix + "install-disk-driver"
	// ForeignResourcesAnnotation says what becomes of a group of ours that holds others' resources.
	ForeignResourcesAnnotation = Prefix + "foreign-resources"
	VNetPrefixAnnotation       = Prefix + "vnet-prefix"
	SubnetPrefixAnnotation     = Prefix + "subnet-prefix"
)

// Annotations that the operator sets.
const (
	StageAnnotation     = Prefix + "stage"
	PlacementAnnotation = Prefix + "placement"
	// MastersAnnotation holds what the masters' state machine remembers beside its state.
	MastersAnnotation = Prefix + "masters"
	// ClusterUIDAnnotation holds the UID of the cluster's kube-system namespace, from
	// when its API first answered.
	ClusterUIDAnnotation = Prefix + "founded"
	// RunningVersionAnnotation holds the version of the masters' last finished creation or upgrade.
	RunningVersionAnnotation = Prefix + "running-version"
	// DeletionApprovedAnnotation holds the UID of the object that it is on, and says that
	// the object's owner was really deleted. A restored copy has another UID.
	DeletionApprovedAnnotation = Prefix + "deleted-with-owner"
)

// The kinds that the operator reconciles.
const (
	KindCluster          = "Cluster"
	KindMachinePool      = "MachinePool"
	KindAzureCluster     = "AzureCluster"
	KindAzureMachine     = "AzureMachine"
	KindAzureMachinePool = "AzureMachinePool"
)

// MastersSuffix follows a Cluster's name in that of its AzureMachine.
const MastersSuffix = "-master-0"

// JoinTokenSuffix follows the name of a group of workers in that of the Secret with its join token.
const JoinTokenSuffix = "-join-token"

// Records are the annotations in which the operator keeps what it knows of one object.
var Records = []string{
	PlacementAnnotation, StageAnnotation, MastersAnnotation, GateAnnotation, ClusterUIDAnnotation, RunningVersionAnnotation,
	HibernationAnnotation, RotationStepAnnotation,
}

// KindOf returns an object's kind, which typed clients leave out of the object itself.
func KindOf(obj metav1.Object) string { return reflect.TypeOf(obj).Elem().Name() }
