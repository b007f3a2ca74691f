package network

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns"
	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

var zone = group.Resource(model.PrivateDNSZones, "demo.example")

func TestSomeoneElsesDNSRecord(t *testing.T) {
	for name, tc := range map[string]struct {
		addresses []string
		stall     reason.Reason
	}{
		"is used if it has our address": {addresses: []string{"10.0.0.5", "10.0.0.4"}},
		"stalls if it has another":      {addresses: []string{"10.0.0.5"}, stall: reason.NameInUse},
		"stalls if it is empty":         {stall: reason.NameInUse},
	} {
		t.Run(name, func(t *testing.T) {
			live := &armprivatedns.RecordSet{}
			for _, address := range tc.addresses {
				p := filled(&live.Properties)
				p.ARecords = append(p.ARecords, &armprivatedns.ARecord{IPv4Address: &address})
			}
			assert.Equal(t, tc.stall, reason.Of(checkForeignRecord(zone.Child("A", "apiserver"), live, "10.0.0.4")))
		})
	}
}

func TestWhatIsDoneWithAZonesLinks(t *testing.T) {
	wanted := model.DNSLink{ID: zone.Child(zoneLinks, "demo-link"), VNet: vnetID}
	for name, tc := range map[string]struct {
		name    string
		vnet    model.ID
		tags    map[string]*string
		written bool
		foreign []string
		blocked reason.Reason
	}{
		"a missing one is created beside others":               {name: "theirs", vnet: hubID, written: true, foreign: []string{"theirs"}},
		"ours is kept up to date":                              {name: "Demo-Link", vnet: upper(vnetID), tags: ourTags, written: true},
		"someone else's to our VNet is used":                   {name: "theirs", vnet: vnetID, foreign: []string{"theirs"}},
		"someone else's with our name is used":                 {name: "demo-link", vnet: vnetID, foreign: []string{"demo-link"}},
		"someone else's with our name and another VNet stalls": {name: "demo-link", vnet: hubID, foreign: []string{"demo-link"}, blocked: reason.NameInUse},
		"ours to another VNet is deleted first":                {name: "demo-link", vnet: hubID, tags: ourTags, blocked: reason.WaitingForAzure},
		"ours with another name is deleted first":              {name: "old", vnet: vnetID, tags: ourTags, blocked: reason.WaitingForAzure},
	} {
		t.Run(name, func(t *testing.T) {
			plan := planLinks([]model.DNSLink{wanted}, []*armprivatedns.VirtualNetworkLink{{
				ID: zone.Child(zoneLinks, tc.name).Ptr(), Tags: tc.tags,
				Properties: &armprivatedns.VirtualNetworkLinkProperties{VirtualNetwork: &armprivatedns.SubResource{ID: tc.vnet.Ptr()}},
			}}, operator.Owns)
			assert.Equal(t, tc.written, len(plan.write) == 1)
			assert.Equal(t, tc.foreign, names(plan.foreign))
			assert.Equal(t, tc.blocked, reason.Of(plan.blocked))
		})
	}
}
