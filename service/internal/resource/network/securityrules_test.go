package network

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

var securityGroup = group.Resource(model.SecurityGroups, "masters")

type rules = []model.SecurityRule

func rule(name string, priority int32) model.SecurityRule { return model.AllowAPI(name, priority, "*") }

func liveGroup(tags map[string]*string, has rules) *armnetwork.SecurityGroup {
	properties := &armnetwork.SecurityGroupPropertiesFormat{}
	for _, r := range has {
		live := &armnetwork.SecurityRule{Name: &r.Name}
		setRule(live, r)
		properties.SecurityRules = append(properties.SecurityRules, live)
	}
	return &armnetwork.SecurityGroup{ID: securityGroup.Ptr(), Tags: tags, Properties: properties}
}

func TestTheRulesOfASecurityGroup(t *testing.T) {
	const api = model.ClusterAPIRule
	a := securityGroup.Child(securityRules, "a")
	type priorities = map[string]int32
	for name, tc := range map[string]struct {
		tags       map[string]*string
		has, spec  rules
		owned      []model.ID
		apiSources []string
		want       priorities
		written    []string
		stall      reason.Reason
	}{
		"a missing rule is added, and others' stay":  {has: rules{rule("theirs", 300)}, spec: rules{rule("a", 200)}, want: priorities{"theirs": 300, "a": 200}, written: []string{"a"}},
		"an owned rule is corrected":                 {has: rules{rule("A", 300)}, spec: rules{rule("a", 200)}, owned: []model.ID{a}, want: priorities{"A": 200}, written: []string{"a"}},
		"in our group, a rule of our name is ours":   {tags: ourTags, has: rules{rule("a", 300)}, spec: rules{rule("a", 200)}, want: priorities{"a": 200}, written: []string{"a"}},
		"someone else's identical rule stays theirs": {has: rules{rule("a", 200)}, spec: rules{rule("a", 200)}, want: priorities{"a": 200}},
		"someone else's different rule stalls":       {has: rules{rule("a", 300)}, spec: rules{rule("a", 200)}, stall: reason.NameInUse},
		"only an owned rule is removed":              {tags: ourTags, has: rules{rule("a", 200), rule("theirs", 300)}, owned: []model.ID{upper(a)}, want: priorities{"theirs": 300}},
		"owning that name in another group removes nothing": {
			has: rules{rule("a", 200)}, owned: []model.ID{group.Resource(model.SecurityGroups, "nodes").Child(securityRules, "a")}, want: priorities{"a": 200},
		},
		"the cluster's API rule takes the first free priority": {
			has: rules{rule("theirs", 110)}, spec: rules{rule("a", 111)}, apiSources: []string{"10.0.0.0/20"},
			want: priorities{"theirs": 110, "a": 111, api: 112}, written: []string{"a", api},
		},
		"the cluster's API rule keeps its priority": {
			tags: ourTags, has: rules{rule(api, 110)}, apiSources: []string{"10.0.0.0/20"}, want: priorities{api: 110}, written: []string{api},
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := liveGroup(tc.tags, tc.has)
			plan, err := planRules(securityGroup, live, tc.spec, tc.apiSources, owning(tc.owned...))
			require.Equal(t, tc.stall, reason.Of(err))
			if err != nil {
				return
			}
			require.NoError(t, plan.apply(live))
			got := priorities{}
			for _, r := range live.Properties.SecurityRules {
				got[*r.Name] = *r.Properties.Priority
			}
			assert.Equal(t, tc.want, got)
			assert.Equal(t, tc.written, names(plan.writtenIDs()))
			for _, id := range plan.obsolete {
				assert.True(t, id.Parent().Equal(securityGroup), "another group's rule stays among the owned IDs")
			}
		})
	}
}

func TestRulesDoNotCreateADeletedGroupWithoutItsTags(t *testing.T) {
	var missing armnetwork.SecurityGroup
	require.NoError(t, rulePlan{group: securityGroup, write: rules{rule("a", 200)}}.apply(&missing))
	assert.Zero(t, missing)
}

func TestTheSourcesOfARule(t *testing.T) {
	list := to.SliceOfPtrs[string]
	for name, tc := range map[string]struct {
		one, wantOne   *string
		many, wantMany []*string
		spec           []string
	}{
		"another order or case is left":         {many: list("b", "A"), spec: []string{"a", "b"}, wantMany: list("b", "A")},
		"one source in the plural form is left": {many: list("a"), spec: []string{"a"}, wantMany: list("a")},
		"a list is emptied for a single source": {many: list("a", "b"), spec: []string{"a"}, wantOne: new("a"), wantMany: []*string{}},
		"a single source is cleared for a list": {one: new("*"), spec: []string{"a", "b"}, wantMany: list("a", "b")},
	} {
		t.Run(name, func(t *testing.T) {
			p := &armnetwork.SecurityRulePropertiesFormat{
				SourceAddressPrefix: tc.one, SourceAddressPrefixes: tc.many, SourceApplicationSecurityGroups: []*armnetwork.ApplicationSecurityGroup{{}},
			}
			setRule(&armnetwork.SecurityRule{Properties: p}, model.AllowAPI("a", 200, tc.spec...))
			assert.Equal(t, tc.wantOne, p.SourceAddressPrefix)
			assert.Equal(t, tc.wantMany, p.SourceAddressPrefixes)
			assert.Empty(t, p.SourceApplicationSecurityGroups, "a rule matches nothing but what the spec says")
		})
	}
}
