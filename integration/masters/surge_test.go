package masters_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

// noKubernetes is an image on which a master never joins.
var noKubernetes = &infrav1.Image{Marketplace: &infrav1.AzureMarketplaceImage{
	ImagePlan: infrav1.ImagePlan{Publisher: "Canonical", Offer: "ubuntu-24_04-lts", SKU: "server"}, Version: "latest",
}}

// assertNeverFewerThan checks that, since so many writes to Azure, each master was deleted only after another had been made.
func (c *cluster) assertNeverFewerThan(least, since int) {
	c.T.Helper()
	vms := least
	for _, write := range slices.Compact(c.AzureWrites()[since:]) {
		switch {
		case strings.HasPrefix(write, "PUT") && strings.HasSuffix(write, "/deployments/demo-masters"):
			vms++
		case strings.HasPrefix(write, "DELETE") && masterVM.MatchString(write):
			vms--
			assert.GreaterOrEqual(c.T, vms, least, "at %s", write)
		}
	}
	assert.Equal(c.T, least, vms)
}

var masterVM = regexp.MustCompile(`/virtualMachines/demo-master-\d$`)

func TestOneMastersAPIAnswersThroughoutAnUpgradeOfEtcd(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t)
	c.create()
	c.AwaitReady(c.Cluster)
	zone, since, stop := c.vm("demo-master-0").Zones, len(c.AzureWrites()), c.KeepWriting("demo")

	// etcd 3.7 asks for 3.6.11 first, which the first of two successors brings.
	c.Annotate(c.AzureMachine, "kubernetes-version", "v1.37.2")
	c.awaitEtcd("3.6.11-0")
	c.awaitStage("DeploymentCompleted")
	c.written = stop().Acknowledged
	c.assertNothingWasLost()
	c.assertNeverFewerThan(1, since)
	c.awaitMembers("demo-master-0")
	c.awaitEtcd("3.7.0-0")
	assertUpgraded(c, "v1.37.2")
	assert.Equal(t, zone, c.vm("demo-master-0").Zones)
}

func TestThreeMastersAreUpgradedBesideAFourthAndBecomeOne(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t)
	world.SetAnnotation(c.AzureMachine, "kubernetes-version", "v1.35.4")
	world.SetAnnotation(c.AzureMachine, "replicas", "3")
	c.create()
	c.awaitMembers("demo-master-0", "demo-master-1", "demo-master-2")
	since, stop := len(c.AzureWrites()), c.KeepWriting("demo")

	c.Annotate(c.AzureMachine, "kubernetes-version", "v1.36.3")
	c.awaitCompletedAgain()
	c.assertNeverFewerThan(3, since)
	c.awaitMembers("demo-master-0", "demo-master-1", "demo-master-3")
	assertUpgraded(c, "v1.36.3")
	var zones []string
	for _, m := range c.Machines(nil) {
		zones = append(zones, m.Spec.FailureDomain)
	}
	assert.ElementsMatch(t, []string{"1", "2", "3"}, zones)

	c.Annotate(c.AzureMachine, "replicas", "1")
	c.awaitCompletedAgain()
	c.awaitMembers("demo-master-0")
	c.written = stop().Acknowledged
	c.assertNothingWasLost()
	c.AwaitCondition(c.Cluster, "Available", "Available")
}

func TestASuccessorThatFailsIsRemovedAlsoOnceEtcdCountsOnIt(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t)
	world.SetAnnotation(c.AzureMachine, "kubernetes-version", "v1.35.4")
	c.create()
	c.AwaitReady(c.Cluster)
	c.write()
	ask := func(version string, image *infrav1.Image) {
		c.Edit(c.AzureMachine, func() {
			world.SetAnnotation(c.AzureMachine, "kubernetes-version", version)
			c.AzureMachine.Spec.Image = image
		})
	}
	settings := func() map[string]string {
		var config corev1.ConfigMap
		require.NoError(t, c.Workload("demo").Get(t.Context(), client.ObjectKey{Namespace: "kube-system", Name: "kubeadm-config"}, &config))
		return config.Data
	}
	first, before := *c.vm("demo-master-0").Properties.VMID, settings()

	ask("v1.36.3", noKubernetes)
	c.Await(func() error { return world.Unless(len(c.named("virtualMachines")) == 2, "there is no successor") })
	c.AwaitCondition(c.Cluster, "Available", "Available")
	c.Clock.Skip(21 * time.Minute)
	assert.Regexp(t, "demo-master-1 was not healthy after 20 minutes.*next attempt", c.AwaitStalled(c.AzureMachine, "MasterNotJoined"))
	assert.Equal(t, before, settings())
	ask("v1.35.4", nil)
	c.awaitMembers("demo-master-0")
	assert.Equal(t, first, *c.vm("demo-master-0").Properties.VMID)

	// The next dies as a voter, and takes the quorum of two with it.
	reached := c.StopAfterWrite(`"healthy":`)
	ask("v1.36.3", nil)
	c.Await(func() error { return world.Unless(reached(), "the successor is not healthy") })
	c.Stop()
	c.Sim.Crash(c.Compute("demo", "virtualMachines/demo-master-1"))
	c.Clock.Skip(21 * time.Minute)
	c.Start()
	c.awaitRecord("removal")
	c.Clock.Skip(16 * time.Minute)
	assert.Contains(t, c.AwaitEvent(c.AzureMachine, "RepairingMaster"), "no quorum: the VM of demo-master-1")
	c.AwaitStalled(c.AzureMachine, "MasterNotJoined")
	c.assertNothingWasLost()
	assert.Equal(t, first, *c.vm("demo-master-0").Properties.VMID)

	c.Clock.Skip(time.Hour)
	c.awaitMembers("demo-master-1")
	c.assertNothingWasLost()
}
