package bootstrap

import (
	"encoding/json"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v2"
	"pgregory.net/rapid"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

// section returns one top-level key of the custom data, as YAML.
func section(t *testing.T, r renderer, key string) string {
	t.Helper()
	data, err := r.CustomData()
	require.NoError(t, err)
	var doc map[string]any
	require.NoError(t, yaml.Unmarshal(data, &doc))
	text, err := yaml.Marshal(doc[key])
	require.NoError(t, err)
	return string(text)
}

func TestTheEtcdDiskIsPreparedWithoutOverwriting(t *testing.T) {
	master := testMaster()
	assert.YAMLEq(t, `/dev/disk/azure/scsi1/lun0: {table_type: gpt, layout: true, overwrite: false}`, section(t, master, "disk_setup"))
	assert.YAMLEq(t, `[{device: /dev/disk/azure/scsi1/lun0, filesystem: ext4, label: etcd_disk, overwrite: false,
  extra_opts: [-E, "lazy_itable_init=1,lazy_journal_init=1"]}]`, section(t, master, "fs_setup"))
	assert.YAMLEq(t, `[[LABEL=etcd_disk, /var/lib/etcddisk]]`, section(t, master, "mounts"))
	assert.Contains(t, render(t, master).file(t, etcdGuardPath).Content, "RequiresMountsFor=/var/lib/etcddisk")
}

func TestTheSpecIsHonoured(t *testing.T) {
	master := testMaster()
	master.Spec = parseSpec(t, `
bootCommands: [echo boot]
preKubeadmCommands: ["echo one\r\necho two"]
postKubeadmCommands: [echo after]
files: [{path: /etc/kubernetes/azure.json, permissions: "0640", encoding: base64, content: e30=}]
users: [{name: ops, homeDir: /home/o, lockPassword: false, sshAuthorizedKeys: [ssh-rsa AAAA]}]
ntp: {enabled: true, servers: [time.example.com]}
diskSetup:
  partitions: [{device: /dev/disk/azure/scsi1/lun1, diskLayout: [{percentage: 80}, {percentage: 20, partitionType: LinuxSwap}]}]
  filesystems:
  - {device: /dev/disk/azure/scsi1/lun0, filesystem: ext4, label: etcd_disk}
  - {device: ephemeral0.1, filesystem: ext4, label: ephemeral0, replaceFS: ntfs}
mounts: [[LABEL=etcd_disk, /var/lib/etcddisk/, ext4, noatime]]
`)
	for key, want := range map[string]string{
		"bootcmd": `[echo boot]`,
		"runcmd":  `["echo one\necho two", "bash /etc/azure-operator/bootstrap.sh || exit 1", echo after]`,
		"users":   `[default, {name: ops, homedir: /home/o, lock_passwd: false, ssh_authorized_keys: [ssh-rsa AAAA]}]`,
		"ntp":     `{enabled: true, servers: [time.example.com]}`,
		"mounts":  `[[LABEL=etcd_disk, /var/lib/etcddisk/, ext4, noatime]]`,
		"disk_setup": `{/dev/disk/azure/scsi1/lun0: {table_type: gpt, layout: true, overwrite: false},
  /dev/disk/azure/scsi1/lun1: {layout: [80, [20, "82"]]}}`,
		"fs_setup": `[{device: /dev/disk/azure/scsi1/lun0, filesystem: ext4, label: etcd_disk},
  {device: ephemeral0.1, filesystem: ext4, label: ephemeral0, replace_fs: ntfs}]`,
	} {
		assert.YAMLEq(t, want, section(t, master, key), key)
	}
	assert.Equal(t, cloudInitFile{Path: azureJSONPath, Permissions: "0640", Encoding: "base64", Content: "e30="},
		render(t, master).file(t, azureJSONPath))
}

func TestKeysAreForRootAlone(t *testing.T) {
	doc := render(t, testMaster())
	for path, content := range map[string]string{"ca.key": "cluster", "etcd/ca.key": "etcd", "front-proxy-ca.key": "proxy", "sa.key": "sa"} {
		file := doc.file(t, "/etc/kubernetes/pki/"+path)
		assert.Equal(t, content+" key\n", file.Content)
		assert.Equal(t, "0600", file.Permissions)
	}
	assert.Equal(t, "0600", render(t, testWorker(t)).file(t, joinConfigPath).Permissions)
}

func TestAzureJSONNamesAnIdentityOnlyWhenThereIsOne(t *testing.T) {
	for _, identity := range []string{"", "/subscriptions/s/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/i"} {
		worker := testWorker(t)
		worker.Cluster.Cloud.Identity = identity
		var got struct {
			Cloud, SubscriptionID, UserAssignedIdentityID string
			UseManagedIdentityExtension                   bool
		}
		require.NoError(t, json.Unmarshal([]byte(render(t, worker).file(t, azureJSONPath).Content), &got))
		assert.Equal(t, "AzurePublicCloud", got.Cloud)
		assert.Equal(t, "subscription", got.SubscriptionID)
		assert.Equal(t, identity, got.UserAssignedIdentityID)
		assert.Equal(t, identity != "", got.UseManagedIdentityExtension)
	}
}

func TestAnyTextSurvives(t *testing.T) {
	worker := testWorker(t)
	tricky := rapid.SampledFrom([]string{"{{ x }}", "\n", "\r", " ", "\t", "#", ": ", "- ", "'", `"`, "yes", "0644", "\xff", "\u0085", "---"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.OneOf(tricky, rapid.String()), 0, 8).Draw(t, "parts"), "")
		worker.Spec = spec{Files: []bootstrapv1.File{{Path: "/etc/motd", Content: text}}}
		require.Equal(t, text, render(t, worker).file(t, "/etc/motd").Content)
	})
}

