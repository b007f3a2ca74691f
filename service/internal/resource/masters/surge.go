package masters

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

const (
	// joinTimeout is how long a successor has to become healthy, from when it is asked for.
	joinTimeout = 20 * time.Minute
	// After one that does not, the same spec is tried again after a delay that doubles from the first to the last.
	firstSurgeRetry, lastSurgeRetry = time.Hour, 24 * time.Hour
)

// surger lets a master's successor join, under another name and with a disk of its own, before the master leaves.
type surger struct{ *common }

// surge returns the successor on record, or nil.
func (in *input) surge() *state.Surge {
	if in.record.Replacement == nil {
		return nil
	}
	return in.record.Replacement.Surge
}

func (in *input) isSuccessor(m master) bool {
	s := in.surge()
	return s != nil && !s.Since.IsZero() && s.Index == m.Index && m.os == in.seen.OS
}

func (in *input) comingOrGoing(m master) bool { return in.isSuccessor(m) || in.isLeaving(m) }

// maySurge reports whether etcd can take a successor for the master. It adds no member while one is down,
// and going back to an older etcd has its own rules for each disk.
func (in *input) maySurge(m master) bool {
	return in.spec.Surge && healthy(m) && !in.etcdAhead() && len(in.members())%2 == 1
}

// choose returns the master's successor, or nil if the master's own VM is to be recreated.
func (s surger) choose(ctx context.Context, m master) (*state.Surge, error) {
	lone := len(s.in.members()) == 1
	if s.in.spec.Surge && lone && s.in.seen.unreachable != nil && s.in.record.ClusterUID != "" {
		if err := repairer(s).confirmBroken(ctx, m); err != nil {
			return nil, err
		}
	}
	if err := successors(s).checkReplacing(ctx, m); err != nil || !s.in.maySurge(m) {
		return nil, err
	}
	switch err := s.checkRoom(ctx, m); {
	case err == nil:
	case !noRoom(err):
		return nil, err
	case lone:
		return nil, chain.Stalled(reason.NoRoomToSurge, "%s cannot get a successor, since %v. Or set %s to 0, which takes the API down while its VM is recreated",
			m.name(), err, s.in.surgeField())
	default:
		s.events.emit(corev1.EventTypeWarning, reason.ReplacingInPlace, "the masters get new VMs one at a time, without successors, since %v", err)
		return nil, nil
	}
	unused := s.in.seen.where(absent)
	if len(unused) == 0 {
		return nil, nil
	}
	return &state.Surge{Index: unused[0].Index, EtcdTag: s.in.interimEtcd(m)}, nil
}

func (s surger) checkRoom(ctx context.Context, m master) error {
	if err := s.in.awaitSurgeRetry(); err != nil {
		return err
	}
	return successors(s).checkSurge(ctx, m)
}

// noRoom reports whether a check, or Azure itself, has found no quota or no address for another master.
func noRoom(err error) bool {
	return slices.Contains([]reason.Reason{reason.QuotaExceeded, reason.SubnetTooSmall, "SubnetIsFull"}, reason.Of(err))
}

func (in *input) surgeField() string {
	return in.field("spec.rollout.strategy.rollingUpdate.maxSurge", model.MaxSurgeAnnotation)
}

// awaitSurgeRetry returns a stall for as long as a spec whose successor has failed is not tried again.
func (in *input) awaitSurgeRetry() error {
	failed := in.record.FailedSurge
	if failed == nil || failed.Hash != in.spec.Hash() {
		return nil
	}
	next := failed.At.Add(min(firstSurgeRetry<<min(failed.Count-1, 10), lastSurgeRetry))
	if !next.After(in.now) {
		return nil
	}
	if failed.NoRoom {
		return chain.Stalled(reason.QuotaExceeded, "%s, and it is not asked again before %s", failed.Message, next.UTC().Format(time.RFC3339))
	}
	return chain.Stalled(reason.MasterNotJoined, "%s. It was removed, and the other masters are as they were. Correct the spec, or wait for the next attempt at %s",
		failed.Message, next.UTC().Format(time.RFC3339)).After(next.Sub(in.now))
}

// start prepares the cluster for a newer master, and makes the successor due.
func (s surger) start(ctx context.Context, m master) error {
	surge := s.in.surge()
	if surge.EtcdTag == "" {
		if err := etcdUpgrader(s).patchMembers(ctx); err != nil {
			return err
		}
	}
	if err := chain.Join(s.in.awaitOthers(m), s.in.seen.unreachable); err != nil {
		return err
	}
	if err := s.snapshots.take(ctx, m, s.in.record.Replacement.Started); err != nil {
		return err
	}
	if surge.EtcdTag != "" {
		s.events.emit(corev1.EventTypeNormal, reason.PatchingEtcd, "%s is replaced twice, first by a master with etcd %s, which etcd asks for before %s",
			m.name(), surge.EtcdTag, s.in.wantedEtcd())
	}
	surge.Since = s.in.timestamp()
	return nil
}

