package bootstrap

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	ignitionv3 "github.com/coreos/ignition/v2/config/v3_3/types"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

const (
	ownDir         = "/etc/azure-operator"
	scriptPath     = ownDir + "/bootstrap.sh"
	initConfigPath = ownDir + "/kubeadm-init.yaml"
	joinConfigPath = ownDir + "/kubeadm-join.yaml"
	donePath       = ownDir + "/done"

	azureJSONPath = "/etc/kubernetes/azure.json"
	adminConfPath = "/etc/kubernetes/admin.conf"
	pkiDir        = "/etc/kubernetes/pki"
	// signerPath is for the controller manager, which signs only with a file of one certificate.
	signerPath = pkiDir + "/ca-signer.crt"
)

// machine says what a VM needs at its first boot, in no particular format.
type machine struct {
	// name is the host's, unless many machines share the description.
	name string
	// sysext is the version of Kubernetes to download, if the image holds none.
	sysext string
	// nvme says that disks with SCSI names are on an NVMe controller, and ipv6 that pods have such addresses.
	nvme, ipv6 bool
	// etcdDisk is the script by which a master on Flatcar mounts its etcd disk.
	etcdDisk string
	// additional is the user's own Ignition config, if any.
	additional *ignitionv3.Config
	// essential are those of the files that the user cannot replace.
	essential []bootstrapv1.File

	files  []bootstrapv1.File
	users  []bootstrapv1.User
	ntp    bootstrapv1.NTP
	disks  bootstrapv1.DiskSetup
	mounts []bootstrapv1.MountPoints
	// everyBoot runs early in each boot. firstBoot runs once, as the lines of
	// one shell script, when everything else is in place.
	everyBoot, firstBoot []string
}

func (m Master) machine() (machine, error) {
	if err := m.validate(); err != nil {
		return machine{}, err
	}
	initConfig, initErr := m.initConfig()
	joinConfig, joinErr := m.joinConfig()
	if err := errors.Join(initErr, joinErr); err != nil {
		return machine{}, err
	}
	initPath, joinPath := m.format().configPaths(m.Spec)
	configs := []bootstrapv1.File{privateFile(initPath, initConfig), privateFile(joinPath, joinConfig)}
	if initPath == joinPath {
		configs = []bootstrapv1.File{privateFile(initPath, initConfig+"---\n"+joinConfig)}
	}
	files := slices.Concat(m.Authorities.files(), configs, []bootstrapv1.File{
		compressed(privateFile(scriptPath, m.script(initPath, joinPath))),
		publicFile(etcdGuardPath, etcdGuard),
	})
	described, err := newMachine(m.Cluster, withEtcdDisk(m.Spec), m.CloudFiles, files)
	if err != nil {
		return machine{}, err
	}
	described.name, described.nvme = m.Name, m.NVMe
	m.guardEtcdDisk(&described)
	return described, nil
}

func (w Worker) machine() (machine, error) {
	if err := w.validate(); err != nil {
		return machine{}, err
	}
	joinConfig, err := w.joinConfig()
	if err != nil {
		return machine{}, err
	}
	_, joinPath := w.format().configPaths(w.Spec)
	described, err := newMachine(w.Cluster, w.Spec, w.CloudFiles, []bootstrapv1.File{
		privateFile(joinPath, joinConfig),
		privateFile(scriptPath, w.script(joinPath)),
	})
	described.nvme = w.NVMe // The disk driver too looks for volumes by those names.
	return described, err
}

// newMachine adds the user's part to the files that a role cannot do without.
func newMachine(cluster Cluster, spec bootstrapv1.KubeadmConfigSpec, cloudFiles []string, essential []bootstrapv1.File) (machine, error) {
	if err := validateFiles(spec.Files, essential); err != nil {
		return machine{}, err
	}
	azureJSON, err := cluster.Cloud.JSON()
	if err != nil {
		return machine{}, err
	}
	var defaults []bootstrapv1.File
	if !holds(spec.Files, azureJSONPath) {
		defaults = append(defaults, publicFile(azureJSONPath, string(azureJSON)))
	}
	own := slices.Clone(spec.Files)
	for i, file := range own {
		if slices.Contains(cloudFiles, file.Path) {
			own[i].Content = string(azureJSON)
		}
	}
	return machine{
		ipv6:      cluster.Pods.IPv6().IsValid(),
		essential: essential,
		files:     slices.Concat(essential, defaults, own),
		users:     spec.Users,
		ntp:       spec.NTP,
		disks:     spec.DiskSetup,
		mounts:    spec.Mounts,
		everyBoot: unixLines(spec.BootCommands),
		firstBoot: slices.Concat(
			unixLines(spec.PreKubeadmCommands),
			[]string{"bash " + scriptPath + " || exit 1"},
			unixLines(spec.PostKubeadmCommands),
		),
	}, nil
}

func (a Authorities) files() []bootstrapv1.File {
	files := []bootstrapv1.File{
		publicFile(pkiDir+"/ca.crt", string(a.Cluster.Cert)),
		privateFile(pkiDir+"/ca.key", string(a.Cluster.Key)),
		publicFile(pkiDir+"/etcd/ca.crt", string(a.Etcd.Cert)),
		privateFile(pkiDir+"/etcd/ca.key", string(a.Etcd.Key)),
		publicFile(pkiDir+"/front-proxy-ca.crt", string(a.FrontProxy.Cert)),
		privateFile(pkiDir+"/front-proxy-ca.key", string(a.FrontProxy.Key)),
		publicFile(pkiDir+"/sa.pub", string(a.ServiceAccount.Cert)),
		privateFile(pkiDir+"/sa.key", string(a.ServiceAccount.Key)),
	}
	if len(a.Signer) > 0 {
		files = append(files, publicFile(signerPath, string(a.Signer)))
	}
	return files
}

func publicFile(name, content string) bootstrapv1.File {
	return bootstrapv1.File{Path: name, Owner: "root:root", Permissions: "0644", Content: content}
}

func privateFile(name, content string) bootstrapv1.File {
	return bootstrapv1.File{Path: name, Owner: "root:root", Permissions: "0600", Content: content}
}

// compressors are reused, since each has nearly a megabyte of tables.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// compressed leaves more of Azure's limit on custom data to the user's files.
func compressed(file bootstrapv1.File) bootstrapv1.File {
	var packed bytes.Buffer
	w, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	_, _ = io.WriteString(w, file.Content) // A buffer takes everything.
	_ = w.Close()
	file.Content, file.Encoding = base64.StdEncoding.EncodeToString(packed.Bytes()), bootstrapv1.GzipBase64
	return file
}

func holds(files []bootstrapv1.File, name string) bool {
	return slices.ContainsFunc(files, func(f bootstrapv1.File) bool { return path.Clean(f.Path) == path.Clean(name) })
}

// mentions reports whether a path stands anywhere in a spec: in a command, a file, or any other field.
func mentions(spec bootstrapv1.KubeadmConfigSpec, name string) bool {
	text, err := json.Marshal(spec)
	return err == nil && bytes.Contains(text, []byte(name))
}

// unixLines drops the carriage returns that a shell would take for part of a word.
func unixLines(commands []string) []string {
	var out []string
	for _, command := range commands {
		out = append(out, strings.ReplaceAll(command, "\r\n", "\n"))
	}
	return out
}
