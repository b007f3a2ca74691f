package command

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func newRotate() *cobra.Command {
	c := &change{}
	cmd := &cobra.Command{
		Use:   "rotate CLUSTER",
		Short: "Replace a cluster's certificate authorities and service account key",
		Long: `Replace the cluster's three CAs and its service account key, after which every earlier kubeconfig is refused.
Each machine is replaced three times, within the maintenance window, while the API and the workloads keep running.
It sets the Cluster's annotation ` + model.RotateAfterAnnotation + ` to the present time.`,
		Example: "  azure-operator rotate demo -n shop",
	}
	c.addYes(cmd)
	return c.command(cmd, func(ctx context.Context) error { return rotate(ctx, c) })
}

func rotate(ctx context.Context, c *change) error {
	name := c.cluster.Name
	masters, err := c.masters(ctx)
	switch {
	case err != nil:
		return err
	case model.HibernationPhaseOf(masters) != "":
		return fmt.Errorf("%s hibernates: run `azure-operator start %[1]s` first", name)
	case meta.IsStatusConditionTrue(scope.ConditionsOf(masters).GetConditions(), scope.ConditionRotating):
		return c.finish(ctx, c.awaitCluster, "A rotation of "+name+" is under way already", "The rotation that was under way has ended")
	}
	if err := c.ask("Each machine of %s will be replaced three times. Every kubeconfig and service account token that exists now will stop working.", name); err != nil {
		return err
	}
	// Rounded up, since authorities that were made in this very second are earlier too.
	requested := time.Now().UTC().Truncate(time.Second).Add(time.Second).Format(time.RFC3339)
	if err := c.annotate(ctx, c.cluster, func() { model.Annotate(c.cluster, model.RotateAfterAnnotation, requested) }); err != nil {
		return err
	}
	await := func(ctx context.Context) error {
		if err := c.awaitCluster(ctx); err != nil {
			return err
		}
		masters, err := c.masters(ctx)
		if err != nil {
			return err
		}
		if done := meta.FindStatusCondition(scope.ConditionsOf(masters).GetConditions(), scope.ConditionRotating); done == nil || !strings.HasSuffix(done.Message, requested) {
			return fmt.Errorf("the operator has not rotated the authorities for the time %s: check this computer's clock, and that the cluster does not hibernate", requested)
		}
		return nil
	}
	return c.finish(ctx, await, "The authorities of "+name+" are being replaced", "The authorities of "+name+" are replaced, and every earlier kubeconfig is refused")
}
