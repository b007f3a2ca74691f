package waves

import (
	"context"
	"testing"

	"github.com/giantswarm/micrologger/microloggertest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	clocktesting "k8s.io/utils/clock/testing"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func TestTheGateFailsClosed(t *testing.T) {
	type objects = []client.Object
	selected := map[string]string{"stage": "canary"}
	cluster := func(labels map[string]string) client.Object {
		return &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "a", Labels: labels}}
	}
	policy := func(name, admitted string) *v1alpha1.RolloutPolicy {
		p := &v1alpha1.RolloutPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}}
		p.Spec.Waves = []v1alpha1.Wave{{Name: "canary", Selector: metav1.LabelSelector{MatchLabels: selected}}}
		if admitted != "" {
			p.Status.Waves = []v1alpha1.WaveStatus{{Admitted: []v1alpha1.AdmittedCluster{{Namespace: "n", Name: "a", Version: admitted}}}}
		}
		return p
	}
	invalid := policy("fleet", "")
	invalid.Spec.Waves[0].Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "stage", Operator: "Is"}}
	for name, test := range map[string]struct {
		// live is the same as cached unless it is given.
		cached, live objects
		heldBy       string
		recorded     bool
	}{
		"no policy":                      {cached: objects{cluster(selected)}},
		"in no wave":                     {cached: objects{cluster(nil), policy("fleet", "")}},
		"admitted":                       {cached: objects{cluster(selected), policy("fleet", next)}, recorded: true},
		"no status yet":                  {objects{cluster(selected), policy("fleet", "")}, nil, "fleet", true},
		"admitted for an older version":  {objects{cluster(selected), policy("fleet", old)}, nil, "fleet", true},
		"admitted by the second by name": {objects{cluster(selected), policy("a", ""), policy("b", next)}, nil, "a", true},
		"a selector that is invalid":     {objects{cluster(nil), invalid}, nil, "fleet", true},
		"the cache lacks the policy":     {objects{cluster(selected)}, objects{cluster(selected), policy("fleet", "")}, "fleet", true},
		"the cache lacks the label":      {objects{cluster(nil), policy("fleet", "")}, objects{cluster(selected), policy("fleet", "")}, "fleet", true},
		"the admission has ended":        {objects{cluster(selected), policy("fleet", next)}, objects{cluster(selected), policy("fleet", "")}, "fleet", true},
	} {
		t.Run(name, func(t *testing.T) {
			with := func(all objects) client.Client {
				return fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(all...).Build()
			}
			deps := &scope.Deps{Client: with(test.cached), Clock: clocktesting.NewFakePassiveClock(now), Log: microloggertest.New(), InNoWave: cache.NewExpiring()}
			if deps.Live = deps.Client; test.live != nil {
				deps.Live = with(test.live)
			}
			p := &scope.Base{Object: &infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "a-master-0"}}, Placement: model.Placement{Cluster: "a"}}
			hold, err := Gate(t.Context(), deps, p, Observation{Masters: true, Machines: 1, Differences: []model.Difference{change("version", old, next, now).Difference}})
			require.NoError(t, err)
			assert.Equal(t, test.heldBy, hold.Policy)
			assert.Equal(t, test.recorded, p.Record().Rollout != nil)
		})
	}
}

func TestWithoutAPolicyTheAPIServerIsAskedOnceForEachSpec(t *testing.T) {
	var lists int
	empty := fake.NewClientBuilder().WithScheme(apis.NewScheme()).Build()
	deps := &scope.Deps{Client: empty, Clock: clocktesting.NewFakePassiveClock(now), InNoWave: cache.NewExpiring()}
	deps.Live = interceptor.NewClient(empty, interceptor.Funcs{List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
		lists++
		return nil
	}})
	for _, size := range []string{"b", "b", "b", "c"} {
		o := Observation{Spec: model.Machine{Size: size}, Machines: 1, Differences: []model.Difference{{Setting: "vmSize", From: "a", To: size}}}
		_, err := Gate(t.Context(), deps, &scope.Base{Object: &infrav1.AzureMachine{}}, o)
		require.NoError(t, err)
	}
	assert.Equal(t, 2, lists)
}
