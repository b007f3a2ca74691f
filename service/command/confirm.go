package command

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/giantswarm/microerror"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	capz "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func newConfirm() *cobra.Command {
	var where target
	cmd := &cobra.Command{
		Use:     "confirm CLUSTER",
		Short:   "Pass the gate at which a cluster's masters wait",
		Example: "  azure-operator confirm demo -n shop",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, namespace, err := where.connect(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return confirm(cmd.Context(), c, client.ObjectKey{Namespace: namespace, Name: strings.ToLower(args[0])}, cmd.OutOrStdout())
		},
	}
	where.addFlags(cmd.Flags())
	return cmd
}

func confirm(ctx context.Context, c client.Client, cluster client.ObjectKey, out io.Writer) error {
	key := client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Name + model.MastersSuffix}
	return microerror.Mask(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var masters capz.AzureMachine
		if err := c.Get(ctx, key, &masters); apierrors.IsNotFound(err) {
			return fmt.Errorf("the namespace %s has no AzureMachine %s: check the cluster's name, and -n", key.Namespace, key.Name)
		} else if err != nil {
			return err
		}
		gate, stage := masters.Annotations[model.GateAnnotation], masters.Annotations[model.StageAnnotation]
		if gate == "" {
			return fmt.Errorf("the masters of %s wait at no gate: their state is %q", cluster.Name, stage)
		}
		before := masters.DeepCopy()
		model.Annotate(&masters, model.ConfirmAnnotation, gate)
		if err := c.Patch(ctx, &masters, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
			return err
		}
		_, err := fmt.Fprintf(out, "The masters of %s may pass %s.\n", cluster.Name, stage)
		return err
	}))
}
