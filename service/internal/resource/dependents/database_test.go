package dependents

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
)

// database is a ResourceGroup with a server, which has a rule.
type database struct {
	*scopetest.Env

	group  *azurev1.ResourceGroup
	server *azurev1.MySQLServer
	rule   *azurev1.MySQLFirewallRule
}

func newDatabase(t *testing.T) *database {
	d := &database{group: &azurev1.ResourceGroup{ObjectMeta: scopetest.Meta("group")}}
	d.server = &azurev1.MySQLServer{ObjectMeta: scopetest.Meta("server"), Spec: azurev1.MySQLServerSpec{ResourceGroup: "Group"}}
	d.rule = &azurev1.MySQLFirewallRule{ObjectMeta: member("rule", d.server)}
	d.rule.OwnerReferences[0].APIVersion = azurev1.GroupVersion.String()
	d.Env = scopetest.New(t, d.group, d.server, d.rule)
	return d
}

func (d *database) setPolicy(obj client.Object, policy string) {
	d.Edit(obj, func() { model.Annotate(obj, model.DeletionPolicyAnnotation, policy) })
}

func (d *database) deleteWith(obj client.Object, policy string) {
	d.setPolicy(obj, policy)
	d.Delete(obj)
}

func TestWhenAServersDataIsDeleted(t *testing.T) {
	for name, tc := range map[string]struct {
		prepare func(*database)
		want    string
	}{
		"before its rules":       {func(*database) {}, done},
		"after a protected rule": {func(d *database) { d.setPolicy(d.rule, "protect") }, waits},
		"after a paused rule": {func(d *database) {
			d.Edit(d.rule, func() { model.Annotate(d.rule, clusterv1.PausedAnnotation, "true") })
		}, waits},
		"not if it is protected":              {func(d *database) { d.deleteWith(d.server, "protect") }, isProtected},
		"not if it is orphaned":               {func(d *database) { d.deleteWith(d.server, "orphan") }, leftInAzure},
		"not with a protected group":          {func(d *database) { d.deleteWith(d.group, "protect") }, isProtected},
		"not with a group that is orphaned":   {func(d *database) { d.deleteWith(d.group, "orphan") }, leftInAzure},
		"not in a protected group that stays": {func(d *database) { d.setPolicy(d.group, "protect") }, isProtected},
		"there, if it says delete":            {func(d *database) { d.setPolicy(d.group, "protect"); d.deleteWith(d.server, "delete") }, done},
		"not by the garbage collector": {func(d *database) {
			d.Edit(d.server, func() {
				d.server.OwnerReferences = []metav1.OwnerReference{{APIVersion: azurev1.GroupVersion.String(), Kind: "ResourceGroup", Name: "group", UID: "earlier"}}
			})
		}, leftInAzure},
		"not if it is someone else's": {func(d *database) {
			scopetest.Put(d.Env, scopetest.PlacementOf(d.server).ID(model.MySQLServers, "server"), azure.Resource{})
		}, leftInAzure},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDatabase(t)
			tc.prepare(d)
			var p scope.Server
			d.Begin(&p, d.server)
			assert.Equal(t, tc.want, scopetest.Result(Server(d.Deps).EnsureDeleted(t.Context(), &p)))
			if d.Refresh(d.rule) {
				assert.Equal(t, tc.want == waits, deleting(d.rule))
				assert.Equal(t, tc.want == leftInAzure, model.ParentOf(d.rule) == nil, "a rule that stays must not be left to the garbage collector")
			}
		})
	}
}

func TestAGroupDeletesOnlyTheServersThatSayDelete(t *testing.T) {
	for policy, want := range map[string]string{"": isRefused, "orphan": isRefused, "protect": isRefused, "delete": waits} {
		d := newDatabase(t)
		d.setPolicy(d.server, policy)
		d.deleteWith(d.group, "delete")
		var p scope.Group
		d.Begin(&p, d.group)
		assert.Equal(t, want, scopetest.Result(Group(d.Deps).EnsureDeleted(t.Context(), &p)), policy)
		require.True(t, d.Refresh(d.server))
		assert.Equal(t, policy == "delete", deleting(d.server), policy)
	}
}

func TestAnOrphanedGroupPassesItsPolicyToItsServers(t *testing.T) {
	d := newDatabase(t)
	d.deleteWith(d.group, "orphan")
	var p scope.Group
	d.Begin(&p, d.group)
	assert.Equal(t, leftInAzure, scopetest.Result(Group(d.Deps).EnsureDeleted(t.Context(), &p)))
	require.True(t, d.Refresh(d.server))
	assert.Empty(t, d.server.OwnerReferences)
	assert.Equal(t, "orphan", d.server.Annotations[model.DeletionPolicyAnnotation])
}

func TestWhenAFirewallRuleIsDeletedInAzure(t *testing.T) {
	for name, tc := range map[string]struct {
		prepare       func(*database)
		cluster, want string
	}{
		"by itself":                                {func(*database) {}, "", done},
		"also while its server is orphaned":        {func(d *database) { d.deleteWith(d.server, "orphan") }, "", done},
		"not while its server's deletion is held":  {func(d *database) { d.deleteWith(d.server, "protect") }, "", isProtected},
		"not while its group's deletion is held":   {func(d *database) { d.Delete(d.server); d.deleteWith(d.group, "protect") }, "", isProtected},
		"not fixed addresses, after a lost server": {func(d *database) { d.Remove(d.server) }, "", leftInAzure},
		"a cluster's, even after a lost server":    {func(d *database) { d.Remove(d.server) }, "demo", done},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDatabase(t)
			tc.prepare(d)
			p := scope.Firewall{Cluster: tc.cluster}
			d.Begin(&p, d.rule)
			assert.Equal(t, tc.want, scopetest.Result(Firewall(d.Deps).EnsureDeleted(t.Context(), &p)))
		})
	}
}

func TestInfrastructureWaitsOnlyForTheRulesThatAdmitItsCluster(t *testing.T) {
	for admitted, want := range map[string]string{"demo": "pending: WaitingForFirewallRule", "demo2": done} {
		f := newFixture(t)
		rule := &azurev1.MySQLFirewallRule{ObjectMeta: member("rule", f.cluster)}
		f.Create(rule)
		var ofRule scope.Firewall
		f.Begin(&ofRule, rule)
		id := ofRule.Placement.ID(model.MySQLServers, "server").Child("firewallRules", "rule_"+admitted+"_192-0-2-1")
		require.NoError(t, f.Deps.OwnedIDs(&ofRule).Add(t.Context(), id))
		for _, obj := range []client.Object{f.deployment, f.poolInfra, f.masters} {
			f.Remove(obj)
		}

		f.approve(f.infra)
		var p scope.Infrastructure
		f.Begin(&p, f.infra)
		assert.Equal(t, want, scopetest.Result(Infrastructure(f.Deps).EnsureDeleted(t.Context(), &p)))
	}
}
