// Package waves_test upgrades several clusters under a RolloutPolicy.
package waves_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

func TestMain(m *testing.M) { world.Main(m, world.Light) }

const (
	first, second = "v1.35.4", "v1.36.3"
	small, large  = "Standard_D4s_v5", "Standard_D8s_v5"
)

// fleet is a world with the manual's policy, which selects only the world's own clusters.
type fleet struct {
	*world.World
	policy *v1alpha1.RolloutPolicy
}

func newFleet(t *testing.T, options ...func(*world.World)) *fleet {
	t.Helper()
	f := &fleet{World: world.New(t, append(options, world.WithWebhooks)...), policy: &v1alpha1.RolloutPolicy{}}
	f.ReadExample("rolloutpolicy.yaml", f.policy)
	f.policy.Name = f.Namespace
	for _, wave := range f.policy.Spec.Waves {
		wave.Selector.MatchLabels["fleet"] = f.Namespace
	}
	t.Cleanup(func() { assert.NoError(t, client.IgnoreNotFound(f.Admin.Delete(context.Background(), f.policy))) })
	return f
}

// withoutSoak is for tests that do not move the clock.
func (f *fleet) withoutSoak() *fleet {
	f.policy.Spec.Waves[0].Soak.Duration = 0
	return f
}

func (f *fleet) label(cluster *clusterv1.Cluster, stage string) {
	cluster.Labels = labels.Merge(cluster.Labels, labels.Set{"stage": stage, "fleet": f.Namespace})
}

// member is a cluster with one master and one worker.
type member struct {
	*world.World
	world.Manifests
}

func (f *fleet) member(w *world.World, name, stage string) member {
	m := member{w, w.Example(name)}
	f.label(m.Cluster, stage)
	world.SetAnnotation(m.Cluster, "backup-schedule", "off")
	world.SetAnnotation(m.AzureMachine, "kubernetes-version", first)
	m.MachinePool.Spec.Replicas, m.MachinePool.Spec.Template.Spec.Version = new(int32(1)), first
	return m
}

func create(members ...member) {
	for _, m := range members {
		if shard := m.Flags.Service.Kubernetes.WatchFilter; shard != "" {
			m.CreateIn(shard, m.All()...)
		} else {
			m.Create(m.All()...)
		}
	}
	for _, m := range members {
		m.AwaitReady(m.Cluster)
	}
}

func upgrade(members ...member) {
	for _, m := range members {
		m.Annotate(m.AzureMachine, "kubernetes-version", second)
		m.Edit(m.MachinePool, func() { m.MachinePool.Spec.Template.Spec.Version = second })
	}
}

func resize(size string, members ...member) {
	for _, m := range members {
		m.Edit(m.AzureMachinePool, func() { m.AzureMachinePool.Spec.Template.VMSize = size })
	}
}

// awaitNodes waits until the cluster has just so many nodes, all with the version.
func awaitNodes(w *world.World, cluster string, n int, version string) {
	w.T.Helper()
	w.Await(func() error {
		var versions []string
		for _, m := range w.Machines(client.MatchingLabels{clusterv1.ClusterNameLabel: cluster}) {
			if versions = append(versions, "none"); m.Status.NodeInfo != nil {
				versions[len(versions)-1] = m.Status.NodeInfo.KubeletVersion
			}
		}
		return world.Unless(slices.Equal(versions, slices.Repeat([]string{version}, n)), "the nodes of %s run %v", cluster, versions)
	})
}

func (m member) awaitUpgraded() {
	m.T.Helper()
	awaitNodes(m.World, m.Cluster.Name, 2, second)
	m.AwaitReady(m.Cluster)
}

// awaitReplaced waits until the cluster is Ready with another node in the place of one of these.
func (m member) awaitReplaced(nodes []types.UID) {
	m.T.Helper()
	m.Await(func() error {
		now := m.nodes()
		return world.Unless(len(now) == len(nodes) && !slices.Equal(now, nodes), "%s has not replaced its worker", m.Cluster.Name)
	})
	m.AwaitReady(m.AzureMachinePool, m.Cluster)
}

func (m member) nodes() []types.UID { return m.NodeUIDs(m.Cluster.Name) }

// await waits until the policy is in the phase, with a message that has the text, and returns the message.
func (f *fleet) await(phase v1alpha1.RolloutPhase, text string) (message string) {
	f.T.Helper()
	f.Await(func() error {
		require.NoError(f.T, f.Refresh(f.policy))
		message = world.Condition(f.policy, "Ready").Message
		return world.Unless(f.policy.Status.Phase == phase && strings.Contains(message, text), "the policy is %s: %s", f.policy.Status.Phase, message)
	})
	return message
}

// start creates the policy, and waits until it knows that its first wave is healthy.
func (f *fleet) start() {
	f.T.Helper()
	f.Create(f.policy)
	f.Await(func() error {
		require.NoError(f.T, f.Refresh(f.policy))
		waves := f.policy.Status.Waves
		return world.Unless(len(waves) > 0 && !waves[0].HealthySince.IsZero(), "the first wave is not healthy: %v", waves)
	})
}

// skip moves the operator's clock. Its timers are real, so it is restarted.
func (f *fleet) skip(d time.Duration) {
	f.Clock.Skip(d)
	f.Restart()
}

// assertInTurn checks that each cluster's first write to a machine since a time comes after the last of the one before it.
func (f *fleet) assertInTurn(since time.Time, clusters ...string) {
	f.T.Helper()
	var order []string
	for _, r := range f.Requests() {
		for _, name := range clusters {
			if r.Method != "GET" && r.Time.After(since) && strings.Contains(r.Path, "/resourceGroups/"+name+"/") && !strings.HasSuffix(r.Path, name+"-workers") {
				order = append(order, name)
			}
		}
	}
	assert.Equal(f.T, clusters, slices.Compact(order))
}
