package model

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
)

var azureMachineFields = slices.Concat([]string{"additionalTags", "enableIPForwarding", "dnsServers", "capacityReservationGroupID"}, identityFields, machineFields(""))

// Annotations of an AzureMachine that steer a migration or a restore.
const (
	// GateAnnotation is set by the operator, and names the gate at which the
	// masters wait. The user passes it by copying that to ConfirmAnnotation.
	GateAnnotation              = Prefix + "gate"
	ConfirmAnnotation           = Prefix + "confirm"
	PauseAfterRestoreAnnotation = Prefix + "pause-after-restore"
	RestoreAnnotation           = Prefix + "restore-from"
	// RestoreRequestAnnotation asks for the same restore again whenever its value changes.
	RestoreRequestAnnotation = Prefix + "restore-request"
)

// MaxSurgeAnnotation on an AzureMachine is 1 or 0: whether a master's successor joins before it leaves.
const MaxSurgeAnnotation = Prefix + "max-surge"

const (
	// MaxMasters is the most that a cluster can ask for.
	MaxMasters = 5
	// MasterIndexes is how many names masters can have: a successor needs one beside those in use.
	MasterIndexes = MaxMasters + 1
)

// Masters is what an AzureMachine asks for: all of a cluster's masters.
type Masters struct {
	Machine
	Placement Placement
	Replicas  int
	// Surge says that a master's successor joins before it leaves. Otherwise it gets a new VM around its etcd disk.
	Surge bool
	// EtcdDisk outlives the VMs, so it is no part of Machine.
	EtcdDisk Disk
	// Template is zero without a KubeadmControlPlane.
	Template MasterTemplate

	// Confirmed is the gate that the user has passed, if any.
	Confirmed string
	// PauseAfterRestore puts a gate after the restore of etcd.
	PauseAfterRestore bool
	// RestoreFrom names an EtcdBackup or a snapshot to start again from, and RestoreRequest tells one such request from the next.
	RestoreFrom, RestoreRequest string
}

// NewMasters reads a cluster's AzureMachine. Its error is an *InvalidError.
func NewMasters(c Cluster, obj *infrav1.AzureMachine) (Masters, error) {
	var p validator
	spec := obj.Spec
	refuseUnsupported(&p, KindAzureMachine, &spec)

	m := p.masters(specPath, spec, c.Tags)
	p.mastersSubnets(m, spec, c.Network)
	m.Placement, m.Replicas = c.on(obj, nil), int(WantedMasters(obj))
	m.Version = p.version(annotationPath.Key(VersionAnnotation), obj.Annotations[VersionAnnotation])
	oneOf(&p, annotationPath.Key(ReplicasAnnotation), obj.Annotations[ReplicasAnnotation], "1", "3", "5")
	m.Confirmed = strings.TrimSpace(obj.Annotations[ConfirmAnnotation])
	m.PauseAfterRestore = oneOf(&p, annotationPath.Key(PauseAfterRestoreAnnotation), obj.Annotations[PauseAfterRestoreAnnotation], "true", "false") == "true"
	m.RestoreFrom = p.nameOr(annotationPath.Key(RestoreAnnotation), obj.Annotations[RestoreAnnotation], "", backupName)
	m.RestoreRequest = strings.TrimSpace(obj.Annotations[RestoreRequestAnnotation])
	if obj.Annotations[KubeadmAnnotation] != "" && ReadAnnotation(obj, MasterTemplateAnnotation, &m.Template) != nil {
		p.add(annotationPath.Key(MasterTemplateAnnotation), "the operator writes this annotation: write your settings in the KubeadmControlPlane's spec.machineTemplate, and delete the annotation to have it written again")
	}
	m.Surge = oneOf(&p, annotationPath.Key(MaxSurgeAnnotation), obj.Annotations[MaxSurgeAnnotation], "1", "0") != "0" && !m.Template.NoSurge
	return m, p.err()
}

