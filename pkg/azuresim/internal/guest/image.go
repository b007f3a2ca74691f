package guest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/machine"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/systemd"
)

const (
	imageDirs = `/dev /etc/ssl/certs /etc/default /etc/sysctl.d /etc/modules-load.d /etc/systemd/system /etc/udev/rules.d /home /lib/modules /mnt /opt /proc /root /run
		/sys/bus/scsi/devices /sys/class /sys/fs/bpf /tmp /usr/bin /usr/local/bin /usr/sbin /usr/share/ca-certificates /var/lib /var/log /var/tmp`
	kubernetesDirs = "/etc/kubernetes/manifests /etc/cni/net.d /etc/containerd /opt/cni/bin /var/lib/kubelet"

	systemUnits = "/usr/lib/systemd/system/"
	installable = "[Install]\nWantedBy=multi-user.target\n"
	// idleUnit is a service that scripts may restart, and that does nothing.
	idleUnit    = "[Service]\nExecStart=" + systemd.DoNothing + "\n" + installable
	kubeletUnit = `[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=%skubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \
  --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
Restart=always
RestartSec=10
` + installable
)

// kubernetesBin is where an image keeps Kubernetes, if not in /usr/bin.
func kubernetesBin(image fabric.Image) string {
	if image.OS == fabric.Flatcar {
		return "/opt/bin/"
	}
	return ""
}

// installImage fills a new OS disk with what the image would have brought.
func installImage(m *machine.Machine) error {
	dirs := imageDirs
	files := map[string]string{
		"/etc/hosts":                      "127.0.0.1 localhost\n",
		"/etc/fstab":                      "",
		"/etc/passwd":                     "root:x:0:0:root:/root:/bin/bash\n",
		"/etc/os-release":                 "ID=" + strings.ToLower(string(m.Image.OS)) + "\n",
		systemUnits + "multi-user.target": "",
	}
	units := map[string]string{"chrony": idleUnit, "ssh": idleUnit}
	if m.Image.OS == fabric.Flatcar {
		units = map[string]string{"containerd": idleUnit, "sshd": idleUnit, "update-engine": idleUnit, "locksmithd": idleUnit}
		files[systemUnits+"systemd-sysupdate.timer"] = "[Install]\nWantedBy=timers.target\n"
	} else {
		files["/etc/hostname"] = m.ComputerName + "\n"
	}
	if m.Image.Kubernetes != "" {
		dirs += " " + kubernetesDirs
		units["containerd"], units["kubelet"] = idleUnit, fmt.Sprintf(kubeletUnit, cmp.Or(kubernetesBin(m.Image), "/usr/bin/"))
	}
	for name, text := range units {
		files[systemUnits+name+".service"] = text
		files["/etc/systemd/system/multi-user.target.wants/"+name+".service"] = ""
	}
	return errors.Join(install(m, dirs, files), m.FS.Symlink("/run", "/var/run"), installRoots(m))
}

// installRoots leaves the bundle of trusted roots where the system has it. Flatcar's /etc only links to it.
func installRoots(m *machine.Machine) error {
	const bundle, flatcarBundle = "/etc/ssl/certs/ca-certificates.crt", "/usr/share/ca-certificates/ca-certificates.crt"
	if m.Image.OS != fabric.Flatcar {
		return m.FS.Put(bundle, nil, 0o644)
	}
	return errors.Join(m.FS.Put(flatcarBundle, nil, 0o644), m.FS.Symlink("../../.."+flatcarBundle, bundle))
}

func install(m *machine.Machine, dirs string, files map[string]string) (err error) {
	for dir := range strings.FieldsSeq(dirs) {
		err = errors.Join(err, m.FS.MkdirAll(dir, 0o755))
	}
	for name, text := range files {
		err = errors.Join(err, m.FS.Put(name, []byte(text), 0o644))
	}
	return err
}
