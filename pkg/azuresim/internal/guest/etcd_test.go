package guest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest"
)

const etcdContainer = "$(crictl ps --quiet --name etcd)"

// runEtcd gives a master's etcd another image, and waits until it is the one that runs.
func (v vm) runEtcd(t *testing.T, tag string) {
	t.Helper()
	v.output(t, "sed -i 's/etcd:3.*/etcd:"+tag+"/' /etc/kubernetes/manifests/etcd.yaml")
	v.output(t, `until [ -n "$(crictl ps --quiet --image registry.k8s.io/etcd:`+tag+`)" ]; do sleep 1; done`)
}

func (v vm) awaitClusterVersion(t *testing.T, minor string) {
	t.Helper()
	require.Eventually(t, func() bool {
		stdout, _ := v.Run(t.Context(), "cat /data/etcd/member/cluster-version")
		return stdout == minor
	}, patience, tick)
}

func TestNoOlderEtcdStartsOnceAllMembersHaveRunANewerOne(t *testing.T) {
	inBothModes(t, func(t *testing.T, c *cluster) {
		first := c.master(4, initScript)
		first.awaitClusterVersion(t, "6")
		second := c.master(5, joinScript)
		first.runEtcd(t, "3.7.0-0")
		c.write(t, "mixed")
		first.runEtcd(t, "3.6.5-0")
		c.write(t, "back")
		second.runEtcd(t, "3.7.0-0")
		first.runEtcd(t, "3.7.0-0")
		first.awaitClusterVersion(t, "7")
		assert.NotContains(t, first.Console(), "invalid downgrade")

		first.runEtcd(t, "3.6.5-0")
		first.await(t, "invalid downgrade")
	})
}

func TestEtcdsImagesDifferInTheirTools(t *testing.T) {
	t.Parallel()
	master := newCluster(t, guest.Config{Light: true}).master(4, initScript)
	for tag, want := range map[string]string{
		"3.5.21-0": "etcdctl", "3.5.24-0": "etcdctl etcdutl", "3.6.4-0": "etcdctl etcdctl-3.5.21", "3.6.5-0": "etcdctl etcdutl",
	} {
		master.runEtcd(t, tag)
		found, _ := master.Run(t.Context(), "for tool in etcdctl etcdctl-3.5.21 etcdutl; do crictl exec "+etcdContainer+" $tool version && echo $tool; done")
		assert.Equal(t, strings.Fields(want), strings.Fields(found), tag)
	}
}
