package faults_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

// run is one scenario in a world of its own, under guard.
type run struct {
	*world.World
	world.Manifests
	// deployment and template are nil if the workers are the example's pool.
	deployment *clusterv1.MachineDeployment
	template   *infrav1.AzureMachineTemplate

	office, egress *azurev1.MySQLFirewallRule
	server         string
	// theirs are the groups and top-level resources of someone else.
	theirs  []string
	written []*corev1.ConfigMap

	guard  *guard
	writes *writes
}

// transport sends an operator's request, or does something else with it.
type transport func(world.Call) (*http.Response, error)

func none(call world.Call) (*http.Response, error) { return call.Next.RoundTrip(call.Request) }

// newRun prepares a scenario. Requests pass through more, then the faults of writes, and then the guard.
func newRun(t *testing.T, sim *azuresim.Simulator, s scenario, chosen choice, more transport) *run {
	r := &run{office: &azurev1.MySQLFirewallRule{}, egress: &azurev1.MySQLFirewallRule{}, writes: &writes{chosen: maps.Clone(chosen)}}
	world.NewOn(t, sim, func(w *world.World) {
		r.World, r.guard = w, newGuard(w)
		w.Intercept = func(call world.Call) (*http.Response, error) {
			return more(through(through(call, r.guard.send), r.writes.send))
		}
	})
	r.Manifests = r.Example("demo")
	r.ReadExample("database.yaml", &azurev1.ResourceGroup{}, &azurev1.MySQLServer{}, r.office, r.egress)
	name := "db-" + r.Namespace // A server's name is unique in all of Azure.
	r.office.Spec.Server, r.egress.Spec.Server = name, name
	r.server = r.Group(r.office.Spec.ResourceGroup) + "/providers/Microsoft.DBforMySQL/flexibleServers/" + name

	r.putTheirs(r.Group("theirs"), `{}`)
	r.putTheirs(r.Network("theirs", "virtualNetworks/theirs"), `{"properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}}}`)
	s.prepare(r)
	return r
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// through returns a call whose Next is t.
func through(inner world.Call, t transport) world.Call {
	outer := inner
	outer.Next = roundTripper(func(req *http.Request) (*http.Response, error) {
		inner.Request = req
		return t(inner)
	})
	return outer
}

func (r *run) putTheirs(id, body string) {
	resource := map[string]json.RawMessage{"location": json.RawMessage(`"westeurope"`)}
	require.NoError(r.T, json.Unmarshal([]byte(body), &resource))
	world.Put(r.World, id, resource)
	r.theirs = append(r.theirs, id)
	r.guard.protect(id)
}

func (r *run) putDatabase() {
	r.PutServer(r.server)
	r.PutRule(r.server, "theirs", "198.51.100.1", "198.51.100.1")
	r.theirs = append(r.theirs, r.Group(r.office.Spec.ResourceGroup), r.server)
	r.guard.protect(r.Group(r.office.Spec.ResourceGroup), r.server, r.server+"/firewallRules/theirs")
}

// result is where a phase left things.
type result struct {
	state []string
	// boots counts the machines that have been switched on so far.
	boots int
}

// play plays the phases. If there is a clean run to go by, each must end as it did there.
func (r *run) play(phases []phase, clean []result) (results []result) {
	for i, p := range phases {
		r.writes.begin(p.name)
		p.play(r)
		if p.name != "delete" {
			r.awaitIdle(i == len(phases)-1 || phases[i+1].name == "delete")
		}
		results = append(results, result{r.state(), r.boots()})
		if clean != nil {
			assert.Empty(r.T, cmp.Diff(clean[i].state, results[i].state), "%s ended in another state than in the clean run", p.name)
			assert.Equal(r.T, clean[i].boots, results[i].boots, "%s booted other machines than in the clean run", p.name)
		}
		if r.T.Failed() {
			r.T.FailNow()
		}
	}
	return results
}

// awaitIdle waits for a resync without a write, after which all is Ready. With restart, a new operator must then write nothing either.
func (r *run) awaitIdle(restart bool) {
	r.T.Helper()
	// An add-on's pods start after their node is Ready, and until then nothing is written of them.
	r.Await(func() error {
		if err := r.Refresh(r.AzureMachine); err != nil {
			return err
		}
		return world.Unless(world.Condition(r.AzureMachine, "AddOnsHealthy").Status != "", "the add-ons' health is not known")
	})
	// The last reconcile may still be reporting, and each of its writes may get a fault.
	// Workers that report late on a pause of the cluster's API write nothing while they wait to try again.
	const chances = 5
	resync := func() { r.AwaitReads(2, "/demo-vnet"); r.awaitWorkers() }
	for chance := 1; len(r.writesDuring(resync)) > 0; chance++ {
		require.Less(r.T, chance, chances, "not idle: %q", r.writes.since(r.writes.count()-3))
	}
	if !restart {
		return
	}
	before, master := r.state(), r.Machines(client.MatchingLabels{clusterv1.MachineControlPlaneLabel: ""})[0].Name
	if writes := r.writesDuring(func() { r.Restart(); r.AwaitReads(3, "/"+master+"-nic") }); len(writes) > 0 {
		r.T.Errorf("not idle after a restart: %q\n%s", writes, cmp.Diff(before, r.state()))
	}
}

func (r *run) writesDuring(wait func()) []string {
	before := r.writes.count()
	wait()
	return r.writes.since(before)
}

func (r *run) boots() (n int) {
	for _, span := range r.Sim.Timeline() {
		if span.Boot && strings.Contains(span.ID, r.Subscription) {
			n++
		}
	}
	return n
}
