package command

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/giantswarm/microerror"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/command/internal/tree"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func newBackup() *cobra.Command {
	c, name := &change{}, ""
	cmd := &cobra.Command{
		Use:     "backup CLUSTER",
		Short:   "Back up a cluster's etcd now",
		Long:    "Create an EtcdBackup. It is kept until you delete it or, unless the cluster has a backup group, the Cluster.",
		Example: "  azure-operator backup demo -n shop\n  azure-operator backup demo --name demo-before-upgrade",
	}
	cmd.Flags().StringVar(&name, "name", "", "Name of the EtcdBackup, in place of the cluster's and the time")
	return c.command(cmd, func(ctx context.Context) error {
		return backUp(ctx, c, cmp.Or(strings.ToLower(strings.TrimSpace(name)), model.Manual.BackupName(c.cluster.Name, time.Now())))
	})
}

func backUp(ctx context.Context, c *change, name string) error {
	backup := &v1alpha1.EtcdBackup{ObjectMeta: metav1.ObjectMeta{Namespace: c.cluster.Namespace, Name: name}, Spec: v1alpha1.EtcdBackupSpec{ClusterName: c.cluster.Name}}
	scope.LabelBackup(backup, c.cluster)
	backup.Labels[model.BackupTriggerLabel] = string(model.Manual)
	if err := model.CheckBackup(backup); err != nil {
		return err
	}
	if meta.IsStatusConditionTrue(c.cluster.Status.Conditions, scope.ConditionHibernated) {
		return fmt.Errorf("%s hibernates, and was backed up as it stopped: `kubectl get etcdbackups -n %s` lists that backup", c.cluster.Name, c.cluster.Namespace)
	}
	if err := c.live.Create(ctx, backup); apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("there is an EtcdBackup %s already: give another --name", name)
	} else if err != nil {
		return microerror.Mask(err)
	}
	if !c.wait {
		return c.say("The backup %s is being taken: `kubectl get etcdbackups -n %s` shows when it is Ready.", name, backup.Namespace)
	}
	if ptr.Deref(c.cluster.Spec.Paused, false) {
		return fmt.Errorf("%s is paused, so the backup %s is taken once the pause ends", c.cluster.Name, name)
	}
	err := poll(ctx, c.limit, c.out, func(ctx context.Context) (string, error) {
		if err := c.live.Get(ctx, client.ObjectKeyFromObject(backup), backup); apierrors.IsNotFound(err) {
			return "", tree.Hopeless("the EtcdBackup %s has been deleted", name)
		} else if err != nil {
			return "", microerror.Mask(err)
		}
		return awaitedBackup(backup)
	})
	if err != nil {
		return err
	}
	return c.say("The backup %s is Ready. To go back to it: azure-operator restore %s -n %s --from %[1]s", name, c.cluster.Name, backup.Namespace)
}

// awaitedBackup returns "" once a backup is Ready.
func awaitedBackup(backup *v1alpha1.EtcdBackup) (string, error) {
	switch ready := meta.FindStatusCondition(backup.Status.Conditions, chain.ConditionReady); {
	case ready == nil:
		return "EtcdBackup " + backup.Name + ": waiting for the operator to see it", nil
	case ready.Status == metav1.ConditionTrue:
		return "", nil
	case meta.IsStatusConditionTrue(backup.Status.Conditions, chain.ConditionStalled):
		return "", tree.Hopeless("EtcdBackup %s is stalled (%s): %s", backup.Name, ready.Reason, ready.Message)
	default:
		return "EtcdBackup " + backup.Name + ": " + ready.Message, nil
	}
}
