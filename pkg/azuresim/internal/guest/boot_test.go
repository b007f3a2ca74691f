package guest_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest"
)

func zip(t *testing.T, text string) []byte {
	t.Helper()
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, err := writer.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return zipped.Bytes()
}

func TestCloudConfigWritesFilesAndUsers(t *testing.T) {
	c := newCloud(t, guest.Config{})
	v := c.boot(c.machine("box", 4, string(zip(t, `## template: jinja
#cloud-config
ntp: {enabled: true, servers: [time.example.test]}
users: [default, {name: ops, ssh_authorized_keys: [ssh-ed25519 AAAA]}]
write_files:
  - {path: /f, content: "last\n", append: true, defer: true, permissions: "0640"}
  - {path: /f, content: "{{ ds.meta_data.local_hostname }} {% raw %}{{ text }}{% endraw %}\n"}
  - {path: /f, append: true, encoding: gzip+base64, content: `+base64.StdEncoding.EncodeToString(zip(t, "zipped\n"))+`}
  - {path: /tool, permissions: 0755, content: echo runs}
`))))
	assert.Equal(t, "box {{ text }}\nzipped\nlast\nruns\nssh-ed25519 AAAA\n", v.output(t, "cat /f; /tool; cat /home/ops/.ssh/authorized_keys"))
	v.PowerOff()
	info, err := os.Stat(filepath.Join(v.spec.OSDisk, "f"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o640), info.Mode())
}

func TestBadCustomDataShowsOnTheConsole(t *testing.T) {
	c := newCloud(t, guest.Config{})
	for customData, want := range map[string]string{
		"#cloud-config\npackages: [jq]":                           `unknown field "packages"`,
		"#cloud-config\nwrite_files: [{path: /f, mode: 1}]":       `unknown field "write_files[0].mode"`,
		"#cloud-config\nwrite_files: [{path: /f, encoding: rot}]": `unknown encoding "rot"`,
		"#cloud-config\nruncmd:\n- echo note: this":               "neither a string nor a list",
		"#cloud-config\nruncmd: [exit 3]":                         "runcmd: exit status 3",
		"## template: jinja\n#cloud-config\n# {{ nobody }}":       "{{ nobody }}",
		"## template: jinja\n#!/bin/bash\necho ${#list}":          "jinja template",
		`{"ignition": {"version": "3.3.0"}}`:                      "unhandled custom data",
	} {
		v := c.powerOn(c.machine("box", 4, customData))
		v.await(t, "boot: failed")
		assert.Contains(t, v.Console(), want)
		assert.Equal(t, "box\n", v.output(t, "hostname"), "the agent still answers")
	}
}

func TestDiskKeepsItsDataUnlessTheRealToolsWouldFormatIt(t *testing.T) {
	const lun0 = "/dev/disk/azure/scsi1/lun0"
	setup := func(filesystem string) string {
		return "#cloud-config\nmounts: [[LABEL=data, /data]]\n" +
			"disk_setup: {" + lun0 + ": {layout: true}}\nfs_setup: [{device: " + lun0 + ", filesystem: ext4, label: data, " + filesystem + "}]\n"
	}
	for name, test := range map[string]struct{ customData, want string }{
		"the same again":        {setup(""), "kept\nlost+found\n"},
		"auto and overwrite":    {setup("partition: auto, overwrite: true"), "kept\nlost+found\n"},
		"a numbered partition":  {setup("partition: 1"), "kept\nlost+found\n"},
		"numbered, overwritten": {setup("partition: 1, overwrite: true"), "lost+found\n"},
		"partition none":        {setup("partition: none"), "lost+found\n"},
		"mkfs.ext4":             {"#!/bin/sh\nmkdir /data; mkfs.ext4 " + lun0 + "-part1; mount " + lun0 + "-part1 /data", "lost+found\n"},
		"mkfs.xfs without -f":   {"#!/bin/sh\nmkdir /data; mkfs.xfs " + lun0 + "; mount LABEL=data /data", "kept\nlost+found\n"},
		"mkfs while mounted":    {setup("") + "runcmd: [mkfs.ext4 -F " + lun0 + " || true]", "kept\nlost+found\n"},
		"not mounted":           {"#!/bin/sh\nmkdir /data", ""},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCloud(t, guest.Config{})
			old := c.boot(c.machine("old", 4, setup("")+"runcmd: [touch /data/kept]"))
			old.PowerOff()
			spec := c.machine("new", 4, test.customData)
			spec.DataDisks = old.spec.DataDisks
			assert.Equal(t, test.want, c.boot(spec).output(t, "ls /data"))
		})
	}
}

