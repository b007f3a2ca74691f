//go:build cloudprovider

package cloudprovider_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// principal names the cloud provider in the simulator's requests.
const principal = "cloud provider"

// cloudConfig returns the master's azure.json, changed so that nothing needs the metadata service.
func (p *provider) cloudConfig(path string) []byte {
	var config map[string]any
	require.NoError(p.T, json.Unmarshal(p.readOnMaster(path), &config))
	identity := world.Get[armmsi.Identity](p.World, fmt.Sprint(config["userAssignedIdentityID"]))
	masters := p.Sim.Impersonate(principal, *identity.Properties.PrincipalID)
	maps.Copy(config, map[string]any{
		"useInstanceMetadata": false, "useManagedIdentityExtension": false,
		"aadClientId": masters.ClientID, "aadClientSecret": masters.ClientSecret,
		// Only a cloud of this name takes its endpoints from a file. The second setting keeps the rest as on Azure.
		"cloud": "AzureStackCloud", "disableAzureStackCloud": true,
	})
	return p.marshal(config)
}

func (p *provider) readOnMaster(path string) []byte {
	var status struct {
		Properties struct{ Output armcompute.RunCommandResult }
	}
	command := armcompute.RunCommandInput{CommandID: new("RunShellScript"), Script: []*string{new("cat " + path)}}
	answer := p.Post(p.Compute(name, "virtualMachines/demo-master-0/runCommand"), string(p.marshal(command)))
	require.NoError(p.T, json.Unmarshal(answer, &status))
	_, streams, _ := strings.Cut(*status.Properties.Output.Value[0].Message, "[stdout]")
	stdout, _, _ := strings.Cut(streams, "[stderr]")
	return []byte(stdout)
}

// kubeconfig returns access to the cluster as the pod's service account.
func (p *provider) kubeconfig(api client.Client) []byte {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: p.pod.ServiceAccountName}}
	var request authenticationv1.TokenRequest
	require.NoError(p.T, api.SubResource("token").Create(p.T.Context(), account, &request))
	admin := p.WorkloadConfig(name)
	content, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: admin.Host, CertificateAuthorityData: admin.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: request.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	require.NoError(p.T, err)
	return content
}

// environment inherits nothing, so that no credential of the user's is found. Go sends a request for any
// host but loopback to the proxy, and trusts none but the test's own certificates.
func (p *provider) environment() []string {
	proxy, proxyCert := startProxy(p.World)
	resourceManager, resourceManagerCert := startResourceManager(p.World)
	endpoints := map[string]string{"resourceManagerEndpoint": resourceManager, "tokenAudience": p.Sim.URL(), "activeDirectoryEndpoint": p.Sim.URL()}
	return []string{
		"AZURE_ENVIRONMENT_FILEPATH=" + p.write("endpoints.json", p.marshal(endpoints)),
		"HTTP_PROXY=" + proxy, "HTTPS_PROXY=" + proxy,
		"SSL_CERT_FILE=" + p.write("roots.pem", slices.Concat(p.Sim.CACert(), proxyCert, resourceManagerCert)), "SSL_CERT_DIR=" + p.T.TempDir(),
	}
}

func (p *provider) marshal(value any) []byte {
	content, err := json.Marshal(value)
	require.NoError(p.T, err)
	return content
}