// masters reads the spec of an AzureMachine, which may lie in a template.
func (p *validator) masters(path *field.Path, spec infrav1.AzureMachineSpec, inherited Tags) (m Masters) {
	m.Machine = p.machine(path, spec)
	p.vmIdentity(&m.Machine, path, spec, false)
	m.Tags = p.tags(path.Child("additionalTags"), inherited, spec.AdditionalTags)
	disks := m.DataDisks
	m.DataDisks = nil
	for i, disk := range disks {
		switch path := path.Child("dataDisks").Index(i); {
		case disk.LUN != 0 && strings.EqualFold(spec.DataDisks[i].NameSuffix, "etcddisk"):
			p.add(path.Child("lun"), "etcd's disk is at lun 0, and any other is deleted with its VM: write 0, or another nameSuffix")
		case disk.LUN != 0:
			m.DataDisks = append(m.DataDisks, disk)
		case onlyForData(disk.StorageType):
			p.add(path.Child("managedDisk", "storageAccountType"), "etcd's disk cannot be %s: Azure copies the snapshots of such a disk in the background, "+
				"which would prolong the outage of a migration or a restore, and they restore to no other type. Write Premium_LRS", disk.StorageType)
		default:
			m.EtcdDisk = disk.Disk
		}
	}
	return m
}

// mastersSubnets compares the subnets that the masters name with the cluster's, if those are known.
func (p *validator) mastersSubnets(m Masters, spec infrav1.AzureMachineSpec, n Network) {
	if n.ControlPlane.ID == "" {
		return
	}
	if named, path := primarySubnet(specPath, spec); named != "" && !strings.EqualFold(named, n.ControlPlane.ID.Name()) {
		p.add(path, "the masters are in the subnet with role: control-plane, which is %s: write that, or remove this field", n.ControlPlane.ID.Name())
	}
	p.furtherSubnets(specPath, m.Machine, n, n.ControlPlane)
}

// MasterSet names the masters that run one operating system.
type MasterSet struct {
	Placement Placement
	OS        OS
}

// Master names one master and the things that outlive its VM.
type Master struct {
	Index             int
	VM, NIC, EtcdDisk ID
	// Name is the one that is derived from the index. Only a VM that upstream named has another.
	Name string
}

// ID returns the ID of the masters' scale set.
func (s MasterSet) ID() ID {
	return s.Placement.ID(ScaleSets, s.Placement.Cluster+"-masters"+s.suffix())
}

// Master returns the names of the i-th master, counted from 0.
func (s MasterSet) Master(i int) Master {
	name := fmt.Sprintf("%s-master%s-%d", s.Placement.Cluster, s.suffix(), i)
	return Master{
		Index:    i,
		Name:     name,
		VM:       s.Placement.ID(VirtualMachines, name),
		NIC:      s.Placement.ID(NetworkInterfaces, name+"-nic"),
		EtcdDisk: s.Placement.ID(Disks, name+"_etcddisk"),
	}
}

func (s MasterSet) suffix() string {
	if s.OS == Ubuntu {
		return ""
	}
	return "-" + strings.ToLower(string(s.OS))
}

// MastersDeployment returns the ID of the template deployment that makes masters.
func (p Placement) MastersDeployment() ID { return p.ID(Deployments, p.Cluster+"-masters") }

// MastersIdentity returns the ID of the identity that masters get unless they name one.
func (p Placement) MastersIdentity() ID { return p.ID(Identities, p.Cluster+"-masters") }

// WantedMasters returns how many masters an AzureMachine asks for, even if it is otherwise invalid.
func WantedMasters(obj *infrav1.AzureMachine) int32 {
	switch strings.TrimSpace(obj.Annotations[ReplicasAnnotation]) {
	case "3":
		return 3
	case "5":
		return 5
	default:
		return 1
	}
}

// LeavingTag is on the NIC of a master that is being removed, which is therefore not put back into the load balancers.
const LeavingTag = TagPrefix + "leaving"

// CreatedTag holds when a master's VM was made.
const CreatedTag = TagPrefix + "created"

// These tags are on an etcd disk, and hold the addresses by which its member's peers know it.
const (
	AddressTag     = TagPrefix + "address"
	IPv6AddressTag = TagPrefix + "ipv6-address"
)
