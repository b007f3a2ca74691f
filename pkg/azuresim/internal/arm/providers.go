package arm

import "net/http"

// providerType is a resource type, as its provider's description lists it.
type providerType struct {
	Name         string        `json:"resourceType"`
	ZoneMappings []zoneMapping `json:"zoneMappings"`
}

type zoneMapping struct {
	Location string   `json:"location"`
	Zones    []string `json:"zones"`
}

// ComputeProvider describes Microsoft.Compute, but only by the zones that VMs have in each region.
// Like a list of the subscription, it is open to whoever has a role anywhere in it.
func ComputeProvider() Route {
	return Route{
		Pattern: "GET /subscriptions/*/providers/microsoft.compute",
		Version: "2021-04-01",
		Serve: func(c *Cloud, req *Request) (*Response, error) {
			if subscription := "/subscriptions/" + req.Subscription(); !c.hasRoleIn(req.Caller, subscription) {
				return nil, gateway(http.StatusForbidden, "AuthorizationFailed", "The client '%s' has no role in '%s'.", req.Caller, subscription)
			}
			vms := providerType{Name: "virtualMachines"}
			for _, location := range Locations() {
				vms.ZoneMappings = append(vms.ZoneMappings, zoneMapping{location, RegionOf(location).Zones()})
			}
			return OK(map[string]any{"id": req.Path, "namespace": "Microsoft.Compute", "resourceTypes": []providerType{vms}}), nil
		},
	}
}
