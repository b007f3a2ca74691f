package model

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Azure's limits for a scale set.
const (
	maxReplicas     = 1000
	maxFaultDomains = 5
)

// groupTemplateFields are the supported paths that a MachinePool and a MachineDeployment have in common.
var groupTemplateFields = under("template.", []string{
	"metadata", "spec.clusterName", "spec.version", "spec.infrastructureRef", "spec.bootstrap.dataSecretName", "spec.bootstrap.configRef",
	"spec.deletion.nodeDrainTimeoutSeconds", "spec.deletion.nodeDeletionTimeoutSeconds", "spec.taints",
})

// NodeGroup is a group of like workers: what a MachinePool or a MachineDeployment asks for, with the objects that it refers to.
type NodeGroup struct {
	Machine

	// Name is that of the AzureMachinePool or the MachineDeployment. The names of Azure resources begin with it.
	Name      string
	Placement Placement
	Metadata  Metadata
	// InfrastructureRef names the object that describes the VMs.
	InfrastructureRef clusterv1.ContractVersionedObjectReference
	// SizeField and ZonesField say where the user writes those settings.
	SizeField, ZonesField string

	Replicas int
	// MaxReplicas is how far the cluster autoscaler may grow the group, or 0.
	MaxReplicas int
	// Autoscaled says that someone else sets the scale set's capacity, which Replicas only follows.
	Autoscaled bool
	Strategy
	Repair Repair
	// DrainTimeout is how long a node's pods can hold it. Zero means for ever.
	DrainTimeout time.Duration

	// Flexible groups are single VMs in a VMO. Others are a Uniform scale set.
	Flexible bool
	Zones    []string
	// FaultDomains is zero unless the manifest gives a count.
	FaultDomains int32

	Subnet Subnet
	// OwnSubnet says that the subnet is the group's alone, and comes and goes with
	// it. Any other is one that the AzureCluster lists.
	OwnSubnet bool
	// SubnetBits is the prefix length that the user wants for it.
	SubnetBits int

	// BootstrapSecret names a Secret whose "value" replaces the operator's custom data.
	BootstrapSecret string

	// Revisions come from the group's record, and not from its manifests.
	Revisions Revisions
}

// WhyOutdated completes the sentence "it is deleted because" for a machine with another hash than the group's.
func (m NodeGroup) WhyOutdated(hash string) string { return m.Revisions.WhyOutdated(hash, m.Machine) }

// groupTemplate reads the template of a MachinePool or a MachineDeployment. configKind is that of its bootstrap configuration.
func (p *validator) groupTemplate(m *NodeGroup, cluster string, template clusterv1.MachineTemplateSpec, configKind string) {
	spec, path := template.Spec, specPath.Child("template", "spec")
	m.Version, m.InfrastructureRef = p.version(path.Child("version"), spec.Version), spec.InfrastructureRef
	m.Metadata = MetadataOf(p.taints(path.Child("taints"), spec.Taints), p.metadata(specPath.Child("template", "metadata"), template.ObjectMeta))
	m.DrainTimeout = time.Duration(ptr.Deref(spec.Deletion.NodeDrainTimeoutSeconds, 0)) * time.Second
	m.BootstrapSecret = ptr.Deref(spec.Bootstrap.DataSecretName, "")
	p.nodeDeletionTimeout(path.Child("deletion"), spec.Deletion.NodeDeletionTimeoutSeconds)
	switch ref := spec.Bootstrap.ConfigRef; {
	case ref.IsDefined() && configOf(template, configKind) == "":
		p.add(path.Child("bootstrap", "configRef"), "the kind %q is not supported here: name a %s", ref.Kind, configKind)
	case ref.IsDefined() && m.BootstrapSecret == ref.Name: // Upstream fills in where it keeps what it has rendered.
		m.BootstrapSecret = ""
	case ref.IsDefined() && m.BootstrapSecret != "":
		p.add(path.Child("bootstrap"), "set either configRef or dataSecretName")
	}
	if spec.ClusterName != cluster {
		p.add(path.Child("clusterName"), "%q differs from spec.clusterName: write %s", spec.ClusterName, cluster)
	}
}

func configOf(template clusterv1.MachineTemplateSpec, kind string) string {
	if ref := template.Spec.Bootstrap.ConfigRef; ref.APIGroup == bootstrapv1.GroupVersion.Group && ref.Kind == kind {
		return ref.Name
	}
	return ""
}

func (p *validator) replicas(m *NodeGroup, replicas int32, annotations map[string]string) {
	if m.Replicas = int(replicas); m.Replicas < 0 || m.Replicas > maxReplicas {
		p.add(specPath.Child("replicas"), "a group has 0 to %d machines", maxReplicas)
	}
	m.MaxReplicas = autoscalerBound(annotations, clusterv1.AutoscalerMaxSizeAnnotation)
}

// autoscalerBound is 0 for a bound that is missing or not a number, which the autoscaler itself reports.
func autoscalerBound(annotations map[string]string, key string) int {
	n, _ := strconv.Atoi(strings.TrimSpace(annotations[key]))
	return min(max(n, 0), maxReplicas)
}

// SupplyBootstrap makes the content of the group's BootstrapSecret part of its Hash.
func (m *NodeGroup) SupplyBootstrap(data []byte) {
	m.Bootstrap = fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// SupplyKubeadm makes the group's kubeadm settings part of its Hash. An autoscaled
// set gets the tags that tell the cluster autoscaler what a first node would be like.
func (m *NodeGroup) SupplyKubeadm(k Kubeadm) {
	m.Bootstrap = k.Digest()
	if !m.Autoscaled {
		return
	}
	node, nodeLabels := k.Spec.JoinConfiguration.NodeRegistration, m.Metadata.NodeLabels()
	for _, arg := range node.KubeletExtraArgs {
		if arg.Name == "node-labels" {
			own, _ := labels.ConvertSelectorToLabelsMap(ptr.Deref(arg.Value, "")) // The kubelet refuses what this does.
			nodeLabels = labels.Merge(own, nodeLabels)
		}
	}
	m.Tags, _ = ScaleFromZeroTags(m.Tags, nodeLabels, append(m.Metadata.NodeTaints(), ptr.Deref(node.Taints, nil)...))
}

// ScaleSet returns the ID of the Uniform scale set of the named group.
func (p Placement) ScaleSet(group string) ID { return p.ID(ScaleSets, group) }
