package model

import (
	"net/netip"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// The kinds of Cluster API's stock manifests.
const (
	KindControlPlane    = "KubeadmControlPlane"
	KindMachineTemplate = "AzureMachineTemplate"
	KindKubeadmConfig   = "KubeadmConfig"
)

// KubeadmAnnotation is on an AzureMachine that was made from a KubeadmControlPlane. It holds
// the digest of the kubeadmConfigSpec that goes with the rest, so that one edit is one roll.
const KubeadmAnnotation = Prefix + "kubeadm-config"

var (
	controlPlaneFields = append([]string{
		"replicas", "version", "rollout.strategy", "rollout.after", "machineTemplate.metadata",
		"machineTemplate.spec.infrastructureRef", "machineTemplate.spec.taints", "machineTemplate.spec.deletion.nodeDrainTimeoutSeconds",
	}, under("kubeadmConfigSpec.", slices.Concat(commonKubeadmFields, masterKubeadmFields))...)

	// MastersKubeadmPath is where a KubeadmControlPlane has its KubeadmConfigSpec.
	MastersKubeadmPath = specPath.Child("kubeadmConfigSpec")
)

// ControlPlaneOf returns the name of a Cluster's KubeadmControlPlane, or "" if it has none.
func ControlPlaneOf(cluster *clusterv1.Cluster) string {
	if ref := cluster.Spec.ControlPlaneRef; ref.APIGroup == controlplanev1.GroupVersion.Group && ref.Kind == KindControlPlane {
		return ref.Name
	}
	return ""
}

// TemplateOf returns the name of a KubeadmControlPlane's AzureMachineTemplate, or "" if it has none.
func TemplateOf(obj *controlplanev1.KubeadmControlPlane) string {
	if ref := obj.Spec.MachineTemplate.Spec.InfrastructureRef; RefersTo(ref, KindMachineTemplate) {
		return ref.Name
	}
	return ""
}

// ControlPlane is what a KubeadmControlPlane and its template ask for: an AzureMachine.
type ControlPlane struct {
	Version  Version
	Replicas int32
	// Image decides the format of the masters' custom data.
	Image Image

	machine  infrav1.AzureMachineSpec
	kubeadm  string
	template MasterTemplate
}

// NewControlPlane reads the two manifests of a Cluster's masters. Its error is an *InvalidError.
func NewControlPlane(cluster *clusterv1.Cluster, obj *controlplanev1.KubeadmControlPlane, template *infrav1.AzureMachineTemplate) (ControlPlane, error) {
	var p validator
	c := p.controlPlane(obj)
	p.in(KindMachineTemplate, template.Name, func() {
		c.Image = p.mastersTemplate(template).Image
		c.template.addMetadata(p.mastersMetadata(specPath.Child("template", "metadata"), clusterv1.ObjectMeta(template.Spec.Template.ObjectMeta)))
	})

	// What is wrong with the annotations is for the Cluster to say.
	if new(validator).addOns(cluster).PodNetwork {
		manager := obj.Spec.KubeadmConfigSpec.ClusterConfiguration.ControllerManager
		if i := slices.IndexFunc(manager.ExtraArgs, keepsRangesFromNodes); i >= 0 {
			p.add(MastersKubeadmPath.Child("clusterConfiguration", "controllerManager", "extraArgs").Index(i),
				"the operator's pod network needs allocate-node-cidrs: remove this argument, or the Cluster's annotation %s", PodNetworkAnnotation)
		}
	}

	_, services := new(validator).clusterRanges(specPath, cluster.Spec.ClusterNetwork)
	if IsIPv6(services[0]) {
		p.advertiseAddresses(obj.Spec.KubeadmConfigSpec, netip.IPv6Unspecified())
	} else {
		p.advertiseAddresses(obj.Spec.KubeadmConfigSpec, netip.IPv4Unspecified())
	}

	c.machine = templateSpec(template)
	return c, p.err()
}

// advertiseAddresses accepts only the address by which kubeadm is asked for a machine's own, in the family that kube-apiserver needs.
func (p *validator) advertiseAddresses(spec bootstrapv1.KubeadmConfigSpec, want netip.Addr) {
	check := func(at *field.Path, endpoint bootstrapv1.APIEndpoint) {
		if got, _ := netip.ParseAddr(endpoint.AdvertiseAddress); endpoint.AdvertiseAddress != "" && got != want {
			p.add(at.Child("localAPIEndpoint", "advertiseAddress"),
				"each master advertises its own address, in the family of the Cluster's first service range: leave this out, or write %q", want)
		}
	}
	check(MastersKubeadmPath.Child("initConfiguration"), spec.InitConfiguration.LocalAPIEndpoint)
	if join := spec.JoinConfiguration.ControlPlane; join != nil {
		check(MastersKubeadmPath.Child("joinConfiguration", "controlPlane"), join.LocalAPIEndpoint)
	}
}

func keepsRangesFromNodes(arg bootstrapv1.Arg) bool {
	allocate, err := strconv.ParseBool(ptr.Deref(arg.Value, ""))
	return arg.Name == "allocate-node-cidrs" && err == nil && !allocate
}

// Apply gives the AzureMachine its spec, and the annotations that a user would otherwise set.
func (c ControlPlane) Apply(obj *infrav1.AzureMachine) {
	obj.Spec = *c.machine.DeepCopy()
	metav1.SetMetaDataLabel(&obj.ObjectMeta, clusterv1.MachineControlPlaneLabel, "")
	Annotate(obj, VersionAnnotation, c.Version.String())
	Annotate(obj, ReplicasAnnotation, strconv.Itoa(int(c.Replicas)))
	Annotate(obj, KubeadmAnnotation, c.kubeadm)
	Annotate(obj, MasterTemplateAnnotation, c.template.encode())
}

// HasKubeadmConfigOf reports whether the AzureMachine was made from the KubeadmControlPlane's present kubeadmConfigSpec.
func HasKubeadmConfigOf(masters *infrav1.AzureMachine, obj *controlplanev1.KubeadmControlPlane) bool {
	return masters.Annotations[KubeadmAnnotation] == digestOf(obj.Spec.KubeadmConfigSpec)
}

// CheckControlPlane returns an *InvalidError for what is wrong with the KubeadmControlPlane alone.
func CheckControlPlane(obj *controlplanev1.KubeadmControlPlane) error {
	var p validator
	p.controlPlane(obj)
	return p.err()
}

func (p *validator) controlPlane(obj *controlplanev1.KubeadmControlPlane) ControlPlane {
	spec := obj.Spec
	refuseUnsupported(p, KindControlPlane, &spec)
	c := ControlPlane{
		Version:  p.version(specPath.Child("version"), spec.Version),
		Replicas: ptr.Deref(spec.Replicas, 1),
		kubeadm:  digestOf(spec.KubeadmConfigSpec),
		template: MasterTemplate{
			ObjectMeta:    p.mastersMetadata(specPath.Child("machineTemplate", "metadata"), spec.MachineTemplate.ObjectMeta),
			Taints:        p.taints(specPath.Child("machineTemplate", "spec", "taints"), spec.MachineTemplate.Spec.Taints),
			DrainSeconds:  spec.MachineTemplate.Spec.Deletion.NodeDrainTimeoutSeconds,
			RolloutAfter:  spec.Rollout.After.UTC(),
			SkipCoreDNS:   metav1.HasAnnotation(obj.ObjectMeta, controlplanev1.SkipCoreDNSAnnotation),
			SkipKubeProxy: metav1.HasAnnotation(obj.ObjectMeta, controlplanev1.SkipKubeProxyAnnotation),
		},
	}
	if c.Replicas < 1 || c.Replicas > MaxMasters || c.Replicas%2 == 0 {
		p.add(specPath.Child("replicas"), "%d masters are not supported: set 1, 3 or 5", c.Replicas)
	}
	if TemplateOf(obj) == "" {
		p.add(specPath.Child("machineTemplate", "spec", "infrastructureRef"), "name an %s", KindMachineTemplate)
	}
	if surge := spec.Rollout.Strategy.RollingUpdate.MaxSurge; surge != nil {
		c.template.NoSurge = oneOf(p, specPath.Child("rollout", "strategy", "rollingUpdate", "maxSurge"), surge.String(), "0", "1") == "0"
	}
	p.kubeadm(MastersKubeadmPath, spec.KubeadmConfigSpec)
	p.imageTags(MastersKubeadmPath.Child("clusterConfiguration"), spec.KubeadmConfigSpec.ClusterConfiguration)
	p.kubeadmFor(c.Version, MastersKubeadmPath, spec.KubeadmConfigSpec)
	return c
}

// mastersTemplate refuses, beside what no machine can have, what only workers can.
func (p *validator) mastersTemplate(obj *infrav1.AzureMachineTemplate) Masters {
	path, spec := templateSpecPath, obj.Spec.Template.Spec
	if tree, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec); err != nil {
		p.add(path, "%v", err)
	} else {
		p.walk(KindAzureMachine, path, "", tree)
	}
	return p.masters(path, spec, nil)
}
