package model

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

var (
	machinePoolFields = []string{
		"clusterName", "replicas", "failureDomains", "providerIDList",
		"template.spec.clusterName", "template.spec.version", "template.spec.infrastructureRef",
		"template.spec.bootstrap.dataSecretName", "template.spec.bootstrap.configRef", "template.spec.deletion.nodeDrainTimeoutSeconds",
	}

	azureMachinePoolFields = append([]string{
		"location", "additionalTags", "identity", "userAssignedIdentities", "providerID", "providerIDList",
		"orchestrationMode", "platformFaultDomainCount", "strategy",
		"template.subnetName", "template.networkInterfaces", "template.spotVMOptions",
	}, machineFields("template.")...)
)

// Azure's limits for a scale set.
const (
	maxReplicas     = 1000
	maxFaultDomains = 5
)

// NodeGroup is what a MachinePool and its AzureMachinePool ask for.
type NodeGroup struct {
	Machine
	// Name is the AzureMachinePool's, and that of its scale set.
	Name      string
	Placement Placement
	Replicas  int
	// Autoscaled says that someone else sets the scale set's capacity, which Replicas only follows.
	Autoscaled bool
	Strategy
	Repair Repair
	// DrainTimeout is how long a node's pods can hold it. Zero means for ever.
	DrainTimeout time.Duration

	// Flexible pools are single VMs in a VMO. Others are a Uniform scale set.
	Flexible bool
	Zones    []string
	// FaultDomains is zero unless the manifest gives a count.
	FaultDomains int32

	Subnet Subnet
	// OwnSubnet says that the subnet is the pool's alone, and comes and goes with
	// it. Any other is one that the AzureCluster lists.
	OwnSubnet bool
	// SubnetBits is the prefix length that the user wants for it.
	SubnetBits int

	// BootstrapSecret names a Secret whose "value" replaces the operator's custom data.
	BootstrapSecret string
}

// NewPool reads a pool's two manifests. Its error is an *InvalidError.
func NewPool(c Cluster, pool *clusterv1.MachinePool, infra *expv1.AzureMachinePool) (NodeGroup, error) {
	var p validator
	spec, template := infra.Spec, specPath.Child("template")
	refuseUnsupported(&p, KindAzureMachinePool, &spec)
	p.networkInterface(template.Child("networkInterfaces"), &spec.Template)
	if location := NormalLocation(spec.Location); location != c.Location {
		p.add(specPath.Child("location"), "%q is not the cluster's region: write %s", spec.Location, c.Location)
	}

	m := NodeGroup{
		Machine: p.machine(template, spec.Template),
		Name:    p.name(field.NewPath("metadata", "name"), infra.Name, objectName),
	}
	m.Identities = p.identities(specPath, spec.Identity, spec.UserAssignedIdentities)
	m.Spot = p.spot(template.Child("spotVMOptions"), spec.Template.SpotVMOptions)
	inherited := Tags{}
	maps.Copy(inherited, c.Tags)
	p.in(KindMachinePool, pool.Name, func() {
		p.machinePool(&m, pool)
		maps.Copy(inherited, p.autoscalerTags(pool))
	})
	m.Tags = p.tags(specPath.Child("additionalTags"), inherited, spec.AdditionalTags)
	m.Strategy = p.strategy(specPath.Child("strategy", "rollingUpdate"), spec.Strategy.RollingUpdate, m.Replicas)
	m.Repair = p.repair(infra.Annotations, m.Replicas)
	m.Repair.UsersAddOns = c.AddOns.LeftToUser()
	p.layout(&m, spec)

	subnet := c.subnetOf(pool, infra)
	var listed bool
	m.Subnet, listed = c.Network.Subnet(subnet)
	m.OwnSubnet = subnet == m.Name
	m.SubnetBits = p.bits(infra.Annotations, SubnetPrefixAnnotation, c.Network.SubnetBits)
	switch {
	case m.Subnet.ID.Equal(c.Network.ControlPlane.ID):
		p.add(template.Child("subnetName"), "%s is the control plane's subnet: choose another", subnet)
	case !m.OwnSubnet && !listed:
		p.add(template.Child("subnetName"), "the AzureCluster does not list the subnet %q: add it to its spec.networkSpec.subnets, or remove this field", subnet)
	}
	m.Placement = c.on(infra, map[string]string{subnetField: subnet})
	return m, p.err()
}

