package stock_test

import (
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

// overdue is less than any repair waits for.
const overdue = 6 * time.Minute

func TestMachinesThatDoNotComeUpSayWhy(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t)
	c.makeIdentity()
	c.Create(&corev1.Secret{ObjectMeta: named("licence"), StringData: map[string]string{"text": "open sesame"}})
	c.Create(c.documents("KubeadmControlPlane", "KubeadmConfig")...)
	masters := &c.controlPlane.Spec.KubeadmConfigSpec
	c.Edit(c.controlPlane, func() {
		masters.PreKubeadmCommands = []string{`echo "the licence $(cat /etc/licence) has expired"; exit 1`}
		masters.Files = append(masters.Files, bootstrapv1.File{
			Path: "/etc/licence", ContentFrom: bootstrapv1.FileSource{Secret: bootstrapv1.SecretFileSource{Name: "licence", Key: "text"}},
		})
	})
	c.Edit(c.config, func() { c.config.Spec.PreKubeadmCommands = []string{"systemctl stop containerd"} })
	c.Create(c.documents("Cluster", "AzureCluster", "AzureClusterIdentity", "AzureMachineTemplate", "MachinePool", "AzureMachinePool")...)

	c.masterIsOverdue("has expired")
	c.awaitMessage(c.cluster, "On demo-master-0, the boot has not got past its own commands, such as preKubeadmCommands: «the licence [redacted] has expired")
	assert.Contains(t, c.AwaitEvent(c.masters, "MachineOverdue"), "the licence [redacted] has expired")
	assert.NotContains(t, c.Log(), "sesame")

	c.Edit(c.controlPlane, func() {
		masters.PreKubeadmCommands = nil
		masters.ClusterConfiguration.APIServer.ExtraArgs = []bootstrapv1.Arg{{Name: "tls-cert-file", Value: new("/etc/kubernetes/pki/missing.crt")}}
	})
	c.masterIsOverdue("missing.crt")
	c.awaitMessage(c.cluster, "On demo-master-0, kube-apiserver keeps exiting: «")
	c.awaitMessage(c.cluster, "missing.crt")

	c.Edit(c.controlPlane, func() { masters.ClusterConfiguration.APIServer.ExtraArgs = nil })
	c.AwaitCondition(c.controlPlane, "Available", "Available")
	c.install(append(cloudProvider(), calico())...)
	c.AwaitReady(c.masters)
	c.workersAreOverdue(c.poolInfra, 1, "[ERROR CRI]")
	c.awaitMessage(c.poolInfra, "kubeadm join phase preflight fails: «")
	c.awaitMessage(c.cluster, "[ERROR CRI]")

	c.Edit(c.config, func() {
		c.config.Spec.PreKubeadmCommands = []string{"echo KUBELET_EXTRA_ARGS=--network-plugin=cni >/etc/default/kubelet"}
	})
	c.workersAreOverdue(c.poolInfra, 1, "unknown flag: --network-plugin")
	c.awaitMessage(c.cluster, "the kubelet keeps exiting: «")
	c.awaitMessage(c.cluster, "unknown flag: --network-plugin")

	c.Edit(c.config, func() { c.config.Spec.PreKubeadmCommands = nil })
	c.AwaitReady(c.cluster)
	assert.Equal(t, 4, c.count("POST", "/runCommand"), "one for each broken machine")
}

func (c *cluster) masterIsOverdue(shown string) {
	c.T.Helper()
	c.Await(func() error {
		return world.Unless(strings.Contains(c.Sim.Console(c.master("demo-master-0")), shown), "the master has not shown %q", shown)
	})
	c.AwaitCondition(c.masters, "Stage", "WaitForMastersToBecomeReady")
	c.Clock.Skip(overdue)
}

func (c *cluster) workersAreOverdue(group client.Object, count int, shown string) {
	c.T.Helper()
	c.Await(func() error {
		var failing int
		for _, m := range c.Machines(client.MatchingLabels{"azure-operator.dev/name": group.GetName()}) {
			if strings.Contains(c.Sim.Console(strings.TrimPrefix(m.Spec.ProviderID, "azure://")), shown) {
				failing++
			}
		}
		return world.Unless(failing == count, "%d workers have shown %q", failing, shown)
	})
	c.Clock.Skip(overdue)
}

