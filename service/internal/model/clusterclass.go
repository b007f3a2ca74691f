package model

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// The kinds that only a class has.
const (
	KindClusterClass         = "ClusterClass"
	KindClusterTemplate      = "AzureClusterTemplate"
	KindControlPlaneTemplate = "KubeadmControlPlaneTemplate"
	KindPoolTemplate         = "AzureMachinePoolTemplate"
)

// A class and a topology support a field if the object that it is copied to does.
var (
	classMachineFields = []string{"metadata", "taints", "deletion.nodeDrainTimeoutSeconds"}
	classHealthFields  = under("healthCheck.", []string{"checks.nodeStartupTimeoutSeconds", "checks.unhealthyNodeConditions", "remediation.triggerIf"})

	classMastersFields    = slices.Concat(classMachineFields, classHealthFields)
	classDeploymentFields = append(slices.Clone(classMastersFields), "class", "failureDomain", "rollout", "deletion.order")
	classPoolFields       = append(slices.Clone(classMachineFields), "class", "failureDomains")

	clusterClassFields = slices.Concat(
		[]string{"infrastructure", "variables", "kubernetesVersions"},
		under("patches[].", []string{"name", "description", "enabledIf", "definitions"}),
		under("controlPlane.", append([]string{"templateRef", "machineInfrastructure", "naming"}, classMastersFields...)),
		under("workers.machineDeployments[].", append([]string{"bootstrap", "infrastructure", "naming"}, classDeploymentFields...)),
		under("workers.machinePools[].", append([]string{"bootstrap", "infrastructure", "naming"}, classPoolFields...)),
	)
	topologyFields = under("topology.", slices.Concat(
		[]string{"classRef", "version", "variables"},
		under("controlPlane.", append([]string{"replicas", "variables", "rollout", "healthCheck.enabled"}, classMastersFields...)),
		under("workers.machineDeployments[].", append([]string{"name", "replicas", "variables", "healthCheck.enabled"}, classDeploymentFields...)),
		under("workers.machinePools[].", append([]string{"name", "replicas", "variables"}, classPoolFields...)),
	))
)

// ClassTemplate is one of a ClusterClass's references to a template.
type ClassTemplate struct {
	Ref clusterv1.ClusterClassTemplateReference
	// Kind is the only one that the reference may have, in the version that is stored.
	Kind schema.GroupVersionKind
	path *field.Path
}

// TemplatesOf returns all references of a class. The templates are in its namespace.
func TemplatesOf(class *clusterv1.ClusterClass) (templates []ClassTemplate) {
	add := func(parent *field.Path, ref clusterv1.ClusterClassTemplateReference, kind schema.GroupVersionKind) {
		templates = append(templates, ClassTemplate{ref, kind, parent.Child("templateRef")})
	}
	spec, workers := class.Spec, specPath.Child("workers")
	machine, config := infrav1.GroupVersion.WithKind(KindMachineTemplate), bootstrapv1.GroupVersion.WithKind(KindKubeadmConfigTemplate)
	add(specPath.Child("infrastructure"), spec.Infrastructure.TemplateRef, infrav1.GroupVersion.WithKind(KindClusterTemplate))
	add(specPath.Child("controlPlane"), spec.ControlPlane.TemplateRef, controlplanev1.GroupVersion.WithKind(KindControlPlaneTemplate))
	add(specPath.Child("controlPlane", "machineInfrastructure"), spec.ControlPlane.MachineInfrastructure.TemplateRef, machine)
	for i, md := range spec.Workers.MachineDeployments {
		add(workers.Child("machineDeployments").Index(i).Child("bootstrap"), md.Bootstrap.TemplateRef, config)
		add(workers.Child("machineDeployments").Index(i).Child("infrastructure"), md.Infrastructure.TemplateRef, machine)
	}
	for i, pool := range spec.Workers.MachinePools {
		add(workers.Child("machinePools").Index(i).Child("bootstrap"), pool.Bootstrap.TemplateRef, config)
		add(workers.Child("machinePools").Index(i).Child("infrastructure"), pool.Infrastructure.TemplateRef, infrav1.GroupVersion.WithKind(KindPoolTemplate))
	}
	return templates
}

// UsesTemplate reports whether a class refers to an object of its namespace.
func UsesTemplate(class *clusterv1.ClusterClass, kind, name string) bool {
	return slices.ContainsFunc(TemplatesOf(class), func(t ClassTemplate) bool { return t.Ref.Kind == kind && t.Ref.Name == name })
}

// CheckClusterClass returns an *InvalidError for what a class asks for and the operator cannot do.
func CheckClusterClass(class *clusterv1.ClusterClass) error {
	var p validator
	refuseUnsupported(&p, KindClusterClass, &class.Spec)
	for _, t := range TemplatesOf(class) {
		if t.Ref.GroupVersionKind().GroupKind() != t.Kind.GroupKind() {
			p.add(t.path, "only the kind %s of %s is supported here", t.Kind.Kind, t.Kind.Group)
		}
	}
	for i, pool := range class.Spec.Workers.MachinePools {
		if _, managed := pool.Metadata.Annotations[clusterv1.ReplicasManagedByAnnotation]; managed {
			p.add(specPath.Child("workers", "machinePools").Index(i).Child("metadata", "annotations").Key(clusterv1.ReplicasManagedByAnnotation),
				"write it in each Cluster's topology, in the place of the pool's replicas")
		}
	}
	return p.err()
}

// CheckClassTemplate returns an *InvalidError for the unsupported fields of the spec from which objects
// of a kind are made. Its values are judged in those objects, since a patch may replace any of them.
func CheckClassTemplate[S any](kind string, spec *S) error {
	var p validator
	if tree, err := runtime.DefaultUnstructuredConverter.ToUnstructured(spec); err != nil {
		p.add(templateSpecPath, "%v", err)
	} else {
		p.walk(kind, templateSpecPath, "", tree)
	}
	return p.err()
}

func (p *validator) topology(cluster *clusterv1.Cluster) {
	if !cluster.Spec.Topology.IsDefined() {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(cluster.Annotations)) {
		if strings.HasPrefix(key, clusterv1.BeforeClusterUpgradeHookAnnotationPrefix) {
			p.add(annotationPath.Key(key), "lifecycle hooks are not supported: remove it, and hold an upgrade back with the annotation %s", WindowAnnotation)
		}
	}
	// The topology and the autoscaler would undo each other's number for ever.
	for i, pool := range cluster.Spec.Topology.Workers.MachinePools {
		if _, managed := pool.Metadata.Annotations[clusterv1.ReplicasManagedByAnnotation]; managed && pool.Replicas != nil {
			p.add(specPath.Child("topology", "workers", "machinePools").Index(i).Child("replicas"),
				"the pool has the annotation %s: remove one of the two", clusterv1.ReplicasManagedByAnnotation)
		}
	}
}

// AwaitsClass reports whether a Cluster has yet to get its AzureCluster or its KubeadmControlPlane from its class.
func AwaitsClass(cluster *clusterv1.Cluster) bool {
	spec := cluster.Spec
	return spec.Topology.IsDefined() &&
		(!spec.InfrastructureRef.IsDefined() || (RefersTo(spec.InfrastructureRef, KindAzureCluster) && !spec.ControlPlaneRef.IsDefined()))
}

// TopologyOf names the Cluster whose topology has made obj, or returns "". The Cluster itself has these labels too.
func TopologyOf(obj metav1.Object) string {
	if _, owned := obj.GetLabels()[clusterv1.ClusterTopologyOwnedLabel]; !owned {
		return ""
	}
	return obj.GetLabels()[clusterv1.ClusterNameLabel]
}
