package network_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

// pair builds the networks of two clusters. The second is another installation's, and edit says what it shares.
func pair(t *testing.T, edit func(w *world.World, first, second world.Manifests)) (w, other *world.World, first, second world.Manifests) {
	w = open(t)
	other = w.Neighbour()
	first, second = w.Example("first"), other.Example("second")
	world.SetAnnotation(first.AzureCluster, "shared-with", other.Namespace)
	world.SetAnnotation(first.AzureCluster, "foreign-resources", "delete")
	edit(w, first, second)
	w.Create(first.Cluster, first.AzureCluster)
	w.AwaitReady(first.AzureCluster)
	other.Create(second.Cluster, second.AzureCluster)
	other.AwaitReady(second.AzureCluster)
	return w, other, first, second
}

func sameGroup(_ *world.World, first, second world.Manifests) {
	first.AzureCluster.Spec.ResourceGroup, second.AzureCluster.Spec.ResourceGroup = "together", "together"
}

func TestWhatTwoClustersShareGoesWithTheLastOfThem(t *testing.T) {
	for name, tc := range map[string]struct {
		share func(w *world.World, first, second world.Manifests)
		kept  []string
	}{
		"a group": {sameGroup, []string{"together"}},
		"a VNet": {func(w *world.World, _, second world.Manifests) {
			second.AzureCluster.Spec.NetworkSpec = networkSpec(w, "vnet: {name: first-vnet, resourceGroup: first}")
		}, []string{"first", "first-vnet"}},
		"a route table in someone else's group": {func(w *world.World, first, second world.Manifests) {
			putVNet(w, "network", "shared", "172.25.0.0/16")
			for _, m := range []world.Manifests{first, second} {
				m.AzureCluster.Spec.NetworkSpec = networkSpec(w,
					"{vnet: {name: shared, resourceGroup: network}, subnets: [{name: "+m.Cluster.Name+", role: node, routeTable: {name: routes}}]}")
			}
		}, []string{"routes"}},
	} {
		t.Run(name, func(t *testing.T) {
			var theirs []string
			w, other, first, second := pair(t, func(w *world.World, first, second world.Manifests) {
				tc.share(w, first, second)
				theirs = w.Resources()
			})
			isSeconds := func(id string) bool { return strings.Contains(id, "second") }
			want := slices.DeleteFunc(w.Resources(), func(id string) bool {
				return !isSeconds(id) && !slices.Contains(theirs, id) && !slices.Contains(tc.kept, id[strings.LastIndex(id, "/")+1:])
			})

			w.Delete(first.Cluster)
			w.AwaitGone(first.Cluster)
			assert.Contains(t, w.AwaitEvent(first.AzureCluster, "LeftInAzure"), "the Cluster "+other.Namespace+"/second")
			assert.ElementsMatch(t, want, w.Resources())
			other.AwaitReady(second.AzureCluster)
			assert.Empty(t, repairs(other, second.AzureCluster))

			other.Delete(second.Cluster)
			other.AwaitGone(second.Cluster)
			assert.ElementsMatch(t, theirs, w.Resources())
		})
	}
}

func TestTwoClustersThatAreDeletedAtOnceLeaveNoGroup(t *testing.T) {
	w, other, first, second := pair(t, sameGroup)
	w.Delete(first.Cluster)
	other.Delete(second.Cluster)
	w.AwaitGone(first.Cluster)
	other.AwaitGone(second.Cluster)
	assert.Empty(t, w.Resources())
}

