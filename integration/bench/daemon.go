package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	prommodel "github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
	"k8s.io/apimachinery/pkg/util/wait"
)

// daemon is a process of azure-operator.
type daemon struct {
	process *os.Process
	ended   chan struct{}
	url     string
	log     string
}

// startDaemon returns once the daemon's caches are full.
func startDaemon(ctx context.Context, r *rig) (*daemon, error) {
	address, err := freeAddress(ctx)
	if err != nil {
		return nil, err
	}
	d := &daemon{ended: make(chan struct{}), url: "http://" + address, log: r.file(r.name + ".log")}
	mode := os.O_APPEND
	if r.daemon == nil {
		mode = os.O_TRUNC
	}
	log, err := os.OpenFile(d.log, os.O_CREATE|os.O_WRONLY|mode, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	ca, identity := filepath.Join(r.dir, "azure-ca.crt"), r.sim.Operator()
	if err := os.WriteFile(ca, r.sim.CACert(), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command(filepath.Join(r.assets, "azure-operator"), "daemon",
		"--service.installation=bench", "--service.leaderelection.enabled=false",
		"--service.kubernetes.kubeconfig="+r.box.Kubeconfig(), "--server.listen.address="+address, "--server.profiling="+strconv.FormatBool(r.profile),
		"--service.azure.tenantid="+r.sim.TenantID(), "--service.azure.clientid="+identity.ClientID, "--service.azure.namespaces=*",
		"--service.azure.subscriptionid="+r.sim.SubscriptionID(), "--service.azure.cafile="+ca,
		"--service.azure.resourcemanager="+r.sim.URL(), "--service.azure.authorityhost="+r.sim.URL(),
	)
	if r.resting {
		cmd.Args = append(cmd.Args, "--service.resync="+r.resync.String())
	}
	// Nothing of the user's is inherited: no credentials, and no tuning of Go's collector.
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"AZURE_OPERATOR_SERVICE_AZURE_CLIENTSECRET=" + identity.ClientSecret}, log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	d.process = cmd.Process
	go func() {
		_ = cmd.Wait() // Its log says why.
		close(d.ended)
	}()
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := d.get(ctx, "/readyz")
		return err == nil, nil
	})
	if err != nil {
		d.stop()
		return nil, fmt.Errorf("the daemon is not ready (%w): see %s", err, d.log)
	}
	return d, nil
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (d *daemon) stop() {
	_ = d.process.Signal(syscall.SIGTERM) // It may have ended.
	<-d.ended
}

func (d *daemon) get(ctx context.Context, path string) ([]byte, error) {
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

// usage is what the kernel has counted since the daemon started.
type usage struct{ cpuMilliseconds, peakMegabytes float64 }

func (d *daemon) usage() (usage, error) {
	process, err := procfs.NewProc(d.process.Pid)
	if err != nil {
		return usage{}, err
	}
	stat, statErr := process.Stat()
	status, statusErr := process.NewStatus()
	return usage{stat.CPUTime() * 1e3, float64(status.VmHWM) / 1e6}, errors.Join(statErr, statusErr)
}

type metrics map[string]*dto.MetricFamily

func (d *daemon) metrics(ctx context.Context) (metrics, error) {
	text, err := d.get(ctx, "/metrics")
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(prommodel.UTF8Validation)
	return parser.TextToMetricFamilies(bytes.NewReader(text))
}

// sum adds up the series of a counter or gauge, but for those with a label that skip accepts.
func (m metrics) sum(name string, skip func(*dto.LabelPair) bool) (total float64) {
	for _, series := range m[name].GetMetric() {
		if skip == nil || !slices.ContainsFunc(series.GetLabel(), skip) {
			total += series.GetCounter().GetValue() + series.GetGauge().GetValue()
		}
	}
	return total
}

// kubernetesWrites counts the daemon's writes to the management cluster and to workload clusters.
func (d *daemon) kubernetesWrites(ctx context.Context) (float64, error) {
	const name = "rest_client_requests_total"
	m, err := d.metrics(ctx)
	if err == nil && m[name] == nil {
		err = errors.New("the daemon does not count its requests in " + name)
	}
	return m.sum(name, func(l *dto.LabelPair) bool { return l.GetName() == "method" && l.GetValue() == http.MethodGet }), err
}

// keepProfiles writes the daemon's CPU profile in pieces, and its heap, until the result is called.
func (r *rig) keepProfiles(ctx context.Context, phase string) (stop func()) {
	if !r.profile {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for piece := 0; ctx.Err() == nil; piece++ {
			for kind, path := range map[string]string{"cpu": "profile?seconds=20", "heap": "heap"} {
				profile, err := r.daemon.get(ctx, "/debug/pprof/"+path)
				if err == nil {
					err = os.WriteFile(r.file(fmt.Sprintf("%s-%s-%03d.%s", r.name, phase, piece, kind)), profile, 0o600)
				}
				if err != nil && ctx.Err() == nil {
					progress("no more profiles: %v", err)
					return
				}
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
