package firewall

import (
	"net/netip"
	"testing"

	arm "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

var (
	serverID = model.Subscription("s").Group("data").Resource(model.MySQLServers, "db")
	ruleID   = serverID.Child("firewallRules", "office")
)

func object(namespace string, annotations map[string]string) *azurev1.MySQLFirewallRule {
	return &azurev1.MySQLFirewallRule{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "office", Annotations: annotations}}
}

// clientOf returns a client that can check tags, and send nothing.
func clientOf(namespace, sharedWith string) *azure.Client {
	owner := azure.Owner{Installation: "test", Namespace: namespace, SharedWith: sharedWith}
	return azure.NewDriver(func(string) azure.Backend { return nil }, 0).Client(owner, model.Placement{}, nil)
}

func TestWhichRulesAreWritten(t *testing.T) {
	wanted := model.FirewallRule{ID: ruleID, Start: netip.MustParseAddr("192.0.2.1"), End: netip.MustParseAddr("192.0.2.9")}
	addresses := func(start, end string) *arm.FirewallRuleProperties {
		return &arm.FirewallRuleProperties{StartIPAddress: &start, EndIPAddress: &end}
	}
	for name, tc := range map[string]struct {
		id      model.ID
		live    *arm.FirewallRuleProperties
		written bool
	}{
		"one that matches is not":               {ruleID, addresses("192.0.2.1", "192.0.2.9"), false},
		"one that was widened in Azure is":      {ruleID, addresses("192.0.2.1", "192.0.2.255"), true},
		"one without addresses is":              {ruleID, nil, true},
		"one that exists under another name is": {serverID.Child("firewallRules", "other"), addresses("192.0.2.1", "192.0.2.9"), true},
	} {
		t.Run(name, func(t *testing.T) {
			open := []model.FirewallRule{ruleOf(tc.id, &arm.FirewallRule{Properties: tc.live})}
			assert.Equal(t, tc.written, len(rulesToWrite([]model.FirewallRule{wanted}, open)) == 1)
		})
	}
}

func TestWhenTheRulesOfABlockedDeletionAreClosed(t *testing.T) {
	for name, tc := range map[string]struct {
		annotations         map[string]string
		clusterGone, closed bool
	}{
		"not while the cluster exists":     {nil, false, false},
		"once the cluster is gone":         {nil, true, true},
		"even if the object is protected":  {map[string]string{model.DeletionPolicyAnnotation: "protect"}, true, true},
		"not if they are to be orphaned":   {map[string]string{model.DeletionPolicyAnnotation: "orphan"}, true, false},
		"not if reconciliation is skipped": {map[string]string{model.SkipAnnotation: "true"}, true, false},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, tc.closed, revokes(object("a", tc.annotations), tc.clusterGone)) })
	}
}

func TestAnExistingRuleIsAdoptedOnlyOnRequest(t *testing.T) {
	for annotation, stall := range map[string]reason.Reason{"": reason.NameInUse, "false": reason.NameInUse, "true": ""} {
		assert.Equal(t, stall, reason.Of(checkAdoption(object("a", map[string]string{model.AdoptAnnotation: annotation}), ruleID)), annotation)
	}
}

func TestWhenARuleIsTakenFromAnotherNamespace(t *testing.T) {
	adopt := map[string]string{model.AdoptAnnotation: "true"}
	for name, tc := range map[string]struct {
		ours, theirs map[string]string
		serverTags   map[string]*string
		taken        bool
		stall        reason.Reason
	}{
		"not without the annotation":                      {stall: reason.NameInUse},
		"with the annotation":                             {ours: adopt, taken: true},
		"not if both have the annotation":                 {ours: adopt, theirs: adopt, stall: reason.NameInUse},
		"on a server that is shared with us":              {ours: adopt, serverTags: clientOf("theirs", "ours").Tags(nil), taken: true},
		"not on a server that we may not use":             {ours: adopt, serverTags: clientOf("theirs", "").Tags(nil)},
		"one that may not use the server cannot block us": {theirs: adopt, serverTags: clientOf("ours", "").Tags(nil)},
	} {
		t.Run(name, func(t *testing.T) {
			server := azure.ResourceOf(&arm.Server{ID: serverID.Ptr(), Tags: tc.serverTags})
			taken, err := decideTakeover(clientOf("ours", ""), object("ours", tc.ours), object("theirs", tc.theirs), ruleID, server)
			assert.Equal(t, tc.taken, taken)
			assert.Equal(t, tc.stall, reason.Of(err))
		})
	}
}
