package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/giantswarm/microerror"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/azure-operator/azure-operator/service/command/internal/tree"
)

const statusTimeout = 30 * time.Second

type statusCommand struct {
	target        target
	allNamespaces bool
	watch         bool
	problems      bool
	selector      string
	output        string
}

func newStatus() *cobra.Command {
	c := &statusCommand{}
	cmd := &cobra.Command{
		Use:     "status [CLUSTER]",
		Short:   "Show clusters, masters, workers and databases: their state, progress, and what each waits for",
		Example: "  azure-operator status demo --watch\n  azure-operator status -A --problems\n  azure-operator status -A -l env=production -o wide",
		Args:    cobra.MaximumNArgs(1),
		RunE:    c.run,
	}
	c.target.addFlags(cmd.Flags())
	cmd.Flags().BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "Show the clusters of every namespace")
	cmd.Flags().BoolVarP(&c.watch, "watch", "w", false, "Keep showing changes, until interrupted")
	cmd.Flags().StringVarP(&c.selector, "selector", "l", "", "Show only the clusters and databases with these `labels`")
	cmd.Flags().BoolVar(&c.problems, "problems", false, "Leave out what is healthy")
	cmd.Flags().StringVarP(&c.output, "output", "o", "text", "Output `format`: text, wide or json")
	return cmd
}

func (c *statusCommand) run(cmd *cobra.Command, args []string) error {
	view, err := c.view(args)
	if err != nil {
		return err
	}
	config, namespace, err := c.target.resolveQuietly(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	config.QPS = -1
	if !c.allNamespaces {
		view.Namespace = namespace
	}
	return c.show(cmd.Context(), config, view, cmd.OutOrStdout())
}

func (c *statusCommand) view(args []string) (view tree.View, err error) {
	if c.output = strings.ToLower(c.output); !slices.Contains([]string{"text", "wide", "json"}, c.output) {
		return view, fmt.Errorf("--output %q is not text, wide or json", c.output)
	}
	view.Wide, view.Problems = c.output == "wide", c.problems
	if len(args) > 0 {
		view.Cluster = strings.ToLower(args[0])
	}
	if c.selector == "" {
		return view, nil
	}
	if view.Cluster != "" {
		return view, errors.New("give either a cluster's name or -l, not both")
	}
	if view.Selector, err = labels.Parse(c.selector); err != nil {
		return view, fmt.Errorf("--selector: %w", err)
	}
	return view, nil
}

func (c *statusCommand) show(ctx context.Context, config *rest.Config, view tree.View, out io.Writer) error {
	// A watch reads once first too: its informers would retry a refusal for ever.
	once := rest.CopyConfig(config)
	once.Timeout = statusTimeout
	clusters, err := tree.Read(ctx, once, view.Scope)
	switch {
	case err != nil:
		return err
	case c.watch && c.output == "json":
		return tree.Watch(ctx, config, view.Scope, view.NewJSONStream(out))
	case c.watch:
		return tree.Watch(ctx, config, view.Scope, view.NewDisplay(out))
	case len(clusters) == 0 && view.Cluster != "":
		return microerror.Mask(errors.New(view.Nothing()))
	case c.output == "json":
		return view.WriteJSON(out, clusters, "  ")
	}
	return view.WriteText(out, clusters)
}
