package capz

import (
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/yaml"
)

// cloudConfig has the keys that the bootstrap provider writes for upstream's templates. Its own renderer is internal.
type cloudConfig struct {
	Files       []cloudFile               `json:"write_files"`
	Commands    []string                  `json:"runcmd"`
	Disks       map[string]cloudDisk      `json:"disk_setup,omitempty"`
	Filesystems []cloudFilesystem         `json:"fs_setup,omitempty"`
	Mounts      []bootstrapv1.MountPoints `json:"mounts,omitempty"`
}

type cloudFile struct {
	Path        string               `json:"path"`
	Encoding    bootstrapv1.Encoding `json:"encoding,omitempty"`
	Owner       string               `json:"owner,omitempty"`
	Permissions string               `json:"permissions,omitempty"`
	Content     string               `json:"content"`
}

type cloudDisk struct {
	TableType string `json:"table_type,omitempty"`
	Layout    *bool  `json:"layout"`
	Overwrite *bool  `json:"overwrite,omitempty"`
}

type cloudFilesystem struct {
	Label      string   `json:"label"`
	Filesystem string   `json:"filesystem"`
	Device     string   `json:"device"`
	Partition  string   `json:"partition,omitempty"`
	ReplaceFS  string   `json:"replace_fs,omitempty"`
	ExtraOpts  []string `json:"extra_opts,omitempty"`
}

// cloudInit returns custom data that runs `kubeadm init` or `kubeadm join` on a configuration, which it writes to the path.
func (c *Cluster) cloudInit(spec *bootstrapv1.KubeadmConfigSpec, files []bootstrapv1.File, verb, path, configuration string) []byte {
	kubeadm := "kubeadm " + verb + " --config " + path
	if spec.Verbosity != nil {
		kubeadm += fmt.Sprintf(" --v %d", *spec.Verbosity)
	}
	config := cloudConfig{
		Commands: slices.Concat(spec.PreKubeadmCommands, []string{kubeadm + " && echo success > /run/cluster-api/bootstrap-success.complete"}, spec.PostKubeadmCommands),
		Disks:    map[string]cloudDisk{}, Mounts: spec.Mounts,
	}
	for _, f := range files {
		config.Files = append(config.Files, cloudFile{f.Path, f.Encoding, f.Owner, f.Permissions, f.Content})
	}
	config.Files = append(config.Files,
		cloudFile{Path: path, Owner: "root:root", Permissions: "0640", Content: configuration},
		cloudFile{Path: "/run/cluster-api/placeholder", Owner: "root:root", Permissions: "0640", Content: "This file makes its directory."},
	)
	for _, p := range spec.DiskSetup.Partitions {
		config.Disks[p.Device] = cloudDisk{p.TableType, p.Layout, p.Overwrite}
	}
	for _, f := range spec.DiskSetup.Filesystems {
		config.Filesystems = append(config.Filesystems, cloudFilesystem{f.Label, f.Filesystem, f.Device, f.Partition, f.ReplaceFS, f.ExtraOpts})
	}
	text, err := yaml.Marshal(config)
	require.NoError(c.t, err)
	return append([]byte("## template: jinja\n#cloud-config\n\n"), text...)
}
