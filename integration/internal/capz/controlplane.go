package capz

import (
	"errors"
	"maps"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/tools/clientcmd"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/certs"
	"sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// makeControlPlane takes the steps of the KubeadmControlPlane's controller. The user installs the add-ons once the API is up.
func (c *Cluster) makeControlPlane() {
	kcp := c.ControlPlane
	c.storeInCluster(kcp, controlplanev1.KubeadmControlPlaneFinalizer)
	c.storeTemplate(c.MasterTemplate)
	c.storeCloudConfig(c.MasterTemplate, c.MasterTemplate.Spec.Template.Spec.UserAssignedIdentities)
	c.makeCertificates()
	c.makeKubeconfig()

	for i := range int(*kcp.Spec.Replicas) {
		machine := c.makeMaster(i)
		if i == 0 {
			c.awaitBoot(c.VM(machine.Name))
			c.installAddOns()
		}
		c.awaitMachine(machine)
		c.Masters = append(c.Masters, machine.Name)
	}

	n := kcp.Spec.Replicas
	kcp.Status = controlplanev1.KubeadmControlPlaneStatus{
		Conditions: isTrue("Available", "Available"), ObservedGeneration: 1, Version: kcp.Spec.Version,
		Replicas: n, ReadyReplicas: n, AvailableReplicas: n, UpToDateReplicas: n,
		Selector: clusterv1.ClusterNameLabel + "=" + c.name + "," + clusterv1.MachineControlPlaneLabel,
	}
	kcp.Status.Initialization.ControlPlaneInitialized = new(true)
	status := &c.Cluster.Status
	status.Initialization.ControlPlaneInitialized, status.Phase = new(true), string(clusterv1.ClusterPhaseProvisioned)
	status.Conditions = append(isTrue("Available", "Available"), isTrue(clusterv1.ClusterControlPlaneInitializedCondition, "Initialized")...)
}

func (c *Cluster) controlPlaneRef() metav1.OwnerReference {
	return *metav1.NewControllerRef(c.ControlPlane, c.ControlPlane.GroupVersionKind())
}

func (c *Cluster) makeCertificates() {
	c.certificates = secret.NewCertificatesForInitialControlPlane(&c.ControlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration)
	require.NoError(c.t, c.certificates.Generate())
	for _, certificate := range c.certificates {
		c.store(certificate.AsSecret(client.ObjectKeyFromObject(c.Cluster), c.controlPlaneRef()), byController)
	}
}

func (c *Cluster) makeKubeconfig() {
	ca := c.certificates.GetByPurpose(secret.ClusterCA).KeyPair
	certificate, certificateErr := certs.DecodeCertPEM(ca.Cert)
	key, keyErr := certs.DecodePrivateKeyPEM(ca.Key)
	require.NoError(c.t, errors.Join(certificateErr, keyErr))
	config, err := kubeconfig.New(c.name, "https://"+c.Cluster.Spec.ControlPlaneEndpoint.String(), certificate, key)
	require.NoError(c.t, err)
	text, err := clientcmd.Write(*config)
	require.NoError(c.t, err)
	c.store(kubeconfig.GenerateSecretWithOwner(client.ObjectKeyFromObject(c.Cluster), text, c.controlPlaneRef()), byController)

	rest, err := clientcmd.RESTConfigFromKubeConfig(text)
	require.NoError(c.t, err)
	rest.Dial, rest.QPS = c.w.Sim.Dial, -1
	c.Workload, err = client.New(rest, client.Options{})
	require.NoError(c.t, err)
}

func (c *Cluster) makeMaster(i int) *clusterv1.Machine {
	kcp := c.ControlPlane
	machine := &clusterv1.Machine{
		ObjectMeta: metav1.ObjectMeta{Name: kcp.Name + "-" + rand.String(5), Labels: labels.Merge(kcp.Spec.MachineTemplate.ObjectMeta.Labels, map[string]string{
			clusterv1.MachineControlPlaneLabel: "", clusterv1.MachineControlPlaneNameLabel: kcp.Name,
		})},
		Spec: clusterv1.MachineSpec{Version: kcp.Spec.Version},
	}
	annotate(machine, controlplanev1.PreTerminateHookCleanupAnnotation, "")
	if len(c.zones) > 0 {
		machine.Spec.FailureDomain = c.zones[i%len(c.zones)]
	}
	for _, condition := range []string{
		controlplanev1.KubeadmControlPlaneMachineNodeKubeadmLabelsAndTaintsSetCondition,
		controlplanev1.KubeadmControlPlaneMachineAPIServerPodHealthyCondition,
		controlplanev1.KubeadmControlPlaneMachineControllerManagerPodHealthyCondition,
		controlplanev1.KubeadmControlPlaneMachineSchedulerPodHealthyCondition,
		controlplanev1.KubeadmControlPlaneMachineEtcdPodHealthyCondition,
		controlplanev1.KubeadmControlPlaneMachineEtcdMemberHealthyCondition,
	} {
		machine.Spec.ReadinessGates = append(machine.Spec.ReadinessGates, clusterv1.MachineReadinessGate{ConditionType: condition})
	}
	c.storeMachine(machine, kcp, byControlPlane)
	c.provision(machine, c.MasterTemplate, &bootstrapv1.KubeadmConfig{Spec: c.masterConfig(i == 0)}, byControlPlane)
	return machine
}

func (c *Cluster) masterConfig(first bool) bootstrapv1.KubeadmConfigSpec {
	spec := c.ControlPlane.Spec.KubeadmConfigSpec.DeepCopy()
	if first {
		spec.JoinConfiguration = bootstrapv1.JoinConfiguration{}
	} else {
		spec.InitConfiguration = bootstrapv1.InitConfiguration{}
		fill(&spec.JoinConfiguration.ControlPlane, &bootstrapv1.JoinControlPlane{})
	}
	if minor := c.parseVersion(c.ControlPlane.Spec.Version).Minor; minor >= 31 && minor < 36 {
		gates := map[string]bool{"ControlPlaneKubeletLocalMode": true}
		maps.Copy(gates, spec.ClusterConfiguration.FeatureGates)
		spec.ClusterConfiguration.FeatureGates = gates
	}
	return *spec
}
