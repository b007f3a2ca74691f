// Package bootstrap renders the custom data from which a VM becomes a master
// or a worker. It is pure: equal input gives equal bytes.
//
// Rendering has two steps. The input and our defaults make a machine, which
// says what must be on the VM in no particular format; an emitter then writes
// that as cloud-init or as Ignition.
package bootstrap

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"

	"github.com/giantswarm/microerror"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/certs"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Cluster is what every machine knows of its cluster.
type Cluster struct {
	Name string
	// Host and Port are the API's endpoint. The masters listen on Port too.
	Host string
	Port int32
	// Private says that the endpoint is an internal load balancer.
	Private        bool
	Pods, Services model.Ranges
	DNSDomain      string
	Cloud          CloudConfig
}

// Authorities are the keys that all masters of a cluster share. The Cert of
// ServiceAccount is a public key. During a rotation each Cert holds two, of which the first signs.
type Authorities struct {
	Cluster, Etcd, FrontProxy, ServiceAccount certs.KeyPair
	// Signer is the first certificate of Cluster, if that has two.
	Signer []byte
}

// Master describes one control plane machine.
type Master struct {
	Cluster Cluster
	// Version is the Kubernetes version, such as v1.34.3.
	Version string
	// Spec is laid over our defaults. References to Secrets must be resolved.
	Spec bootstrapv1.KubeadmConfigSpec
	// CloudFiles are the paths of those of its files that are to hold azure.json.
	CloudFiles []string
	// Name is the VM's computer name. Address is the static one that etcd and the
	// API server advertise, which has the family of the first service range.
	Name        string
	Address     netip.Addr
	Authorities Authorities
	// MayInit lets the machine start a new cluster if its etcd disk is empty.
	// Set it for one master, and only until the cluster has first answered.
	MayInit bool
	// Restore, if set, says that the etcd disk was made from a snapshot of any
	// member of a former cluster, and names this restore. The member then
	// becomes a cluster of one, once for each disk and name.
	Restore string
	// EtcdUpgrade, if set, says that a lone member goes to etcd's next minor version, and names the file in
	// which the machine notes where the API's writes begin. remote.StopUnserved reads it.
	EtcdUpgrade string
	// HoldsData says that the etcd disk is known to hold a member, so that
	// nothing may format it, even if it looks blank. Restore implies it.
	HoldsData bool
	// Ignition is for Flatcar, which reads that in place of cloud-init. Sysext
	// adds Kubernetes to a Flatcar image that holds none.
	Ignition, Sysext bool
	// NVMe says that the VM's disks are on an NVMe controller.
	NVMe bool
}

// Worker describes every machine of a pool.
type Worker struct {
	Cluster Cluster
	// Version is the Kubernetes version, such as v1.34.3.
	Version string
	// Spec is laid over our defaults. References to Secrets must be resolved.
	Spec bootstrapv1.KubeadmConfigSpec
	// CloudFiles are the paths of those of its files that are to hold azure.json.
	CloudFiles []string
	// CACert is the cluster's CA in PEM, by which the worker knows the API.
	CACert []byte
	Token  string
	// Ignition is for Flatcar, which reads that in place of cloud-init. Sysext
	// adds Kubernetes to a Flatcar image that holds none.
	Ignition, Sysext bool
	// NVMe says that the VM's disks are on an NVMe controller.
	NVMe bool
}

// CustomData returns the master's custom data, not base64-encoded. It holds the
// keys of the cluster's authorities.
func (m Master) CustomData() (data []byte, err error) {
	f := m.format()
	if m.Spec, err = f.normalize(m.Spec); err != nil {
		return nil, microerror.Mask(err)
	}
	described, err := m.machine()
	if err != nil {
		return nil, microerror.Mask(err)
	}
	return customData(f.emit(described, m.Spec, m.Version))
}

// CustomData returns the worker's custom data, not base64-encoded. It holds the
// join token.
func (w Worker) CustomData() (data []byte, err error) {
	f := w.format()
	if w.Spec, err = f.normalize(w.Spec); err != nil {
		return nil, microerror.Mask(err)
	}
	described, err := w.machine()
	if err != nil {
		return nil, microerror.Mask(err)
	}
	return customData(f.emit(described, w.Spec, w.Version))
}

func (m Master) format() format { return format{m.Ignition, m.Sysext} }
func (w Worker) format() format { return format{w.Ignition, w.Sysext} }

func customData(data []byte, err error) ([]byte, error) {
	if err != nil {
		return nil, microerror.Mask(err)
	}
	if len(data) > model.MaxCustomData {
		return nil, microerror.Mask(fmt.Errorf(
			"the bootstrap data is %d bytes and Azure takes at most %d: shorten its files or give them the encoding gzip+base64",
			len(data), model.MaxCustomData))
	}
	return data, nil
}

func (c Cluster) endpoint() string {
	return net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port)))
}

// hairpinHost is the name that a master must resolve to itself, if any.
func (c Cluster) hairpinHost() string {
	if _, err := netip.ParseAddr(c.Host); err == nil || !c.Private {
		return ""
	}
	return c.Host
}
