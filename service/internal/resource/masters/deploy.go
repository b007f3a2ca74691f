package masters

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// A failed deployment is resubmitted after a delay that doubles from the first to the last.
const (
	firstRetry = 10 * time.Second
	lastRetry  = 10 * time.Minute
)

// deployer makes the VMs and disks that are missing, by a template deployment.
type deployer struct{ *common }

// checksum changes with what a deployment is made from.
func checksum(spec model.Masters, zones []string) string {
	text, _ := json.Marshal([]any{spec.Hash(), spec.EtcdDisk, spec.Tags, zones}) //nolint:errchkjson // Plain values always encode.
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// retryIn returns how long a failed deployment has yet to wait, which is not at all if the spec has changed.
func (in *input) retryIn() time.Duration {
	last := in.record.Deployment
	if last.Checksum != checksum(in.spec, in.cluster.Zones) {
		return 0
	}
	return max(0, min(firstRetry<<min(last.Failures, 10), lastRetry)-in.now.Sub(last.FailedAt.Time))
}

// deploy submits a template of what is missing. Azure refuses a new image or
// custom data for an existing VM, so masters that have one are left out of it.
func (d deployer) deploy(ctx context.Context) (stage, error) {
	if d.in.wantsMigration() {
		return reassess, nil
	}
	if last, err := find[azure.Resource](ctx, d.scope.Azure, d.scope.Placement.MastersDeployment()); err != nil {
		return stay, err
	} else if last != nil && last.Busy() {
		return DeploymentInitialized, nil // The reconcile that submitted it ended before it could record that.
	}
	if err := d.deleteFailedVMs(ctx); err != nil {
		return stay, err
	}
	due := d.in.due()
	if len(due) == 0 {
		return ClusterUpgradeRequirementCheck, nil
	}

	return DeploymentInitialized, d.submit(ctx, due)
}

func (d deployer) submit(ctx context.Context, due []master) error {
	if err := d.in.refusal(); err != nil {
		return err
	}
	if err := d.deps.AwaitNetwork(ctx, &d.scope.Base); err != nil {
		return err
	}
	// Azure would refuse a first master too, but a plan does not ask it. The quotas are for the plan to add up.
	if !d.in.seen.inUse() && d.in.record.ClusterUID == "" {
		if err := successors(d).checkNewSet(ctx, 0); err != nil {
			return err
		}
	}
	if err := etcdReverter(d).deleteDisk(ctx); err != nil {
		return err
	}
	if err := etcdUpgrader(d).snapshotLoneMember(ctx); err != nil {
		return err
	}
	template, err := buildTemplate(ctx, d.common, due)
	if err != nil {
		return err
	}
	d.in.record.Deployment = state.MastersDeployment{
		Checksum: checksum(d.in.spec, d.in.cluster.Zones), Declared: template.IDs(), Failures: d.in.record.Deployment.Failures,
	}
	if err := d.store.save(ctx); err != nil {
		return err
	}
	if err := azure.Submit(ctx, d.scope.Azure, d.scope.Placement.MastersDeployment(), template.Deployment(d.scope.Azure)); err != nil {
		return surger(d).refused(ctx, err)
	}
	if !d.in.expectsMissingVMs() && hasDisk(due[0]) {
		d.events.emit(corev1.EventTypeWarning, reason.Repaired, "the VM of %s was missing in Azure, and is made again around its etcd disk", due[0].name())
	}
	return nil
}

func (in *input) expectsMissingVMs() bool {
	r := in.record
	return r.ClusterUID == "" || r.Replacement != nil || r.Migration != nil || r.Removal != nil || r.Hibernation.Phase != ""
}

// deleteFailedVMs deletes VMs that Azure failed to make. Their NICs and disks stay.
func (d deployer) deleteFailedVMs(ctx context.Context) error {
	return each(ctx, d.in.seen.where(hasVM), func(ctx context.Context, m master) error {
		if m.vm.Busy() {
			return waiting("waiting for Azure to finish with %s", m.name())
		}
		if !m.vm.Failed() {
			return nil
		}
		if power, err := d.vms.power(ctx, m.VM); err != nil || power == running {
			return err
		}
		return chain.Join(d.vms.delete(ctx, m), waiting("waiting for %s to go", m.name()))
	})
}

func (d deployer) await(ctx context.Context) (stage, error) {
	id := d.scope.Placement.MastersDeployment()
	running := waiting("waiting for Azure to finish %s", id.Describe())
	if err := d.scope.Azure.AwaitSubmitted(ctx, id); err != nil {
		wait := chain.OutcomeOf(err)
		wait.Message = running.Message
		return stay, wait
	}
	deployment, err := azure.Get[struct {
		Properties struct {
			ProvisioningState string
			Error             *azure.Error
		}
	}](ctx, d.scope.Azure, id)
	if azure.IsNotFound(err) {
		return d.retry(ctx, waiting("%s has vanished, and will be submitted again", id.Describe()))
	} else if err != nil {
		return stay, err
	}
	switch p := deployment.Properties; {
	case p.ProvisioningState == "Succeeded":
		d.in.record.Deployment.Failures = 0
		return ProvisioningSuccessful, nil
	case p.Error != nil:
		return d.retry(ctx, surger(d).refused(ctx, azure.Explain(p.Error, "finish", id)))
	case p.ProvisioningState == "Failed" || p.ProvisioningState == "Canceled":
		return d.retry(ctx, waiting("%s ended as %s, and will be submitted again", id.Describe(), p.ProvisioningState))
	}
	return stay, running
}

// retry shows why a deployment failed until it is time for the next.
func (d deployer) retry(ctx context.Context, failure error) (stage, error) {
	if d.in.record.Deployment.FailedAt.IsZero() {
		d.in.record.Deployment.FailedAt = d.in.timestamp()
		if err := d.store.save(ctx); err != nil {
			return stay, err
		}
	}
	if left := d.in.retryIn(); left > 0 {
		return stay, chain.OutcomeOf(failure).After(left)
	}
	d.in.record.Deployment.Failures++
	return DeploymentUninitialized, nil
}

// confirm looks for what the deployment declared: that it succeeded says only that they once existed.
func (d deployer) confirm(ctx context.Context) (stage, error) {
	for _, id := range d.in.record.Deployment.Declared {
		if _, err := azure.Get[azure.Resource](ctx, d.scope.Azure, id); azure.IsNotFound(err) {
			return DeploymentUninitialized, nil
		} else if err != nil {
			return stay, err
		}
	}
	return ClusterUpgradeRequirementCheck, nil
}

// awaitNoDeployment comes before deleting VMs: a deployment that still runs could make one afterwards.
func awaitNoDeployment(ctx context.Context, p *scope.Masters) error {
	id := p.Placement.MastersDeployment()
	deployment, err := azure.Get[azure.Resource](ctx, p.Azure, id)
	if err == nil && deployment.Busy() && p.Azure.Owns(*deployment) {
		return waiting("waiting for %s to end", id.Describe())
	}
	return azure.IgnoreNotFound(err)
}

// find reads one of our resources. It is nil if there is none, and a stall if it is someone else's.
func find[A any](ctx context.Context, c *azure.Client, id model.ID) (*A, error) {
	a, err := azure.Get[A](ctx, c, id)
	if err != nil {
		return nil, azure.IgnoreNotFound(err)
	}
	if live := azure.ResourceOf(a); !c.Owns(live) {
		return nil, azure.Foreign(live)
	}
	return a, nil
}
