package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/giantswarm/microerror"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/command/internal/tree"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// change is what the commands share that edit a cluster's objects, and then follow the operator.
type change struct {
	target  target
	wait    bool
	timeout string
	yes     bool

	// The rest is set once the command runs.
	live    client.Client
	cluster *clusterv1.Cluster
	limit   time.Duration
	in      io.Reader
	out     io.Writer
}

// command completes cmd, which then calls run with the Cluster that its argument names.
func (c *change) command(cmd *cobra.Command, run func(context.Context) error) *cobra.Command {
	c.target.addFlags(cmd.Flags())
	cmd.Flags().BoolVar(&c.wait, "wait", true, "Show the progress until it is done")
	cmd.Flags().StringVar(&c.timeout, "timeout", "0", "The longest `duration` to wait, such as 30m; 0 is no limit. The operator goes on regardless")
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if c.limit, err = parseDuration(c.timeout); err != nil || c.limit < 0 {
			return fmt.Errorf("--timeout: %q is not a duration: write one such as 30m or 2h, or 0 for no limit", c.timeout)
		}
		c.in, c.out = cmd.InOrStdin(), cmd.OutOrStdout()
		if c.live, c.cluster, err = c.target.findCluster(cmd, args[0]); err != nil {
			return err
		}
		return run(cmd.Context())
	}
	return cmd
}

func parseDuration(text string) (time.Duration, error) {
	return time.ParseDuration(strings.ToLower(strings.TrimSpace(text)))
}

// findCluster connects, and reads the named Cluster.
func (t *target) findCluster(cmd *cobra.Command, name string) (client.Client, *clusterv1.Cluster, error) {
	live, namespace, err := t.connect(cmd.ErrOrStderr())
	if err != nil {
		return nil, nil, err
	}
	var cluster clusterv1.Cluster
	switch err := live.Get(cmd.Context(), client.ObjectKey{Namespace: namespace, Name: strings.ToLower(name)}, &cluster); {
	case apierrors.IsNotFound(err):
		return nil, nil, fmt.Errorf("the namespace %s has no Cluster %s: check its name, and -n", namespace, name)
	case err != nil:
		return nil, nil, microerror.Mask(err)
	case cluster.DeletionTimestamp != nil:
		return nil, nil, fmt.Errorf("the Cluster %s is being deleted", cluster.Name)
	}
	return live, &cluster, nil
}

func (c *change) addYes(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "Do not ask first")
}

// ask returns nil if the user agrees to what is described.
func (c *change) ask(format string, args ...any) error {
	if c.yes {
		return nil
	}
	fmt.Fprintf(c.out, format+"\nGo on? [y/N] ", args...)
	answer, _ := bufio.NewReader(c.in).ReadString('\n') // Without input there is no answer, which is no.
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was changed: answer yes, or give --yes")
	}
	return nil
}

// annotate writes the annotations that edit changes, and no others.
func (c *change) annotate(ctx context.Context, obj client.Object, edit func()) error {
	before, _ := obj.DeepCopyObject().(client.Object)
	edit()
	return microerror.Mask(c.live.Patch(ctx, obj, client.MergeFrom(before)))
}

// masters reads the cluster's AzureMachine.
func (c *change) masters(ctx context.Context) (*infrav1.AzureMachine, error) {
	var masters infrav1.AzureMachine
	err := c.live.Get(ctx, client.ObjectKey{Namespace: c.cluster.Namespace, Name: c.cluster.Name + model.MastersSuffix}, &masters)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("the Cluster %s has no AzureMachine yet: `azure-operator status %[1]s` says what it waits for", c.cluster.Name)
	}
	return &masters, microerror.Mask(err)
}

// awaited returns what keeps one of the cluster's objects, and those below it, from being as specified.
func (c *change) awaited(ctx context.Context, kind, name string) (string, error) {
	return tree.Awaited(ctx, c.live, c.cluster.Namespace, []tree.Target{{Kind: kind, Name: name}})
}

// awaitCluster shows the progress until the whole cluster is as specified.
func (c *change) awaitCluster(ctx context.Context) error {
	return poll(ctx, c.limit, c.out, func(ctx context.Context) (string, error) { return c.awaited(ctx, model.KindCluster, c.cluster.Name) })
}

// finish says what was begun if the user does not wait, and else what has been done, once await returns.
func (c *change) finish(ctx context.Context, await func(context.Context) error, begun, done string) error {
	if !c.wait {
		return c.say("%s: `azure-operator status %s -n %s` shows the progress.", begun, c.cluster.Name, c.cluster.Namespace)
	}
	if err := await(ctx); err != nil {
		return err
	}
	return c.say("%s.", done)
}

func (c *change) say(format string, args ...any) error {
	_, err := fmt.Fprintf(c.out, format+"\n", args...)
	return microerror.Mask(err)
}
