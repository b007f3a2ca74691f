package kubeadm

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/util/keyutil"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/pki"
)

func (r *run) pki(name string) string { return path.Join(r.cluster.CertificatesDir, name) }

func (r *run) readPair(name string) (pki.Pair, error) {
	return pki.Read(r.FS, r.pki(name+".crt"), r.pki(name+".key"))
}

// readAuthority drops all but the first certificate of a bundle: kubeadm signs with, checks against and embeds only that one.
func (r *run) readAuthority(name string) (pki.Pair, error) {
	ca, err := r.readPair(name)
	if ca.Cert = pki.First(ca.Cert); err == nil && ca.Cert == nil {
		err = fmt.Errorf("couldn't load the certificate file %s", r.pki(name+".crt"))
	}
	return ca, err
}

func (r *run) writePair(name string, pair pki.Pair) error {
	return errors.Join(r.FS.Put(r.pki(name+".key"), pair.Key, 0o600), r.FS.Put(r.pki(name+".crt"), pair.Cert, 0o644))
}

func (r *run) validity() time.Duration {
	if period := r.cluster.CertificateValidityPeriod; period != nil {
		return period.Duration
	}
	return pki.Year
}

func certificatePhases() []phase {
	named := func(file string, do func(*run) error) phase {
		return phase{"certs/" + strings.ReplaceAll(file, "/", "-"), func(r *run, _ context.Context) error { return do(r) }}
	}
	authority := func(file, name string) phase {
		return named(file, func(r *run) error { return r.ensureAuthority(file, name) })
	}
	client := func(file, ca, user string, groups ...string) phase {
		return named(file, func(r *run) error { return r.ensureCertificate(file, ca, pki.Client(user, groups...), nil) })
	}
	server := func(file, ca string, hosts func(*run) []string) phase {
		return named(file, func(r *run) error { return r.ensureCertificate(file, ca, pki.Client(r.node.Name), hosts(r)) })
	}
	return []phase{
		authority("ca", "kubernetes"),
		server("apiserver", "ca", (*run).apiHosts),
		named("apiserver-kubelet-client", (*run).ensureKubeletClient),
		authority("front-proxy-ca", "front-proxy-ca"),
		client("front-proxy-client", "front-proxy-ca", "front-proxy-client"),
		authority("etcd/ca", "etcd-ca"),
		server("etcd/server", "etcd/ca", func(r *run) []string { return r.etcdHosts(r.cluster.Etcd.Local.ServerCertSANs) }),
		server("etcd/peer", "etcd/ca", func(r *run) []string { return r.etcdHosts(r.cluster.Etcd.Local.PeerCertSANs) }),
		client("etcd/healthcheck-client", "etcd/ca", "kube-etcd-healthcheck-client"),
		client("apiserver-etcd-client", "etcd/ca", "kube-apiserver-etcd-client"),
		named("sa", (*run).ensureSigningKey),
	}
}

func (r *run) ensureKubeletClient() error {
	groups := []string{adminGroup}
	if r.bindsKubeletClient() {
		groups = nil
	}
	return r.ensureCertificate("apiserver-kubelet-client", "ca", pki.Client("kube-apiserver-kubelet-client", groups...), nil)
}

func (r *run) apiHosts() []string {
	endpoint, _ := r.endpoint()
	return append([]string{
		r.node.Name, r.local.AdvertiseAddress, endpoint, r.serviceAddress(1),
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc." + r.cluster.Networking.DNSDomain,
	}, r.cluster.APIServer.CertSANs...)
}

// etcdHosts includes the machine's stand-in, at which real programs reach its etcd.
func (r *run) etcdHosts(extra []string) []string {
	return append([]string{r.node.Name, r.local.AdvertiseAddress, "localhost", "127.0.0.1", "::1", r.Loopback.String()}, extra...)
}

func (r *run) ensureAuthority(file, name string) error {
	if r.FS.Exists(r.pki(file + ".crt")) {
		return nil
	}
	r.Printf("[certs] Generating %q certificate and key\n", file)
	pair, err := pki.NewAuthority(name)
	if err != nil {
		return err
	}
	return r.writePair(file, pair)
}

func (r *run) ensureCertificate(file, authority string, template *x509.Certificate, hosts []string) error {
	ca, err := r.readAuthority(authority)
	if err != nil {
		return err
	}
	if existing, err := r.readPair(file); err == nil {
		exact := slices.DeleteFunc(hosts, func(host string) bool { return strings.HasPrefix(host, "*") })
		if err := ca.Verify(existing.Cert, exact...); err != nil {
			return fmt.Errorf("certificate %s is invalid: %w", file, err)
		}
		return nil
	}
	if len(hosts) > 0 {
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	pair, err := ca.Issue(template, r.validity())
	if err != nil {
		return err
	}
	return r.writePair(file, pair)
}

func (r *run) ensureSigningKey() error {
	if r.FS.Exists(r.pki("sa.key")) {
		return nil
	}
	key, keyPEM, err := pki.NewKey()
	if err != nil {
		return err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return err
	}
	publicPEM := pem.EncodeToMemory(&pem.Block{Type: keyutil.PublicKeyBlockType, Bytes: public})
	return errors.Join(r.FS.Put(r.pki("sa.key"), keyPEM, 0o600), r.FS.Put(r.pki("sa.pub"), publicPEM, 0o600))
}

const adminGroup = "kubeadm:cluster-admins"

func kubeconfigPhases() []phase {
	shared := func(r *run) string { _, url := r.endpoint(); return url }
	file := func(name string, server func(*run) string, user string, groups ...string) phase {
		return phase{"kubeconfig/" + name, func(r *run, _ context.Context) error {
			return r.ensureKubeconfig(name, server(r), pki.Client(strings.ReplaceAll(user, "NODE", r.node.Name), groups...))
		}}
	}
	return []phase{
		file("admin", shared, "kubernetes-admin", adminGroup),
		file("super-admin", shared, "kubernetes-super-admin", "system:masters"),
		file("kubelet", (*run).kubeletURL, "system:node:NODE", "system:nodes"),
		file("controller-manager", (*run).localURL, "system:kube-controller-manager"),
		file("scheduler", (*run).localURL, "system:kube-scheduler"),
	}
}

func (r *run) ensureKubeconfig(name, server string, user *x509.Certificate) error {
	ca, err := r.readAuthority("ca")
	if err != nil {
		return err
	}
	file := path.Join(kubernetesDir, name+".conf")
	if r.FS.Exists(file) {
		existing, err := kube.Load(r.FS, file)
		if err == nil && !bytes.Equal(pki.First(existing.CA), ca.Cert) {
			err = fmt.Errorf("a kubeconfig file %q exists but does not contain a trusted CA in its current context's cluster", file)
		}
		return err
	}
	pair, err := ca.Issue(user, r.validity())
	if err != nil {
		return err
	}
	return kube.Access{Server: server, CA: ca.Cert, Client: pair}.Save(r.FS, file)
}
