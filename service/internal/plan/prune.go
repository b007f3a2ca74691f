package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/apply"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// operatorsKinds have only objects that the operator makes.
var operatorsKinds = []string{"AddressRange", "ClusterResourceSetBinding", "Machine", model.KindMachineSet}

// prune deletes the live objects that the manifests leave out, and returns those that this touches.
// Unless the request asks for that, it only counts them.
func (p *Planner) prune(ctx context.Context, request Request, controllers []Controller) (touched []memory.Key, err error) {
	if request.Delete {
		return nil, nil
	}
	left, err := p.leftOut(ctx, request)
	if !request.Prune {
		if p.plan.LeftOut = len(left); apierrors.IsForbidden(err) {
			p.note(Remark{Reason: reason.NotCounted, Message: "the live objects that the input leaves out could not be counted: " + err.Error()})
			return nil, nil
		}
		return nil, err
	}
	for _, key := range left {
		deleted, err := p.delete(ctx, key, controllers)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		touched = append(touched, deleted...)
	}
	return touched, err
}

// leftOut looks in every namespace, and not only in those of the manifests, which no longer name one whose last cluster they remove.
func (p *Planner) leftOut(ctx context.Context, request Request) (left []memory.Key, err error) {
	selector := request.Selector
	if selector == nil {
		selector = labels.Everything()
	}
	var named, selected int
	for _, definition := range apply.Definitions() {
		kind := storedKindOf(definition)
		if slices.Contains(operatorsKinds, kind.Kind) {
			continue
		}
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := p.live.List(ctx, &list, client.InNamespace(cmp.Or(request.Only, request.Watched))); err != nil {
			return nil, microerror.Mask(err)
		}
		for _, obj := range list.Items {
			key := memory.Key{GroupVersionKind: kind, ObjectKey: client.ObjectKeyFromObject(&obj)}
			_, inInput := p.files[key]
			matches := selector.Matches(labels.Set(obj.Labels))
			switch {
			case inInput && matches:
				selected++
			case inInput:
				named++
			case model.TopologyOf(&obj) != "" && kind.Kind != model.KindCluster: // It is made from a class, and is in no manifest.
			case matches && prunable(&obj, p.deps.Settings.Shard):
				left = append(left, key)
			}
		}
	}
	// A misspelt selector would hide every removal.
	if named > 0 && selected == 0 {
		return nil, fmt.Errorf("the selector %s matches none of the input's %d live objects: give the labels that they have", selector, named)
	}
	return left, nil
}

// prunable reports whether an object would be deleted for being absent from the manifests.
func prunable(obj metav1.Object, shard string) bool {
	const flux, argo = "kustomize.toolkit.fluxcd.io/prune", "argocd.argoproj.io/sync-options"
	annotations, controller := obj.GetAnnotations(), metav1.GetControllerOf(obj)
	_, derived := annotations[model.KubeadmAnnotation]
	otherShard := obj.GetLabels()[clusterv1.WatchLabel]
	switch {
	case obj.GetDeletionTimestamp() != nil:
		return false
	case obj.GetLabels()[model.BackupTriggerLabel] != "": // An EtcdBackup that the operator or its command made.
		return false
	case derived && controller != nil && controller.Kind == model.KindControlPlane: // The AzureMachine that the operator makes for it.
		return false
	case shard != "" && otherShard != "" && otherShard != shard:
		return false
	}
	return annotations[flux] != "disabled" && obj.GetLabels()[flux] != "disabled" && !strings.Contains(annotations[argo], "Prune=false")
}
