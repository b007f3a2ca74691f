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

	"github.com/azure-operator/azure-operator/integration/internal/world"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

// run is one life in a world of its own, under guard.
type run struct {
	*world.World
	world.Manifests
	office, egress *azurev1.MySQLFirewallRule
	server         string
	// theirs are the groups and top-level resources of someone else.
	theirs  []string
	written []*corev1.ConfigMap

	guard  *guard
	writes *writes
}

// trouble sends an operator's request, or does something else with it.
type trouble func(world.Call) (*http.Response, error)

func none(call world.Call) (*http.Response, error) { return call.Next.RoundTrip(call.Request) }

// newRun prepares a life. Requests pass through more, then the faults of writes, and then the guard.
func newRun(t *testing.T, sim *azuresim.Simulator, l life, chosen choice, more trouble) *run {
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
	l.prepare(r)
	return r
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// through returns a call whose Next is t.
func through(inner world.Call, t trouble) world.Call {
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

// ending is where a phase left things.
type ending struct {
	state []string
	// boots counts the machines that have been switched on so far.
	boots int
}

// play plays the phases. If there is a clean run to go by, each must end as it did there.
func (r *run) play(phases []phase, clean []ending) (endings []ending) {
	for i, p := range phases {
		r.writes.begin(p.name)
		p.play(r)
		if p.name != "delete" {
			r.awaitSilence(i == len(phases)-1 || phases[i+1].name == "delete")
		}
		endings = append(endings, ending{r.state(), r.boots()})
		if clean != nil {
			assert.Empty(r.T, cmp.Diff(clean[i].state, endings[i].state), "%s ended in another state than in the clean run", p.name)
			assert.Equal(r.T, clean[i].boots, endings[i].boots, "%s booted other machines than in the clean run", p.name)
		}
		if r.T.Failed() {
			r.T.FailNow()
		}
	}
	return endings
}

// awaitSilence waits for a resync without a write. With restart, a new operator must then write nothing either.
func (r *run) awaitSilence(restart bool) {
	r.T.Helper()
	// The last reconcile may still be reporting, and each of its writes may be spoiled.
	const chances = 5
	for chance := 1; len(r.writesDuring(func() { r.AwaitReads(2, "/demo-vnet") })) > 0; chance++ {
		require.Less(r.T, chance, chances, "no silence: %q", r.writes.since(r.writes.count()-3))
	}
	if restart {
		assert.Empty(r.T, r.writesDuring(func() {
			r.Restart()
			r.AwaitReads(3, "/demo-master-0-nic")
		}), "no silence after a restart")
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
