package state

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func withOurAnnotations(annotations map[string]string) *metav1.ObjectMeta {
	obj := &metav1.ObjectMeta{}
	for key, value := range annotations {
		model.Annotate(obj, model.Prefix+key, value)
	}
	return obj
}

func TestTheMastersAnnotationOfFormat1OpensWhole(t *testing.T) {
	const text = `"2026-03-02T12:00:00Z"`
	noon := metav1.NewTime(time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC).Local())
	for name, c := range map[string]struct {
		stored string
		want   Masters
	}{
		"a failed deployment": {
			`{"since":` + text + `,"checksum":"ab","declared":["/subscriptions/s/vm"],"failures":2,"failedAt":` + text + `}`,
			Masters{Since: noon, Deployment: MastersDeployment{Checksum: "ab", Declared: []model.ID{"/subscriptions/s/vm"}, Failures: 2, FailedAt: noon}},
		},
		"a roll": {
			`{"since":null,"done":["drain"],"replacement":{"index":2,"vmID":"a","started":` + text + `}}`,
			Masters{Done: []string{"drain"}, Replacement: &Replacement{Index: 2, VMID: "a", Started: noon, Cause: model.Outdated}},
		},
		"a cancelled roll": {
			`{"replacement":{"index":1,"vmID":"","started":` + text + `}}`,
			Masters{Replacement: &Replacement{Index: 1, Started: noon, Cause: model.Outdated, Cancelled: true}},
		},
		"a repair": {
			`{"silence":{"vmID":"a","since":` + text + `},"replacement":{"index":0,"vmID":"a","started":` + text + `,"repair":true}}`,
			Masters{Unreachable: &UnreachableMaster{VMID: "a", Since: noon}, Replacement: &Replacement{VMID: "a", Started: noon, Cause: model.Unhealthy}},
		},
		"a restore": {
			`{"move":{"started":` + text + `,"from":"Ubuntu","to":"Flatcar","restore":true,"source":"/s","revision":7,"donors":1,"serving":true,"joined":2,"rolledBack":true},` +
				`"restore":{"snapshot":"s","refused":true},"finding":"why"}`,
			Masters{Restore: &RestoreRequest{Snapshot: "s", Refused: true}, Finding: "why", Migration: &EtcdMigration{
				Started: noon, From: model.Ubuntu, To: model.Flatcar, Restore: true, Source: "/s", Revision: 7, FailedSources: 1, Serving: true, Joined: 2, RolledBack: true,
			}},
		},
	} {
		got, err := migrateMasters(withOurAnnotations(map[string]string{"masters": c.stored}))
		require.NoError(t, err, name)
		assert.Equal(t, c.want, got, name)
	}
}

func TestTheDocumentedAnnotationsOfMastersStayAsMirrors(t *testing.T) {
	obj := withOurAnnotations(map[string]string{"stage": "WaitForRestore", "gate": "g", "confirm": "g", "founded": "uid", "running-version": "v1.34.3"})
	documented := maps.Clone(obj.Annotations)
	obj.Annotations[model.Prefix+"masters"] = `{}`
	m, err := migrateMasters(obj)
	require.NoError(t, err)
	m.mirror(obj)
	assert.Equal(t, documented, obj.Annotations)

	replaced := withOurAnnotations(map[string]string{"confirm": "g"})
	m.mirror(replaced)
	assert.Equal(t, documented, replaced.Annotations, "after kubectl replace")

	m.Stage = "WaitForMastersToBecomeReady"
	m.mirror(obj)
	assert.NotContains(t, obj.Annotations, model.ConfirmAnnotation)
}

func TestADamagedMastersAnnotationIsRefusedAndTheClusterUIDKept(t *testing.T) {
	for stored, want := range map[string]string{
		`{`:                                       "azure-operator.dev/masters",
		`{"replacement":{"index":6,"vmID":"a"}}`:  "there is no master 6",
		`{"move":{"to":"Windows"}}`:               "migration.to",
		`{"move":{"to":"Ubuntu","donors":-1}}`:    "failedSources",
		`{"move":{"to":"Ubuntu","restore":true}}`: "migration.source",
		`{"failures":-1}`:                         "deployment.failures",
	} {
		m, err := migrateMasters(withOurAnnotations(map[string]string{"masters": stored, "founded": "uid"}))
		assert.ErrorContains(t, err, want)
		assert.Equal(t, Masters{ClusterUID: "uid"}, m)
	}
}
