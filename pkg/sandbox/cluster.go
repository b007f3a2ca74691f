package sandbox

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"k8s.io/client-go/rest"

	"github.com/azure-operator/azure-operator/pkg/apis/crd"
)

const (
	loopback      = "127.0.0.1"
	startTimeout  = 3 * time.Minute
	startAttempts = 3
)

// cluster is the management cluster. Its programs run in dir, and name their files relative to it.
type cluster struct {
	dir        string
	kubeconfig string
	rest       *rest.Config
	programs   *programs
}

func startCluster(ctx context.Context, folder *folder, config Config) (*cluster, error) {
	dir, err := folder.mkdir("management")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("not ready after %s; the logs are in %s", startTimeout, dir))
	defer cancel()

	// A port is only known to be free until the moment that we hand it to a program.
	for attempt := 1; ; attempt++ {
		c := &cluster{dir: dir, kubeconfig: filepath.Join(dir, "kubeconfig")}
		if c.programs, err = newPrograms(config.Assets, dir); err != nil {
			return nil, err
		}
		if err = c.start(ctx, config); err == nil {
			return c, nil
		}
		if err = errors.Join(err, c.stop()); !errors.Is(err, errPortTaken) || attempt == startAttempts {
			return nil, err
		}
	}
}

func (c *cluster) start(ctx context.Context, config Config) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.programs.broken, func() { cancel(context.Cause(c.programs.broken)) })()

	definitions, serviceRange := crd.All(), "10.96.0.0/16"
	controllers := "garbage-collector-controller,namespace-controller"
	if config.Bare {
		// Sandboxes side by side share the loopback addresses.
		definitions, serviceRange = nil, fmt.Sprintf("127.%d.%d.0/24", 1+rand.IntN(250), rand.IntN(256))
		controllers += ",deployment-controller,replicaset-controller,disruption-controller"
	}
	if err := c.startAPIServer(config, serviceRange); err != nil {
		return err
	}
	if err := installCRDs(ctx, c.rest, definitions); err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}
	if !config.ControllerManager {
		return nil
	}
	// Started last: the garbage collector looks for new kinds only every 30 seconds.
	return c.programs.start(controllerManager, nil,
		"--kubeconfig="+c.kubeconfig,
		"--controllers="+controllers,
		"--leader-elect=false",
		"--secure-port=0",
	)
}

func (c *cluster) startAPIServer(config Config, serviceRange string) error {
	ports, err := freePorts(2)
	if err != nil {
		return err
	}
	etcdURL, apiPort := "http://"+net.JoinHostPort(loopback, ports[0]), ports[1]
	if c.rest, err = writeCredentials(c.dir, c.kubeconfig, "https://"+net.JoinHostPort(loopback, apiPort)); err != nil {
		return err
	}
	etcdFlags := []string{
		"--data-dir=" + etcd,
		"--listen-client-urls=" + etcdURL,
		"--advertise-client-urls=" + etcdURL,
		"--listen-peer-urls=http://" + net.JoinHostPort(loopback, "0"),
		"--unsafe-no-fsync",
	}
	apiFlags := []string{
		"--etcd-servers=" + etcdURL,
		"--bind-address=" + loopback,
		"--secure-port=" + apiPort,
		// Endpoints may not hold a loopback address, so the kubernetes Service gets none.
		"--advertise-address=" + loopback,
		"--endpoint-reconciler-type=none",
		"--tls-cert-file=" + servingCertFile,
		"--tls-private-key-file=" + servingKeyFile,
		"--token-auth-file=" + tokenFile,
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + signingKeyFile,
		"--service-account-signing-key-file=" + signingKeyFile,
		"--service-cluster-ip-range=" + serviceRange,
		// No controller makes the default service accounts that this plugin asks for.
		"--disable-admission-plugins=ServiceAccount",
	}
	if config.Large {
		// By default, ten minutes of history would fill etcd's 2 GB, and each slow request would be logged.
		etcdFlags = append(etcdFlags, "--quota-backend-bytes=8000000000", "--backend-batch-interval=1s", "--log-level=error")
		apiFlags = append(apiFlags, "--etcd-compaction-interval=1m")
	} else {
		// A lone member waits out an election before it serves.
		etcdFlags = append(etcdFlags, "--heartbeat-interval=10", "--election-timeout=100")
	}
	var apiEnv []string
	if config.APIServerMemory > 0 {
		apiEnv = []string{fmt.Sprint("GOMEMLIMIT=", config.APIServerMemory)}
	}
	if err := c.programs.start(etcd, nil, etcdFlags...); err != nil {
		return err
	}
	return c.programs.start(apiServer, apiEnv, apiFlags...)
}

func (c *cluster) stop() error {
	c.programs.stop()
	return os.RemoveAll(filepath.Join(c.dir, etcd))
}

// freePorts holds each port until it has them all, so that they differ.
func freePorts(count int) ([]string, error) {
	ports := make([]string, count)
	for i := range ports {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports[i] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
