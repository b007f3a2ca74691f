package bootstrap

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/netip"
	"sync"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/util/cert"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/certs"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// A spec is checked by rendering it for a cluster that stands in for any.
var (
	anyCluster = Cluster{
		Name: "any", Host: "any", Port: model.APIPort,
		Pods: model.MustParseRanges("192.168.0.0/16"), Services: model.MustParseRanges("10.96.0.0/12"),
	}
	anyVersion = fmt.Sprintf("v1.%d.0", model.NewestMinor)
	// anyPair is as long as one that the operator generates.
	anyPair = certs.KeyPair{Cert: bytes.Repeat([]byte("c"), 1100), Key: bytes.Repeat([]byte("k"), 1800)}
	anyCA   = sync.OnceValue(func() []byte {
		ca, _ := cert.NewSelfSignedCACert(cert.Config{}, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))) // The key is a valid one.
		return certs.EncodeCertPEM(ca)
	})
)

// CheckMaster returns an *model.InvalidError if no master could be made from a
// KubeadmControlPlane's spec. What is yet to be read from Secrets counts as empty.
func CheckMaster(spec bootstrapv1.KubeadmConfigSpec, ignition bool) error {
	_, err := Master{
		Cluster: anyCluster, Version: anyVersion, Spec: withoutSecrets(spec), Ignition: ignition,
		Name: "any", Address: netip.MustParseAddr("10.0.0.4"), Authorities: Authorities{Cluster: anyPair, Etcd: anyPair, FrontProxy: anyPair, ServiceAccount: anyPair},
	}.CustomData()
	return invalid(model.MastersKubeadmPath, err)
}

// CheckWorker is CheckMaster for a KubeadmConfig's spec.
func CheckWorker(spec bootstrapv1.KubeadmConfigSpec, ignition bool) error {
	return invalid(field.NewPath("spec"), renderWorker(spec, ignition))
}

// CheckWorkerTemplate is CheckMaster for a KubeadmConfigTemplate's spec.
func CheckWorkerTemplate(spec bootstrapv1.KubeadmConfigSpec, ignition bool) error {
	return invalid(field.NewPath("spec", "template", "spec"), renderWorker(spec, ignition))
}

func renderWorker(spec bootstrapv1.KubeadmConfigSpec, ignition bool) error {
	_, err := Worker{
		Cluster: anyCluster, Version: anyVersion, Spec: withoutSecrets(spec), Ignition: ignition,
		CACert: anyCA(), Token: "000000.0000000000000000",
	}.CustomData()
	return err
}

func withoutSecrets(spec bootstrapv1.KubeadmConfigSpec) bootstrapv1.KubeadmConfigSpec {
	spec = *spec.DeepCopy()
	for i := range spec.Files {
		spec.Files[i].ContentFrom = bootstrapv1.FileSource{}
	}
	for i := range spec.Users {
		spec.Users[i].PasswdFrom = bootstrapv1.PasswdSource{}
	}
	return spec
}

// invalid gives the renderer's errors their whole path.
func invalid(at *field.Path, err error) error {
	if err == nil {
		return nil
	}
	errs := []error{err}
	if all, several := errors.AsType[utilerrors.Aggregate](err); several {
		errs = all.Errors()
	}
	problems := make([]model.Problem, len(errs))
	for i, one := range errs {
		problems[i] = model.Problem{Field: at.String(), Detail: one.Error()}
		if below, ok := errors.AsType[*field.Error](one); ok {
			problems[i] = model.Problem{Field: at.String() + "." + below.Field, Detail: below.ErrorBody()}
		}
	}
	return &model.InvalidError{Problems: problems}
}
