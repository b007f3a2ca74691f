package vm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

func TestASovereignCloudReachesEveryNameThatDependsOnIt(t *testing.T) {
	for cloud, c := range map[string]struct{ region, addresses, servers string }{
		"AzureChinaCloud":        {"chinanorth3", "cloudapp.chinacloudapi.cn", "mysql.database.chinacloudapi.cn"},
		"AzureUSGovernmentCloud": {"usgovvirginia", "cloudapp.usgovcloudapi.net", "mysql.database.usgovcloudapi.net"},
	} {
		settings := model.Settings{Cloud: cloud, SubscriptionID: "6f1c2a34-5b6d-4e7f-8a90-1b2c3d4e5f60", IPAM: model.IPAM{VNetPrefix: 20, SubnetPrefix: 24}}
		name := metav1.ObjectMeta{Name: "demo"}
		infra := &infrav1.AzureCluster{ObjectMeta: name}
		infra.Spec.Location, infra.Spec.ControlPlaneEnabled = c.region, true
		infra.Spec.NetworkSpec.APIServerLB = &infrav1.LoadBalancerSpec{FrontendIPs: []infrav1.FrontendIP{{
			PublicIP: &infrav1.PublicIPSpec{Name: "api", DNSName: "my-api." + c.region + "." + c.addresses},
		}}}
		for _, written := range []string{"", cloud} {
			infra.Spec.AzureEnvironment = written
			cluster, err := model.NewCluster(settings, &clusterv1.Cluster{ObjectMeta: name}, infra)
			require.NoError(t, err)
			assert.Equal(t, "my-api", cluster.API.DNSLabel)
			assert.Equal(t, cloud, vm.BootstrapCluster(settings, cluster, "").Cloud.Cloud, "azure.json")
		}
		infra.Spec.AzureEnvironment = "AzurePublicCloud"
		_, err := model.NewCluster(settings, &clusterv1.Cluster{ObjectMeta: name}, infra)
		require.ErrorContains(t, err, "spec.azureEnvironment")

		server := &azurev1.MySQLServer{ObjectMeta: name}
		server.Spec.Location, server.Spec.ResourceGroup = c.region, "data"
		server.Spec.SKU.Name = "Standard_B1ms"
		spec, err := model.NewServer(settings, server)
		require.NoError(t, err)
		assert.Equal(t, "demo."+c.servers, spec.Host)
	}
}
