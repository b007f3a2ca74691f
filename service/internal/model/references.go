package model

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
)

// Reference names an object in the namespace of the one that refers to it.
type Reference struct{ Kind, Name string }

// ReferencesOf returns the objects that obj needs in its own namespace. They need not exist.
func ReferencesOf(obj metav1.Object) []Reference {
	switch o := obj.(type) {
	case *clusterv1.Cluster:
		return append(secrets(o.Name+"-ca", o.Name+"-etcd", o.Name+"-proxy", o.Name+"-sa"), referenceTo(o.Spec.InfrastructureRef), referenceTo(o.Spec.ControlPlaneRef))
	case *controlplanev1.KubeadmControlPlane:
		return append(secretsOf(o.Spec.KubeadmConfigSpec), referenceTo(o.Spec.MachineTemplate.Spec.InfrastructureRef))
	case *clusterv1.MachinePool:
		return referencesOfMachine(o.Spec.Template.Spec)
	case *clusterv1.MachineDeployment:
		return referencesOfMachine(o.Spec.Template.Spec)
	case *bootstrapv1.KubeadmConfig:
		return secretsOf(o.Spec)
	case *bootstrapv1.KubeadmConfigTemplate:
		return secretsOf(o.Spec.Template.Spec)
	case *infrav1.AzureClusterIdentity:
		return secrets(o.Spec.ClientSecret.Name)
	case *infrav1.AzureCluster:
		ref := ptr.Deref(o.Spec.IdentityRef, corev1.ObjectReference{})
		return identityIn(o, ref.Namespace, ref.Name)
	case *azurev1.ResourceGroup:
		return identityOf(o, o.Spec.Account)
	case *azurev1.MySQLServer:
		return append(identityOf(o, o.Spec.Account), secrets(o.Name)[0], Reference{KindOf(&azurev1.ResourceGroup{}), GroupOf(o)})
	case *azurev1.MySQLDatabase:
		return identityOf(o, o.Spec.Account)
	case *azurev1.MySQLFirewallRule:
		return identityOf(o, o.Spec.Account)
	}
	return nil
}

// MemberOf names the Cluster of an object of ours that says which it belongs to, or returns "".
func MemberOf(obj metav1.Object) string {
	switch o := obj.(type) {
	case *clusterv1.MachinePool:
		if RefersTo(o.Spec.Template.Spec.InfrastructureRef, KindAzureMachinePool) {
			return o.Spec.ClusterName
		}
	case *clusterv1.MachineDeployment:
		if IsOurDeployment(o) {
			return o.Spec.ClusterName
		}
	case *clusterv1.MachineHealthCheck:
		return o.Spec.ClusterName
	case *infrav1.AzureMachine:
		if cluster, ok := strings.CutSuffix(o.Name, MastersSuffix); ok {
			return cluster
		}
	}
	return ""
}

func referenceTo(ref clusterv1.ContractVersionedObjectReference) Reference {
	return Reference{ref.Kind, ref.Name}
}

func referencesOfMachine(spec clusterv1.MachineSpec) []Reference {
	return append(secrets(ptr.Deref(spec.Bootstrap.DataSecretName, "")), referenceTo(spec.InfrastructureRef), referenceTo(spec.Bootstrap.ConfigRef))
}

func secretsOf(spec bootstrapv1.KubeadmConfigSpec) []Reference {
	var names []string
	for _, file := range spec.Files {
		names = append(names, file.ContentFrom.Secret.Name)
	}
	for _, user := range spec.Users {
		names = append(names, user.PasswdFrom.Secret.Name)
	}
	return secrets(names...)
}

func secrets(names ...string) (refs []Reference) {
	for _, name := range names {
		refs = append(refs, Reference{"Secret", name})
	}
	return refs
}

func identityOf(obj metav1.Object, account azurev1.Account) []Reference {
	ref := ptr.Deref(account.IdentityRef, azurev1.IdentityReference{})
	return identityIn(obj, ref.Namespace, ref.Name)
}

func identityIn(obj metav1.Object, namespace, name string) []Reference {
	if cmp.Or(namespace, obj.GetNamespace()) != obj.GetNamespace() {
		return nil
	}
	return []Reference{{KindAzureClusterIdentity, name}}
}
