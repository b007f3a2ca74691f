package mergepatch_test

import (
	"encoding/json"
	"math/rand"
	"reflect"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/randfill"

	"github.com/azure-operator/azure-operator/pkg/apis"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/mergepatch"
)

func TestAPatchDoesWhatMergeFromsDoes(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, random, serializer.NewCodecFactory(apis.NewScheme())).NilChance(0.3).NumElements(0, 2).Funcs(
		func(j *apiextensionsv1.JSON, c randfill.Continue) {
			j.Raw, _ = json.Marshal(map[string]int{c.String(2): c.Intn(2)})
		},
	)
	for _, kind := range []client.Object{
		&corev1.Secret{}, &clusterv1.Cluster{}, &clusterv1.Machine{}, &clusterv1.MachinePool{}, &clusterv1.MachineDeployment{},
		&controlplanev1.KubeadmControlPlane{}, &infrav1.AzureCluster{}, &infrav1.AzureMachine{}, &expv1.AzureMachinePool{}, &azurev1.MySQLServer{},
	} {
		for range 60 {
			before, other := kind.DeepCopyObject().(client.Object), kind.DeepCopyObject().(client.Object)
			filler.Fill(before)
			filler.Fill(other)
			after := before.DeepCopyObject().(client.Object)
			mix(random, reflect.ValueOf(after).Elem(), reflect.ValueOf(other).Elem())

			got, err := mergepatch.From(before).Data(after)
			require.NoError(t, err)
			want, err := client.MergeFrom(before).Data(after)
			require.NoError(t, err)
			require.JSONEq(t, patched(t, before, want), patched(t, before, got), "%T", kind)
			require.Equal(t, string(want) == "{}", string(got) == "{}", "%T: %s", kind, got)
		}
	}
}

// mix empties some fields of a struct, at any depth, and gives others the values that they have in other.
func mix(random *rand.Rand, v, other reflect.Value) {
	for i := range v.NumField() {
		field, source := v.Field(i), other.Field(i)
		switch choice := random.Intn(8); {
		case !field.CanSet():
		case choice == 0:
			field.SetZero()
		case choice == 1:
			field.Set(source)
		case choice < 6 && reflect.Indirect(field).Kind() == reflect.Struct && reflect.Indirect(source).IsValid():
			mix(random, reflect.Indirect(field), reflect.Indirect(source))
		}
	}
}

func patched(t *testing.T, obj client.Object, patch []byte) string {
	t.Helper()
	text, err := json.Marshal(obj)
	require.NoError(t, err)
	text, err = jsonpatch.MergePatch(text, patch)
	require.NoError(t, err)
	return string(text)
}

func TestALockedPatchNamesTheVersionThatWasRead(t *testing.T) {
	typed := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "a", ResourceVersion: "7", Labels: map[string]string{"kept": "1", "gone": "2"}}}
	untyped := &unstructured.Unstructured{}
	untyped.SetResourceVersion("7")
	untyped.SetLabels(typed.Labels)
	for _, before := range []client.Object{typed, untyped} {
		after := before.DeepCopyObject().(client.Object)
		after.SetLabels(map[string]string{"kept": "1"})
		data, err := mergepatch.WithLock(before).Data(after)
		require.NoError(t, err)
		require.JSONEq(t, `{"metadata": {"resourceVersion": "7", "labels": {"gone": null}}}`, string(data))
		require.Equal(t, "7", before.GetResourceVersion())
	}

	_, err := mergepatch.WithLock(&corev1.Secret{}).Data(&corev1.Secret{})
	require.Error(t, err, "without a version, the write would not be locked")
}
