package plan

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/observed"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/plan/standin"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// For a user who may not read Secrets, the controllers run on stand-ins. Where those could decide
// otherwise than the real ones, the object is not reconciled, and the plan lists it as unforeseen.

// standIns is what a planner knows of the objects whose records it cannot read.
type standIns struct {
	// rebuilt holds those that it plans, and skipped why it does not plan the others.
	rebuilt map[memory.Key]rebuiltRecord
	skipped map[memory.Key]string
	// baseline is nil until it is needed.
	baseline *Planner
}

// readable returns the request's manifests, less the Secrets that it cannot compare with the live ones.
func (p *Planner) readable(ctx context.Context, request Request) (manifests []Manifest, err error) {
	for _, m := range request.Manifests {
		key := memory.Key{GroupVersionKind: m.GroupVersionKind(), ObjectKey: client.ObjectKey{Namespace: request.namespaceOf(m), Name: m.GetName()}}
		p.live.Expect(key.Namespace, m.Unstructured)
		var refused bool
		if key.GroupVersionKind == secretKind && key.Name != "" {
			if refused, err = p.live.Refuses(ctx, key.ObjectKey); err != nil {
				return nil, err
			}
		}
		if !refused {
			manifests = append(manifests, m)
			continue
		}
		p.plan.Unforeseen = append(p.plan.Unforeseen, Remark{
			File: m.File, Object: key.String(), Reason: reason.SecretUnreadable,
			Message: "whether it changes is not known: if it does, the machines that boot from it are replaced",
		})
	}
	return manifests, nil
}

// rebuildRecords finds again, or else skips, each affected object's record that cannot be read.
func (p *Planner) rebuildRecords(ctx context.Context) error {
	// An AzureCluster's comes before those of the machines, whose reconciles read it.
	for _, controller := range p.operator.Controllers {
		for _, key := range p.affectedOf(controller) {
			if err := p.rebuildRecord(ctx, key); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Planner) rebuildRecord(ctx context.Context, key memory.Key) error {
	live := p.memory.Original(key)
	if live == nil || !standin.HasRecord(live) {
		return nil
	}
	// The reconcile reports a record that cannot be read for another reason.
	if stored, _ := state.Read(ctx, p.memory, live); stored.Secret == nil || !p.live.StandsInFor(stored.Secret) {
		return nil
	}
	why, err := p.whyNotAtRest(ctx, live)
	if err == nil && why == "" && slices.Contains(rebuiltKinds, key.Kind) {
		why, err = p.rebuild(ctx, key)
	}
	if why != "" {
		p.standIns.skipped[key] = why
	}
	return err
}

// whyNotAtRest is "" for an object whose record holds nothing but what follows from its manifests and from Azure.
func (p *Planner) whyNotAtRest(ctx context.Context, live client.Object) (string, error) {
	conditions := scope.ConditionsOf(live).GetConditions()
	if !meta.IsStatusConditionTrue(conditions, chain.ConditionReady) || live.GetDeletionTimestamp() != nil {
		return "it is not Ready, and only its record tells how far the operator has come", nil
	}
	if changed, err := observed.ChangedManifest(ctx, p.live, live, conditions); changed != nil {
		return "the operator has yet to see the last change to the " + changed.Kind + " " + changed.Name, nil
	} else if err != nil || !slices.Contains(rebuiltKinds, model.KindOf(live)) {
		return "", err
	}
	at := placementOf(live)
	infra, errInfra := p.liveObject(ctx, &infrav1.AzureCluster{}, live.GetNamespace(), at.Infrastructure)
	masters, errMasters := p.liveObject(ctx, &infrav1.AzureMachine{}, live.GetNamespace(), at.Cluster+model.MastersSuffix)
	switch {
	case infra != nil && model.AdoptionPhaseOf(infra) != "":
		return "its cluster was adopted, and only the records tell what upstream built", nil
	case masters != nil && model.HibernationPhaseOf(masters) != "" && model.KindOf(live) != model.KindAzureCluster:
		return "its cluster hibernates, and only the records tell which machines it starts with", nil
	}
	return "", cmp.Or(errInfra, errMasters)
}

// liveObject returns the real cluster's object of the same kind as another, or nil.
func (p *Planner) liveObject(ctx context.Context, kind client.Object, namespace, name string) (client.Object, error) {
	key := p.memory.KeyOf(kind)
	key.Namespace, key.Name = namespace, name
	_, err := p.memory.Find(ctx, key)
	return p.memory.Original(key), err
}

// skips reports whether an object is not to be reconciled. It is asked each time, since other controllers pass changes on to it.
func (p *Planner) skips(ctx context.Context, key memory.Key) (bool, error) {
	if rebuilt, ok := p.standIns.rebuilt[key]; ok && key.Kind != model.KindAzureCluster && p.standIns.skipped[key] == "" {
		why, err := p.whyUndecidable(ctx, key, rebuilt.inputs)
		if why == "" {
			return false, err
		}
		p.standIns.skipped[key] = why
	}
	why, skipped := p.standIns.skipped[key]
	if skipped {
		p.results[key] = result{reason: reason.SecretUnreadable, message: "it is not planned, since " + why}
	}
	return skipped, nil
}

// whyUndecidable is "" unless it depends on a Secret whether the request replaces the object's machines.
func (p *Planner) whyUndecidable(ctx context.Context, key memory.Key, was machineInputs) (string, error) {
	obj, err := p.memory.Find(ctx, key)
	if obj == nil {
		return "", err
	}
	is, known := inputsOf(ctx, p.operator.After, obj)
	switch {
	case !known:
		return "", nil
	case !slices.Equal(was.secrets, is.secrets):
		return "its machines are to boot from other Secrets, and are replaced unless the content is the same", nil
	case (was.sshKey == "") != (is.sshKey == ""):
		return "its sshPublicKey is set or removed, which replaces its machines unless that key is the cluster's own", nil
	case key.Kind != model.KindAzureMachine:
		return "", nil
	}
	return p.whyMayRotate(ctx, key.Namespace, placementOf(obj).Cluster)
}

func (p *Planner) whyMayRotate(ctx context.Context, namespace, name string) (string, error) {
	var cluster clusterv1.Cluster
	if err := p.memory.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &cluster); err != nil {
		return "", microerror.Mask(client.IgnoreNotFound(err))
	}
	var was time.Time
	if live := p.memory.Original(p.memory.KeyOf(&cluster)); live != nil {
		was, _ = model.RotateAfterOf(live) // The Cluster reports a mistake.
	}
	if is, _ := model.RotateAfterOf(&cluster); !is.IsZero() && !is.Equal(was) && !is.After(p.deps.Clock.Now()) {
		return "only the authorities' Secrets tell whether " + model.RotateAfterAnnotation + " begins a rotation, which replaces each of the cluster's machines three times", nil
	}
	return "", nil
}

// machineInputs are the parts of a spec that are compared with the content of Secrets.
type machineInputs struct {
	// secrets are the users' own.
	secrets []string
	sshKey  string
}

func inputsOf(ctx context.Context, intended Intended, obj client.Object) (machineInputs, bool) {
	ctx, read := observed.Record(ctx, obj)
	spec, known := intended(ctx, obj)
	return machineInputs{secrets: slices.DeleteFunc(observed.SecretsOf(read()), standin.IsCloudSecret), sshKey: spec.SSHKey}, known
}
