package masters

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// A failed deployment is resubmitted after a delay that doubles from the first to the last.
const (
	firstRetry = 10 * time.Second
	lastRetry  = 10 * time.Minute
)

// due returns the wanted masters that have no VM and may get one now.
func (r *run) due() []master {
	missing := slices.DeleteFunc(r.wanted(), hasVM)
	// Members that only lack their VMs come back together: there may be no quorum until they do.
	if members := slices.DeleteFunc(slices.Clone(missing), func(m master) bool { return !hasDisk(m) }); len(members) > 0 {
		return members
	}
	existing := r.seen.where(hasVM)
	switch {
	case len(missing) == 0:
		return nil
	case r.record.Migration != nil && r.record.Migration.Joined < len(existing):
		return nil
	case r.record.Migration == nil && len(r.seen.where(joined)) < len(existing):
		return nil
	// One member is rolled before it grows. Two must become three first, or the roll would cost quorum.
	case r.record.Migration == nil && len(existing) == 1 && r.upgrading():
		return nil
	}
	// etcd takes new members one at a time.
	return missing[:1]
}

// checksum changes with what a deployment is made from.
func (r *run) checksum() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, r.Spec.Hash(), r.Spec.EtcdDisk, r.Spec.Tags, r.Cluster.Zones)))
}

// deploy submits a template of what is missing. Azure refuses a new image or
// custom data for an existing VM, so living masters are left out of it.
func deploy(ctx context.Context, r *run) (state, error) {
	if r.wantsMigration() {
		return CheckFlatcarMigrationNeeded, nil
	}
	if last, err := find[azure.Resource](ctx, r, r.Placement.MastersDeployment()); err != nil {
		return "", err
	} else if last != nil && last.Busy() {
		return DeploymentInitialized, nil // The reconcile that submitted it did not live to say so.
	}
	if err := r.deleteFailedVMs(ctx); err != nil {
		return "", err
	}
	due := r.due()
	if len(due) == 0 {
		return ClusterUpgradeRequirementCheck, nil
	}

	return DeploymentInitialized, r.submit(ctx, due)
}

func (r *run) submit(ctx context.Context, due []master) error {
	if err := r.refusal(); err != nil {
		return err
	}
	template, err := r.template(ctx, due)
	if err != nil {
		return err
	}
	r.record.Checksum, r.record.Declared, r.record.FailedAt = r.checksum(), template.IDs(), metav1.Time{}
	if err := r.save(ctx); err != nil {
		return err
	}
	if err := azure.Submit(ctx, r.Azure, r.Placement.MastersDeployment(), template.Deployment(r.Azure)); err != nil {
		return err
	}
	if planned := r.clusterUID() == "" || r.record.Replacement != nil || r.record.Migration != nil; !planned && hasDisk(due[0]) {
		r.event(corev1.EventTypeWarning, reason.Repaired, "the VM of %s was missing in Azure, and is made again around its etcd disk", due[0].name())
	}
	return nil
}

// deleteFailedVMs deletes VMs that Azure failed to make. Their NICs and disks stay.
func (r *run) deleteFailedVMs(ctx context.Context) error {
	return each(ctx, r.seen.where(hasVM), func(ctx context.Context, m master) error {
		if m.vm.Busy() {
			return waiting("waiting for Azure to finish with %s", m.name())
		}
		if !m.vm.Failed() {
			return nil
		}
		if power, err := r.power(ctx, m.VM); err != nil || power == running {
			return err
		}
		return chain.Join(r.deleteVM(ctx, m), waiting("waiting for %s to go", m.name()))
	})
}

func awaitDeployment(ctx context.Context, r *run) (state, error) {
	id := r.Placement.MastersDeployment()
	deployment, err := azure.Get[struct {
		Properties struct {
			ProvisioningState string
			Error             *azure.Error
		}
	}](ctx, r.Azure, id)
	if azure.IsNotFound(err) {
		return r.retry(ctx, waiting("%s has vanished, and will be submitted again", id.Describe()))
	} else if err != nil {
		return "", err
	}
	switch p := deployment.Properties; {
	case p.ProvisioningState == "Succeeded":
		r.record.Failures = 0
		return ProvisioningSuccessful, nil
	case p.Error != nil:
		return r.retry(ctx, azure.Explain(p.Error, "finish", id))
	case p.ProvisioningState == "Failed" || p.ProvisioningState == "Canceled":
		return r.retry(ctx, waiting("%s ended as %s, and will be submitted again", id.Describe(), p.ProvisioningState))
	}
	return "", waiting("waiting for Azure to finish %s", id.Describe())
}

// retry shows why a deployment failed until it is time for the next, which is at once if the spec has changed.
func (r *run) retry(ctx context.Context, failure error) (state, error) {
	if r.record.FailedAt.IsZero() {
		r.record.FailedAt = r.now()
		if err := r.save(ctx); err != nil {
			return "", err
		}
	}
	delay := min(firstRetry<<min(r.record.Failures, 10), lastRetry)
	if left := delay - r.deps.Clock.Since(r.record.FailedAt.Time); left > 0 && r.record.Checksum == r.checksum() {
		return "", chain.OutcomeOf(failure).After(left)
	}
	r.record.Failures++
	return DeploymentUninitialized, nil
}

// confirmDeployment looks for what the deployment declared: that it succeeded says only that they once existed.
func confirmDeployment(ctx context.Context, r *run) (state, error) {
	for _, id := range r.record.Declared {
		if _, err := azure.Get[azure.Resource](ctx, r.Azure, id); azure.IsNotFound(err) {
			return DeploymentUninitialized, nil
		} else if err != nil {
			return "", err
		}
	}
	return ClusterUpgradeRequirementCheck, nil
}

// find reads one of our resources. It is nil if there is none, and a stall if it is someone else's.
func find[A any](ctx context.Context, r *run, id model.ID) (*A, error) {
	a, err := azure.Get[A](ctx, r.Azure, id)
	if err != nil {
		return nil, azure.IgnoreNotFound(err)
	}
	if live := azure.ResourceOf(a); !r.Azure.Owns(live) {
		return nil, azure.Foreign(live)
	}
	return a, nil
}
