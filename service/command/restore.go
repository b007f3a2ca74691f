package command

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/giantswarm/microerror"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

type restoreCommand struct {
	change
	from string
	// undo names the backup that the operator takes first. It is known at the gate.
	undo string
}

func newRestore() *cobra.Command {
	c := &restoreCommand{}
	cmd := &cobra.Command{
		Use:   "restore CLUSTER --from BACKUP",
		Short: "Take a cluster back to a backup of its etcd",
		Long: `Make the masters again from an EtcdBackup. The API is down meanwhile, and pods keep running.
If the cluster still serves, its present state is backed up first, so that the restore can be undone.
It sets the AzureMachine's annotation ` + model.RestoreAnnotation + `, and passes the gate that asks for your confirmation.`,
		Example: "  kubectl get etcdbackups -n shop\n  azure-operator restore demo -n shop --from demo-scheduled-20270301-031700",
	}
	cmd.Flags().StringVar(&c.from, "from", "", "Name of the EtcdBackup")
	c.addYes(cmd)
	return c.command(cmd, c.run)
}

func (c *restoreCommand) run(ctx context.Context) error {
	backup, err := c.findBackup(ctx)
	if err != nil {
		return err
	}
	c.from = backup.Name
	masters, err := c.masters(ctx)
	if err != nil {
		return err
	}
	if err := c.request(ctx, masters, backup); err != nil {
		return err
	}
	if err := poll(ctx, c.limit, c.out, c.passGate); err != nil {
		// Masters at the gate, or stalled before it, are not repaired, and a request that stays could take effect much later.
		return errors.Join(err, c.withdraw(context.WithoutCancel(ctx)))
	}
	return c.finish(ctx, c.await, c.cluster.Name+" is being restored", c.cluster.Name+" is restored from "+c.from)
}

// findBackup returns the backup that --from names, if it can be restored.
func (c *restoreCommand) findBackup(ctx context.Context) (*v1alpha1.EtcdBackup, error) {
	var list v1alpha1.EtcdBackupList
	if err := c.live.List(ctx, &list, client.InNamespace(c.cluster.Namespace)); err != nil {
		return nil, microerror.Mask(err)
	}
	name := strings.ToLower(strings.TrimSpace(c.from))
	name = name[strings.LastIndexByte(name, '/')+1:] // `kubectl get -o name` adds the kind.
	for _, backup := range list.Items {
		awaited, err := awaitedBackup(&backup)
		switch {
		case backup.Name == name && backup.Spec.ClusterName != c.cluster.Name:
			return nil, fmt.Errorf("--from: %s is a backup of the cluster %s, not of %s", name, backup.Spec.ClusterName, c.cluster.Name)
		case backup.Name == name && awaited != "":
			return nil, fmt.Errorf("--from: the backup is not Ready: %s", awaited)
		case backup.Name == name:
			return &backup, err
		}
	}
	newest := model.NewestBackups(list.Items)[client.ObjectKeyFromObject(c.cluster)]
	if newest == nil {
		return nil, fmt.Errorf("%s has no backup that is Ready: to restore a snapshot, name it in the AzureMachine's annotation %s", c.cluster.Name, model.RestoreAnnotation)
	}
	return nil, fmt.Errorf("--from: %q is no backup of %s: name one that `kubectl get etcdbackups -n %s` lists, such as its newest, %s", c.from, c.cluster.Name, c.cluster.Namespace, newest.Name)
}

// request asks the user, and then the operator, unless that is at this very restore already.
func (c *restoreCommand) request(ctx context.Context, masters *infrav1.AzureMachine, backup *v1alpha1.EtcdBackup) error {
	annotations := masters.Annotations
	again := annotations[model.RestoreAnnotation] == c.from
	switch {
	case model.HibernationPhaseOf(masters) != "":
		return fmt.Errorf("%s hibernates: run `azure-operator start %[1]s` first", c.cluster.Name)
	case annotations[model.GateAnnotation] != "" && annotations[model.RestoreAnnotation] == "":
		return fmt.Errorf("the masters of %s wait for the confirmation of a migration: confirm it, or set their old image again, and then restore", c.cluster.Name)
	}
	err := c.ask("The API of %s will be down while its masters are made again from %s. What was written after %s will be gone from the cluster.",
		c.cluster.Name, backup.Name, backup.Status.TakenAt.UTC().Format(time.RFC3339))
	if err != nil || (again && annotations[model.StageAnnotation] != state.DeploymentCompleted) {
		return err
	}
	return c.annotate(ctx, masters, func() {
		model.Annotate(masters, model.RestoreAnnotation, c.from)
		model.Annotate(masters, model.RestoreRequestAnnotation, time.Now().UTC().Format(time.RFC3339))
	})
}

// passGate returns "" once the restore needs no more from the user. Masters that have no VM come to no gate.
func (c *restoreCommand) passGate(ctx context.Context) (string, error) {
	awaited, err := c.awaited(ctx, model.KindAzureMachine, c.cluster.Name+model.MastersSuffix)
	masters, unread := c.masters(ctx)
	if unread != nil {
		return "", unread
	}
	stage, gate := masters.Annotations[model.StageAnnotation], masters.Annotations[model.GateAnnotation]
	stalled := meta.FindStatusCondition(scope.ConditionsOf(masters).GetConditions(), chain.ConditionStalled)
	switch {
	case stage == state.WaitForRestore && err == nil:
		return "", nil
	case stage != state.WaitForBackupConfirmation || gate == "":
		return awaited, err
	// The message tells this restore's gate from that of an earlier request, which the operator has yet to drop.
	case masters.Annotations[model.ConfirmAnnotation] != gate && (stalled == nil || !strings.Contains(stalled.Message, " "+c.from+" ")):
		return awaited, err
	}
	c.undo = model.BeforeRestore.BackupName(c.cluster.Name, model.ParseTimestamp(strings.TrimPrefix(gate, stage+"-")))
	return "", c.annotate(ctx, masters, func() { model.Annotate(masters, model.ConfirmAnnotation, gate) })
}

// withdraw removes the request, which changes nothing once the restore has begun.
func (c *restoreCommand) withdraw(ctx context.Context) error {
	masters, err := c.masters(ctx)
	if err != nil {
		return err
	}
	return c.annotate(ctx, masters, func() {
		model.Annotate(masters, model.RestoreAnnotation, "")
		model.Annotate(masters, model.RestoreRequestAnnotation, "")
	})
}

func (c *restoreCommand) await(ctx context.Context) error {
	err := poll(ctx, c.limit, c.out, func(ctx context.Context) (string, error) {
		return c.awaited(ctx, model.KindAzureMachine, c.cluster.Name+model.MastersSuffix)
	})
	if err != nil {
		return err
	}
	if err := c.withdraw(ctx); err != nil {
		return err
	}
	if c.undo != "" && c.live.Get(ctx, client.ObjectKey{Namespace: c.cluster.Namespace, Name: c.undo}, &v1alpha1.EtcdBackup{}) == nil {
		if err := c.say("To undo this: azure-operator restore %s -n %s --from %s", c.cluster.Name, c.cluster.Namespace, c.undo); err != nil {
			return err
		}
	}
	return c.awaitCluster(ctx)
}