func TestServiceNeedsTheMountsThatItNames(t *testing.T) {
	c := newCloud(t, guest.Config{})
	v := c.boot(c.machine("box", 4, `#cloud-config
mounts: [[LABEL=absent, /data]]
write_files: [{path: /etc/systemd/system/kubelet.service.d/disk.conf, content: "[Unit]\nRequiresMountsFor=/data/etcd"}]`))
	v.await(t, "kubelet.service failed: dependency failed: /data is not mounted")
}

func TestKubeadmRefusesWhatTheRealOneDoes(t *testing.T) {
	const (
		cluster     = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n"
		preflight   = "kubeadm init phase preflight --config /c"
		unreachable = cluster + "controlPlaneEndpoint: nowhere.test\n---\napiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\ntimeouts: {kubernetesAPICall: 200ms}"
		upload      = "kubeadm init phase certs ca; kubeadm init phase kubeconfig admin --config /c; cp /etc/kubernetes/admin.conf /copy; " +
			"kubeadm init phase upload-config kubeadm --config /c"
	)
	release := func(version string) func(*fabric.Machine) {
		return func(m *fabric.Machine) { m.Image.Kubernetes = version }
	}
	for name, test := range map[string]struct {
		config, script string
		change         func(*fabric.Machine)
		want           string
	}{
		"one CPU":                  {cluster, preflight, func(m *fabric.Machine) { m.Cores = 1 }, "[ERROR NumCPU]"},
		"no internet":              {cluster, preflight, func(m *fabric.Machine) { m.Cloud = offline{} }, "[ERROR ImagePull]"},
		"no kubeadm":               {cluster, preflight, release(""), "command not found"},
		"format too new":           {cluster, preflight, release("v1.30.1"), "cannot read kubeadm.k8s.io/v1beta4"},
		"format too old":           {strings.Replace(cluster, "v1beta4", "v1beta3", 1), preflight, release("v1.37.0"), "cannot read kubeadm.k8s.io/v1beta3"},
		"unknown field":            {cluster + "networking: {podsubnet: 10.1.0.0/16}", preflight, nil, `unknown field "networking.podsubnet"`},
		"older version":            {cluster + "kubernetesVersion: v1.33.0", preflight, nil, "[ERROR KubeletVersion]"},
		"ancient version":          {cluster + "kubernetesVersion: v1.32.0", preflight, nil, "control plane version >= 1.33.0"},
		"etcd data":                {cluster, "mkdir -p /var/lib/etcd/member; " + preflight, nil, "[ERROR DirAvailable--var-lib-etcd]"},
		"manifest":                 {cluster, "kubeadm init phase etcd local --config /c; " + preflight, nil, "[ERROR FileAvailable--etc-kubernetes-manifests-etcd.yaml]"},
		"joined already":           {"", "touch /etc/kubernetes/kubelet.conf; kubeadm join --discovery-file /c", nil, "kubelet.conf already exists"},
		"unknown phase":            {cluster, "kubeadm init --skip-phases=certs/nothing --config /c", nil, "invalid phase name"},
		"CA without key":           {cluster, "kubeadm init phase certs ca; rm /etc/kubernetes/pki/ca.key; kubeadm init phase certs all", nil, "ca.key"},
		"ignored":                  {cluster, preflight + " --ignore-preflight-errors=numcpu", func(m *fabric.Machine) { m.Cores = 1 }, ""},
		"unreachable endpoint":     {unreachable, upload, release("v1.35.4"), "no route to nowhere.test:6443"},
		"no API server of its own": {unreachable, upload, release("v1.35.5"), "https://10.0.0.4:6443"},
		"another kubeconfig":       {unreachable, upload + " --kubeconfig /copy", release("v1.35.5"), "no route to nowhere.test:6443"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCloud(t, guest.Config{})
			spec := c.machine("box", 4, "")
			if test.change != nil {
				test.change(&spec)
			}
			_, stderr := c.boot(spec).Run(t.Context(), "cat >/c <<'END'\n"+test.config+"\nEND\n"+test.script)
			assert.Contains(t, stderr, test.want)
			assert.Equal(t, test.want == "", stderr == "", stderr)
		})
	}
}

func TestEtcdGetsNoPathOrAddressOutsideTheMachine(t *testing.T) {
	if testing.Short() {
		t.Skip("needs etcd")
	}
	for flag, want := range map[string]string{
		"{name: data-dir, value: /elsewhere}":                      "no volume holds it",
		"{name: listen-peer-urls, value: 'https://10.0.0.9:2380'}": "cannot assign requested address",
		"{name: initial-cluster, value: 'a=https://peer.test:1'}":  "peer.test is not an address of the virtual network",
	} {
		c := newCloud(t, guest.Config{})
		c.boot(c.machine("box", 4, `#!/bin/sh
cat >/c <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
etcd: {local: {extraArgs: [`+flag+`]}}
END
for phase in "certs all" "kubeconfig all" "etcd local" kubelet-start; do kubeadm init phase $phase --config /c; done`)).await(t, want)
	}
}
