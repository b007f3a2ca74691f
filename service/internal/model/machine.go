package model

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
)

// Machine is what a user asks of a VM, master or worker. What the manifest
// leaves out stays zero, so that a new default of the operator's changes no
// Hash. Fields without a JSON name can change without replacing the machine.
// A new field needs omitempty or omitzero, and a row in machineSettings.
// The order of the fields is part of the Hash.
type Machine struct {
	Version    Version    `json:"version"`
	Size       string     `json:"size"`
	Image      Image      `json:"image,omitzero"`
	OSDisk     Disk       `json:"osDisk,omitzero"`
	DataDisks  []DataDisk `json:"dataDisks,omitempty"`
	SSHKey     string     `json:"sshKey,omitempty"`
	Identities []ID       `json:"identities,omitempty"`
	// These three are the primary NIC's. Its subnet is the group's, or the control plane's.
	AcceleratedNetworking   bool `json:"acceleratedNetworking,omitempty"`
	NoAcceleratedNetworking bool `json:"noAcceleratedNetworking,omitempty"`
	SecondaryAddresses      int  `json:"secondaryAddresses,omitempty"`

	Spot Spot `json:"spot,omitzero"`
	// Bootstrap is a digest of the custom data or the kubeadm settings that the user supplies, if any.
	Bootstrap string `json:"bootstrap,omitempty"`

	Ephemeral Ephemeral `json:"ephemeral,omitzero"`
	// UltraSSD lets the VM attach Ultra disks.
	UltraSSD    bool         `json:"ultraSSD,omitempty"`
	Security    Security     `json:"security,omitzero"`
	FurtherNICs []FurtherNIC `json:"furtherNICs,omitempty"`
	// DNSServers replace the VNet's on the primary NIC.
	DNSServers               []string `json:"dnsServers,omitempty"`
	CapacityReservationGroup ID       `json:"capacityReservationGroup,omitempty"`
	// TerminateNotificationMinutes is how long Azure announces the VM's deletion to it.
	TerminateNotificationMinutes int         `json:"terminateNotificationMinutes,omitempty"`
	Extensions                   []Extension `json:"extensions,omitempty"`
	SystemIdentity               bool        `json:"systemIdentity,omitempty"`
	// Authorities says which of the cluster's the machine trusts, and has its certificates from.
	Authorities RotationStep `json:"authorities,omitempty"`

	// Role is that of the system-assigned identity.
	Role              Role `json:"-"`
	NoBootDiagnostics bool `json:"-"`
	Tags              Tags `json:"-"`
	// Revision, if set, is the hash of an earlier spelling of the same machine, and takes the place of this one's.
	Revision string `json:"-"`
	// HashesNoAcceleration makes NoAcceleratedNetworking part of the Hash: see Revisions.Distinguish.
	HashesNoAcceleration bool `json:"-"`
}

// Hash changes when the user asks for something that needs a new machine. Its
// prefix is the version of its format.
func (m Machine) Hash() string {
	if m.Revision != "" {
		return m.Revision
	}
	m.Size = strings.ToLower(m.Size)
	m.NoAcceleratedNetworking = m.NoAcceleratedNetworking && m.HashesNoAcceleration
	text, _ := json.Marshal(m) //nolint:errchkjson // Plain values always encode.
	return fmt.Sprintf("v1-%.8x", sha256.Sum256(text))
}

// machineFields lists the paths that an AzureMachine and an AzureMachinePool's template have in common, for SupportedFields.
func machineFields(prefix string) []string {
	return under(prefix, slices.Concat([]string{
		"vmSize", "sshPublicKey", "diagnostics.boot.storageAccountType",
		"image.id", "image.marketplace", "image.computeGallery", "image.sharedGallery",
	}, diskFields, nicFields, securityFields, extensionFields))
}

var sizeName = nameRule{regexp.MustCompile(`^[\w-]+$`), "name a VM size, such as Standard_D4s_v5"}

// providerID is resourceID, but also reads upstream's form, which has a prefix and may lack the first slash.
func (p *validator) providerID(path *field.Path, value string, of Type) ID {
	return p.resourceID(path, "/"+strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(value), "azure://"), "/"), of)
}

// machine reads what describes a VM, but for its identity, which a pool has in another place.
func (p *validator) machine(path *field.Path, spec infrav1.AzureMachineSpec) Machine {
	m := Machine{
		Size:       p.name(path.Child("vmSize"), strings.TrimSpace(spec.VMSize), sizeName),
		Image:      p.image(path.Child("image"), spec.Image),
		SSHKey:     p.sshKey(path.Child("sshPublicKey"), spec.SSHPublicKey),
		Extensions: p.extensions(path.Child("vmExtensions"), spec.VMExtensions),
	}
	if boot := ptr.Deref(spec.Diagnostics, infrav1.Diagnostics{}).Boot; boot != nil {
		storage := oneOf(p, path.Child("diagnostics", "boot", "storageAccountType"), string(boot.StorageAccountType),
			infrav1.ManagedDiagnosticsStorage, infrav1.DisabledDiagnosticsStorage)
		m.NoBootDiagnostics = storage == infrav1.DisabledDiagnosticsStorage
	}
	p.osDisk(&m, path.Child("osDisk"), spec.OSDisk)
	p.dataDisks(&m, path, spec)
	p.nics(&m, path, spec)
	p.security(&m, path, spec)
	p.spot(&m, path.Child("spotVMOptions"), spec.SpotVMOptions)
	p.capacityReservation(&m, path.Child("capacityReservationGroupID"), ptr.Deref(spec.CapacityReservationGroupID, ""))
	return m
}
