package capz

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1" //nolint:staticcheck // The templates are written in it.
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1" //nolint:staticcheck // The templates are written in it.
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"github.com/azure-operator/azure-operator/internal/stocktest"
)

// Manifests are the objects of upstream's templates, at the versions at which they are stored.
type Manifests struct {
	Cluster        *clusterv1.Cluster
	AzureCluster   *infrav1.AzureCluster
	Identity       *infrav1.AzureClusterIdentity
	ControlPlane   *controlplanev1.KubeadmControlPlane
	MasterTemplate *infrav1.AzureMachineTemplate

	// These are nil without Options.Workers.
	MachineDeployment    *clusterv1.MachineDeployment
	WorkerTemplate       *infrav1.AzureMachineTemplate
	WorkerConfigTemplate *bootstrapv1.KubeadmConfigTemplate

	// These are nil without Options.PoolWorkers.
	MachinePool      *clusterv1.MachinePool
	AzureMachinePool *expv1.AzureMachinePool
	PoolConfig       *bootstrapv1.KubeadmConfig
}

// template is the output of `clusterctl generate cluster`.
type template struct {
	t       *testing.T
	objects []*unstructured.Unstructured
}

func (c *Cluster) template(file string, options Options, workers int) template {
	variables := stocktest.Variables(c.w.Subscription, c.w.Sim.TenantID(), c.w.Sim.Operator().ClientID)
	maps.Copy(variables, map[string]string{
		"CLUSTER_NAME": c.name, "CLUSTER_IDENTITY_NAME": c.name + "-identity",
		"KUBERNETES_VERSION":          cmp.Or(options.Version, variables["KUBERNETES_VERSION"]),
		"AZURE_LOCATION":              cmp.Or(options.Location, variables["AZURE_LOCATION"]),
		"CONTROL_PLANE_MACHINE_COUNT": strconv.Itoa(cmp.Or(options.Masters, 1)), "WORKER_MACHINE_COUNT": strconv.Itoa(workers),
	})
	return template{c.t, stocktest.Generate(c.t, stocktest.Templates(c.t, file)[0], c.w.Namespace, variables)}
}

// decode returns the template's object of a type, as `kubectl apply` creates it.
func decode[T any](from template, name string) *T {
	kind, typed := reflect.TypeFor[T]().Name(), new(T)
	i := slices.IndexFunc(from.objects, func(obj *unstructured.Unstructured) bool { return obj.GetKind() == kind && obj.GetName() == name })
	require.GreaterOrEqual(from.t, i, 0, "the template has no %s %s", kind, name)
	obj := from.objects[i].DeepCopy()
	annotate(obj, corev1.LastAppliedConfigAnnotation, toJSON(obj))
	require.NoError(from.t, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed))
	return typed
}

// converted is Cluster API's conversion webhook.
func converted[Hub conversion.Hub](t *testing.T, old conversion.Convertible, hub Hub) Hub {
	require.NoError(t, old.ConvertTo(hub))
	return hub
}

func (c *Cluster) generate(options Options) {
	file := "cluster-template.yaml"
	if options.Private {
		file = "cluster-template-private.yaml"
	}
	from, name := c.template(file, options, options.Workers), c.name+"-control-plane"
	c.Cluster = converted(c.t, decode[clusterv1beta1.Cluster](from, c.name), &clusterv1.Cluster{})
	c.AzureCluster = decode[infrav1.AzureCluster](from, c.name)
	c.Identity = decode[infrav1.AzureClusterIdentity](from, c.name+"-identity")
	c.ControlPlane = converted(c.t, decode[controlplanev1beta1.KubeadmControlPlane](from, name), &controlplanev1.KubeadmControlPlane{})
	c.MasterTemplate = decode[infrav1.AzureMachineTemplate](from, name)
	if name := c.name + "-md-0"; options.Workers > 0 {
		c.MachineDeployment = converted(c.t, decode[clusterv1beta1.MachineDeployment](from, name), &clusterv1.MachineDeployment{})
		c.WorkerTemplate = decode[infrav1.AzureMachineTemplate](from, name)
		c.WorkerConfigTemplate = converted(c.t, decode[bootstrapv1beta1.KubeadmConfigTemplate](from, name), &bootstrapv1.KubeadmConfigTemplate{})
	}
	if name := c.name + "-mp-0"; options.PoolWorkers > 0 {
		from := c.template("cluster-template-machinepool.yaml", options, options.PoolWorkers)
		c.MachinePool = converted(c.t, decode[clusterv1beta1.MachinePool](from, name), &clusterv1.MachinePool{})
		c.AzureMachinePool = decode[expv1.AzureMachinePool](from, name)
		c.PoolConfig = converted(c.t, decode[bootstrapv1beta1.KubeadmConfig](from, name), &bootstrapv1.KubeadmConfig{})
	}
	if options.ServicePrincipal {
		c.Identity.Spec.Type = infrav1.ServicePrincipal
		c.Identity.Spec.ClientSecret = corev1.SecretReference{Namespace: c.w.Namespace, Name: c.Identity.Name + "-secret"}
		masters := &c.MasterTemplate.Spec.Template.Spec
		masters.Identity, masters.UserAssignedIdentities = infrav1.VMIdentityNone, nil
	}
	if options.Edit != nil {
		options.Edit(&c.Manifests)
	}
}
