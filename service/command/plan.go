package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/giantswarm/microerror"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/azure-operator/azure-operator/flag"
	"github.com/azure-operator/azure-operator/service"
	"github.com/azure-operator/azure-operator/service/command/internal/manifest"
	"github.com/azure-operator/azure-operator/service/internal/plan"
	"github.com/azure-operator/azure-operator/service/internal/plan/apply"
	"github.com/azure-operator/azure-operator/service/internal/plan/report"
)

// The exit codes of plan, beside 0, which are those of `terraform plan -detailed-exitcode`.
const (
	planFails   exitCode = 1
	planChanges exitCode = 2
)

type planCommand struct {
	target                               target
	files, kustomizations                []string
	recursive, delete, prune, serverSide bool
	noLimit, azLogin                     bool
	selector, output                     string
	loader                               *flag.Loader
}

func newPlan() *cobra.Command {
	c := &planCommand{}
	cmd := &cobra.Command{
		Use:   "plan (-f FILE | -k DIR)",
		Short: "Show what applying manifests would change in Azure, and which machines it would replace",
		Long: `Show what applying manifests would change in Azure, which machines it would replace, and
whether a cluster's API would go down. It only reads, from Azure and from Kubernetes.

It needs the daemon's settings, and takes them as the daemon does: from flags, --config and
the environment. It exits 0 if nothing would change, 2 if something would, and 1 for an error.`,
		Example: "  azure-operator plan -f cluster.yaml\n  azure-operator plan -k clusters --prune --config settings.yaml -o json\n  azure-operator plan -f cluster.yaml --delete",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q: give each file or folder its own -f", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	set := cmd.Flags()
	set.StringArrayVarP(&c.files, "filename", "f", nil, "Manifest `file`, a folder of them, or - for standard input; repeatable")
	set.StringArrayVarP(&c.kustomizations, "kustomize", "k", nil, "The `folder` of a kustomization; repeatable")
	set.BoolVar(&c.prune, "prune", false, "Also plan the deletion of the live objects that the input leaves out, in all namespaces unless -n is given")
	set.StringVarP(&c.selector, "selector", "l", "", "Only live objects with these `labels` count as left out")
	set.BoolVarP(&c.recursive, "recursive", "R", false, "Also read the folders within folders")
	set.BoolVar(&c.delete, "delete", false, "Plan the deletion of the objects")
	set.BoolVar(&c.serverSide, "server-side", false, "Merge as a server-side apply does (default: as each object was last applied)")
	set.BoolVar(&c.noLimit, "no-limit", false, fmt.Sprintf("Also plan more than %d clusters or %d objects", plan.MaxClusters, plan.MaxObjects))
	set.BoolVar(&c.azLogin, "az-login", false, "Read Azure as the user who is signed in to the Azure CLI, in place of every identity")
	set.StringVarP(&c.output, "output", "o", "text", "Output `format`: text or json")
	c.target.addFlags(set)
	c.loader = flag.NewLoader(set, flag.Defaults())
	set.VisitAll(hideIfOnlyForDaemon)
	return cmd
}

func hideIfOnlyForDaemon(f *pflag.Flag) {
	for _, prefix := range []string{"server.", "log.", "service.leaderelection.", "service.resync", "service.workers", "service.kubernetes.kubeconfig", "service.kubernetes.context"} {
		f.Hidden = f.Hidden || strings.HasPrefix(f.Name, prefix)
	}
}

func (c *planCommand) run(cmd *cobra.Command) error {
	if err := checkOutput(&c.output); err != nil {
		return err
	}
	request, err := c.request(cmd)
	if err != nil {
		return err
	}
	config, err := c.config(cmd, &request)
	if err != nil {
		return err
	}
	line := report.NewProgressLine(cmd.ErrOrStderr(), clock.RealClock{})
	if isTerminal(cmd.ErrOrStderr()) {
		request.OnProgress = line.Show
	}
	result, err := service.Plan(cmd.Context(), config, request)
	line.Erase()
	if err != nil {
		return err
	}

	if out := cmd.OutOrStdout(); c.output == "json" {
		err = report.JSON(out, result)
	} else {
		err = report.Text(out, result, takesColour(out))
	}
	switch {
	case err != nil:
		return err
	case len(result.Problems) > 0:
		return planFails
	case !result.Empty():
		return planChanges
	}
	return nil
}

func (c *planCommand) request(cmd *cobra.Command) (request plan.Request, err error) {
	request = plan.Request{Delete: c.delete, Prune: c.prune, Only: c.target.namespace, NoLimit: c.noLimit}
	switch {
	case len(c.files)+len(c.kustomizations) == 0:
		return request, errors.New("-f is required: a manifest, a folder of them, or - for standard input; or -k for a kustomization")
	case c.delete && (c.prune || c.selector != ""):
		return request, errors.New("--delete plans the deletion of the input's objects, so it takes neither --prune nor -l")
	}
	if request.Selector, err = labels.Parse(c.selector); err != nil {
		return request, fmt.Errorf("--selector: %w", err)
	}
	if cmd.Flags().Changed("server-side") {
		request.Mode = map[bool]apply.Mode{true: apply.ServerSide, false: apply.ClientSide}[c.serverSide]
	}
	objects, err := c.read(cmd.InOrStdin())
	for _, object := range objects {
		if written, given := object.GetNamespace(), c.target.namespace; written != "" && given != "" && written != given {
			return request, fmt.Errorf("%s: %s %s: metadata.namespace: %q is not the %q of -n: remove one of them",
				object.File, object.GetKind(), object.GetName(), written, given)
		}
		request.Manifests = append(request.Manifests, plan.Manifest(object))
	}
	return request, err
}

func (c *planCommand) read(stdin io.Reader) ([]manifest.Object, error) {
	read := manifest.Read
	if c.recursive {
		read = manifest.ReadRecursively
	}
	objects, err := read(c.files, stdin)
	if err != nil {
		return nil, err
	}
	for _, folder := range c.kustomizations {
		built, err := manifest.Build(folder)
		if err != nil {
			return nil, err
		}
		objects = append(objects, built...)
	}
	return objects, nil
}

// config returns the daemon's, with the user's way to the management cluster, and gives the request its namespace.
func (c *planCommand) config(cmd *cobra.Command, request *plan.Request) (config service.Config, err error) {
	if config.Flags, err = c.loader.Load(os.Getenv); err != nil {
		return config, microerror.Mask(err)
	}
	config.Flags.Server, config.Flags.Service.Azure.CLI = flag.Server{}, c.azLogin
	settings := config.Flags.Service
	if settings.Installation == "" {
		return config, errors.New("the daemon's settings are missing: give --config, or --service.installation and an Azure identity, or source a sandbox's env file")
	}
	if config.Logger, err = startLogging(cmd.ErrOrStderr(), flag.Log{Level: "error"}); err != nil {
		return config, err
	}
	c.target.kubeconfig, c.target.context = cmp.Or(c.target.kubeconfig, settings.Kubernetes.Kubeconfig), cmp.Or(c.target.context, settings.Kubernetes.Context)
	if config.REST, request.Namespace, err = c.target.resolve(); err != nil {
		return config, err
	}
	config.REST.Timeout, config.REST.WarningHandler = statusTimeout, rest.NoWarnings{}
	return config, nil
}

func checkOutput(format *string) error {
	if *format = strings.ToLower(*format); *format != "text" && *format != "json" {
		return fmt.Errorf("--output %q is neither text nor json", *format)
	}
	return nil
}

func takesColour(out io.Writer) bool { return isTerminal(out) && os.Getenv("NO_COLOR") == "" }

// isTerminal reports whether out is one that takes escape sequences.
func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
