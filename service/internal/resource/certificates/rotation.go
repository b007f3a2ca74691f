package certificates

import (
	"context"
	"fmt"
	"time"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/authority"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Rotation returns the resource that takes the authorities through the phases of a rotation. It must follow the masters.
// It only changes the record on the CA's Secret: New changes the keys, and the rollouts replace the machines that lack them.
func Rotation(deps *scope.Deps) chain.Resource[*scope.Masters] {
	return chain.NewResource("rotation", func(ctx context.Context, p *scope.Masters) error {
		rotation, known := p.Rotation.Lookup()
		if !known || p.Hibernation() != "" {
			return nil
		}
		r := rotator{keys: keys{deps}, scope: p, was: rotation}
		if !rotation.UnderWay {
			return r.begin(ctx)
		}
		return r.advance(ctx)
	}, nil)
}

// clockSkew is how far ahead a time may be that was meant as now. The masters are not Ready meanwhile, so that a wait for them goes on.
const clockSkew = 5 * time.Minute

type rotator struct {
	keys
	scope *scope.Masters
	was   state.Rotation
}

// begin returns nil unless a rotation is asked for.
func (r rotator) begin(ctx context.Context) error {
	requested, invalid := model.RotateAfterOf(r.scope.Owner) // The Cluster reports a mistake.
	if invalid != nil || !requested.After(r.was.Requested) {
		return nil
	}
	stored, err := r.load(ctx, r.scope)
	if err != nil {
		return err
	}
	now := r.deps.Clock.Now()
	switch ca := stored[secret.ClusterCA]; {
	// A new cluster may come from manifests that have the annotation.
	case ca == nil || (r.was.Step == 0 && requested.Before(authority.Created(ca))):
		return nil
	case requested.Sub(now) > clockSkew:
		return chain.WakeAfter(requested.Sub(now) - clockSkew)
	case requested.After(now):
		return chain.Pending(reason.RotatingAuthorities, "the authorities will be rotated at %s", requested.Format(time.RFC3339)).After(requested.Sub(now))
	}
	for _, purpose := range authority.Purposes {
		if s := stored[purpose]; s != nil && !scope.MadeByOperator(s) {
			return chain.Stalled(reason.RotationRefused, "the Secret %s is yours, and a rotation would overwrite it: remove the annotation %s from the Cluster, "+
				"or stop whatever syncs the Secret and label it app.kubernetes.io/managed-by=azure-operator", s.Name, model.RotateAfterAnnotation)
		}
	}
	if opens := r.scope.Cluster.Window.Opens(now); opens.After(now) {
		return chain.Pending(reason.WaitingForWindow, "the authorities will be rotated in the maintenance window, which opens at %s", opens.Format(time.RFC3339)).After(opens.Sub(now))
	}
	if !r.scope.Settled {
		return chain.Pending(reason.WaitingForMasters, "the authorities will be rotated once all masters are Ready and as specified")
	}
	return r.save(ctx, state.Rotation{Requested: requested, Step: r.was.Step + 1, Workers: r.was.Workers, UnderWay: true})
}

// advance takes the next step once all machines that it concerns have the last: first the masters, and then the workers.
func (r rotator) advance(ctx context.Context) error {
	next := r.was
	if next.Workers < next.Step {
		if !r.scope.Settled {
			return r.waiting("waiting for the masters")
		}
		if err := r.deps.PublishAuthorities(ctx, r.scope); err != nil {
			return err
		}
		next.Workers = next.Step
		return r.save(ctx, next)
	}
	behind, err := r.groupsBehind(ctx)
	switch {
	case err != nil:
		return err
	case len(behind) > 0:
		return r.waiting("waiting for the machines of " + scope.Some(behind) + " to be replaced").UntilWoken()
	case !r.scope.Settled:
		return r.waiting("waiting for the masters")
	case next.Step.Phase() == model.DropOld:
		next.UnderWay = false
	default:
		next.Step++
	}
	return r.save(ctx, next)
}

func (r rotator) waiting(what string) chain.Outcome {
	return chain.Pending(reason.RotatingAuthorities, "rotating the authorities (%s): %s", r.was.Step.Phase(), what)
}

// groupsBehind names the groups of workers that may have a machine of an earlier step.
func (r rotator) groupsBehind(ctx context.Context) (names []string, err error) {
	cluster, lists := r.scope.ClusterKey(), []client.ObjectList{&clusterv1.MachineDeploymentList{}, &expv1.AzureMachinePoolList{}}
	for _, list := range lists {
		if err := r.deps.Live.List(ctx, list, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}); err != nil {
			return nil, microerror.Mask(err)
		}
	}
	for _, group := range scope.Items(lists...) {
		if placement, _ := model.PlacementOf(group); placement != nil && placement.Cluster == cluster.Name && model.RotationStepOf(group) < r.was.Workers {
			names = append(names, "the "+scope.Kind(group)+" "+group.GetName())
		}
	}
	return names, nil
}