func TestAReleasedGroupIsItsOwnersAgainWhenThatComesBack(t *testing.T) {
	w, other, first, second := pair(t, sameGroup)
	w.Delete(first.Cluster)
	w.AwaitGone(first.Cluster)
	again := w.Example("first")
	again.AzureCluster.Spec.ResourceGroup = "together"
	world.SetAnnotation(again.AzureCluster, "shared-with", other.Namespace)
	w.Create(again.Cluster, again.AzureCluster)
	w.AwaitReady(again.AzureCluster)
	assert.NotContains(t, world.Get[struct{ Tags map[string]string }](w, w.Group("together")).Tags, "azure-operator-released")
	other.Delete(second.Cluster)
	other.AwaitGone(second.Cluster)
	assert.True(t, w.Exists(w.Network("together", "virtualNetworks/first-vnet")))
}

func TestASubnetOrARecordThatSomeoneAddedHoldsTheDeletion(t *testing.T) {
	for choice, prefix := range map[string]string{"delete": "172.26", "keep": "172.27"} {
		t.Run(choice, func(t *testing.T) {
			w := open(t)
			m := w.Example("demo")
			m.AzureCluster.Spec.NetworkSpec = networkSpec(w, "{vnet: {cidrBlocks: ["+prefix+".0.0/20]}, apiServerLB: {type: Internal}}")
			w.Create(m.Cluster, m.AzureCluster)
			w.AwaitReady(m.AzureCluster)
			added := []string{w.Network("demo", "virtualNetworks/demo-vnet/subnets/theirs"), w.Network("demo", "privateDnsZones/demo.capz.io/A/theirs")}
			put(w, added[0], "properties: {addressPrefix: %s.9.0/24, networkSecurityGroup: {id: %s}}", prefix, w.Network("demo", "networkSecurityGroups/demo-node-nsg"))
			put(w, added[1], "properties: {ttl: 60, aRecords: [{ipv4Address: 192.0.2.1}]}")

			w.Delete(m.Cluster)
			assert.Contains(t, w.AwaitStalled(m.Cluster, "GroupNotEmpty"), "privateDnsZones/demo.capz.io/A/theirs, virtualNetworks/demo-vnet/subnets/theirs")
			w.Annotate(m.AzureCluster, "foreign-resources", choice)
			w.AwaitGone(m.Cluster)
			for _, id := range added {
				assert.Equal(t, choice == "keep", w.Exists(id), id)
			}
			assert.Equal(t, choice == "keep", w.Exists(w.Group("demo")))
		})
	}
}

func TestAUsersSnapshotOfEtcdOutlivesTheClusterWithItsSecrets(t *testing.T) {
	for _, group := range []string{"demo", "backups"} {
		t.Run("in the group "+group, func(t *testing.T) {
			scenario.Long(t)
			w := open(t)
			m := w.Example("demo")
			put(w, w.Group("backups"), "location: westeurope")
			w.Create(m.Cluster, m.AzureCluster, m.AzureMachine)
			w.AwaitReady(m.Cluster)
			disk, snapshot := world.Get[armcompute.Disk](w, w.Compute("demo", "disks/demo-master-0_etcddisk")), w.Compute(group, "snapshots/last-week")
			world.Put(w, snapshot, armcompute.Snapshot{Location: disk.Location, Tags: disk.Tags, Properties: &armcompute.SnapshotProperties{
				CreationData: &armcompute.CreationData{CreateOption: new(armcompute.DiskCreateOptionCopy), SourceResourceID: disk.ID},
			}})

			w.Delete(m.Cluster)
			if group == "demo" {
				assert.Contains(t, w.AwaitStalled(m.Cluster, "GroupNotEmpty"), "snapshots/last-week")
				w.Annotate(m.AzureCluster, "foreign-resources", "keep")
			}
			w.AwaitGone(m.Cluster)
			assert.True(t, w.Exists(snapshot))
			assert.Contains(t, w.AwaitEvent(m.AzureCluster, "SecretsKept"), "last-week")
			assert.ElementsMatch(t, []string{"demo-ca", "demo-etcd", "demo-proxy", "demo-sa"}, slices.Collect(maps.Keys(secretsOf(w))))
			assert.Empty(t, w.Secret("demo-ca").Finalizers)
		})
	}
}
