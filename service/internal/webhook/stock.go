package webhook

import (
	"context"

	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

func (r *review) controlPlane(ctx context.Context, stored, obj *controlplanev1.KubeadmControlPlane) {
	// One that has only ever named another kind of template is another provider's.
	if ref := obj.Spec.MachineTemplate.Spec.InfrastructureRef; ref.Kind != "" && ref.Kind != model.KindMachineTemplate && model.TemplateOf(stored) == "" {
		return
	}
	r.add(model.CheckControlPlane(obj))
	r.render(bootstrap.CheckMaster, obj.Spec.KubeadmConfigSpec)
	version, err := model.ParseVersion(obj.Spec.Version)
	if cluster := clusterOf(stored); cluster != "" && err == nil {
		masters := sibling[infrav1.AzureMachine](ctx, r, obj.Namespace, cluster+model.MastersSuffix)
		r.mastersVersion(masters, version, "spec.version")
	}
}

func (r *review) kubeadmConfig(ctx context.Context, obj *bootstrapv1.KubeadmConfig) {
	r.add(model.CheckKubeadmConfig(obj))
	r.configArguments(ctx, obj)
	r.render(bootstrap.CheckWorker, model.PoolKubeadm(obj))
}

func (r *review) kubeadmConfigTemplate(ctx context.Context, obj *bootstrapv1.KubeadmConfigTemplate) {
	r.add(model.CheckKubeadmConfigTemplate(obj))
	r.templateArguments(ctx, obj)
	r.render(bootstrap.CheckWorkerTemplate, obj.Spec.Template.Spec)
}

// render refuses a spec from which no custom data can be made. The image, in another object,
// decides the format, so a spec that names none has to work in just one.
func (r *review) render(check func(spec bootstrapv1.KubeadmConfigSpec, ignition bool) error, spec bootstrapv1.KubeadmConfigSpec) {
	err := check(spec, spec.Format == bootstrapv1.Ignition)
	if err != nil && (spec.Format != "" || check(spec, true) != nil) {
		r.add(err)
	}
}
