package resourceset

import (
	"errors"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

func object(kind, name string) string {
	return `{"apiVersion": "v1", "kind": "` + kind + `", "metadata": {"name": "` + name + `"}}`
}

func secretOf(data map[string]string) source {
	values := map[string][]byte{}
	for key, value := range data {
		values[key] = []byte(value)
	}
	return newSource(addonsv1.ResourceRef{Kind: "Secret", Name: "cni"}, values)
}

func TestObjectsAreInTheOrderOfTheirKeysAndThenOfTheirKinds(t *testing.T) {
	a, b, space := object("Service", "a"), object("Service", "b"), object("Namespace", "space")
	for name, c := range map[string]struct {
		data map[string]string
		want []string
	}{
		"YAML with empty documents": {map[string]string{"k": "# none\n---\napiVersion: v1\nkind: Service\nmetadata:\n  name: a\n---\n---\n" + space}, []string{"space", "a"}},
		"JSON with tabs":            {map[string]string{"k": "\t" + a}, []string{"a"}},
		"a JSON array":              {map[string]string{"k": " [" + b + "," + a + "," + space + "]"}, []string{"space", "b", "a"}},
		"a List":                    {map[string]string{"k": "apiVersion: v1\nkind: List\nitems:\n- " + a + "\n- " + b}, []string{"a", "b"}},
		"several keys":              {map[string]string{"2": space, "10": b, "1": a, "0": ""}, []string{"a", "b", "space"}},
	} {
		t.Run(name, func(t *testing.T) {
			manifests, err := secretOf(c.data).manifests()
			require.NoError(t, err)
			var names []string
			for _, m := range manifests {
				names = append(names, m.GetName())
			}
			assert.Equal(t, c.want, names)
		})
	}
}

func TestTheHashIsThatOfTheValuesInTheOrderOfTheirKeys(t *testing.T) {
	const ofABC = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	assert.Equal(t, ofABC, secretOf(map[string]string{"z": "c", "B": "a", "a": "b"}).hash)
}

func TestWhatCannotBeParsedIsNamedAndNotQuoted(t *testing.T) {
	for _, text := range []string{"hunter2: [", "hunter2", "--- hunter2", "[{kind: hunter2}]", "{apiVersion: a/b/hunter2, kind: A, metadata: {name: a}}", "a: *hunter2"} {
		_, err := secretOf(map[string]string{"all.yaml": text}).manifests()
		assert.Equal(t, reason.InvalidManifest, reason.Of(err), text)
		require.ErrorContains(t, err, "the key all.yaml of the Secret cni: document 1")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAFailedWriteWaitsOrStallsAndTellsNothingOfASecret(t *testing.T) {
	manifests, err := secretOf(map[string]string{"all.yaml": object("Service", "hunter2")}).manifests()
	require.NoError(t, err)
	for cause, want := range map[error]reason.Reason{
		apierrors.NewBadRequest("hunter2"):                               reason.ApplyRefused,
		errors.New("invalid resource name hunter2"):                      reason.ApplyRefused,
		workload.ErrNoNamespace:                                          reason.ApplyRefused,
		workload.ErrKindNotServed:                                        reason.WaitingForObject,
		apierrors.NewNotFound(schema.GroupResource{}, "hunter2"):         reason.WaitingForObject,
		apierrors.NewInternalError(errors.New("a webhook saw hunter2")):  reason.WaitingForObject,
		&url.Error{URL: "/services/hunter2", Err: errors.New("refused")}: reason.WaitingForAPI,
	} {
		outcome := chain.OutcomeOf(explain(cause, manifests[0], "demo"))
		assert.EqualValues(t, want, outcome.Reason, cause)
		assert.Contains(t, outcome.Message, "the Cluster demo")
		assert.NotContains(t, outcome.Message, "hunter2")
		assert.NoError(t, outcome.Cause)
	}
}
