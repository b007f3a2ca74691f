// Package daemon runs a built azure-operator as a process of its own, against a sandbox.
package daemon

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/azure-operator/azure-operator/pkg/sandbox"
)

// Config configures a daemon.
type Config struct {
	Binary  string
	Sandbox *sandbox.Sandbox
	// Dir is a folder for the files that the daemon's flags name.
	Dir string
	// Log is the file to which the daemon's output is appended.
	Log string
	// Flags are added to those that point the daemon at the sandbox. They must name the installation.
	Flags []string
}

// Daemon is a process of `azure-operator daemon`.
type Daemon struct {
	process *os.Process
	ended   chan struct{}
	url     string
}

// Start returns once the daemon's caches are full. ctx bounds only the start.
func Start(ctx context.Context, config Config) (*Daemon, error) {
	address, err := freeAddress(ctx)
	if err != nil {
		return nil, err
	}
	cmd, err := command(config, address)
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(config.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	d := &Daemon{process: cmd.Process, ended: make(chan struct{}), url: "http://" + address}
	go func() {
		_ = cmd.Wait() // Its log says why.
		close(d.ended)
	}()
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 5*time.Minute, true, func(ctx context.Context) (bool, error) {
		select {
		case <-d.ended:
			return false, fmt.Errorf("it ended with %s", cmd.ProcessState)
		default:
			_, err := d.Get(ctx, "/readyz")
			return err == nil, nil
		}
	})
	if err != nil {
		d.Stop()
		return nil, fmt.Errorf("the daemon is not ready (%w): see %s", err, config.Log)
	}
	return d, nil
}

func command(config Config, address string) (*exec.Cmd, error) {
	sim := config.Sandbox.Azure()
	ca, identity := filepath.Join(config.Dir, "azure-ca.crt"), sim.Operator()
	if err := os.WriteFile(ca, sim.CACert(), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command(config.Binary, "daemon", "--service.leaderelection.enabled=false",
		"--service.kubernetes.kubeconfig="+config.Sandbox.Kubeconfig(), "--server.listen.address="+address,
		"--service.azure.tenantid="+sim.TenantID(), "--service.azure.clientid="+identity.ClientID, "--service.azure.namespaces=*",
		"--service.azure.subscriptionid="+sim.SubscriptionID(), "--service.azure.cafile="+ca,
		"--service.azure.resourcemanager="+sim.URL(), "--service.azure.authorityhost="+sim.URL(),
	)
	cmd.Args = append(cmd.Args, config.Flags...)
	// Nothing of the user's is inherited: no credentials, and no tuning of Go's collector.
	cmd.Env = []string{"AZURE_OPERATOR_SERVICE_AZURE_CLIENTSECRET=" + identity.ClientSecret}
	cmd.SysProcAttr = EndsWithParent()
	return cmd, nil
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// Stop sends SIGTERM, and waits until the process has ended.
func (d *Daemon) Stop() {
	_ = d.process.Signal(syscall.SIGTERM) // It may have ended.
	<-d.ended
}

// Ended is closed once the process has ended.
func (d *Daemon) Ended() <-chan struct{} { return d.ended }

// PID returns the ID of the process.
func (d *Daemon) PID() int { return d.process.Pid }

// Get returns the answer to a path of the daemon's server, such as /metrics.
func (d *Daemon) Get(ctx context.Context, path string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url+path, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", path, resp.Status)
	}
	return io.ReadAll(resp.Body)
}
