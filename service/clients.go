package service

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/giantswarm/k8sclient/v7/pkg/k8sclient"
	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	capz "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/flag"
	"github.com/azure-operator/azure-operator/pkg/apis"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

const (
	dialTimeout  = 10 * time.Second
	checkTimeout = 30 * time.Second

	// client-go's default of 5 requests a second would take many minutes over a thousand clusters.
	managementQPS   = 200
	managementBurst = 400
)

// requiredKinds are those without which the controllers cannot start.
var requiredKinds = []schema.GroupVersionKind{
	capi.GroupVersion.WithKind("Cluster"),
	capi.GroupVersion.WithKind("ClusterClass"),
	capi.GroupVersion.WithKind("Machine"),
	capi.GroupVersion.WithKind("MachineDeployment"),
	capi.GroupVersion.WithKind("MachineHealthCheck"),
	capi.GroupVersion.WithKind("MachinePool"),
	capi.GroupVersion.WithKind("MachineSet"),
	controlplanev1.GroupVersion.WithKind("KubeadmControlPlane"),
	controlplanev1.GroupVersion.WithKind("KubeadmControlPlaneTemplate"),
	bootstrapv1.GroupVersion.WithKind("KubeadmConfig"),
	bootstrapv1.GroupVersion.WithKind("KubeadmConfigTemplate"),
	addonsv1.GroupVersion.WithKind("ClusterResourceSet"),
	addonsv1.GroupVersion.WithKind("ClusterResourceSetBinding"),
	capz.GroupVersion.WithKind("AzureCluster"),
	capz.GroupVersion.WithKind("AzureClusterIdentity"),
	capz.GroupVersion.WithKind("AzureClusterTemplate"),
	capz.GroupVersion.WithKind("AzureMachine"),
	capz.GroupVersion.WithKind("AzureMachinePool"),
	capz.GroupVersion.WithKind("AzureMachinePoolTemplate"),
	capz.GroupVersion.WithKind("AzureMachineTemplate"),
	v1alpha1.GroupVersion.WithKind("AddressRange"),
	v1alpha1.GroupVersion.WithKind("EtcdBackup"),
	v1alpha1.GroupVersion.WithKind("RolloutPolicy"),
	azurev1.GroupVersion.WithKind("ResourceGroup"),
	azurev1.GroupVersion.WithKind("MySQLServer"),
	azurev1.GroupVersion.WithKind("MySQLDatabase"),
	azurev1.GroupVersion.WithKind("MySQLFirewallRule"),
}

// k8sclient always uses client-go's global scheme. Its SchemeBuilder option would write to that
// scheme while other services of the process read it, so our kinds are added before any runs.
func init() { utilruntime.Must(apis.AddToScheme(clientgoscheme.Scheme)) }

func managementConfig(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS = cmp.Or(config.QPS, managementQPS)
	config.Burst = cmp.Or(config.Burst, managementBurst)
	config.UserAgent = cmp.Or(config.UserAgent, "azure-operator")
	return config
}

func newClients(config Config) (k8sclient.Interface, error) {
	clients, err := k8sclient.NewClients(k8sclient.ClientsConfig{Logger: config.Logger, RestConfig: config.REST})
	return clients, microerror.Mask(err)
}

// checkCRDs fails at once, and says why, where the manager would wait two minutes for its caches.
func checkCRDs(ctx context.Context, clients k8sclient.Interface) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	host := clients.RESTConfig().Host
	if err := clients.RESTClient().Get().AbsPath("/api").Do(ctx).Error(); err != nil {
		return microerror.Mask(fmt.Errorf("cannot use the management cluster at %s: %w", host, err))
	}

	if err := checkOwners(ctx, clients.ExtClient().ApiextensionsV1().CustomResourceDefinitions()); err != nil {
		return err
	}

	var missing []string
	for _, kind := range requiredKinds {
		if ok, err := served(ctx, clients, kind); err != nil {
			return err
		} else if !ok {
			missing = append(missing, fmt.Sprintf("%s (%s)", kind.Kind, kind.GroupVersion()))
		}
	}
	if len(missing) > 0 {
		return microerror.Mask(fmt.Errorf("the management cluster at %s lacks the CRDs of %s: install the chart, or `kubectl apply --server-side -f helm/azure-operator/definitions/`",
			host, strings.Join(missing, ", ")))
	}
	return nil
}

func newAzureTransport(settings flag.Service) (http.RoundTripper, error) {
	roots, err := trustedRoots(settings.Azure.CAFile)
	if err != nil {
		return nil, microerror.Mask(fmt.Errorf("--service.azure.cafile: %w", err))
	}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: dialTimeout,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: settings.Workers,
		IdleConnTimeout:     90 * time.Second,
		// All requests share one HTTP/2 connection; without pings a dead one would stall them all.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 5 * time.Second},
	}, nil
}

func trustedRoots(caFile string) (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err != nil || caFile == "" {
		return roots, err
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return roots, nil
}
