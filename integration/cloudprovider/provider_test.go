//go:build cloudprovider

package cloudprovider_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/daemon"
	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// provider is a process of cloud-controller-manager that does what the add-on's pod would.
type provider struct {
	*world.World
	// dir holds its configuration and its log.
	dir   string
	pod   corev1.PodSpec
	host  string
	ended chan struct{}
}

func startProvider(w *world.World, api client.Client) *provider {
	var addOn appsv1.DaemonSet
	require.NoError(w.T, api.Get(w.T.Context(), client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "cloud-controller-manager"}, &addOn))
	// The API's address is a loopback address that no other cluster has, so the add-on's port is free on it.
	endpoint, err := netip.ParseAddrPort(strings.TrimPrefix(w.WorkloadConfig(name).Host, "https://"))
	require.NoError(w.T, err)
	require.True(w.T, endpoint.Addr().IsLoopback())
	p := &provider{World: w, dir: w.T.TempDir(), pod: addOn.Spec.Template.Spec, host: endpoint.Addr().String(), ended: make(chan struct{})}

	container := p.pod.Containers[0]
	cmd := exec.Command(program(container.Command[0]), container.Args...)
	i := slices.IndexFunc(cmd.Args, func(arg string) bool { return strings.HasPrefix(arg, cloudConfigFlag) })
	require.Positive(w.T, i, "the add-on has no %s", cloudConfigFlag)
	cmd.Args[i] = cloudConfigFlag + p.write("azure.json", p.cloudConfig(strings.TrimPrefix(cmd.Args[i], cloudConfigFlag)))
	cmd.Args = append(cmd.Args, "--bind-address="+p.host, "--kubeconfig="+p.write("kubeconfig", p.kubeconfig(api)))
	cmd.Env, cmd.SysProcAttr = p.environment(), daemon.EndsWithParent()
	p.run(cmd)
	p.Await(func() error {
		require.NoError(w.T, p.failure())
		return p.probe(container.LivenessProbe.HTTPGet)
	})
	return p
}

const cloudConfigFlag = "--cloud-config="

// program returns where make links a program.
func program(name string) string { return filepath.Join("..", "..", "bin", name) }

func (p *provider) write(file string, content []byte) (path string) {
	path = filepath.Join(p.dir, file)
	require.NoError(p.T, os.WriteFile(path, content, 0o600))
	return path
}

func (p *provider) run(cmd *exec.Cmd) {
	log, err := os.Create(filepath.Join(p.dir, "log"))
	require.NoError(p.T, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	require.NoError(p.T, cmd.Start(), "`make test-cloud-provider` builds it")
	go func() {
		_ = cmd.Wait() // Its log says why.
		close(p.ended)
	}()
	p.T.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have ended.
		<-p.ended
		if p.T.Failed() {
			lines := slices.Collect(strings.Lines(p.log()))
			fmt.Fprintf(p.T.Output(), "The cloud provider's log ends:\n%s\n", strings.Join(lines[max(0, len(lines)-60):], ""))
		}
	})
}

func (p *provider) log() string {
	text, err := os.ReadFile(filepath.Join(p.dir, "log"))
	require.NoError(p.T, err)
	return string(text)
}

// probe asks as a kubelet does, which checks no certificate.
func (p *provider) probe(get *corev1.HTTPGetAction) error {
	kubelet, err := rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
	require.NoError(p.T, err)
	response, err := kubelet.Get(strings.ToLower(string(get.Scheme)) + "://" + net.JoinHostPort(p.host, get.Port.String()) + get.Path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return cmp.Or(err, world.Unless(response.StatusCode == http.StatusOK, "the liveness probe got %s: %s", response.Status, body))
}

// failure returns what no retry would cure: the process has ended, lacks a right, or has sent what the simulator does not know.
func (p *provider) failure() error {
	select {
	case <-p.ended:
		return errors.New("the cloud provider has ended")
	default:
	}
	for _, c := range p.Sim.Counts() {
		if c.Principal == principal && c.Subscription == p.Subscription && (c.Code == "NotSimulated" || c.Code == "InvalidApiVersionParameter") {
			return fmt.Errorf("the simulator answered a %s of the cloud provider with %s", c.Method, c.Code)
		}
	}
	for _, r := range p.Sim.Requests() {
		// A role on a subnet lets it write the subnet, but not poll that operation. Its next attempt finds the write done.
		if r.Status == http.StatusForbidden && r.Principal == principal && strings.Contains(r.Path, p.Subscription) && !strings.Contains(r.Path, "/operations/") {
			return fmt.Errorf("the masters' rights fall short: Azure refused %s %s", r.Method, r.Path)
		}
	}
	for line := range strings.Lines(p.log()) {
		if strings.Contains(line, " is forbidden: ") {
			return fmt.Errorf("the add-on's RBAC rules fall short: %s", line)
		}
	}
	return nil
}
