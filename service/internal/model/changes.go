package model

import (
	"maps"
	"slices"
	"strings"
)

// MachineKind is one of the three ways in which the operator runs a VM.
type MachineKind int

// The kinds of machine.
const (
	MasterMachine MachineKind = iota
	UniformMachine
	FlexibleMachine
)

// Effect is what changing a setting does to the machines that exist.
type Effect string

// The effects.
const (
	// InPlace updates them.
	InPlace Effect = "in place"
	// NewMachinesOnly leaves them as they are.
	NewMachinesOnly Effect = "new machines only"
	// Rolls replaces them.
	Rolls Effect = "rolls"
	// Refused is for a change that Azure cannot make.
	Refused Effect = "refused"
	// NotApplicable is for a setting that the kind does not have.
	NotApplicable Effect = "not applicable"
)

// effects is indexed by MachineKind: masters, Uniform, Flexible.
type effects [3]Effect

// setting is a row of machineSettings.
type setting struct {
	// name is what a plan calls the setting.
	name    string
	effects effects
	changed func(was, is NodeGroup) bool
	// refusal is needed if any effect is Refused.
	refusal Refusal
}

// Refusal is a change that cannot be made to a pool that exists.
type Refusal struct {
	// Path is the field of the AzureMachinePool, or of the MachinePool if it is spec.failureDomains.
	Path string
	// Message says what cannot change, and what to do instead.
	Message string
}

const (
	useNewPool     = ": change it back, and move the workloads to a new pool"
	fixedInUniform = "cannot change on a Uniform scale set" + useNewPool
)

