package command

import (
	"context"
	"io"
	"os"

	"github.com/giantswarm/microerror"
	"github.com/giantswarm/micrologger"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/azure-operator/azure-operator/flag"
	"github.com/azure-operator/azure-operator/service"
	"github.com/azure-operator/azure-operator/service/internal/logging"
	"github.com/azure-operator/azure-operator/service/internal/metrics"
)

func newDaemon() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "daemon",
		Short: "Run the operator",
		Long: `Run the operator, until SIGINT or SIGTERM.

Each flag is also a key of the --config file and an environment variable:
--service.resync is the key resync under service, and AZURE_OPERATOR_SERVICE_RESYNC.`,
		Example: "  azure-operator daemon --service.installation production",
		Args:    cobra.NoArgs,
	}
	loader := flag.NewLoader(cmd.Flags(), flag.Defaults())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		flags, err := loader.Load(os.Getenv)
		if err != nil {
			return microerror.Mask(err)
		}
		spareMemory(cmd.Context(), flags.Server.Profiling)
		return runDaemon(cmd.Context(), flags, cmd.ErrOrStderr())
	}
	return cmd
}

func runDaemon(ctx context.Context, flags flag.Flags, log io.Writer) error {
	if err := flags.Validate(); err != nil {
		return microerror.Mask(err)
	}
	logger, err := startLogging(log, flags.Log)
	if err != nil {
		return err
	}
	management := target{kubeconfig: flags.Service.Kubernetes.Kubeconfig, context: flags.Service.Kubernetes.Context}
	restConfig, _, err := management.resolve()
	if err != nil {
		return err
	}
	server, _, err := rest.DefaultServerUrlFor(restConfig)
	if err != nil {
		return microerror.Mask(err)
	}
	metrics.FoldHosts(server.Host)
	operator, err := service.New(ctx, service.Config{Flags: flags, Logger: logger, REST: restConfig})
	if err != nil {
		return unlessSignalled(ctx, err)
	}
	logger.Log("level", "info", "message", "Starting azure-operator", "version", version(),
		"installation", flags.Service.Installation, "managementCluster", restConfig.Host)
	return operator.Run(ctx)
}

// startLogging makes the process's one logger.
func startLogging(w io.Writer, settings flag.Log) (micrologger.Logger, error) {
	logger, err := logging.New(w, settings.Level)
	if err != nil {
		return nil, err
	}
	logging.SetGlobal(logging.Logr(logger, settings.Level))
	return logger, nil
}
