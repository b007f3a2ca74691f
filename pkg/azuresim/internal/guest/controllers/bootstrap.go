package controllers

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	tokenapi "k8s.io/cluster-bootstrap/token/api"
	"k8s.io/cluster-bootstrap/token/jws"
	tokenutil "k8s.io/cluster-bootstrap/token/util"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/pki"
)

// signClusterInfo keeps in cluster-info a signature for each token that may sign, and no other.
func (m *manager) signClusterInfo(ctx context.Context) (err error) {
	for _, info := range m.clusterInfo() {
		signed := map[string]string{}
		for key, value := range info.Data {
			if !strings.HasPrefix(key, tokenapi.JWSSignatureKeyPrefix) {
				signed[key] = value
			}
		}
		for _, token := range slices.DeleteFunc(m.tokens(), cannotSign) {
			id, secret := string(token.Data[tokenapi.BootstrapTokenIDKey]), string(token.Data[tokenapi.BootstrapTokenSecretKey])
			signed[tokenapi.JWSSignatureKeyPrefix+id], err = jws.ComputeDetachedSignature(info.Data[tokenapi.KubeConfigKey], id, secret)
			if err != nil {
				return err
			}
		}
		if !maps.Equal(signed, info.Data) {
			info = info.DeepCopy()
			info.Data = signed
			err = kube.Wrote(m.client.Core.ConfigMaps(info.Namespace).Update(ctx, info, metav1.UpdateOptions{}))
		}
	}
	return err
}

func cannotSign(token *corev1.Secret) bool {
	if text := token.Data[tokenapi.BootstrapTokenExpirationKey]; len(text) > 0 {
		if expiry, err := time.Parse(time.RFC3339, string(text)); err != nil || time.Now().After(expiry) {
			return true
		}
	}
	return token.Name != tokenutil.BootstrapTokenSecretName(string(token.Data[tokenapi.BootstrapTokenIDKey])) ||
		len(token.Data[tokenapi.BootstrapTokenSecretKey]) == 0 || string(token.Data[tokenapi.BootstrapTokenUsageSigningKey]) != "true"
}

// signKubelets approves and signs the client certificates of nodes, for those who may ask for one.
func (m *manager) signKubelets(ctx context.Context) (err error) {
	for _, request := range m.requests() {
		if request.Spec.SignerName == certificatesv1.KubeAPIServerClientKubeletSignerName && len(request.Status.Certificate) == 0 {
			err = errors.Join(err, kube.IgnoreStale(m.signKubelet(ctx, request.DeepCopy())))
		}
	}
	return err
}

func (m *manager) signKubelet(ctx context.Context, request *certificatesv1.CertificateSigningRequest) error {
	block, _ := pem.Decode(request.Spec.Request) // the API server has validated it
	wish, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil || !strings.HasPrefix(wish.Subject.CommonName, "system:node:") || !slices.Equal(wish.Subject.Organization, []string{"system:nodes"}) {
		return err
	}
	requests := m.client.Certificates.CertificateSigningRequests()
	if len(request.Status.Conditions) == 0 {
		review, err := m.client.Authorization.SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{
				User: request.Spec.Username, Groups: request.Spec.Groups,
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb: "create", Group: certificatesv1.GroupName, Resource: "certificatesigningrequests", Subresource: "nodeclient",
				},
			},
		}, metav1.CreateOptions{})
		if err != nil || !review.Status.Allowed {
			return err
		}
		request.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{
			{Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue, Reason: "AutoApproved"},
		}
		if request, err = requests.UpdateApproval(ctx, request.Name, request, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	if request.Status.Conditions[0].Type != certificatesv1.CertificateApproved {
		return nil
	}
	request.Status.Certificate, err = m.CA.Sign(pki.Client(wish.Subject.CommonName, wish.Subject.Organization...), wish.PublicKey, pki.Year)
	if err != nil {
		return err
	}
	return kube.Wrote(requests.UpdateStatus(ctx, request, metav1.UpdateOptions{}))
}

// createAccounts gives every namespace the service account without which it admits no pod.
func (m *manager) createAccounts(ctx context.Context) (err error) {
	accounts := m.accounts()
	for _, namespace := range m.namespaces() {
		present := slices.ContainsFunc(accounts, func(a *corev1.ServiceAccount) bool { return a.Namespace == namespace.Name })
		if !present && namespace.DeletionTimestamp == nil {
			account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
			err = errors.Join(err, kube.Wrote(m.client.Core.ServiceAccounts(namespace.Name).Create(ctx, account, metav1.CreateOptions{})))
		}
	}
	return err
}
