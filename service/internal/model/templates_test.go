package model_test

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/internal/stocktest"
	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/apis/crd"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// stock is one of the provider's templates, in the versions that the API server would store.
type stock struct {
	t       *testing.T
	objects []*unstructured.Unstructured
}

func generate(t *testing.T, path string) stock {
	t.Helper()
	variables := stocktest.Variables(subscription, subscription, subscription)
	maps.Copy(variables, map[string]string{
		"AZURE_RESOURCE_GROUP": "demo", "AZURE_VNET_NAME": "demo-vnet", "AZURE_MGMT_RESOURCE_GROUP": "hub", "AZURE_MGMT_VNET_NAME": "hub",
		"AZURE_VNET_CIDR": "10.0.0.0/16", "AZURE_CP_SUBNET_CIDR": "10.0.0.0/24", "AZURE_NODE_SUBNET_CIDR": "10.0.1.0/24", "AZURE_INTERNAL_LB_PRIVATE_IP": "10.0.0.100",
		"APISERVER_LB_DNS_SUFFIX": "api", "AZURE_EDGEZONE_LOCATION": "edge", "AZURE_EDGEZONE_TYPE": "EdgeZone", "FLATCAR_VERSION": "4230.2.0",
		"AZURE_EXTENDEDLOCATION_NAME": "edge", "AZURE_EXTENDEDLOCATION_TYPE": "EdgeZone", "CLUSTER_CLASS_NAME": "class",
		"AZURE_SERVER_APP_ID": subscription, "CONTROL_PLANE_MACHINE_COUNT": "1", "WORKER_MACHINE_COUNT": "2",
	})
	s := stock{t: t}
	for _, obj := range stocktest.Generate(t, path, "default", variables) {
		stored, err := apis.ToStored(obj)
		require.NoError(t, err)
		s.objects = append(s.objects, stored)
	}
	return s
}

// all returns the template's objects of a kind.
func all[O any](s stock, kind string) (found []*O) {
	for _, obj := range s.objects {
		if obj.GetKind() == kind {
			found = append(found, new(O))
			require.NoError(s.t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(obj.Object, found[len(found)-1], true))
		}
	}
	return found
}

func named[O any](s stock, kind, name string) *O {
	s.objects = slices.DeleteFunc(slices.Clone(s.objects), func(obj *unstructured.Unstructured) bool { return obj.GetName() != name })
	found := all[O](s, kind)
	require.Len(s.t, found, 1, "%s %s", kind, name)
	return found[0]
}

// refusals takes the template through all that a cluster's reconciles do before they reach for Azure.
func (s stock) refusals() (errs []error) {
	for _, cluster := range all[clusterv1.Cluster](s, model.KindCluster) {
		if model.AwaitsClass(cluster) {
			errs = append(errs, model.CheckCluster(cluster))
		}
		if !model.RefersTo(cluster.Spec.InfrastructureRef, model.KindAzureCluster) {
			continue
		}
		infra := named[infrav1.AzureCluster](s, model.KindAzureCluster, cluster.Spec.InfrastructureRef.Name)
		infra.Spec.ControlPlaneEnabled = true // The schema's default.
		c, err := model.NewCluster(model.Settings{Cloud: "AzurePublicCloud"}, cluster, infra)
		errs = append(errs, err, s.mastersRefusal(cluster, c))
		for _, pool := range all[clusterv1.MachinePool](s, model.KindMachinePool) {
			m, err := model.NewPool(c, pool, named[expv1.AzureMachinePool](s, model.KindAzureMachinePool, pool.Spec.Template.Spec.InfrastructureRef.Name))
			config := named[bootstrapv1.KubeadmConfig](s, model.KindKubeadmConfig, model.KubeadmConfigOf(pool))
			errs = append(errs, err, cmp.Or(model.CheckKubeadmConfigFor(config, m.Version), bootstrap.CheckWorker(config.Spec, m.Image.OS() == model.Flatcar)))
		}
		for _, md := range all[clusterv1.MachineDeployment](s, model.KindMachineDeployment) {
			m, err := model.NewMachineDeployment(c, md, named[infrav1.AzureMachineTemplate](s, model.KindMachineTemplate, md.Spec.Template.Spec.InfrastructureRef.Name))
			config := named[bootstrapv1.KubeadmConfigTemplate](s, model.KindKubeadmConfigTemplate, model.KubeadmConfigTemplateOf(md))
			errs = append(errs, err,
				cmp.Or(model.CheckKubeadmConfigTemplateFor(config, m.Version), bootstrap.CheckWorker(config.Spec.Template.Spec, m.Image.OS() == model.Flatcar)))
		}
	}
	for _, identity := range all[infrav1.AzureClusterIdentity](s, model.KindAzureClusterIdentity) {
		_, err := model.NewIdentity(identity)
		errs = append(errs, err)
	}
	return errs
}

