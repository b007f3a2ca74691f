package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/azure-operator/azure-operator/service/command/internal/tree"
)

// The pause between two reads is a multiple of what the last took, so that a large namespace is read less often.
const (
	shortestPause, longestPause = time.Second, 30 * time.Second
	pauseFactor                 = 5
)

type waitCommand struct {
	target        target
	allNamespaces bool
	timeout       time.Duration
}

func newWait() *cobra.Command {
	c := &waitCommand{}
	cmd := &cobra.Command{
		Use:   "wait [CLUSTER | KIND/NAME]...",
		Short: "Wait until clusters and databases are as their manifests now say",
		Long: `Wait until the operator has seen every change to the objects and their parts, and has carried it out.
Without arguments, wait for all clusters and databases of the namespace. It only reads.

It exits 1 at once, with the cause, if a part is stalled or paused.`,
		Example: "  azure-operator wait demo\n  azure-operator wait resourcegroup/shop-data --timeout 30m\n  azure-operator wait -A",
		RunE:    c.run,
	}
	c.target.addFlags(cmd.Flags())
	cmd.Flags().BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "Wait for the clusters and databases of every namespace")
	cmd.Flags().DurationVar(&c.timeout, "timeout", time.Hour, "How long to wait at most; 0 is no limit")
	return cmd
}

func (c *waitCommand) run(cmd *cobra.Command, args []string) error {
	targets, err := c.targets(args)
	if err != nil {
		return err
	}
	live, namespace, err := c.target.connect(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	if c.allNamespaces {
		namespace = ""
	}
	err = poll(cmd.Context(), c.timeout, cmd.OutOrStdout(), func(ctx context.Context) (string, error) {
		return tree.Awaited(ctx, live, namespace, targets)
	})
	if err == nil {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), "Ready: everything is as specified.")
	}
	return err
}

func (c *waitCommand) targets(args []string) (targets []tree.Target, err error) {
	switch {
	case c.timeout < 0:
		return nil, errors.New("--timeout is negative: give a time such as 30m, or 0 for no limit")
	case c.allNamespaces && len(args) > 0:
		return nil, errors.New("-A takes no names: give their namespace with -n instead")
	}
	for _, arg := range args {
		target, err := tree.ParseTarget(arg)
		if err != nil {
			return nil, err
		}
		targets = append(targets, target)
	}
	return targets, nil
}

// poll calls awaited until that returns "", and prints each new answer. Once a read has
// worked, it outlasts failed ones, since the management cluster may restart during a rollout.
func poll(ctx context.Context, timeout time.Duration, out io.Writer, awaited func(context.Context) (string, error)) error {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("not Ready after %s", timeout))
		defer cancel()
	}
	for last := ""; ; {
		began := time.Now()
		now, err := awaited(ctx)
		_, hopeless := errors.AsType[tree.HopelessError](err)
		switch {
		case err == nil && now == "":
			return nil
		case hopeless || apierrors.IsForbidden(err) || (err != nil && last == ""):
			return err
		case ctx.Err() != nil:
			now = last
		case err != nil:
			now = "cannot read the management cluster: " + err.Error()
		}
		if now != last {
			fmt.Fprintln(out, now)
			last = now
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %s", context.Cause(ctx), last)
		case <-time.After(min(max(shortestPause, pauseFactor*time.Since(began)), longestPause)):
		}
	}
}
