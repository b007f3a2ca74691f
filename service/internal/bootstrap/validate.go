package bootstrap

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation/field"
	tokenutil "k8s.io/cluster-bootstrap/token/util"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/certs"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// computerName matches the ways in which Cluster API's templates ask for it: of cloud-init, or with the placeholder of those for Flatcar.
var computerName = regexp.MustCompile(`^@@HOSTNAME@@$|^\{\{\s*(ds\.meta_data\["local_hostname"\]|ds\.meta_data\['local_hostname'\]|(ds\.meta_data\.|v1\.)?local_hostname)\s*\}\}$`)

func (m Master) validate() error {
	if err := m.Cluster.validate(m.Version); err != nil {
		return err
	}
	if err := m.validateComplete(); err != nil {
		return err
	}

	cluster, at := m.Spec.ClusterConfiguration, field.NewPath("clusterConfiguration")
	errs := append(validateSpec(m.Spec), validateEtcdDisk(m.Spec, m.Ignition)...)
	errs = append(errs, fixed(at.Child("controlPlaneEndpoint"), cluster.ControlPlaneEndpoint, m.Cluster.endpoint())...)
	errs = append(errs, fixed(at.Child("certificatesDir"), cluster.CertificatesDir, pkiDir)...)
	errs = append(errs, fixed(at.Child("etcd", "local", "dataDir"), cluster.Etcd.Local.DataDir, EtcdDataDir)...)
	for i, arg := range cluster.Etcd.Local.ExtraArgs {
		if arg.Name == "data-dir" || arg.Name == "wal-dir" {
			errs = append(errs, field.Forbidden(at.Child("etcd", "local", "extraArgs").Index(i), "etcd's data stays in "+EtcdDataDir))
		}
		if arg.Name == "force-new-cluster" {
			errs = append(errs, field.Forbidden(at.Child("etcd", "local", "extraArgs").Index(i), "this would split the cluster whenever etcd starts"))
		}
	}
	if cluster.Etcd.External.IsDefined() {
		errs = append(errs, field.Forbidden(at.Child("etcd", "external"), "etcd runs on the masters"))
	}
	errs = append(errs, m.validateEndpoint(field.NewPath("initConfiguration"), m.Spec.InitConfiguration.LocalAPIEndpoint)...)
	if controlPlane := m.Spec.JoinConfiguration.ControlPlane; controlPlane != nil {
		errs = append(errs, m.validateEndpoint(field.NewPath("joinConfiguration", "controlPlane"), controlPlane.LocalAPIEndpoint)...)
	}
	return errs.ToAggregate()
}

// validateComplete checks what the operator supplies.
func (m Master) validateComplete() error {
	if m.Name == "" || !m.Address.IsValid() {
		return errors.New("a master needs a name and an address")
	}
	if len(m.Cluster.Pods) == 0 || len(m.Cluster.Services) == 0 {
		return errors.New("a master needs the cluster's pod and service ranges")
	}
	// kube-apiserver does not start otherwise.
	if m.Address.Is6() != model.IsIPv6(m.Cluster.Services[0]) {
		return fmt.Errorf("a master's address %s needs the family of the first service range, %s", m.Address, m.Cluster.Services[0])
	}
	// kubeadm would quietly make up an authority that is missing.
	for _, pair := range []certs.KeyPair{m.Authorities.Cluster, m.Authorities.Etcd, m.Authorities.FrontProxy, m.Authorities.ServiceAccount} {
		if len(pair.Cert) == 0 || len(pair.Key) == 0 {
			return errors.New("a master needs all four authorities, with their keys")
		}
	}
	return nil
}

func (m Master) validateEndpoint(parent *field.Path, endpoint bootstrapv1.APIEndpoint) field.ErrorList {
	at := parent.Child("localAPIEndpoint")
	if address, err := netip.ParseAddr(endpoint.AdvertiseAddress); err == nil && address.IsUnspecified() {
		endpoint.AdvertiseAddress = "" // kubeadm would choose the machine's own.
	}
	return append(
		fixed(at.Child("advertiseAddress"), endpoint.AdvertiseAddress, m.Address.String()),
		fixed(at.Child("bindPort"), endpoint.BindPort, m.Cluster.Port)...)
}

func (w Worker) validate() error {
	if err := w.Cluster.validate(w.Version); err != nil {
		return err
	}
	if !tokenutil.IsValidBootstrapToken(w.Token) {
		return errors.New("the join token is not of the form [a-z0-9]{6}.[a-z0-9]{16}")
	}
	errs := validateSpec(w.Spec)
	if w.Spec.JoinConfiguration.ControlPlane != nil {
		errs = append(errs, field.Forbidden(field.NewPath("joinConfiguration", "controlPlane"), "a pool's machines are workers"))
	}
	return errs.ToAggregate()
}

func (c Cluster) validate(version string) error {
	if c.Name == "" || c.Host == "" || c.Port <= 0 {
		return errors.New("a machine needs the cluster's name, and the host and port of its API")
	}
	_, err := parseVersion(version)
	return err
}

// validateSpec refuses what neither role can honour.
func validateSpec(spec bootstrapv1.KubeadmConfigSpec) field.ErrorList {
	join := field.NewPath("joinConfiguration")
	errs := validateNodeName(field.NewPath("initConfiguration"), spec.InitConfiguration.NodeRegistration.Name)
	errs = append(errs, validateNodeName(join, spec.JoinConfiguration.NodeRegistration.Name)...)
	if d := spec.JoinConfiguration.Discovery; d.BootstrapToken.IsDefined() || d.File.IsDefined() || d.TLSBootstrapToken != "" {
		errs = append(errs, field.Forbidden(join.Child("discovery"), "the operator sets it"))
	}
	for i, user := range spec.Users {
		if user.PasswdFrom.IsDefined() {
			errs = append(errs, field.Forbidden(field.NewPath("users").Index(i).Child("passwdFrom"), "give passwd instead"))
		}
	}
	return errs
}

func validateNodeName(parent *field.Path, name string) field.ErrorList {
	if name == "" || computerName.MatchString(name) {
		return nil
	}
	return field.ErrorList{field.Invalid(parent.Child("nodeRegistration", "name"), name,
		"Azure's cloud provider finds a node by its computer name: leave this empty")}
}

func validateFiles(files, essential []bootstrapv1.File) error {
	var errs field.ErrorList
	for i, file := range files {
		at := field.NewPath("files").Index(i)
		if holds(essential, file.Path) {
			errs = append(errs, field.Invalid(at.Child("path"), file.Path, "the operator writes this file"))
		}
		if file.ContentFrom.IsDefined() {
			errs = append(errs, field.Forbidden(at.Child("contentFrom"), "give content instead"))
		}
	}
	return errs.ToAggregate()
}

// fixed accepts a field that is unset or has the only value that can work.
func fixed[T comparable](at *field.Path, got, want T) field.ErrorList {
	var unset T
	if got == unset || got == want {
		return nil
	}
	return field.ErrorList{field.Invalid(at, got, fmt.Sprintf("must be unset or %v", want))}
}