func (p *validator) machinePool(m *NodeGroup, pool *clusterv1.MachinePool) {
	refuseUnsupported(p, KindMachinePool, &pool.Spec)
	spec, path := pool.Spec.Template.Spec, specPath.Child("template", "spec")
	m.Version = p.version(path.Child("version"), spec.Version)
	m.Zones = p.zones(specPath.Child("failureDomains"), pool.Spec.FailureDomains)
	m.BootstrapSecret = ptr.Deref(spec.Bootstrap.DataSecretName, "")
	switch ref := spec.Bootstrap.ConfigRef; {
	case ref.IsDefined() && KubeadmConfigOf(pool) == "":
		p.add(path.Child("bootstrap", "configRef"), "the kind %q is not supported here: name a %s", ref.Kind, KindKubeadmConfig)
	case ref.IsDefined() && m.BootstrapSecret != "":
		p.add(path.Child("bootstrap"), "set either configRef or dataSecretName")
	}
	m.Replicas = int(ptr.Deref(pool.Spec.Replicas, 1))
	if m.Replicas < 0 || m.Replicas > maxReplicas {
		p.add(specPath.Child("replicas"), "a pool has 0 to %d machines", maxReplicas)
	}
	m.Autoscaled = autoscaled(pool)
	m.DrainTimeout = time.Duration(ptr.Deref(spec.Deletion.NodeDrainTimeoutSeconds, 0)) * time.Second
	if spec.ClusterName != pool.Spec.ClusterName {
		p.add(path.Child("clusterName"), "%q differs from spec.clusterName: write %s", spec.ClusterName, pool.Spec.ClusterName)
	}
}

// networkInterface reads upstream's current form of two fields into its deprecated one.
func (p *validator) networkInterface(path *field.Path, t *expv1.AzureMachinePoolMachineTemplate) {
	if len(t.NetworkInterfaces) == 0 {
		return
	}
	nic := t.NetworkInterfaces[0]
	switch {
	case len(t.NetworkInterfaces) > 1:
		p.add(path, "only one interface is supported")
	case nic.PrivateIPConfigs > 1:
		p.add(path.Index(0).Child("privateIPConfigs"), "only one address is supported")
	case t.SubnetName != "" || t.AcceleratedNetworking != nil:
		p.add(path, "this list replaces subnetName and acceleratedNetworking beside it: move them into its entry")
	}
	t.SubnetName, t.AcceleratedNetworking = nic.SubnetName, nic.AcceleratedNetworking
}

// layout reads how the machines are spread.
func (p *validator) layout(m *NodeGroup, spec expv1.AzureMachinePoolSpec) {
	path := specPath.Child("orchestrationMode")
	m.Flexible = oneOf(p, path, string(spec.OrchestrationMode), infrav1.UniformOrchestrationMode, infrav1.FlexibleOrchestrationMode) ==
		infrav1.FlexibleOrchestrationMode
	if m.Flexible && m.Autoscaled {
		p.add(path, "an autoscaler cannot add to a Flexible pool: use Uniform, or remove the MachinePool's annotation %s", clusterv1.ReplicasManagedByAnnotation)
	}
	if spec.PlatformFaultDomainCount == nil {
		return
	}
	path, m.FaultDomains = specPath.Child("platformFaultDomainCount"), *spec.PlatformFaultDomainCount
	switch {
	case m.FaultDomains < 1 || m.FaultDomains > maxFaultDomains:
		p.add(path, "a scale set has 1 to %d fault domains", maxFaultDomains)
	case m.FaultDomains > 1 && len(m.Zones) > 0:
		p.add(path, "a pool with failureDomains has one fault domain: remove this field")
	}
}

// SupplyBootstrap makes the content of the pool's BootstrapSecret part of its Hash.
func (m *NodeGroup) SupplyBootstrap(data []byte) {
	m.Bootstrap = fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// ScaleSet returns the ID of the scale set of the named AzureMachinePool.
func (p Placement) ScaleSet(pool string) ID { return p.ID(ScaleSets, pool) }
