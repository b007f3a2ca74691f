package mysql

import "github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"

const (
	noStandby     = "Disabled"
	zoneRedundant = "ZoneRedundant"
)

// highAvailability is a server's standby. The zones of the two are not modelled.
type highAvailability struct {
	Mode  string             `json:"mode"`
	State arm.Output[string] `json:"state,omitzero"`
}

// admitStandby checks a server's high availability. old is nil for a new server.
func (s *Server) admitStandby(old *Server) error {
	ha := &s.Properties.HighAvailability
	if err := arm.Enum("mode", &ha.Mode, noStandby, zoneRedundant, "SameZone"); err != nil {
		return err
	}
	has, had := ha.Mode == zoneRedundant, old != nil && old.Properties.HighAvailability.Mode == zoneRedundant
	var refusal string
	switch {
	case ha.Mode == "SameZone":
		return arm.NotSimulated("high availability within one zone")
	case (has || had) && s.SKU.Tier == "Burstable":
		refusal = "The Burstable tier has no high availability."
	case !has:
		return nil
	case old != nil && !had:
		refusal = "Zone-redundant high availability can be enabled only when a server is created."
	case !arm.RegionOf(arm.Location(s.Location)).Zonal:
		refusal = "The region has no availability zones."
	case s.Properties.Storage.AutoGrow != "Enabled":
		refusal = "High availability needs storage that grows automatically."
	default:
		return nil
	}
	return arm.Invalid("InvalidParameterValue", "%s", refusal).At("highAvailability")
}

func (ha *highAvailability) view() {
	if ha.State.Value = "Healthy"; ha.Mode == noStandby {
		ha.State.Value = "NotEnabled"
	}
}
