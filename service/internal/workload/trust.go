package workload

import (
	"bytes"
	"context"
	"crypto/x509"
	"fmt"
	"slices"

	"github.com/giantswarm/microerror"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	tokenapi "k8s.io/cluster-bootstrap/token/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// PublishEndpoint makes the ConfigMap cluster-info, from which machines that join take both, name the API's URL and its CAs.
func PublishEndpoint(ctx context.Context, c client.Client, server string, cas []byte) error {
	return EditConfigMap(ctx, c, metav1.NamespacePublic, tokenapi.ConfigMapClusterInfo, func(data map[string]string) error {
		config, err := clientcmd.Load([]byte(data[tokenapi.KubeConfigKey]))
		if err != nil {
			return microerror.Mask(fmt.Errorf("reading the ConfigMap cluster-info: %w", err))
		}
		changed := false
		for _, cluster := range config.Clusters {
			changed = changed || cluster.Server != server || !bytes.Equal(bytes.TrimSpace(cluster.CertificateAuthorityData), bytes.TrimSpace(cas))
			cluster.Server, cluster.CertificateAuthorityData = server, cas
		}
		if !changed {
			return nil
		}
		text, err := clientcmd.Write(*config)
		data[tokenapi.KubeConfigKey] = string(text)
		return microerror.Mask(err)
	})
}

// DistrustFormer takes the predecessors of the given CAs out of the ConfigMap by which aggregated API servers, the scheduler and
// the controller manager check clients. API servers add their CAs to it, and remove none that has yet to expire.
func DistrustFormer(ctx context.Context, c client.Client, clientCAs, frontProxyCAs []byte) error {
	return EditConfigMap(ctx, c, metav1.NamespaceSystem, "extension-apiserver-authentication", func(data map[string]string) error {
		for key, current := range map[string][]byte{"client-ca-file": clientCAs, "requestheader-client-ca-file": frontProxyCAs} {
			if kept, changed := withoutFormer([]byte(data[key]), current); changed {
				data[key] = string(kept)
			}
		}
		return nil
	})
}

// withoutFormer tells a predecessor by its subject, so that a CA which the user has added stays.
func withoutFormer(bundle, current []byte) (kept []byte, changed bool) {
	listed, _ := cert.ParseCertsPEM(bundle) // What cannot be read is left as it is.
	ours, _ := cert.ParseCertsPEM(current)
	remaining := slices.DeleteFunc(slices.Clone(listed), func(ca *x509.Certificate) bool {
		return !slices.ContainsFunc(ours, ca.Equal) && slices.ContainsFunc(ours, func(own *x509.Certificate) bool { return bytes.Equal(own.RawSubject, ca.RawSubject) })
	})
	kept, _ = cert.EncodeCertificates(remaining...) // A buffer takes everything.
	return kept, len(remaining) < len(listed)
}