// awaitSuccessor returns nil once the successor has been seen with a Ready node, a voting member and a ready API server.
func (s surger) awaitSuccessor(ctx context.Context) error {
	surge := s.in.surge()
	successor := s.in.seen.masters[surge.Index]
	if err := chain.Join(s.in.seen.unreachable, awaitHealthy(successor)); err != nil || !surge.Healthy.IsZero() {
		return err
	}
	report, err := s.vms.runScript(ctx, s.in.replaced().VM, remote.Inspect())
	if err != nil && !broken(err) {
		return err
	}
	if !slices.Contains(report.Members, remote.Member{Name: successor.name(), Healthy: true}) {
		err = chain.Join(err, waiting("waiting for etcd and the API server of %s to be healthy", successor.name()))
		if s.in.surgeOverdue() {
			return chain.Join(s.fail(ctx, err), err)
		}
		return err
	}
	surge.Healthy = s.in.timestamp()
	return s.store.save(ctx)
}

func (in *input) surgeOverdue() bool { return in.now.Sub(in.surge().Since.Time) >= joinTimeout }

// review gives up a successor that has failed or is no longer wanted, in whichever state the masters are.
func (s surger) review(ctx context.Context) error {
	surge := s.in.surge()
	if surge == nil || s.in.wantsMigration() {
		return nil
	}
	successor := s.in.seen.masters[surge.Index]
	if why := s.in.whyNoSuccessor(successor); why != "" {
		return s.abandon(ctx, why)
	}
	if err := awaitHealthy(successor); err != nil && s.in.isSuccessor(successor) && s.in.surgeOverdue() {
		return s.fail(ctx, s.cause(err))
	}
	return nil
}

// whyNoSuccessor says why the successor on record is no longer wanted, or returns "".
func (in *input) whyNoSuccessor(successor master) string {
	switch m := in.replaced(); {
	case m.vmID != in.record.Replacement.VMID || len(in.members())%2 == 0:
		return "a master was lost meanwhile"
	case !in.mustGo(m) || in.refusal() != nil || in.outdated(successor) || (!in.spec.Surge && !healthy(successor)):
		return "the spec has changed"
	}
	return ""
}

// cause returns the most telling of what is known of a successor that is not healthy.
func (s surger) cause(unhealthy error) error {
	if finding := s.scope.Record().Diagnosis.Finding; finding != "" {
		return waiting("%s", finding)
	}
	// The condition has Azure's refusal, or the failure of the deployment.
	if stalled := meta.FindStatusCondition(scope.ConditionsOf(s.scope.Object).GetConditions(), chain.ConditionStalled); stalled != nil && stalled.Message != "" {
		return waiting("%s", stalled.Message)
	}
	return unhealthy
}

func (s surger) fail(ctx context.Context, cause error) error {
	name := s.in.seen.masters[s.in.surge().Index].name()
	s.in.noteFailure(state.FailedSurge{Message: fmt.Sprintf("the successor %s was not healthy after %d minutes (%v)", name, joinTimeout/time.Minute, cause)})
	return s.abandon(ctx, fmt.Sprintf("it has not come up (%v)", cause))
}

// refused returns a deployment's failure. If Azure has no room for the successor, that is given up first:
// the checks cannot read every quota, and someone else may have used it since.
func (s surger) refused(ctx context.Context, failure error) error {
	surge := s.in.surge()
	if surge == nil || !noRoom(failure) || !s.in.isSuccessor(s.in.seen.masters[surge.Index]) {
		return failure
	}
	s.in.noteFailure(state.FailedSurge{Message: fmt.Sprintf("Azure has refused one (%v)", failure), NoRoom: true})
	return chain.Join(s.abandon(ctx, "Azure has no room for it"), failure)
}

func (in *input) noteFailure(failed state.FailedSurge) {
	failed.Hash, failed.Count, failed.At = in.spec.Hash(), 1, in.timestamp()
	if last := in.record.FailedSurge; last != nil && last.Hash == failed.Hash {
		failed.Count += last.Count
	}
	in.record.FailedSurge = &failed
}

// abandon has the successor removed, and the master that it was to replace uncordoned.
func (s surger) abandon(ctx context.Context, why string) error {
	current := s.in.record.Replacement
	successor := s.in.seen.masters[current.Surge.Index]
	asked := s.in.isSuccessor(successor)
	if current.Cancelled, current.Surge = true, nil; !asked {
		return s.store.save(ctx)
	}
	s.in.record.Removal = &state.Removal{Index: successor.Index, Since: s.in.timestamp(), Successor: true}
	if err := s.store.save(ctx); err != nil {
		return err
	}
	s.deps.AnnounceDeletion(scope.Deletion{Machine: successor.VM, Cause: model.ScaledIn, Why: why, LeavesEtcd: true})
	s.events.emit(corev1.EventTypeWarning, reason.RemovingMaster, "the successor %s is removed, since %s", successor.name(), why)
	return nil
}
