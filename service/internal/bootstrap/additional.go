package bootstrap

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	ignitionv3 "github.com/coreos/ignition/v2/config/v3_3/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

const (
	unitDir = "/etc/systemd/system/"
	// etcdMountUnits begins the names of the units that would mount something at etcdMount, or below it.
	etcdMountUnits = unitDir + "var-lib-etcddisk"
)

var additionalConfigPath = field.NewPath("ignition", "containerLinuxConfig", "additionalConfig")

// additionalConfig returns the user's Ignition config, fit to be merged into that of m.
func additionalConfig(m machine, clc bootstrapv1.ContainerLinuxConfig) (*ignitionv3.Config, error) {
	config, err := transpile(clc)
	if err != nil {
		return nil, field.Invalid(additionalConfigPath, field.OmitValueType{}, err.Error())
	}
	problems := slices.Concat(pathProblems(config, m.essential), unitProblems(config.Systemd.Units))
	if m.etcdDisk != "" {
		config.Storage.Disks = slices.DeleteFunc(config.Storage.Disks, isEtcdLayout)
		problems = slices.Concat(problems, etcdDeviceProblems(config), etcdPathProblems(config))
	}
	if m.sysext != "" {
		dropPublishedSysext(&config.Storage)
		problems = append(problems, sysextProblems(config.Storage, m.sysext)...)
	}
	var errs field.ErrorList
	for _, problem := range problems {
		errs = append(errs, field.Forbidden(additionalConfigPath, problem))
	}
	// Ignition 2 cannot tell "mask: false" from no setting. Upstream masks nothing, so to list an updater, and not disable it, is to ask for it.
	for i, unit := range config.Systemd.Units {
		if slices.Contains(updaters, unit.Name) && unit.Mask == nil && ptr.Deref(unit.Enabled, true) {
			config.Systemd.Units[i].Mask = new(false)
		}
	}
	return &config, errs.ToAggregate()
}

// pathsOf returns all that a config writes to the root file system.
func pathsOf(config ignitionv3.Config) (paths []string) {
	for _, f := range config.Storage.Files {
		paths = append(paths, path.Clean(f.Path))
	}
	for _, l := range config.Storage.Links {
		paths = append(paths, path.Clean(l.Path))
	}
	for _, d := range config.Storage.Directories {
		paths = append(paths, path.Clean(d.Path))
	}
	for _, unit := range config.Systemd.Units {
		if unit.Contents != nil || unit.Mask != nil {
			paths = append(paths, path.Join(unitDir, unit.Name))
		}
		for _, dropIn := range unit.Dropins {
			paths = append(paths, path.Join(unitDir, unit.Name+".d", dropIn.Name))
		}
	}
	return paths
}

func pathProblems(config ignitionv3.Config, essential []bootstrapv1.File) (problems []string) {
	reserved := []string{firstBootPath, everyBootPath, donePath, nvmeRulesPath, unitDir + everyBootName}
	for _, name := range pathsOf(config) {
		switch {
		case name == unitDir+upstreamUnitName:
			problems = append(problems, upstreamUnitName+" makes the machine a node: change it with dropins only")
		case holds(essential, name) || slices.Contains(reserved, name):
			problems = append(problems, "the operator writes "+name)
		case isReadOnly(name):
			problems = append(problems, name+" is read-only on Flatcar: use /etc or /opt")
		}
	}
	return problems
}

func unitProblems(units []ignitionv3.Unit) (problems []string) {
	for _, unit := range units {
		switch {
		case unit.Name == firstBootName:
			problems = append(problems, "with additionalConfig, "+firstBootName+" is named "+upstreamUnitName+": write that")
		case unit.Name == upstreamUnitName && !ptr.Deref(unit.Enabled, true):
			problems = append(problems, upstreamUnitName+" makes the machine a node: leave it enabled")
		}
	}
	return problems
}

// isEtcdLayout recognises the one partition that upstream's templates ask for, and that the etcd disk gets anyway.
func isEtcdLayout(disk ignitionv3.Disk) bool {
	return onEtcdDisk(disk.Device) && !ptr.Deref(disk.WipeTable, false) && reflect.DeepEqual(disk.Partitions, []ignitionv3.Partition{{Number: 1}})
}

func etcdDeviceProblems(config ignitionv3.Config) (problems []string) {
	if len(config.Ignition.Config.Merge) > 0 {
		problems = append(problems, "ignition.config.append could erase the etcd disk, since the operator cannot check it: write its content here")
	}
	for _, device := range devicesOf(&config.Storage) {
		switch {
		case onEtcdDisk(*device):
			problems = append(problems, fmt.Sprintf("%s is the etcd disk, which the operator sets up: write no more of it than partitions: [{number: 1}]", *device))
		case mayBeEtcdDisk(*device):
			problems = append(problems, *device+": "+ambiguous)
		}
	}
	for _, f := range config.Storage.Filesystems {
		if ptr.Deref(f.Label, "") == etcdLabel && !onEtcdDisk(f.Device) {
			problems = append(problems, "the label "+etcdLabel+" belongs to the disk at "+etcdDevice)
		}
	}
	return problems
}

func etcdPathProblems(config ignitionv3.Config) (problems []string) {
	moves := func(name string) {
		problems = append(problems, name+" could move or hide etcd's data, which stays in "+EtcdDataDir)
	}
	for _, name := range pathsOf(config) {
		if strings.HasPrefix(name, etcdMount+"/") || strings.HasPrefix(name, etcdMountUnits) {
			moves(name)
		}
	}
	for _, link := range config.Storage.Links {
		if within(etcdMount, link.Path) {
			moves(link.Path)
		}
	}
	return problems
}
