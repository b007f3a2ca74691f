package ipam

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// cloud is as much of Azure as allocation reads. It takes no writes.
type cloud struct {
	mu    sync.Mutex
	vnets map[string]*fakeVNet
	// refusals holds, by subscription, the status with which its listing fails.
	refusals        map[string]int
	requests, lists int
	// listed counts the VNets in all lists.
	listed int
}

type fakeVNet struct {
	id      model.ID
	tags    map[string]*string
	ranges  []string
	subnets map[string]fakeSubnet
	// spokes holds the range of each VNet that is peered with it.
	spokes map[model.ID]string
}

type fakeSubnet struct {
	// cidr may be two ranges, with a comma between them.
	cidr          string
	securityGroup model.ID
}

type object = map[string]any

func (v *fakeVNet) json() object {
	subnets := []object{}
	for name, s := range v.subnets {
		properties := object{"addressPrefix": s.cidr}
		if both := strings.Split(s.cidr, ","); len(both) > 1 {
			properties = object{"addressPrefixes": both}
		}
		if s.securityGroup != "" {
			properties["networkSecurityGroup"] = object{"id": strings.ToUpper(string(s.securityGroup))}
		}
		subnets = append(subnets, object{"id": v.id.Child("subnets", name), "name": name, "properties": properties})
	}
	var peerings []object
	for id, cidr := range v.spokes {
		peerings = append(peerings, object{"id": v.id.Child("virtualNetworkPeerings", id.Name()), "properties": object{
			"peeringState": "Connected", "remoteVirtualNetwork": object{"id": id}, "remoteAddressSpace": object{"addressPrefixes": []string{cidr}},
		}})
	}
	return object{"id": v.id, "tags": v.tags, "properties": object{
		"addressSpace": object{"addressPrefixes": v.ranges}, "subnets": subnets, "virtualNetworkPeerings": peerings,
	}}
}

func (c *cloud) put(id model.ID, tags map[string]*string, ranges ...string) *fakeVNet {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.vnets[id.Key()] = &fakeVNet{id: id, tags: tags, ranges: ranges, subnets: map[string]fakeSubnet{}}
	return c.vnets[id.Key()]
}

func (c *cloud) Send(_ context.Context, req azure.Request) (azure.Response, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests++
	subscription := req.ID.SubscriptionID()
	switch {
	case req.Method != http.MethodGet:
		return azure.Response{}, fmt.Errorf("allocation sent %s %s", req.Method, req.ID)
	case subscription == closedSubscription:
		return reply(http.StatusForbidden, object{"error": object{"code": "AuthorizationFailed"}})
	case c.vnets[req.ID.Key()] != nil:
		return reply(http.StatusOK, c.vnets[req.ID.Key()].json())
	case !req.ID.Equal(model.Subscription(subscription).All(model.VirtualNetworks)):
		return reply(http.StatusNotFound, object{"error": object{"code": "ResourceGroupNotFound"}})
	case c.refusals[subscription] != 0:
		return reply(c.refusals[subscription], object{"error": object{"message": "no"}})
	}
	c.lists++
	var page []object
	for _, v := range c.vnets {
		if v.id.SubscriptionID() == subscription {
			page = append(page, v.json())
		}
	}
	c.listed += len(page)
	return reply(http.StatusOK, object{"value": page})
}

func reply(status int, body object) (azure.Response, error) {
	text, err := json.Marshal(body)
	return azure.Response{Status: status, Body: text}, err
}
