package operations_test

import (
	"crypto/x509"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestAKubeconfigExpiresAndHasOnlyItsGroupsRights(t *testing.T) {
	c := newCluster(t)
	c.create()
	subject := func(args ...string) ([]byte, *x509.Certificate) {
		kubeconfig := []byte(c.Run(append([]string{"kubeconfig", "demo"}, args...)...))
		config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
		require.NoError(t, err)
		chain, err := cert.ParseCertsPEM(config.CertData)
		require.NoError(t, err)
		assert.Equal(t, c.WorkloadConfig("demo").Host, config.Host)
		return kubeconfig, chain[0]
	}

	admin, certificate := subject()
	assert.Equal(t, []string{"kubeadm:cluster-admins"}, certificate.Subject.Organization)
	assert.WithinDuration(t, time.Now().Add(8*time.Hour), certificate.NotAfter, 5*time.Minute)
	assert.NoError(t, c.ListNodesWith("demo", admin))

	alice, certificate := subject("--user", "alice", "--group", "dev, ops", "--group", "qa", "--ttl", "30M")
	assert.Equal(t, "alice", certificate.Subject.CommonName)
	assert.ElementsMatch(t, []string{"dev, ops", "qa"}, certificate.Subject.Organization)
	assert.WithinDuration(t, time.Now().Add(30*time.Minute), certificate.NotAfter, 5*time.Minute)
	assert.True(t, apierrors.IsForbidden(c.ListNodesWith("demo", alice)))

	assert.Contains(t, c.refused("kubeconfig", "demo", "--group", "System:Masters"), "kubeadm:cluster-admins")
	assert.Contains(t, c.refused("kubeconfig", "demo", "--ttl", "1d"), "such as 30m, 8h")
	assert.Contains(t, c.refused("kubeconfig", "dmeo"), "no Cluster dmeo")
}

func TestARotationWaitsForTheWindowAndEndsEveryEarlierKubeconfig(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t)
	c.MachinePool.Spec.Replicas = new(int32(1))
	md, template := c.Deployment("more", 1)
	c.Create(md, template)
	c.create()
	c.Run("backup", "demo", "--name", "earlier")
	earlier := [][]byte{c.Secret("demo-kubeconfig").Data["value"], []byte(c.Run("kubeconfig", "demo"))}
	keys := func() (all []map[string][]byte) {
		for _, purpose := range []string{"ca", "etcd", "proxy", "sa"} {
			all = append(all, c.Secret("demo-"+purpose).Data)
		}
		return all
	}
	before := keys()

	c.Annotate(c.Cluster, "maintenance-window", "0 0 29 2 * 1m")
	assert.Contains(t, c.refused("rotate", "demo"), "give --yes")
	c.Run("rotate", "demo", "--yes", "--wait=false")
	assert.Contains(t, c.AwaitCondition(c.AzureMachine, "Ready", "WaitingForWindow"), "the authorities will be rotated")
	assert.Equal(t, before, keys())

	stop := c.KeepWriting("demo")
	c.Annotate(c.Cluster, "maintenance-window", "")
	for _, phase := range []string{"TrustBoth", "SignWithNew", "DropOld", "Rotated"} {
		c.AwaitCondition(c.AzureMachine, "RotatingAuthorities", phase)
	}
	c.Run("wait", "demo")
	written := stop().Acknowledged
	assert.Subset(t, c.Data("demo"), written)
	for i, now := range keys() {
		assert.ElementsMatch(t, []string{"tls.crt", "tls.key"}, slices.Collect(maps.Keys(now)))
		assert.NotEqual(t, before[i]["tls.key"], now["tls.key"])
	}
	assertRefused := func() {
		for _, kubeconfig := range earlier {
			assert.Error(t, c.ListNodesWith("demo", kubeconfig))
		}
		assert.NoError(t, c.ListNodesWith("demo", []byte(c.Run("kubeconfig", "demo"))))
	}
	assertRefused()

	// A backup of before brings no old authority back, and new workers still find the cluster.
	c.Run("restore", "demo", "--from", "earlier", "--yes")
	c.Edit(md, func() { md.Spec.Replicas = new(int32(2)) })
	c.Run("wait", "demo")
	assertRefused()
}

func TestARotationLeavesAnAuthorityOfTheUsersAloneAndItsExpiryIsReported(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t)
	c.Create(c.Cluster, c.AzureCluster, c.AzureMachine)
	c.AwaitReady(c.Cluster)
	ca := c.Secret("demo-ca")
	c.Edit(ca, func() { delete(ca.Labels, "app.kubernetes.io/managed-by") })
	assert.Contains(t, c.refused("rotate", "demo", "--yes"), "the Secret demo-ca is yours")
	assert.Equal(t, ca.Data, c.Secret("demo-ca").Data)

	c.Annotate(c.Cluster, "rotate-after", "")
	c.Annotate(c.Cluster, "maintenance-window", "0 0 29 2 * 1m")
	c.skip(10*365*day - 100*day)
	assert.Contains(t, c.AwaitCondition(c.AzureMachine, "AuthoritiesValid", "Expiring"), "azure-operator rotate demo")
}
