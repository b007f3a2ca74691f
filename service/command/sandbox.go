package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/giantswarm/microerror"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/azure-operator/azure-operator/flag"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
	"github.com/azure-operator/azure-operator/pkg/sandbox"
	"github.com/azure-operator/azure-operator/service"
	"github.com/azure-operator/azure-operator/service/command/internal/manifest"
)

// The values of --machines.
const simulatedMachines, dockerMachines = "simulated", "docker"

type sandboxCommand struct {
	config     sandbox.Config
	noOperator bool
	machines   string
	docker     azuresim.Containers
	files      []string
	loader     *flag.Loader
	proxy      *sandboxProxy
}

func newSandbox() *cobra.Command {
	c := &sandboxCommand{}
	cmd := &cobra.Command{
		Use:   "sandbox --dir D",
		Short: "Run a management cluster, a simulated Azure and the operator on this machine",
		Long: `Run a real etcd and kube-apiserver with the operator's CRDs, a simulated Azure and the
operator, all on loopback, until SIGINT or SIGTERM. Once it prints "sandbox ready", source
D/env to point kubectl and azure-operator at it.

It takes the daemon's flags, but never your kubeconfig, Azure credentials or environment variables.`,
		Example: "  azure-operator sandbox --dir /tmp/play --assets bin -f docs/examples/cluster.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	set := cmd.Flags()
	set.StringVar(&c.config.Dir, "dir", "", "The `folder` for the sandbox's files (required)")
	set.StringVar(&c.config.Assets, "assets", "", "The `folder` of etcd and kube-apiserver (default $KUBEBUILDER_ASSETS, then your cache folder)")
	set.Float64Var(&c.config.Speed, "speed", 30, "How many times faster than Azure the simulator works")
	set.BoolVar(&c.config.ControllerManager, "controller-manager", false,
		"Also run kube-controller-manager, for garbage collection, namespace deletion and disruption budgets")
	set.BoolVar(&c.config.Light, "light", false, "Give workload clusters in-process stand-ins for etcd and kube-apiserver, so that hundreds fit")
	set.StringVar(&c.machines, "machines", simulatedMachines,
		`What a VM is: "simulated", or "docker" for a container with the real cloud-init, kubeadm and kubelet`)
	set.StringArrayVar(&c.docker.Images, "image", nil, "An `image` of the local Docker Engine to load into every machine, with --machines docker; repeatable")
	set.StringVar(&c.docker.Shared, "shared", "", "A `folder` that every machine has at /shared, with --machines docker")
	set.IntVar(&c.config.PageSize, "page-size", 2, "How many items a page of simulated Azure's lists holds")
	set.BoolVar(&c.noOperator, "no-operator", false, "Leave the operator out, to run a daemon of your own")
	set.StringArrayVarP(&c.files, "filename", "f", nil, "Manifest `file` or folder to apply at the start, or - for standard input; repeatable")
	c.loader = flag.NewLoader(set, sandboxDefaults())
	set.VisitAll(hideIfPinned)
	return cmd
}

func (c *sandboxCommand) run(cmd *cobra.Command) (err error) {
	c.docker.Errors = cmd.ErrOrStderr()
	if c.config.Containers, err = c.containers(); err != nil {
		return err
	}
	flags, err := c.settings(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	objects, err := manifest.Read(c.files, cmd.InOrStdin())
	if err != nil {
		return err
	}
	if c.proxy, err = startProxy(); err != nil {
		return err
	}
	defer c.proxy.server.Close()
	if err := confine(c.proxy.url()); err != nil {
		return err
	}
	c.config.WorkloadControllerManager = c.config.ControllerManager
	box, err := sandbox.Start(cmd.Context(), c.config)
	if err != nil {
		return unlessSignalled(cmd.Context(), microerror.Mask(err))
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	c.proxy.simulator.Store(new(box.Azure().Dial))
	return unlessSignalled(cmd.Context(), c.serve(cmd.Context(), box, flags, objects, cmd.OutOrStdout()))
}

// containers returns nil for simulated machines.
func (c *sandboxCommand) containers() (*azuresim.Containers, error) {
	switch docker := strings.EqualFold(c.machines, dockerMachines); {
	case !docker && !strings.EqualFold(c.machines, simulatedMachines):
		return nil, fmt.Errorf("--machines is %s or %s, not %q", simulatedMachines, dockerMachines, c.machines)
	case docker && c.config.Light:
		return nil, errors.New("--light replaces the programs that --machines docker is for: choose one")
	case docker:
		return &c.docker, nil
	case len(c.docker.Images) > 0 || c.docker.Shared != "":
		return nil, errors.New("--image and --shared need --machines docker, since simulated machines run no containers")
	}
	return nil, nil
}

// settings checks what the user gave before anything slow starts.
func (c *sandboxCommand) settings(notes io.Writer) (flag.Flags, error) {
	switch {
	case c.config.Dir == "":
		return flag.Flags{}, errors.New("--dir is required: the folder for the sandbox's files")
	case strings.ContainsAny(c.config.Dir, ":\n"):
		return flag.Flags{}, errors.New("--dir cannot hold a colon or a line break, since KUBECONFIG will name a file in it")
	case !(c.config.Speed > 0) || math.IsInf(c.config.Speed, 0):
		return flag.Flags{}, errors.New("--speed must be a number above zero")
	case c.config.PageSize < 1:
		return flag.Flags{}, errors.New("--page-size must be at least 1")
	}
	flags, err := c.loader.Load(func(string) string { return "" })
	if err != nil {
		return flags, microerror.Mask(err)
	}
	for _, name := range dropPinned(&flags) {
		fmt.Fprintf(notes, "ignoring %s: the sandbox has its own management cluster, webhooks and Azure\n", name)
	}
	// The identity that the namespaces may use does not exist yet.
	unlent := flags
	unlent.Service.Azure.Namespaces = nil
	return flags, microerror.Mask(unlent.Validate())
}

func (c *sandboxCommand) serve(ctx context.Context, box *sandbox.Sandbox, flags flag.Flags, objects []manifest.Object, out io.Writer) error {
	files, err := prepareFiles(box, &flags)
	if err != nil {
		return err
	}
	files.proxy = c.proxy.url()
	// The log stays open until the process ends, since client-go still logs after the operator stops.
	logger, err := startLogging(files.log, flags.Log)
	if err != nil {
		return err
	}
	config := service.Config{Flags: flags, Logger: logger, REST: box.REST(), WorkloadDial: c.proxy.dial}
	if err := serveWebhooks(ctx, box, config); err != nil {
		return err
	}
	if err := manifest.Apply(ctx, box.REST(), objects, out); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	running, ctx := errgroup.WithContext(ctx)
	if !c.noOperator {
		if err := unsetRegions(); err != nil {
			return err
		}
		operator, err := service.New(ctx, config)
		if err != nil {
			return err
		}
		running.Go(func() error { return operator.Run(ctx) })
		select {
		case <-operator.Leading():
		case <-ctx.Done():
			return running.Wait()
		}
	}
	running.Go(func() error { return microerror.Mask(box.Wait(ctx)) })
	running.Go(func() error { return files.announce(box, flags, out) })
	// A script that waits for the file must not find that of a sandbox which is gone.
	defer os.Remove(files.env)
	return running.Wait()
}

// serveWebhooks keeps them apart from the operator, so that a daemon of the user's own can come and go.
func serveWebhooks(ctx context.Context, box *sandbox.Sandbox, config service.Config) error {
	handler, err := service.Webhooks(config)
	if err != nil {
		return err
	}
	return microerror.Mask(box.ServeWebhooks(ctx, handler))
}
