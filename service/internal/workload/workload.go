// Package workload reaches the API servers of the clusters that the operator runs.
package workload

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/giantswarm/microerror"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

const (
	// An API that does not answer must not hold a worker for long.
	requestTimeout = 10 * time.Second
	connectTimeout = 5 * time.Second
	// A thousand open connections would cost more memory than opening them again costs time.
	idleTimeout    = 3 * time.Second
	connectionLife = 30 * time.Minute
	clientLife     = 10 * time.Second
)

// Clusters gives clients for workload clusters.
type Clusters interface {
	// Client returns an uncached client for the named Cluster, or a pending
	// outcome while there is no kubeconfig. Pass its errors through Explain.
	Client(ctx context.Context, cluster types.NamespacedName) (client.Client, error)
	// Clientset is Client for the libraries that need client-go's.
	Clientset(ctx context.Context, cluster types.NamespacedName) (kubernetes.Interface, error)
}

// Dial opens a connection to an API server.
type Dial = func(ctx context.Context, network, address string) (net.Conn, error)

// NewClusters returns Clusters that uses the kubeconfig Secrets in the management cluster.
// All requests pass through the wrappers.
func NewClusters(management client.Reader, dial Dial, wrappers ...transport.WrapperFunc) Clusters {
	return &clusters{management: management, dial: dial, wrap: transport.Wrappers(requireTLS, transport.Wrappers(wrappers...)), connections: cache.NewExpiring(), clients: cache.NewExpiring()}
}

type clusters struct {
	management client.Reader
	dial       Dial
	wrap       transport.WrapperFunc
	// connections holds a *rest.Config for each version of a kubeconfig.
	connections *cache.Expiring
	// clients holds a client.Client for each of those that is in use.
	clients *cache.Expiring
}

// mapper knows the kinds that the operator uses, so that no cluster's discovery is read or kept.
var mapper = func() meta.RESTMapper {
	m := meta.NewDefaultRESTMapper(nil)
	add := func(version schema.GroupVersion, scope meta.RESTScope, kinds ...string) {
		for _, kind := range kinds {
			m.Add(version.WithKind(kind), scope)
		}
	}
	add(corev1.SchemeGroupVersion, meta.RESTScopeRoot, "Node", "Namespace", "PersistentVolume")
	add(corev1.SchemeGroupVersion, meta.RESTScopeNamespace, "Secret", "ConfigMap", "ServiceAccount", "Pod")
	add(appsv1.SchemeGroupVersion, meta.RESTScopeNamespace, "DaemonSet", "Deployment")
	add(rbacv1.SchemeGroupVersion, meta.RESTScopeRoot, "ClusterRole", "ClusterRoleBinding")
	add(rbacv1.SchemeGroupVersion, meta.RESTScopeNamespace, "Role", "RoleBinding")
	add(storagev1.SchemeGroupVersion, meta.RESTScopeRoot, "CSIDriver", "StorageClass", "VolumeAttachment")
	return m
}()

func (c *clusters) Client(ctx context.Context, cluster types.NamespacedName) (client.Client, error) {
	config, err := c.connect(ctx, cluster)
	if err != nil {
		return nil, err
	}
	entry, _ := c.clients.Get(config)
	api, known := entry.(client.Client)
	if !known {
		if api, err = client.New(config, client.Options{Mapper: mapper}); err != nil {
			return nil, microerror.Mask(err)
		}
		c.clients.Set(config, api, clientLife)
	}
	return api, nil
}

func (c *clusters) Clientset(ctx context.Context, cluster types.NamespacedName) (kubernetes.Interface, error) {
	config, err := c.connect(ctx, cluster)
	if err != nil {
		return nil, err
	}
	clientset, err := kubernetes.NewForConfig(config)
	return clientset, microerror.Mask(err)
}

func (c *clusters) connect(ctx context.Context, cluster types.NamespacedName) (*rest.Config, error) {
	var kubeconfig corev1.Secret
	key := types.NamespacedName{Namespace: cluster.Namespace, Name: secret.Name(cluster.Name, secret.Kubeconfig)}
	if err := c.management.Get(ctx, key, &kubeconfig, client.UnsafeDisableDeepCopy); apierrors.IsNotFound(err) {
		return nil, chain.Pending(reason.WaitingForKubeconfig, "waiting for the Secret %s", key.Name)
	} else if err != nil {
		return nil, microerror.Mask(err)
	}

	version := string(kubeconfig.UID) + kubeconfig.ResourceVersion
	entry, _ := c.connections.Get(version)
	config, known := entry.(*rest.Config)
	if !known {
		var err error
		if config, err = c.open(kubeconfig.Data[secret.KubeconfigDataName]); err != nil {
			return nil, chain.Pending(reason.WaitingForKubeconfig, "waiting for the Secret %s to hold a usable kubeconfig", key.Name).Because(err)
		}
		c.connections.Set(version, config, connectionLife)
	}
	return config, nil
}

// open makes a transport of its own, since client-go would keep one with a dialler for ever.
func (c *clusters) open(kubeconfig []byte) (*rest.Config, error) {
	config, err := parse(kubeconfig)
	if err != nil {
		return nil, err
	}
	security, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, microerror.Mask(err)
	}
	return &rest.Config{
		Host: config.Host,
		Transport: &breaker{next: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: c.dialBriefly, TLSClientConfig: security,
			TLSHandshakeTimeout: connectTimeout, IdleConnTimeout: idleTimeout,
		}},
		WrapTransport: c.wrap, Timeout: requestTimeout, QPS: -1, WarningHandler: rest.NoWarnings{},
	}, nil
}

func (c *clusters) dialBriefly(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return c.dial(ctx, network, address)
}

// parse takes only the address and the inline certificates of a kubeconfig.
// Whoever can write the Secret must not make the operator run a plugin or read a file.
func parse(kubeconfig []byte) (*rest.Config, error) {
	parsed, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, microerror.Mask(err)
	}
	current := parsed.Contexts[parsed.CurrentContext]
	if current == nil || parsed.Clusters[current.Cluster] == nil || parsed.AuthInfos[current.AuthInfo] == nil {
		return nil, microerror.Mask(errors.New("the kubeconfig has no complete current context"))
	}
	server, user := parsed.Clusters[current.Cluster], parsed.AuthInfos[current.AuthInfo]
	return &rest.Config{
		Host: server.Server,
		TLSClientConfig: rest.TLSClientConfig{
			CAData: server.CertificateAuthorityData, CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
		},
	}, nil
}

// Explain turns the error of a call to a workload cluster into a pending
// outcome if it means that the API is not serving, and masks any other.
func Explain(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return chain.Pending(reason.WaitingForAPI, "the cluster's API shows a certificate that its kubeconfig does not trust").Because(err)
	}
	_, network := errors.AsType[net.Error](err)
	if network || utilnet.IsProbableEOF(err) || errors.Is(err, context.DeadlineExceeded) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) ||
		apierrors.IsInternalError(err) || apierrors.IsTooManyRequests(err) {
		return chain.Pending(reason.WaitingForAPI, "waiting for the cluster's API to answer").Because(err)
	}
	return microerror.Mask(err)
}
