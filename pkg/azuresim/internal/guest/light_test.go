package guest_test

import (
	"fmt"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
)

func TestALightClusterLivesAndDiesWithItsDataDisk(t *testing.T) {
	t.Parallel()
	c := newCluster(t, guest.Config{Light: true})
	master := c.master(4, initScript)
	c.installAddons(t, master)
	worker := c.boot(c.worker("worker", 10, token, c.caPin, ""))
	c.awaitReadiness(t, "worker", corev1.ConditionTrue)
	c.write(t, "last-words")
	master.Crash()

	spec := master.spec
	spec.OSDisk, spec.CustomData = t.TempDir(), []byte(c.masterData(resumeScript))
	master = c.boot(spec)
	assert.Equal(t, "configmap/last-words\n", master.output(t, asRoot+"kubectl get cm last-words -o name"))
	worker.PowerOff()
	c.awaitReadiness(t, "worker", corev1.ConditionUnknown)
	master.PowerOff()

	master = c.master(4, initScript)
	assert.Empty(t, master.output(t, asRoot+"kubectl get cm last-words --ignore-not-found"))
}

func TestALightClusterRefusesWhatItLacks(t *testing.T) {
	t.Parallel()
	c := newCluster(t, guest.Config{Light: true})
	master := c.master(4, initScript)
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	assert.Equal(t, metav1.StatusReasonNotFound, reasonOf(c.api.PolicyV1().PodDisruptionBudgets("default").Create(t.Context(), budget, metav1.CreateOptions{})))
	dry := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	assert.Equal(t, metav1.StatusReasonBadRequest, reasonOf(c.api.CoreV1().ConfigMaps("default").Create(t.Context(), configMap("dry"), dry)))
	assert.Equal(t, metav1.StatusReasonExpired, reasonOf(c.api.CoreV1().Nodes().Watch(t.Context(), metav1.ListOptions{ResourceVersion: "1"})))

	_, stderr := master.Run(t.Context(), asRoot+"kubectl -s https://127.0.0.1:6443 get nodes")
	assert.Contains(t, stderr, "x509: certificate is valid for")
}

// BenchmarkLightCluster boots a master and nine workers until all are Ready, and leaves them running.
func BenchmarkLightCluster(b *testing.B) {
	cpuBefore, memoryBefore := cpuTime(b), memory()
	for b.Loop() {
		c := newCluster(b, guest.Config{Light: true})
		c.installAddons(b, c.master(4, initScript))
		for n := range byte(9) {
			spec := c.worker(fmt.Sprint("worker-", n), 10+n, token, c.caPin, "")
			spec.DataDisks = nil
			c.powerOn(spec)
		}
		require.Eventually(b, func() bool { return c.readyNodes(b) == 10 }, patience, 250*time.Millisecond)
	}
	clusters := float64(b.N)
	time.Sleep(3 * time.Second) // The last pods start.
	b.ReportMetric((cpuTime(b)-cpuBefore).Seconds()*1e3/clusters, "cpu-ms/cluster")
	b.ReportMetric((memory()-memoryBefore)/1e6/clusters, "MB/cluster")
	const rest = 5 * time.Second
	time.Sleep(time.Second) // The collector ends its work.
	cpuBefore = cpuTime(b)
	time.Sleep(rest)
	b.ReportMetric((cpuTime(b)-cpuBefore).Seconds()*1e6/clusters/rest.Seconds(), "idle-µs/s/cluster")
}

func (c *cluster) readyNodes(t testing.TB) (ready int) {
	nodes, err := c.api.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	for _, node := range nodes.Items {
		if kube.Readiness(&node) == corev1.ConditionTrue && strings.HasPrefix(node.Spec.ProviderID, "azure://") {
			ready++
		}
	}
	return ready
}

func cpuTime(t testing.TB) time.Duration {
	var usage syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// memory returns the bytes of live heap and stacks.
func memory() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}