func (s stock) mastersRefusal(cluster *clusterv1.Cluster, c model.Cluster) error {
	obj := named[controlplanev1.KubeadmControlPlane](s, model.KindControlPlane, c.ControlPlane)
	controlPlane, err := model.NewControlPlane(cluster, obj, named[infrav1.AzureMachineTemplate](s, model.KindMachineTemplate, model.TemplateOf(obj)))
	if err != nil {
		return err
	}
	var masters infrav1.AzureMachine
	controlPlane.Apply(&masters)
	_, err = model.NewMasters(c, &masters)
	return cmp.Or(err, bootstrap.CheckMaster(obj.Spec.KubeadmConfigSpec, controlPlane.Image.OS() == model.Flatcar))
}

// lacks returns the kinds that the operator has no definition of, and the paths of the fields that it refuses.
func (s stock) lacks(definitions []*apiextensionsv1.CustomResourceDefinition) (kinds, fields []string) {
	for _, obj := range s.objects {
		if !slices.ContainsFunc(definitions, func(d *apiextensionsv1.CustomResourceDefinition) bool { return d.Spec.Names.Kind == obj.GetKind() }) {
			kinds = append(kinds, obj.GetKind())
		}
	}
	for _, err := range s.refusals() {
		if invalid, ok := errors.AsType[*model.InvalidError](err); ok {
			for _, problem := range invalid.Problems {
				fields = append(fields, problem.Field)
			}
		} else {
			require.NoError(s.t, err)
		}
	}
	return kinds, fields
}

func TestTheManualSaysWhatEachOfUpstreamsTemplatesLacks(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/stock-manifests.md")
	require.NoError(t, err)
	definitions, quoted := crd.All(), regexp.MustCompile("`([^`]+)`")
	for _, path := range stocktest.Templates(t, "*.yaml") {
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "cluster-template-"), ".yaml")
		t.Run(name, func(t *testing.T) {
			kinds, fields := generate(t, path).lacks(definitions)
			row := regexp.MustCompile("(?m)^\\|[^|\n]*`" + name + "`[^|\n]*\\|([^|\n]*)\\|([^|\n]*)\\|$").FindStringSubmatch(string(manual))
			require.NotNil(t, row, "the table has no row for it")
			assert.Equal(t, len(kinds)+len(fields) == 0, strings.Contains(row[1], "works"))
			assert.ElementsMatch(t, slices.Compact(slices.Sorted(slices.Values(kinds))), regexp.MustCompile(`\b[A-Z]\w+`).FindAllString(row[1], -1))

			// The manual may name a field's parent, and leaves out the start of its path.
			var listed []string
			for _, match := range quoted.FindAllStringSubmatch(row[2], -1) {
				listed = append(listed, match[1])
				assert.True(t, slices.ContainsFunc(fields, func(f string) bool { return strings.Contains(f, "."+match[1]) }), "%s is not refused", match[1])
			}
			for _, f := range fields {
				assert.True(t, slices.ContainsFunc(listed, func(l string) bool { return strings.Contains(f, "."+l) }), "%s is refused too", f)
			}
		})
	}
}
