package capz

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// installAddOns stands for the Helm charts of the cloud provider and of Calico, which the provider's manual has its users install.
// The simulator knows add-ons by their images.
func (c *Cluster) installAddOns() {
	const registry = "mcr.microsoft.com/oss/v2/kubernetes/"
	version := ":" + c.ControlPlane.Spec.Version

	manager := c.addOn("cloud-controller-manager", registry+"azure-cloud-controller-manager"+version)
	pod := &manager.Template.Spec
	pod.NodeSelector = map[string]string{"node-role.kubernetes.io/control-plane": ""}
	// It does not tolerate a cordoned node, or no drain would end.
	pod.Tolerations = nil
	for _, key := range []string{"node-role.kubernetes.io/control-plane", "node.cloudprovider.kubernetes.io/uninitialized", corev1.TaintNodeNotReady} {
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
	pod.Volumes = []corev1.Volume{{Name: "etc-kubernetes", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/etc/kubernetes"}}}}
	pod.Containers[0].Args = []string{"--cloud-config=/etc/kubernetes/azure.json", "--cluster-name=" + c.name}
	pod.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "etc-kubernetes", MountPath: "/etc/kubernetes"}}
	c.createInWorkload(&appsv1.Deployment{
		ObjectMeta: inKubeSystem(pod.ServiceAccountName),
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(1)), Selector: manager.Selector, Template: manager.Template},
	})

	for name, image := range map[string]string{"cloud-node-manager": registry + "azure-cloud-node-manager" + version, "calico-node": "docker.io/calico/node:v3.30.0"} {
		c.createInWorkload(&appsv1.DaemonSet{ObjectMeta: inKubeSystem(name), Spec: c.addOn(name, image)})
	}
}

// addOn creates an add-on's service account, and returns its pods.
func (c *Cluster) addOn(name, image string) appsv1.DaemonSetSpec {
	c.createInWorkload(&corev1.ServiceAccount{ObjectMeta: inKubeSystem(name)})
	c.createInWorkload(&rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "system:" + name}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: metav1.NamespaceSystem, Name: name}},
	})
	selected := map[string]string{"k8s-app": name}
	return appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: selected},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selected}, Spec: corev1.PodSpec{
			HostNetwork: true, ServiceAccountName: name, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Containers: []corev1.Container{{Name: name, Image: image}},
		}},
	}
}

func inKubeSystem(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}
}

// createInWorkload tries again while the load balancer has no healthy master.
func (c *Cluster) createInWorkload(obj client.Object) {
	c.w.Await(func() error { return client.IgnoreAlreadyExists(c.Workload.Create(c.t.Context(), obj)) })
}
