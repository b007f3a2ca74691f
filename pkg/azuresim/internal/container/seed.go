package container

import (
	"encoding/json"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
)

// metadata is for cloud-init's NoCloud datasource, with the names that its Azure datasource has.
type metadata struct {
	InstanceID string `json:"instance-id"`
	Hostname   string `json:"local-hostname"`
	Cloud      string `json:"cloud-name"`
	Region     string `json:"region"`
	IMDS       struct {
		Compute compute `json:"compute"`
	} `json:"imds"`
	Address netip.Addr `json:"local-ipv4"`
}

type compute struct {
	Location    string `json:"location"`
	ResourceID  string `json:"resourceId"`
	VMID        string `json:"vmId"`
	VMSize      string `json:"vmSize"`
	Zone        string `json:"zone"`
	FaultDomain string `json:"platformFaultDomain"`
}

// writeSeed makes the folder that is shared with the container.
func (g *guest) writeSeed() error {
	data := metadata{InstanceID: g.UUID, Hostname: g.ComputerName, Cloud: "azure", Region: g.Location, Address: g.Address}
	data.IMDS.Compute = compute{g.Location, g.ID, g.UUID, g.Size, g.Zone, strconv.Itoa(g.FaultDomain)}
	text, err := json.Marshal(data)
	write := func(name string, content []byte) error {
		return os.WriteFile(filepath.Join(g.folder(), name), content, 0o600)
	}
	// The folder is read-only to the engine too, so the agent's mount point must exist.
	return errors.Join(err, os.Mkdir(g.folder(), 0o700), write("meta-data", text), write("user-data", g.CustomData), write("agent", nil))
}