func TestAFlatcarClusterSaysWhatKeepsItFromWorking(t *testing.T) {
	scenario.Long(t)
	c := &cluster{World: world.New(t, outsideTemplatesRanges)}
	m := c.Example("demo")
	m.AzureMachine.Spec.Image = world.Flatcar()
	c.Create(m.Cluster, m.AzureCluster, m.AzureMachine)
	c.AwaitReady(m.Cluster)
	c.AwaitCondition(m.AzureMachine, "AddOnsHealthy", "AddOnsHealthy")

	patch := func(text string) {
		manager := &appsv1.DaemonSet{ObjectMeta: named("cloud-controller-manager")}
		manager.Namespace = "kube-system"
		require.NoError(t, c.Workload("demo").Patch(t.Context(), manager, client.RawPatch("application/json-patch+json", []byte(text))))
	}
	patch(`[{"op": "remove", "path": "/spec/template/spec/containers/0/volumeMounts/2"}, {"op": "remove", "path": "/spec/template/spec/volumes/2"}]`)
	c.Await(func() error {
		c.Clock.Skip(time.Minute) // A pod's restarts are seen only when it is read again.
		_ = c.Refresh(m.AzureMachine)
		message := world.Condition(m.AzureMachine, "AddOnsHealthy").Message
		return world.Unless(strings.HasPrefix(message, "cloud-controller-manager keeps exiting"), "the add-ons' message is %q", message)
	})
	c.AwaitReady(m.Cluster)
	assert.Contains(t, c.Sim.Console(c.master("demo-master-flatcar-0")), "certificate signed by unknown authority")
	// It is now as the first release installed it.
	patch(`[{"op": "remove", "path": "/metadata/annotations/azure-operator.dev~1corrections"}]`)
	c.AwaitCondition(m.AzureMachine, "AddOnsHealthy", "AddOnsHealthy")

	md, template := m.Deployment("demo-md", 2)
	template.Spec.Template.Spec.Image = world.Flatcar()
	config := &bootstrapv1.KubeadmConfigTemplate{ObjectMeta: named("demo-md")}
	config.Spec.Template.Spec.PreKubeadmCommands = []string{"apt-get update || exit 1"}
	md.Spec.Template.Spec.Bootstrap = clusterv1.Bootstrap{
		ConfigRef: clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapv1.GroupVersion.Group, Kind: "KubeadmConfigTemplate", Name: config.Name},
	}
	c.Create(config, template, md)
	c.workersAreOverdue(md, 2, "apt-get")
	c.awaitMessage(md, "such as preKubeadmCommands: «apt-get: command not found»")
	assert.Equal(t, 1, c.count("POST", "/runCommand"), "one machine speaks for the group")
	c.Delete(md)
	c.AwaitGone(md)

	rule := c.Network("demo", "networkSecurityGroups/demo-controlplane-nsg/securityRules/company-policy")
	world.Put(c.World, rule, armnetwork.SecurityRule{Properties: &armnetwork.SecurityRulePropertiesFormat{
		Priority: new(int32(200)), Direction: new(armnetwork.SecurityRuleDirectionInbound), Access: new(armnetwork.SecurityRuleAccessDeny),
		Protocol: new(armnetwork.SecurityRuleProtocolAsterisk), SourceAddressPrefix: new("Internet"), SourcePortRange: new("*"),
		DestinationAddressPrefix: new("*"), DestinationPortRange: new("*"),
	}})
	c.Restart()
	c.AwaitCondition(m.AzureMachine, "Stage", "WaitForMastersToBecomeReady")
	c.Clock.Skip(overdue)
	c.awaitMessage(m.Cluster, "API to answer. In the security group demo-controlplane-nsg, the rule company-policy denies port 6443 to the operator")
	c.Remove(rule)
	c.AwaitReady(m.Cluster)
}
