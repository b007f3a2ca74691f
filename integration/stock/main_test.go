// Package stock_test runs templates of Cluster API Provider Azure as their users would.
package stock_test

import (
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/stocktest"
)

func TestMain(m *testing.M) { world.Main(m, world.Light) }

// cluster is a template with its variables filled in, and handles on the objects of the machinepool template.
type cluster struct {
	*world.World
	file []*unstructured.Unstructured

	cluster      *clusterv1.Cluster
	infra        *infrav1.AzureCluster
	controlPlane *controlplanev1.KubeadmControlPlane
	template     *infrav1.AzureMachineTemplate
	masters      *infrav1.AzureMachine
	pool         *clusterv1.MachinePool
	poolInfra    *expv1.AzureMachinePool
	config       *bootstrapv1.KubeadmConfig
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

// newCluster returns the machinepool template with one worker.
func newCluster(t *testing.T, options ...func(*world.World)) *cluster {
	t.Helper()
	return fromTemplate(t, "cluster-template-machinepool.yaml", map[string]string{"WORKER_MACHINE_COUNT": "1"}, options...)
}

// outsideTemplatesRanges is for every test here: some templates write 10.0.0.0/8, which would give the other clusters warnings.
func outsideTemplatesRanges(w *world.World) {
	w.Flags.Service.IPAM.CIDR = netip.MustParsePrefix("172.16.0.0/12")
}

func fromTemplate(t *testing.T, template string, overrides map[string]string, options ...func(*world.World)) *cluster {
	t.Helper()
	w := world.New(t, append(options, outsideTemplatesRanges, world.WithWebhooks, func(w *world.World) {
		// The template's identity is a workload identity.
		w.Flags.Service.Azure.FederatedTokenFile = filepath.Join(t.TempDir(), "token")
		require.NoError(t, os.WriteFile(w.Flags.Service.Azure.FederatedTokenFile, []byte(w.Sim.Operator().FederatedToken), 0o600))
	})...)
	variables := stocktest.Variables(w.Subscription, w.Sim.TenantID(), w.Sim.Operator().ClientID)
	maps.Copy(variables, overrides)
	return &cluster{
		World: w, file: stocktest.Generate(t, stocktest.Templates(t, template)[0], w.Namespace, variables),
		cluster:      &clusterv1.Cluster{ObjectMeta: named("demo")},
		infra:        &infrav1.AzureCluster{ObjectMeta: named("demo")},
		controlPlane: &controlplanev1.KubeadmControlPlane{ObjectMeta: named("demo-control-plane")},
		template:     &infrav1.AzureMachineTemplate{ObjectMeta: named("demo-control-plane")},
		masters:      &infrav1.AzureMachine{ObjectMeta: named("demo-master-0")},
		pool:         &clusterv1.MachinePool{ObjectMeta: named("demo-mp-0")},
		poolInfra:    &expv1.AzureMachinePool{ObjectMeta: named("demo-mp-0")},
		config:       &bootstrapv1.KubeadmConfig{ObjectMeta: named("demo-mp-0")},
	}
}

func (c *cluster) all() []client.Object {
	return []client.Object{c.cluster, c.infra, c.controlPlane, c.template, c.masters, c.pool, c.poolInfra, c.config}
}

// documents returns copies of the file's objects of those kinds, or of all.
func (c *cluster) documents(kinds ...string) (objects []client.Object) {
	for _, obj := range c.file {
		if len(kinds) == 0 || slices.Contains(kinds, obj.GetKind()) {
			objects = append(objects, obj.DeepCopy())
		}
	}
	return objects
}

// makeIdentity makes what the provider's manual asks for first: the identity that the template gives the masters.
func (c *cluster) makeIdentity() string {
	id, subscription := c.Group("capz-ci")+"/providers/Microsoft.ManagedIdentity/userAssignedIdentities/cloud-provider-user-identity", "/subscriptions/"+c.Subscription
	world.Put(c.World, c.Group("capz-ci"), armresources.ResourceGroup{Location: new("westeurope")})
	world.Put(c.World, id, armmsi.Identity{Location: new("westeurope")})
	world.Put(c.World, subscription+"/providers/Microsoft.Authorization/roleAssignments/"+uuid.NewString(), armauthorization.RoleAssignment{
		Properties: &armauthorization.RoleAssignmentProperties{
			PrincipalID: world.Get[armmsi.Identity](c.World, id).Properties.PrincipalID, PrincipalType: new(armauthorization.PrincipalTypeServicePrincipal),
			RoleDefinitionID: new(subscription + "/providers/Microsoft.Authorization/roleDefinitions/b24988ac-6180-42a0-ab88-20f7382dd24c"),
		},
	})
	return id
}

func (c *cluster) master(name string) string { return c.Compute("demo", "virtualMachines/"+name) }

// count returns how many of the operator's writes to Azure so far had the method and the end of the path.
func (c *cluster) count(method, suffix string) int {
	return len(slices.DeleteFunc(c.AzureWrites(), func(w string) bool { return !strings.HasPrefix(w, method) || !strings.HasSuffix(w, suffix) }))
}
