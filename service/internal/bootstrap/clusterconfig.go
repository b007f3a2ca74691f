package bootstrap

import (
	"cmp"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/giantswarm/microerror"
	"k8s.io/utils/ptr"
	kubeadmtypes "sigs.k8s.io/cluster-api/bootstrap/kubeadm/types"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/types/upstream"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/types/upstreamv1beta3"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// ClusterConfiguration returns what the ConfigMap kubeadm-config, which now holds
// current, should hold once every master is like this one.
//
// Each machine that joins reads it with its own kubeadm. v1.30 reads only v1beta3 and
// v1.37 only v1beta4, so the old format stays for as long as a node may run v1.30.
func (m Master) ClusterConfiguration(current string) (string, error) {
	format, err := parseVersion(m.Version)
	if err != nil {
		return "", microerror.Mask(err)
	}
	version := format
	if strings.Contains(current, upstreamv1beta3.GroupVersion.String()) {
		format.Minor -= model.MaxKubeletLag
	}
	text, err := m.clusterConfig(version, format)
	return text, microerror.Mask(err)
}

// clusterConfig describes a cluster of one version to the kubeadm of another.
func (m Master) clusterConfig(version, kubeadm semver.Version) (string, error) {
	cluster := m.Spec.ClusterConfiguration.DeepCopy()
	cluster.ControlPlaneEndpoint = m.Cluster.endpoint()
	cluster.Etcd.Local.DataDir = EtcdDataDir
	cluster.ControllerManager.ExtraArgs = withDefault(cluster.ControllerManager.ExtraArgs, "cloud-provider", "external")
	cluster.ControllerManager.ExtraArgs = withDefault(cluster.ControllerManager.ExtraArgs, "cluster-name", m.Cluster.Name)
	if len(m.Authorities.Signer) > 0 {
		cluster.ControllerManager.ExtraArgs = withDefault(cluster.ControllerManager.ExtraArgs, "cluster-signing-cert-file", signerPath)
	}
	return kubeadmtypes.MarshalClusterConfigurationForVersion(cluster, kubeadm, &upstream.AdditionalData{
		KubernetesVersion: ptr.To("v" + version.String()),
		ClusterName:       ptr.To(m.Cluster.Name),
		DNSDomain:         ptr.To(cmp.Or(m.Cluster.DNSDomain, "cluster.local")),
		ServiceSubnet:     ptr.To(m.Cluster.Services.String()),
		PodSubnet:         ptr.To(m.Cluster.Pods.String()),

		ControlPlaneComponentHealthCheckSeconds: m.Spec.InitConfiguration.Timeouts.ControlPlaneComponentHealthCheckSeconds,
	})
}
