package capz

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/blang/semver/v4"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstraputil "k8s.io/cluster-bootstrap/token/util"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	kubeadmtypes "sigs.k8s.io/cluster-api/bootstrap/kubeadm/types"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/types/upstream"
	"sigs.k8s.io/cluster-api/util/secret"
)

// bootstrap takes the steps of the kubeadm bootstrap provider, and returns the custom data of a machine or a pool.
func (c *Cluster) bootstrap(config *bootstrapv1.KubeadmConfig, version string, role infrav1.SubnetRole) string {
	spec, files := &config.Spec, c.resolveFiles(config.Spec.Files)
	if role == infrav1.SubnetControlPlane {
		files = append(c.certificates.AsFiles(), files...)
	}
	var data []byte
	if role == infrav1.SubnetControlPlane && len(c.Masters) == 0 {
		data = c.cloudInit(spec, files, "init", "/run/kubeadm/kubeadm.yaml", c.initConfiguration(spec, version))
	} else {
		data = c.cloudInit(spec, files, "join", "/run/kubeadm/kubeadm-join-config.yaml", c.joinConfiguration(spec, version))
	}

	stored := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: config.Name, Labels: map[string]string{clusterv1.ClusterNameLabel: c.name}},
		Type:       clusterv1.ClusterSecretType, Data: map[string][]byte{"value": data, "format": []byte(bootstrapv1.CloudConfig)},
	}
	c.store(stored, byController)
	controlledBy(stored, config)
	config.Status = bootstrapv1.KubeadmConfigStatus{Conditions: isTrue("Ready", "Ready"), ObservedGeneration: 1, DataSecretName: stored.Name}
	config.Status.Initialization.DataSecretCreated = new(true)
	return base64.StdEncoding.EncodeToString(data)
}

func (c *Cluster) parseVersion(version string) semver.Version {
	parsed, err := semver.ParseTolerant(version)
	require.NoError(c.t, err)
	return parsed
}

// resolveFiles reads the contents that are in Secrets: upstream's own, or the user's in the world's namespace.
func (c *Cluster) resolveFiles(files []bootstrapv1.File) []bootstrapv1.File {
	files = slices.Clone(files)
	for i, file := range files {
		if from := file.ContentFrom.Secret; from.Name != "" {
			files[i].Content = string(c.secret(from.Name).Data[from.Key])
		}
	}
	return files
}

func (c *Cluster) secret(name string) *corev1.Secret {
	for _, stored := range c.stored {
		if secret, ok := stored.Object.(*corev1.Secret); ok && secret.Name == name {
			return secret
		}
	}
	return c.w.Secret(name)
}

func (c *Cluster) initConfiguration(spec *bootstrapv1.KubeadmConfigSpec, version string) string {
	fill(&spec.ClusterConfiguration.ControlPlaneEndpoint, c.Cluster.Spec.ControlPlaneEndpoint.String())
	network := c.Cluster.Spec.ClusterNetwork
	cluster, clusterErr := kubeadmtypes.MarshalClusterConfigurationForVersion(&spec.ClusterConfiguration, c.parseVersion(version), &upstream.AdditionalData{
		ClusterName: &c.name, KubernetesVersion: &version,
		DNSDomain: &network.ServiceDomain, PodSubnet: new(network.Pods.String()), ServiceSubnet: new(network.Services.String()),
		ControlPlaneComponentHealthCheckSeconds: spec.InitConfiguration.Timeouts.ControlPlaneComponentHealthCheckSeconds,
	})
	first, firstErr := kubeadmtypes.MarshalInitConfigurationForVersion(&spec.InitConfiguration, c.parseVersion(version))
	require.NoError(c.t, errors.Join(clusterErr, firstErr))
	return "---\n" + cluster + "---\n" + first
}

func (c *Cluster) joinConfiguration(spec *bootstrapv1.KubeadmConfigSpec, version string) string {
	hashes, err := c.certificates.GetByPurpose(secret.ClusterCA).Hashes()
	require.NoError(c.t, err)
	spec.JoinConfiguration.Discovery.BootstrapToken = bootstrapv1.BootstrapTokenDiscovery{
		Token: c.createToken(), APIServerEndpoint: c.Cluster.Spec.ControlPlaneEndpoint.String(), CACertHashes: hashes,
	}
	join := spec.JoinConfiguration.DeepCopy()
	if join.ControlPlane == nil {
		join.NodeRegistration.Taints = new(append(ptr.Deref(join.NodeRegistration.Taints, nil), clusterv1.NodeUninitializedTaint))
	}
	text, err := kubeadmtypes.MarshalJoinConfigurationForVersion(join, c.parseVersion(version))
	require.NoError(c.t, err)
	return text
}

func (c *Cluster) createToken() string {
	const lifetime = 15 * time.Minute
	token, err := bootstraputil.GenerateBootstrapToken()
	require.NoError(c.t, err)
	id, key, _ := strings.Cut(token, ".")
	c.createInWorkload(&corev1.Secret{
		ObjectMeta: inKubeSystem(bootstraputil.BootstrapTokenSecretName(id)), Type: corev1.SecretTypeBootstrapToken,
		Data: map[string][]byte{
			"token-id": []byte(id), "token-secret": []byte(key), "expiration": []byte(time.Now().UTC().Add(lifetime).Format(time.RFC3339)),
			"usage-bootstrap-signing": []byte("true"), "usage-bootstrap-authentication": []byte("true"),
			"auth-extra-groups": []byte("system:bootstrappers:kubeadm:default-node-token"),
		},
	})
	return token
}
