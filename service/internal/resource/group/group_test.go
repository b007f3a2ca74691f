package group

import (
	"testing"

	"github.com/stretchr/testify/assert"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

var at = model.Placement{SubscriptionID: "s", ResourceGroup: "demo"}

func TestWhenAGroupIsDeleted(t *testing.T) {
	for name, tc := range map[string]struct {
		contents   []string
		annotation string
		kept       bool
		stall      string
	}{
		"with only our resources, it is":            {contents: []string{"ours"}},
		"with only our resources, keep is ignored":  {contents: []string{"ours"}, annotation: "keep"},
		"with others' resources, the user is asked": {contents: []string{"b", "ours", "a"}, stall: "holds disks/a, disks/b, which"},
		"with a misspelt answer, the user is asked": {contents: []string{"a"}, annotation: "delet", stall: "annotate the AzureCluster with"},
		"keep leaves it, in any case":               {contents: []string{"a"}, annotation: " Keep\n", kept: true},
		"delete deletes it with others' resources":  {contents: []string{"a"}, annotation: "delete"},
	} {
		t.Run(name, func(t *testing.T) {
			var contents []*azure.Resource
			for _, disk := range tc.contents {
				contents = append(contents, &azure.Resource{ID: at.ID(model.Disks, disk)})
			}
			obj := &infrav1.AzureCluster{}
			model.Annotate(obj, model.ForeignResourcesAnnotation, tc.annotation)

			kept, err := keepsGroup(obj, "demo", describeForeign(contents, func(r azure.Resource) bool { return r.ID.Name() == "ours" }))
			assert.Equal(t, tc.kept, kept)
			if tc.stall == "" {
				assert.NoError(t, err)
				return
			}
			assert.Equal(t, reason.GroupNotEmpty, reason.Of(err))
			assert.ErrorContains(t, err, tc.stall)
		})
	}
}

func TestWhichRefusedDeletionIsLeftToTheGroups(t *testing.T) {
	for name, tc := range map[string]struct {
		code, vnetGroup string
		want            bool
	}{
		"a subnet in use in our group is":         {"InUseSubnetCannotBeDeleted", "DEMO", true},
		"a subnet in use in another group is not": {"InUseSubnetCannotBeDeleted", "hub", false},
		"a lock is not":                           {"ScopeLocked", "demo", false},
	} {
		t.Run(name, func(t *testing.T) {
			at := at
			at.VNet = model.Subscription("s").Group(tc.vnetGroup).Resource(model.VirtualNetworks, "vnet")
			assert.Equal(t, tc.want, inUseInOwnGroup(azure.Explain(&azure.Error{Code: tc.code}, "delete", at.VNet), at))
		})
	}
}