// machineSettings says what each change does to each kind of machine. Where several
// rows have one name, the later ones are about a part of the first. A master's etcd
// disk has no row: it outlives the VM, and is never changed.
var machineSettings = []setting{
	{name: "version", effects: effects{Rolls, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool { return was.Version != is.Version }},
	{name: "vmSize", effects: effects{Rolls, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool { return !strings.EqualFold(was.Size, is.Size) }},
	{name: "image", effects: effects{Rolls, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool { return was.Image != is.Image }},
	{name: "image", effects: effects{Rolls, Refused, Rolls},
		changed: func(was, is NodeGroup) bool { return originOf(was.EffectiveImage()) != originOf(is.EffectiveImage()) },
		refusal: Refusal{"spec.template.image", "its kind, publisher and plan " + fixedInUniform}},
	{name: "osDisk", effects: effects{Rolls, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool { return was.OSDisk != is.OSDisk || was.Ephemeral != is.Ephemeral }},
	{name: "osDisk", effects: effects{Rolls, Refused, Rolls},
		changed: func(was, is NodeGroup) bool {
			return was.Ephemeral.Enabled != is.Ephemeral.Enabled || bothSetAndDiffer(was.Ephemeral.Placement, is.Ephemeral.Placement)
		},
		refusal: Refusal{"spec.template.osDisk.diffDiskSettings", "the option and the placement, whose default depends on vmSize, " + fixedInUniform}},
	{name: "osDisk", effects: effects{Rolls, Refused, Rolls},
		changed: func(was, is NodeGroup) bool { return !was.OSDisk.EncryptionSet.Equal(is.OSDisk.EncryptionSet) },
		refusal: Refusal{"spec.template.osDisk.managedDisk.diskEncryptionSet", fixedInUniform}},
	{name: "osDisk", effects: effects{Rolls, Refused, Rolls},
		changed: func(was, is NodeGroup) bool { return bothSetAndDiffer(was.OSDisk.StorageType, is.OSDisk.StorageType) },
		refusal: Refusal{"spec.template.osDisk.managedDisk.storageAccountType", "the type, whose default depends on vmSize, " + fixedInUniform}},
	{name: "list of dataDisks", effects: effects{Rolls, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool { return !slices.Equal(was.DataDisks, is.DataDisks) }},
	{name: "ultraSSDEnabled", effects: effects{Rolls, Refused, Rolls},
		changed: func(was, is NodeGroup) bool { return was.UltraSSD != is.UltraSSD },
		refusal: Refusal{"spec.template.additionalCapabilities.ultraSSDEnabled", "this setting, which an Ultra data disk turns on, " + fixedInUniform}},
	{name: "securityProfile", effects: effects{Rolls, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool { return was.Security != is.Security }},
	{name: "securityProfile", effects: effects{Rolls, Refused, Rolls},
		changed: func(was, is NodeGroup) bool { return was.Security.Type != is.Security.Type },
		refusal: Refusal{"spec.template.securityProfile.securityType", fixedInUniform}},
	{name: "securityProfile", effects: effects{Rolls, Refused, Rolls},
		changed: func(was, is NodeGroup) bool {
			return was.Security.ConfidentialDisk.lower() != is.Security.ConfidentialDisk.lower()
		},
		refusal: Refusal{"spec.template.osDisk.managedDisk.securityProfile", fixedInUniform}},
	{name: "sshPublicKey", effects: effects{Rolls, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool { return was.SSHKey != is.SSHKey }},
	{name: "identity", effects: effects{Rolls, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool {
			return !slices.Equal(was.Identities, is.Identities) || was.SystemIdentity != is.SystemIdentity
		}},
	{name: "systemAssignedIdentityRole", effects: effects{InPlace, InPlace, InPlace},
		changed: func(was, is NodeGroup) bool { return was.Role != is.Role }},
	{name: "acceleratedNetworking", effects: effects{Rolls, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool {
			return was.AcceleratedNetworking != is.AcceleratedNetworking || was.NoAcceleratedNetworking != is.NoAcceleratedNetworking
		}},
	{name: "list of networkInterfaces", effects: effects{Rolls, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool {
			return was.SecondaryAddresses != is.SecondaryAddresses || !slices.Equal(was.FurtherNICs, is.FurtherNICs)
		}},
	{name: "list of dnsServers", effects: effects{Rolls, NotApplicable, Rolls},
		changed: func(was, is NodeGroup) bool { return !slices.Equal(was.DNSServers, is.DNSServers) }},
	{name: "list of vmExtensions", effects: effects{Rolls, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool { return !slices.EqualFunc(was.Extensions, is.Extensions, Extension.equal) }},
	{name: "capacityReservationGroupID", effects: effects{Rolls, NotApplicable, Rolls},
		changed: func(was, is NodeGroup) bool { return !was.CapacityReservationGroup.Equal(is.CapacityReservationGroup) }},
	{name: "terminateNotificationTimeout", effects: effects{NotApplicable, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool {
			return was.TerminateNotificationMinutes != is.TerminateNotificationMinutes
		}},
	{name: "Spot pricing", effects: effects{NotApplicable, Refused, Rolls},
		changed: func(was, is NodeGroup) bool { return was.Spot != is.Spot },
		refusal: Refusal{"spec.template.spotVMOptions", fixedInUniform}},
	{name: "bootstrap configuration", effects: effects{Rolls, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool { return was.Bootstrap != is.Bootstrap }},
	{name: "set of certificate authorities", effects: effects{Rolls, Rolls, Rolls},
		changed: func(was, is NodeGroup) bool { return was.Authorities != is.Authorities }},
	{name: "diagnostics", effects: effects{InPlace, NewMachinesOnly, NewMachinesOnly},
		changed: func(was, is NodeGroup) bool { return was.NoBootDiagnostics != is.NoBootDiagnostics }},
	{name: "additionalTags", effects: effects{InPlace, InPlace, InPlace},
		changed: func(was, is NodeGroup) bool { return !maps.Equal(was.Tags, is.Tags) }},

	// These belong to the scale set, and are in no Hash. Flexible machines roll because they get another VMO.
	{name: "orchestrationMode", effects: effects{NotApplicable, Refused, Refused},
		changed: func(was, is NodeGroup) bool { return was.Flexible != is.Flexible },
		refusal: Refusal{"spec.orchestrationMode", "cannot change once the pool exists" + useNewPool}},
	{name: "platformFaultDomainCount", effects: effects{NotApplicable, Refused, Rolls},
		changed: func(was, is NodeGroup) bool { return bothSetAndDiffer(was.FaultDomains, is.FaultDomains) },
		refusal: Refusal{"spec.platformFaultDomainCount", fixedInUniform}},
	{name: "failureDomains", effects: effects{NotApplicable, NewMachinesOnly, Rolls},
		changed: func(was, is NodeGroup) bool { return !containsAll(was.Zones, is.Zones) }},
	{name: "failureDomains", effects: effects{NotApplicable, Refused, Rolls},
		changed: func(was, is NodeGroup) bool { return !containsAll(is.Zones, was.Zones) },
		refusal: Refusal{"spec.failureDomains", "the MachinePool can gain zones, but those in use " + fixedInUniform}},
}

// changes returns the rows that differ between two groups and have the effect on the kind.
func changes(kind MachineKind, effect Effect, was, is NodeGroup) (rows []setting) {
	for _, row := range machineSettings {
		if row.effects[kind] == effect && row.changed(was, is) {
			rows = append(rows, row)
		}
	}
	return rows
}

// Differences names, as manifests do, the settings for which two machines have different hashes.
func (m Machine) Differences(other Machine) (names []string) {
	// A Flexible machine has every setting, and Azure refuses it no change.
	for _, row := range changes(FlexibleMachine, Rolls, NodeGroup{Machine: m}, NodeGroup{Machine: other}) {
		names = append(names, row.name)
	}
	return slices.Compact(names)
}

// RefusedChanges returns what keeps a group that exists from becoming wanted.
func (m NodeGroup) RefusedChanges(wanted NodeGroup) (refusals []Refusal) {
	kind := UniformMachine
	if m.Flexible {
		kind = FlexibleMachine
	}
	for _, row := range changes(kind, Refused, m, wanted) {
		refusals = append(refusals, row.refusal)
	}
	return refusals
}

// imageOrigin is the part of an image that a Uniform scale set keeps for life.
type imageOrigin struct {
	community bool
	publisher string
	plan      Product
}

func originOf(i Image) imageOrigin {
	return imageOrigin{community: i.CommunityID != "", publisher: strings.ToLower(i.Marketplace.Publisher), plan: i.Plan.lower()}
}

// bothSetAndDiffer is false if either is unset, since the default may be the other.
func bothSetAndDiffer[T comparable](a, b T) bool {
	var unset T
	return a != b && a != unset && b != unset
}

func containsAll(list, items []string) bool {
	return !slices.ContainsFunc(items, func(item string) bool { return !slices.Contains(list, item) })
}