func (r rotator) save(ctx context.Context, next state.Rotation) error {
	ca, err := r.deps.Secrets(r.scope).Get(ctx, secretName(r.scope, secret.ClusterCA))
	if ca == nil {
		return chain.Join(err, chain.Pending(reason.WaitingForSecret, "waiting for the Secret %s", secretName(r.scope, secret.ClusterCA)))
	}
	document, err := state.RotationOf(ca)
	if err != nil {
		return err
	}
	if document.Value() != r.was {
		return scope.Changed(ca)
	}
	if document, err = document.Edit(func(rotation *state.Rotation) { *rotation = next }); err != nil {
		return err
	}
	if err := r.deps.Edit(ctx, ca, func() { model.Annotate(ca, state.RotationAnnotation, string(document.Bytes())) }); err != nil {
		return err
	}
	r.scope.Rotation.Set(next)
	message := fmt.Sprintf("the masters get the authorities of the phase %s", next.Step.Phase())
	if !next.UnderWay {
		message = "the authorities are replaced, and no machine trusts the old ones"
	} else if next.Workers == next.Step {
		message = fmt.Sprintf("the workers get the authorities of the phase %s", next.Step.Phase())
	}
	r.deps.Events.Eventf(r.scope.Object, nil, corev1.EventTypeNormal, string(reason.RotatingAuthorities), fmt.Sprintf("rotate %d %d %t", next.Step, next.Workers, next.UnderWay), "%s", message)
	if !next.UnderWay {
		return nil
	}
	return chain.Pending(reason.RotatingAuthorities, "rotating the authorities: %s", message)
}

// followRotation takes each Secret to the step that is on record, before any machine is made from them.
func (r keys) followRotation(ctx context.Context, stored authorities) (state.Rotation, error) {
	document, err := state.RotationOf(stored[secret.ClusterCA])
	rotation := document.Value()
	for _, purpose := range authority.Purposes {
		switch s := stored[purpose]; {
		case err != nil || model.RotationStepOf(s) == rotation.Step:
		case model.RotationStepOf(s) == rotation.Step-1 && rotation.Workers < rotation.Step:
			err = r.advanceSecret(ctx, purpose, s)
		default: // It may only be the cache that is behind.
			err = chain.Pending(reason.AuthorityUnusable, "the Secret %s is at step %d of the rotations, and %s at step %d: restore them from one backup",
				s.Name, model.RotationStepOf(s), stored[secret.ClusterCA].Name, rotation.Step)
		}
	}
	return rotation, err
}

func (r keys) advanceSecret(ctx context.Context, purpose secret.Purpose, s *corev1.Secret) (err error) {
	next := authority.Next(s)
	if model.RotationStepOf(s).Phase() == model.DropOld {
		if next, err = r.deps.NewAuthority(purpose); err != nil {
			return err
		}
	}
	if err := authority.Check(purpose, next, r.deps.Clock.Now()); err != nil {
		return unusable(s, fmt.Errorf("of its new authority, %w", err))
	}
	return r.deps.Edit(ctx, s, func() { authority.Advance(s, next) })
}
