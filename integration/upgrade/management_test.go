//go:build upgrade

package upgrade_test

import (
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// kindsInAzure are the kinds whose objects stand for Azure resources.
const kindsInAzure = "azureclusters,azuremachines,azuremachinepools,resourcegroups,mysqlservers,mysqlfirewallrules"

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func (s *suite) kubectl(args ...string) string {
	s.T.Helper()
	out, err := s.Kubectl("", args...)
	require.NoError(s.T, err, out)
	return out
}

// kinds returns Secrets and the kinds of all installed CRDs, so that a kind of a later release is among them.
func (s *suite) kinds() string {
	return s.kubectl("get", "crds", "-o", "jsonpath={range .items[*]}{.metadata.name},{end}") + "secrets"
}

// awaitCondition waits until a condition has the status on every object of the kinds.
func (s *suite) awaitCondition(kinds, condition string, status metav1.ConditionStatus) {
	s.T.Helper()
	var objects unstructured.UnstructuredList
	require.NoError(s.T, objects.UnmarshalJSON([]byte(s.kubectl("get", kinds, "-o", "json"))))
	require.NotEmpty(s.T, objects.Items)
	for _, obj := range objects.Items {
		s.Await(func() error {
			if err := s.Kube.Get(s.T.Context(), client.ObjectKeyFromObject(&obj), &obj); err != nil {
				return err
			}
			c := world.Condition(&obj, condition)
			current := c.ObservedGeneration == 0 || c.ObservedGeneration == obj.GetGeneration()
			return world.Unless(current && c.Status == status, "%s %s does not have %s=%s: %s",
				obj.GetKind(), obj.GetName(), condition, status, world.Condition(&obj, "Ready").Message)
		})
	}
}

func (s *suite) awaitAllReady() {
	s.T.Helper()
	s.awaitCondition(kindsInAzure+",kubeadmcontrolplanes,machinepools,clusters", "Ready", metav1.ConditionTrue)
}

// reconcileAll returns once the daemon has reconciled each object in full. An idle object shows no sign of that, but the end of a pause does.
func (s *suite) reconcileAll() {
	s.T.Helper()
	// First the kinds that hand their spec on to others.
	for _, kinds := range []string{"clusters,kubeadmcontrolplanes,machinepools", kindsInAzure} {
		s.kubectl("annotate", kinds, "--all", clusterv1.PausedAnnotation+"=")
		s.awaitCondition(kinds, "Paused", metav1.ConditionTrue)
		s.kubectl("annotate", kinds, "--all", clusterv1.PausedAnnotation+"-")
		s.awaitCondition(kinds, "Paused", metav1.ConditionFalse)
	}
}

func (s *suite) resize(pool string) {
	s.T.Helper()
	s.kubectl("patch", "azuremachinepool", pool, "--type=merge", "-p", `{"spec": {"template": {"vmSize": "`+newSize+`"}}}`)
}

func migratingMasters() *infrav1.AzureMachine {
	return &infrav1.AzureMachine{ObjectMeta: named(legacyMaster)}
}

func (s *suite) awaitStage(stage string) {
	s.T.Helper()
	masters := migratingMasters()
	s.Await(func() error {
		if err := s.Refresh(masters); err != nil {
			return err
		}
		found := masters.Annotations["azure-operator.dev/stage"]
		return world.Unless(found == stage, "the masters are in %s, not %s: %s", found, stage, world.Condition(masters, "Ready").Message)
	})
}

// awaitGate waits until the migration stalls for a confirmation.
func (s *suite) awaitGate(stage string) {
	s.T.Helper()
	s.awaitStage(stage)
	s.AwaitCondition(migratingMasters(), "Stalled", stage)
}
