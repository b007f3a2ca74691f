package stock_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestAFlatcarMasterKeepsItsDataThroughNewTagsANewControllerAndAnUpgrade(t *testing.T) {
	scenario.Long(t)
	const first, second, master, successor = "v1.36.3", "v1.37.2", "demo-master-flatcar-0", "demo-master-flatcar-1"
	c := defaultCluster{
		fromTemplate(t, "cluster-template-flatcar-sysext.yaml", map[string]string{"WORKER_MACHINE_COUNT": "1", "FLATCAR_VERSION": "4230.2.0"}),
		&clusterv1.MachineDeployment{ObjectMeta: named("demo-md-0")},
	}
	configure := func(change func(*bootstrapv1.ClusterConfiguration)) {
		c.Edit(c.controlPlane, func() { change(&c.controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration) })
	}
	c.makeIdentity()
	c.Create(c.documents()...)
	c.AwaitCondition(c.controlPlane, "Available", "Available")
	c.install(append(cloudProvider(), calico())...)
	c.awaitMachines(first, first)
	c.WriteData("demo", "kept")

	configure(func(cluster *bootstrapv1.ClusterConfiguration) { cluster.DNS.ImageTag = "v1.13.1" })
	c.awaitCoreDNS("registry.k8s.io/coredns/coredns:v1.13.1")
	configure(func(cluster *bootstrapv1.ClusterConfiguration) { cluster.Etcd.Local.ImageTag = "3.5.26-0" })
	assert.Contains(t, c.AwaitStalled(c.masters, "UnsupportedVersion"), "etcd.local.imageTag: etcd 3.5 cannot read the data of a newer one")
	configure(func(cluster *bootstrapv1.ClusterConfiguration) {
		cluster.Etcd.Local.ImageRepository, cluster.Etcd.Local.ImageTag = "registry.invalid", "3.6.11-0"
	})
	c.Await(func() error {
		err := c.Refresh(c.masters)
		message := world.Condition(c.masters, "Ready").Message
		return cmp.Or(err, world.Unless(strings.Contains(message, "registry.invalid/etcd:3.6.11-0 cannot be pulled"), "%s", message))
	})
	assert.Zero(t, c.count("DELETE", "/virtualMachines/"+master), "none of these replaces the master")

	// additionalConfig goes on naming the system extension of the first version.
	c.Edit(c.template, func() { c.template.Spec.Template.Spec.VMSize = "Standard_D2s_v6" })
	c.Edit(c.controlPlane, func() {
		c.controlPlane.Spec.Version, c.controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.Etcd.Local.ImageRepository = second, ""
	})
	c.upgradeMasters(second)
	c.awaitMachines(second, first)
	assert.EqualValues(t, "Standard_D2s_v6", *world.Get[armcompute.VirtualMachine](c.World, c.master(successor)).Properties.HardwareProfile.VMSize)
	assert.Equal(t, []string{"kept"}, c.Data("demo"))
	c.awaitCoreDNS("registry.k8s.io/coredns/coredns:v1.13.1")
	manifest := c.Post(c.master(successor)+"/runCommand", `{"commandId": "RunShellScript", "script": ["cat /etc/kubernetes/manifests/etcd.yaml"]}`)
	assert.Contains(t, string(manifest), "registry.k8s.io/etcd:3.6.11-0")
}

func (c *cluster) awaitCoreDNS(image string) {
	workload := c.Workload("demo")
	c.Await(func() error {
		var dns appsv1.Deployment
		if err := workload.Get(c.T.Context(), client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "coredns"}, &dns); err != nil {
			return err
		}
		running := dns.Spec.Template.Spec.Containers[0].Image
		return world.Unless(running == image, "CoreDNS runs %s", running)
	})
}
