package staticpod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"syscall"
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/controllers"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/machine"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/pki"
)

var etcdFlags = allowList{"advertise-client-urls": advertisedURLs}.
	with(asIs, `name initial-cluster-state initial-cluster-token force-new-cluster client-cert-auth peer-client-cert-auth
		snapshot-count quota-backend-bytes auto-compaction-mode auto-compaction-retention max-request-bytes`).
	with((*container).hostPath, "data-dir cert-file key-file trusted-ca-file peer-cert-file peer-key-file peer-trusted-ca-file").
	with((*container).listenURLs, "listen-client-urls listen-peer-urls").
	with((*container).standInURLs, "initial-advertise-peer-urls initial-cluster")

func etcdMetrics(host netip.Addr) string { return "http://" + netip.AddrPortFrom(host, 2381).String() }

func (c *container) runEtcd(ctx context.Context) error {
	// The defaults of these are outside the machine.
	if err := c.require("data-dir", "listen-client-urls", "listen-peer-urls", "initial-advertise-peer-urls", "initial-cluster"); err != nil {
		return err
	}
	args, err := c.arguments(etcdFlags)
	if err != nil {
		return err
	}
	metrics := etcdMetrics(c.Loopback)
	return c.execute(ctx, program{name: "etcd", stop: syscall.SIGTERM, probe: metrics + "/readyz", args: append(args,
		"--listen-metrics-urls="+metrics, "--log-level=warn", "--unsafe-no-fsync",
		"--watch-progress-notify-interval=5s",
		// Peers all call from 127.0.0.1, and a mismatch would send etcd to this computer's DNS.
		"--peer-skip-client-san-verification",
	)})
}

func (c *container) require(flags ...string) (err error) {
	for _, name := range flags {
		if c.flags.Get(name) == "" {
			err = errors.Join(err, fmt.Errorf("the simulator needs --%s", name))
		}
	}
	return err
}

var apiServerFlags = allowList{"etcd-servers": (*container).standInURLs, "audit-log-path": (*container).logPath}.
	with(asIs, `advertise-address secure-port allow-privileged anonymous-auth authorization-mode api-audiences
		enable-admission-plugins disable-admission-plugins enable-bootstrap-token-auth runtime-config
		requestheader-allowed-names requestheader-extra-headers-prefix requestheader-group-headers requestheader-username-headers
		service-account-issuer service-cluster-ip-range service-node-port-range tls-min-version tls-cipher-suites
		audit-log-format audit-log-maxage audit-log-maxbackup audit-log-maxsize`).
	with((*container).hostPath, `client-ca-file tls-cert-file tls-private-key-file etcd-cafile etcd-certfile etcd-keyfile
		kubelet-client-certificate kubelet-client-key proxy-client-cert-file proxy-client-key-file requestheader-client-ca-file
		service-account-key-file service-account-signing-key-file audit-policy-file`)

// noEgress sends whatever the API server would dial, other than etcd, to a socket that does not exist.
const noEgress = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: not-simulated}}}
  - name: controlplane
    connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: not-simulated}}}
`

func (c *container) runAPIServer(ctx context.Context) error {
	if err := c.require("advertise-address", "etcd-servers", "tls-cert-file"); err != nil {
		return err
	}
	args, err := c.arguments(apiServerFlags)
	if err != nil {
		return err
	}
	if err := c.awaitEtcd(ctx); err != nil {
		return err
	}
	address := net.JoinHostPort(c.Loopback.String(), cmp.Or(c.flags.Get("secure-port"), "6443"))
	return c.execute(ctx, program{
		name: "kube-apiserver", stop: os.Kill, probe: "https://" + address + "/readyz",
		files: map[string][]byte{"egress.yaml": []byte(noEgress)},
		args: append(args, "--bind-address="+c.Loopback.String(), "--egress-selector-config-file=egress.yaml",
			"--cert-dir=.", "--profiling=false", "--enable-priority-and-fairness=false"),
	})
}

// awaitEtcd spares this computer an API server that can only crash, or back off from a learner.
func (c *container) awaitEtcd(ctx context.Context) error {
	server, err := url.Parse(c.flags.List("etcd-servers")[0]) // runAPIServer requires one
	if err != nil {
		return err
	}
	standIn, err := c.StandIn(server.Hostname())
	if err != nil {
		return err
	}
	return machine.Retry(ctx, time.Minute, func(ctx context.Context) error { return probe(ctx, etcdMetrics(standIn)+"/readyz") })
}

func (c *container) runControllers(ctx context.Context) error {
	kubeconfig, err := c.machinePath(c.flags.Get("kubeconfig"))
	if err != nil {
		return err
	}
	access, accessErr := kube.Load(c.FS, kubeconfig)
	cert, certErr := c.readFlagFile("cluster-signing-cert-file")
	key, keyErr := c.readFlagFile("cluster-signing-key-file")
	if err := errors.Join(accessErr, certErr, keyErr); err != nil {
		return err
	}
	ca := pki.Pair{Cert: cert, Key: key}
	if found := len(pki.Split(ca.Cert)); found != 1 {
		return fmt.Errorf("error reading CA cert file %q: expected 1 certificate, found %d", c.flags.Get("cluster-signing-cert-file"), found)
	}
	config := controllers.Config{Machine: c.Machine, Registry: c.config.Registry, Access: access, CA: ca, Flags: c.flags}
	if c.config.ControllerManager {
		config.Real = func(ctx context.Context) error { return c.runControllerManager(ctx, access) }
	}
	c.setReady(true)
	return controllers.Run(ctx, config)
}

var controllerManagerFlags = allowList{}.
	with(asIs, "cluster-name use-service-account-credentials terminated-pod-gc-threshold").
	with((*container).hostPath, "root-ca-file service-account-private-key-file")

func (c *container) runControllerManager(ctx context.Context, access kube.Access) error {
	server, err := url.Parse(access.Server)
	if err != nil {
		return err
	}
	access.ServerName = server.Hostname()
	if access.Server, err = c.standInURLs(access.Server); err != nil {
		return err
	}
	kubeconfig, kubeconfigErr := access.Kubeconfig()
	args, err := c.arguments(controllerManagerFlags)
	if err := errors.Join(kubeconfigErr, err); err != nil {
		return err
	}
	return c.execute(ctx, program{
		name: "kube-controller-manager", stop: os.Kill, files: map[string][]byte{"kubeconfig": kubeconfig},
		args: append(args, "--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false", "--flex-volume-plugin-dir=plugins",
			"--kube-api-qps=200", "--kube-api-burst=400", "--controllers=*,-nodelifecycle,-nodeipam,-csrapproving,-csrsigning"),
	})
}
