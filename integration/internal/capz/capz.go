// Package capz builds a cluster in the simulator as Cluster API and its Azure provider do, and returns the objects that
// `clusterctl move --to-directory` writes for it. Their controllers cannot run against the simulator, so this package takes their
// steps itself. Requests to Azure come from the provider's own spec types, except those that go through Azure Service Operator.
// It shares no code with the operator.
package capz

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/resourceskus"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// Options choose the template, and fill in its variables.
type Options struct {
	// Name defaults to demo, Version to v1.36.3, and Location to westeurope. northcentralus has no zones.
	Name, Version, Location string
	// Masters defaults to 1. Without Workers there is no MachineDeployment, and without PoolWorkers no MachinePool.
	Masters, Workers, PoolWorkers int
	// Private takes the template "private" in place of the default one.
	Private bool
	// ServicePrincipal gives the masters no managed identity. The AzureClusterIdentity's client secret is then in azure.json.
	ServicePrincipal bool
	// Edit, if set, changes the manifests before upstream sees them.
	Edit func(*Manifests)
}

// Cluster is a cluster that upstream has built, and whose nodes are Ready.
type Cluster struct {
	// Manifests are the user's objects, with all that upstream has filled in.
	Manifests
	// Objects are what clusterctl writes, owners first.
	Objects []*unstructured.Unstructured
	// Masters and Workers are the names of VMs, oldest first, which their Machines and nodes have too.
	Masters, Workers []string
	// Workload is a client of the cluster, with upstream's kubeconfig.
	Workload client.Client

	w            *world.World
	t            *testing.T
	name         string
	skus         *resourceskus.Cache
	zones        []string
	certificates secret.Certificates
	machineSet   *clusterv1.MachineSet
	stored       []storedObject
	// synced holds the requests that Azure Service Operator repeats.
	synced []func()
}

// Build makes the cluster in the world's subscription, as another principal than the operator. As upstream does,
// it uses a resource group, a VNet and subnets that already exist. It creates nothing in the management cluster
// but the client secret of a service principal, which clusterctl does not move.
func Build(w *world.World, options Options) *Cluster {
	w.T.Helper()
	c := &Cluster{w: w, t: w.T, name: cmp.Or(options.Name, "demo")}
	c.generate(options)
	c.applyDefaults()
	c.prepareIdentities()
	c.readSKUs()

	c.makeInfrastructure()
	c.makeControlPlane()
	if c.MachineDeployment != nil {
		c.makeDeployment()
	}
	if c.MachinePool != nil {
		c.makePool()
	}

	c.Cluster.Spec.Paused = new(true)
	c.Objects = c.export()
	return c
}

// WorkloadIdentity is an option of a world. It lets the operator sign in with the template's AzureClusterIdentity.
func WorkloadIdentity(w *world.World) {
	w.Flags.Service.Azure.FederatedTokenFile = filepath.Join(w.T.TempDir(), "token")
	require.NoError(w.T, os.WriteFile(w.Flags.Service.Azure.FederatedTokenFile, []byte(w.Sim.Operator().FederatedToken), 0o600))
}

// VM returns the resource ID of one of the cluster's VMs.
func (c *Cluster) VM(name string) string { return c.compute("virtualMachines/" + name) }

// Object returns the one of Objects that has the kind and the name.
func (c *Cluster) Object(kind, name string) *unstructured.Unstructured {
	c.t.Helper()
	i := slices.IndexFunc(c.Objects, func(obj *unstructured.Unstructured) bool { return obj.GetKind() == kind && obj.GetName() == name })
	require.GreaterOrEqual(c.t, i, 0, "there is no %s %s", kind, name)
	return c.Objects[i]
}

// WriteDirectory writes Objects as clusterctl does: each in a file of its own, as JSON, in spite of the extension.
func (c *Cluster) WriteDirectory(dir string) {
	c.t.Helper()
	for _, obj := range c.Objects {
		content, err := obj.MarshalJSON()
		require.NoError(c.t, err)
		require.NoError(c.t, os.WriteFile(filepath.Join(dir, obj.GetKind()+"_"+obj.GetNamespace()+"_"+obj.GetName()+".yaml"), content, 0o600))
	}
}

// AddWorker acts as an upstream that still runs, and scales the MachineDeployment up. It returns the name of the VM, which Objects do not know.
func (c *Cluster) AddWorker() string {
	c.t.Helper()
	require.NotNil(c.t, c.machineSet, "the cluster has no MachineDeployment")
	machine := c.makeWorker()
	c.awaitMachine(machine)
	return machine.Name
}

// Reapply acts as an Azure Service Operator that still runs. Its periodic sync writes the resource group, the VNet,
// the subnets, the NAT gateway and the Bastion host again, which drops the tags that others have added.
func (c *Cluster) Reapply() {
	c.t.Helper()
	for _, put := range c.synced {
		put()
	}
}