func TestEquivalentInputGivesEqualBytes(t *testing.T) {
	master := testMaster()
	master.Spec = parseSpec(t, customKubeadm)
	want, err := master.CustomData()
	require.NoError(t, err)
	for _, master.Version = range []string{"v1.34.3", "1.34.3", " V1.34.3\r\n"} {
		got, err := master.CustomData()
		require.NoError(t, err)
		assert.Equal(t, string(want), string(got))
	}
}

func TestWhatCannotWorkIsRefusedByItsPath(t *testing.T) {
	const lun0 = "device: /dev/disk/azure/scsi1/lun0"
	for text, want := range map[string]string{
		`diskSetup: {partitions: [{` + lun0 + `, overwrite: true}]}`:                      "diskSetup.partitions[0].overwrite",
		`diskSetup: {filesystems: [{` + lun0 + `-part1, overwrite: true}]}`:               "diskSetup.filesystems[0].overwrite",
		`diskSetup: {filesystems: [{` + lun0 + `, partition: none}]}`:                     "diskSetup.filesystems[0].partition",
		`diskSetup: {filesystems: [{` + lun0 + `, replaceFS: ext4}]}`:                     "diskSetup.filesystems[0].replaceFS",
		`diskSetup: {filesystems: [{` + lun0 + `, filesystem: xfs}]}`:                     "with filesystem ext4",
		`diskSetup: {filesystems: [{device: ephemeral0.1, label: etcd_disk}]}`:            "diskSetup.filesystems[0].label",
		`diskSetup: {partitions: [{device: /dev/disk/azure/data/by-lun/0}]}`:              "write /dev/disk/azure/scsi1/lun0",
		`diskSetup: {partitions: [{device: /dev/sdc, overwrite: true}]}`:                  "may turn out to be the etcd disk's",
		`diskSetup: {filesystems: [{device: /dev/nvme0n2, partition: none}]}`:             "may turn out to be the etcd disk's",
		`mounts: [[LABEL=other, /var/lib/etcddisk/etcd]]`:                                 "nothing below it",
		`ignition: {containerLinuxConfig: {additionalConfig: "{}"}}`:                      "only Flatcar reads this",
		`mounts: [[tmpfs, /var/lib/etcddisk]]`:                                            "mounts[0]",
		`clusterConfiguration: {etcd: {local: {dataDir: /var/lib/etcd}}}`:                 "etcd.local.dataDir",
		`clusterConfiguration: {etcd: {local: {extraArgs: [{name: wal-dir}]}}}`:           "etcd.local.extraArgs[0]",
		`clusterConfiguration: {etcd: {local: {extraArgs: [{name: force-new-cluster}]}}}`: "split the cluster",
		`clusterConfiguration: {etcd: {external: {endpoints: [a]}}}`:                      "etcd.external",
		`clusterConfiguration: {controlPlaneEndpoint: "other:443"}`:                       "controlPlaneEndpoint",
		`initConfiguration: {localAPIEndpoint: {bindPort: 443}}`:                          "localAPIEndpoint.bindPort",
		`joinConfiguration: {nodeRegistration: {name: mine}}`:                             "nodeRegistration.name",
		`joinConfiguration: {discovery: {tlsBootstrapToken: a}}`:                          "joinConfiguration.discovery",
		`files: [{path: /etc/kubernetes//pki/ca.key}]`:                                    "files[0].path",
		`files: [{path: /a, contentFrom: {secret: {name: a, key: b}}}]`:                   "files[0].contentFrom",
		`users: [{name: a, passwdFrom: {secret: {name: a, key: b}}}]`:                     "users[0].passwdFrom",
		`format: ignition`: "format",
		`files: [{path: /a, content: ` + strings.Repeat("x", 65535) + `}]`: "at most 65535",
	} {
		master := testMaster()
		master.Spec = parseSpec(t, text)
		_, err := master.CustomData()
		assert.ErrorContains(t, err, want)
	}
}

func TestIncompleteInputIsRefused(t *testing.T) {
	keyless, old, badToken, badCA := testMaster(), testMaster(), testWorker(t), testWorker(t)
	keyless.Authorities.Etcd.Key = nil
	otherFamily := testMaster()
	otherFamily.Address = netip.MustParseAddr("2001:db8::4")
	old.Version = "v1.29.9"
	badToken.Token = "hunter2"
	badCA.CACert = []byte("nonsense")
	for want, r := range map[string]renderer{
		"four authorities": keyless, "v1.29.9": old, "join token": badToken, "CA certificate": badCA, "host and port": Worker{},
		"family of the first service range": otherFamily,
	} {
		_, err := r.CustomData()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), badToken.Token)
	}
}

// A spec that fitted beside the first release's part must go on fitting.
func TestTheOperatorsPartOfAMastersCustomDataStaysSmall(t *testing.T) {
	master := testMaster()
	master.Authorities = Authorities{Cluster: anyPair, Etcd: anyPair, FrontProxy: anyPair, ServiceAccount: anyPair}
	for f, limit := range map[format]int{{}: 23_000, {true, false}: 32_000, {true, true}: 32_000} {
		master.Ignition, master.Sysext = f.ignition, f.sysext
		data, err := master.CustomData()
		require.NoError(t, err)
		assert.Less(t, len(data), limit, "%+v", f)
	}
}
