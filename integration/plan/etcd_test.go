package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

// loneMaster is a cluster of one master on v1.36, whose upgrade to v1.37 takes etcd from 3.6 to 3.7.
type loneMaster struct {
	*life
	world.Manifests
	controlPlane *controlplanev1.KubeadmControlPlane
	vm           string
}

// askFor gives the masters a version, and their API server these flags alone.
func (m *loneMaster) askFor(version string, apiServerArgs ...bootstrapv1.Arg) {
	m.Edit(m.controlPlane, func() {
		m.controlPlane.Spec.Version, m.controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.APIServer.ExtraArgs = version, apiServerArgs
	})
}

func (m *loneMaster) stopAfter(text string, cause func()) {
	m.T.Helper()
	reached := m.StopAfterWrite(text)
	cause()
	m.Await(func() error { return world.Unless(reached(), "the operator has not written %s", text) })
	m.Stop()
}

func (m *loneMaster) awaitEtcd(tag string) {
	m.T.Helper()
	m.Await(func() error {
		var pod corev1.Pod
		if err := m.Workload("demo").Get(m.T.Context(), client.ObjectKey{Namespace: "kube-system", Name: "etcd-demo-master-0"}, &pod); err != nil {
			return err
		}
		return world.Unless(strings.HasSuffix(pod.Spec.Containers[0].Image, tag), "etcd runs %s", pod.Spec.Containers[0].Image)
	})
}

func TestALoneMasterGoesBackToAnOlderEtcdByItselfOnlyIfNoWriteIsLost(t *testing.T) {
	scenario.Long(t)
	l := &life{planner: newPlanner(t)}
	m := &loneMaster{
		life: l, Manifests: l.Example("demo"), vm: l.Compute("demo", "virtualMachines/demo-master-0"),
		controlPlane: &controlplanev1.KubeadmControlPlane{ObjectMeta: metav1.ObjectMeta{Name: "demo-control-plane"}},
	}
	older := strings.Replace(l.template("v1.36.3"), "replicas: 12", "replicas: 0", 1)
	older = edit(t, older, "  kubeadmConfigSpec:\n", "  rolloutStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0}}\n  kubeadmConfigSpec:\n")
	l.planner.apply(older)
	m.AwaitReady(m.Cluster)
	assert.Contains(t, reasons(m.plan(strings.ReplaceAll(older, "v1.36.3", "v1.37.2")).Notes), "PatchingEtcd")

	// The new etcd starts, and the new API server does not. The last write comes after the roll's first snapshot.
	m.stopAfter(`"drain demo-master-0"`, func() { m.askFor("v1.37.2", bootstrapv1.Arg{Name: "tls-cert-file", Value: new("/missing")}) })
	m.awaitEtcd(":3.6.11-0")
	m.WriteData("demo", "during-the-drain")
	m.RestartAfterWrites(`"masters":`)
	m.Start()
	m.Await(func() error {
		return world.Unless(strings.Contains(m.Sim.Console(m.vm), "open /missing"), "the new API server has not failed")
	})
	m.Await(func() error {
		state := m.Secret("demo-master-0-azuremachine-state").Data["state.json"]
		return world.Unless(strings.Contains(string(state), `"upgraded"`), "the new VM is not on record")
	})

	planned := m.plan(older)
	assert.Empty(t, planned.Problems, planned.text)
	assert.Contains(t, reasons(planned.Notes), "RevertingEtcd", planned.text)
	assert.Contains(t, planned.changes(), "delete machine demo-master-0")
	assert.Contains(t, planned.text, "disks/demo-master-0_etcddisk")
	m.askFor("v1.36.3")
	m.awaitEtcd(":3.6.8-0")
	assert.Contains(t, m.Data("demo"), "during-the-drain")
	m.AwaitReady(m.controlPlane, m.AzureMachine)

	// This time the API serves, while no operator is there to see it.
	m.stopAfter(`"stage":"DeploymentInitialized"`, func() { m.askFor("v1.37.2") })
	m.awaitEtcd(":3.7.0-0")
	m.WriteData("demo", "after-the-upgrade")
	m.Post(m.vm+"/runCommand", `{"commandId": "RunShellScript", "script": ["systemctl stop kubelet; crictl stop $(crictl ps --quiet --name kube-apiserver)"]}`)
	m.askFor("v1.36.3")
	writes := len(m.AzureWrites())
	m.Start()
	refusal := m.AwaitStalled(m.AzureMachine, "UnsupportedVersion")
	assert.Contains(t, refusal, "the API has served since the upgrade")
	assert.False(t, slices.ContainsFunc(m.AzureWrites()[writes:], func(w string) bool { return strings.HasPrefix(w, "DELETE") }))
	assert.Contains(t, reasons(m.plan(older).Problems), "UnsupportedVersion")

	// The restore that the refusal names works, also while the API answers.
	m.Post(m.vm+"/runCommand", `{"commandId": "RunShellScript", "script": ["systemctl start kubelet"]}`)
	assert.Contains(t, m.Data("demo"), "after-the-upgrade")
	_, named, found := strings.Cut(refusal, "name the snapshot ")
	require.True(t, found, refusal)
	m.Annotate(m.AzureMachine, "restore-from", strings.Fields(named)[0])
	m.AwaitStalled(m.AzureMachine, "WaitForBackupConfirmation")
	m.Run("confirm", "demo")
	m.awaitEtcd(":3.6.8-0")
	m.AwaitReady(m.controlPlane, m.AzureMachine)
	assert.Contains(t, m.Data("demo"), "during-the-drain")
	assert.NotContains(t, m.Data("demo"), "after-the-upgrade")
}
