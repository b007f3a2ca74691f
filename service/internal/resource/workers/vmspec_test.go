package workers

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
)

func TestWhenAVMCanBeMade(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*scope.NodeGroup)
		want   string
	}{
		"with masters of its version":     {func(*scope.NodeGroup) {}, "done"},
		"with newer masters":              {func(p *scope.NodeGroup) { p.Spec.Version.Minor-- }, "done"},
		"not with older masters":          {func(p *scope.NodeGroup) { p.Spec.Version.Patch++ }, "pending: WaitingForMasters"},
		"not in a size that is not there": {func(p *scope.NodeGroup) { p.Spec.Size = "Standard_X" }, "stalled: UnknownVMSize"},
		"not in a zone without its size":  {func(p *scope.NodeGroup) { p.Spec.Zones = []string{"3"} }, "stalled: UnknownZone"},
		"not without the user's data":     {func(p *scope.NodeGroup) { p.BootstrapData = nil }, "pending: WaitingForSecret"},
		"not without a bootstrap token":   {func(p *scope.NodeGroup) { p.Spec.BootstrapSecret = "" }, "pending: Waiting"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.Create(&corev1.Secret{ObjectMeta: scopetest.Meta("demo-ssh"), Data: map[string][]byte{"ssh-publickey": []byte("key\n")}})
			p := f.begin()
			p.Spec.BootstrapSecret, p.BootstrapData = "own", []byte("#cloud-config")
			p.MastersVersion.Set(spec.Version)
			p.Attachment.Set(model.Attachment{})
			tc.change(p)

			assert.Equal(t, tc.want, scopetest.Result(VMSpec(f.Deps).EnsureCreated(t.Context(), p)))
			made, known := p.VMSpec.Lookup()
			if assert.Equal(t, tc.want == "done", known) && known {
				assert.Equal(t, "key", made.ClusterSSHKey)
				assert.Equal(t, "#cloud-config", string(made.BootstrapData))
			}
		})
	}
}

func TestANodeRegistersWithTheTaintsOfItsMachineAndOfKubeadm(t *testing.T) {
	taint := func(key, value string) corev1.Taint {
		return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffectNoSchedule}
	}
	var config bootstrapv1.KubeadmConfigSpec
	assert.Nil(t, withTaints(config, nil).JoinConfiguration.NodeRegistration.Taints)

	config.JoinConfiguration.NodeRegistration.Taints = &[]corev1.Taint{taint("both", "kubeadm"), taint("own", "kubeadm")}
	merged := withTaints(config, []corev1.Taint{taint("both", "machine")})
	assert.Equal(t, &[]corev1.Taint{taint("both", "machine"), taint("own", "kubeadm")}, merged.JoinConfiguration.NodeRegistration.Taints)
	assert.Equal(t, "kubeadm", (*config.JoinConfiguration.NodeRegistration.Taints)[0].Value, "the spec from which the hash is made is not changed")
}
