// Package authority reads and rotates the Secrets that hold a cluster's certificate authorities and service account
// key, and issues kubeconfigs from them.
package authority

import (
	"bytes"
	"slices"
	"time"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/certs"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Purposes are those of a cluster's four Secrets.
var Purposes = []secret.Purpose{secret.ClusterCA, secret.EtcdCA, secret.FrontProxyCA, secret.ServiceAccount}

// During a rotation, a Secret has the authority that is trusted beside the one that signs. It has its key only until the two change places.
const otherCertKey, otherKeyKey = "other.crt", "other.key"

// Signer returns the authority that signs.
func Signer(s *corev1.Secret) certs.KeyPair {
	return certs.KeyPair{Cert: s.Data[corev1.TLSCertKey], Key: s.Data[corev1.TLSPrivateKeyKey]}
}

// Bundle returns the Signer, with all the certificates that are trusted after its own.
func Bundle(s *corev1.Secret) certs.KeyPair {
	pair := Signer(s)
	if other := s.Data[otherCertKey]; len(other) > 0 {
		pair.Cert = slices.Concat(bytes.TrimSpace(pair.Cert), []byte("\n"), other)
	}
	return pair
}

// Generate returns a new authority.
func Generate(purpose secret.Purpose) (certs.KeyPair, error) {
	// An RSA key takes a tenth of a second. Only the service account key must be one, since Microsoft Entra takes no other.
	made := secret.Certificate{Purpose: purpose}
	if purpose != secret.ServiceAccount {
		made.KeyEncryptionAlgorithm = bootstrapv1.EncryptionAlgorithmECDSAP256
	}
	if err := made.Generate(); err != nil {
		return certs.KeyPair{}, microerror.Mask(err)
	}
	return *made.KeyPair, nil
}

// Advance takes a Secret, in memory, to the next step of a rotation. next is the new authority, if that step needs one.
func Advance(s *corev1.Secret, next certs.KeyPair) {
	step := model.RotationStepOf(s) + 1
	switch data := s.Data; step.Phase() {
	case model.TrustBoth:
		data[otherCertKey], data[otherKeyKey] = next.Cert, next.Key
	case model.SignWithNew:
		data[corev1.TLSCertKey], data[otherCertKey], data[corev1.TLSPrivateKeyKey] = data[otherCertKey], data[corev1.TLSCertKey], data[otherKeyKey]
		delete(data, otherKeyKey)
	case model.DropOld:
		delete(data, otherCertKey)
	}
	step.Annotate(s)
}

// Next returns the authority that signs from the next step on.
func Next(s *corev1.Secret) certs.KeyPair {
	if model.RotationStepOf(s).Phase() == model.TrustBoth {
		return certs.KeyPair{Cert: s.Data[otherCertKey], Key: s.Data[otherKeyKey]}
	}
	return Signer(s)
}

// Created returns when a Secret's CA was made. The Secret itself is younger after a restore.
func Created(s *corev1.Secret) time.Time {
	const backdated = 5 * time.Minute // By Cluster API, for clocks that are behind.
	ca, _, err := parsePair(Signer(s))
	if err != nil {
		return time.Time{}
	}
	return ca.NotBefore.Add(backdated)
}
