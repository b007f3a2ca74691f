package lifecycle_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func TestBadInfrastructureIsNamedAndRecoversOnceMended(t *testing.T) {
	type spec = infrav1.AzureClusterSpec
	for name, c := range map[string]struct {
		spoil          func(*spec)
		reason, naming string
	}{
		"unknown region":       {func(s *spec) { s.Location = "westeuropa" }, "UnknownLocation", "spec.location"},
		"unknown subscription": {func(s *spec) { s.SubscriptionID = "00000000-0000-0000-0000-000000000001" }, "SubscriptionNotFound", "spec.subscriptionID"},
		"malformed range": {
			func(s *spec) { s.NetworkSpec.Vnet.CIDRBlocks = []string{"10.0.0/16"} }, "InvalidSpec", "spec.networkSpec.vnet.cidrBlocks[0]",
		},
		"an ID that the names do not lead to": {
			func(s *spec) { s.NetworkSpec.Vnet.ID = "mine" }, "InvalidSpec", "spec.networkSpec.vnet.id: this differs from",
		},
		"unsupported field": {
			func(s *spec) {
				s.CloudProviderConfigOverrides = &infrav1.CloudProviderConfigOverrides{BackOffs: infrav1.BackOffConfig{CloudProviderBackoff: true}}
			}, "InvalidSpec", "cloudProviderBackoff: this field is not supported",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t)
			m := w.Example("demo")
			c.spoil(&m.AzureCluster.Spec)
			w.Create(m.Cluster, m.AzureCluster)
			assert.Contains(t, w.AwaitStalled(m.AzureCluster, c.reason), c.naming)
			assert.Contains(t, w.AwaitStalled(m.Cluster, c.reason), c.naming)
			assert.Empty(t, w.AzureWrites())

			w.Edit(m.AzureCluster, func() { m.AzureCluster.Spec = w.Example("demo").AzureCluster.Spec })
			w.AwaitReady(m.AzureCluster)
		})
	}
}

func TestWrongCredentialsAreNamed(t *testing.T) {
	w := world.New(t, func(w *world.World) { w.Flags.Service.Azure.ClientSecret = "not-the-secret" })
	m := w.Example("demo")
	w.Create(m.Cluster, m.AzureCluster)
	assert.Contains(t, w.AwaitStalled(m.AzureCluster, "InvalidCredentials"), "AADSTS7000215")

	w.Flags.Service.Azure.ClientSecret, w.Flags.Service.Azure.Namespaces = w.Sim.Operator().ClientSecret, []string{"another"}
	w.Restart()
	assert.Contains(t, w.AwaitStalled(m.AzureCluster, "NamespaceNotAllowed"), "--service.azure.namespaces")
	assert.Empty(t, w.Requests())

	w.Delete(m.Cluster)
	w.AwaitGone(m.Cluster, m.AzureCluster)
}

func TestAClusterCannotMove(t *testing.T) {
	w := world.New(t)
	m := w.Example("demo")
	w.Create(m.Cluster, m.AzureCluster)
	w.AwaitReady(m.AzureCluster)
	writes, spec := w.AzureWrites(), m.AzureCluster.Spec

	for field, move := range map[string]func(){
		"spec.location":       func() { m.AzureCluster.Spec.Location = "northeurope" },
		"spec.resourceGroup":  func() { m.AzureCluster.Spec.ResourceGroup = "elsewhere" },
		"spec.subscriptionID": func() { m.AzureCluster.Spec.SubscriptionID = w.Sim.SubscriptionID() },
	} {
		w.Edit(m.AzureCluster, move)
		assert.Contains(t, w.AwaitStalled(m.AzureCluster, "ImmutableField"), field)
		w.Edit(m.AzureCluster, func() { m.AzureCluster.Spec = spec })
		w.AwaitReady(m.AzureCluster)
	}
	assert.Equal(t, writes, w.AzureWrites())
}

func TestBadMachinesAreNamedAndRecoverOnceMended(t *testing.T) {
	w := world.New(t)
	m := w.Example("demo")
	world.SetAnnotation(m.AzureMachine, "kubernetes-version", "1.34")
	m.AzureMachine.Spec.VMSize = "Standard_D4s_v55"
	m.AzureMachinePool.Spec.Template.VMSize = "Standard_Huge"
	w.Sim.SetCoreQuota(w.Subscription, 2)
	w.Create(m.All()...)

	assert.Contains(t, w.AwaitStalled(m.AzureMachine, "InvalidSpec"), "kubernetes-version")
	assert.Contains(t, w.AwaitStalled(m.AzureMachinePool, "UnknownVMSize"), "spec.template.vmSize")
	w.Annotate(m.AzureMachine, "kubernetes-version", "1.36.3")
	assert.Contains(t, w.AwaitStalled(m.AzureMachine, "UnknownVMSize"), "spec.vmSize")
	w.Edit(m.AzureMachine, func() { m.AzureMachine.Spec.VMSize = "standard_d4s_v5" })
	w.Edit(m.AzureMachinePool, func() { m.AzureMachinePool.Spec.Template.VMSize = "Standard_D4s_v5" })
	assert.Contains(t, w.AwaitStalled(m.AzureMachine, "QuotaExceeded"), "request more quota")

	w.Sim.SetCoreQuota(w.Subscription, 8)
	w.AwaitStalled(m.AzureMachinePool, "QuotaExceeded")
	// However many reconciles come, a refused write is sent once a resync at most.
	attempts := func() int {
		return len(slices.DeleteFunc(w.AzureWrites(), func(s string) bool { return !strings.HasSuffix(s, "ScaleSets/demo-workers") }))
	}
	before := attempts()
	for _, n := range strings.Fields("1 2 3 4 5 6 7 8 9") {
		w.Annotate(m.AzureMachinePool, "nudge", n)
	}
	w.AwaitReads(2, "ScaleSets/demo-workers")
	assert.LessOrEqual(t, attempts()-before, 3)

	w.Sim.SetCoreQuota(w.Subscription, 12)
	w.AwaitReady(m.Cluster)
}

func TestUsersBringTheirOwnPodNetworkAndBootstrapData(t *testing.T) {
	w := world.New(t)
	m := w.Example("demo")
	world.SetAnnotation(m.Cluster, "install-pod-network", "False")
	m.MachinePool.Spec.Template.Spec.Bootstrap.DataSecretName = new("own-bootstrap")
	m.MachinePool.Spec.Replicas = new(int32(1))
	w.Create(m.All()...)

	w.Await(func() error {
		message := w.AwaitCondition(m.AzureMachine, "Ready", "WaitForMastersToBecomeReady")
		return world.Unless(message == "demo-master-0 waits for a pod network", "%s", message)
	})
	assert.Contains(t, w.AwaitCondition(m.AzureMachinePool, "Ready", "WaitingForSecret"), "own-bootstrap")

	w.Create(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "own-bootstrap"},
		StringData: map[string]string{"value": "#!/bin/sh\necho brought from home\n"},
	})
	w.Await(func() error {
		console := w.Sim.Console(w.Compute("demo", "virtualMachineScaleSets/demo-workers/virtualMachines/0"))
		return world.Unless(strings.Contains(console, "brought from home"), "the console shows %q", console)
	})
	w.Annotate(m.Cluster, "install-pod-network", "")
	w.AwaitReady(m.AzureMachine)
}
