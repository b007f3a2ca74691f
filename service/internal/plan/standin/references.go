package standin

import (
	"context"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// referringKinds are those whose objects can name a user's Secret, for a machine or an identity.
var referringKinds = []schema.GroupVersionKind{
	bootstrapv1.GroupVersion.WithKind(model.KindKubeadmConfig), bootstrapv1.GroupVersion.WithKind(model.KindKubeadmConfigTemplate),
	controlplanev1.GroupVersion.WithKind(model.KindControlPlane), controlplanev1.GroupVersion.WithKind(model.KindControlPlaneTemplate),
	clusterv1.GroupVersion.WithKind(model.KindMachinePool), clusterv1.GroupVersion.WithKind(model.KindMachineDeployment),
	infrav1.GroupVersion.WithKind(model.KindAzureClusterIdentity),
}

// references holds the data that stands in for each Secret's, under the keys that manifests name.
type references map[client.ObjectKey]map[string][]byte

// add goes by the names of fields, which are the same in every kind and API version.
func (r references) add(namespace string, obj *unstructured.Unstructured) {
	refer := func(name, key, value string) {
		if secret := (client.ObjectKey{Namespace: namespace, Name: name}); name != "" && key != "" {
			if r[secret] == nil {
				r[secret] = map[string][]byte{}
			}
			r[secret][key] = []byte(value)
		}
	}
	var walk func(field string, value any)
	walk = func(field string, value any) {
		switch v := value.(type) {
		case map[string]any:
			name, _ := v["name"].(string)
			key, _ := v["key"].(string)
			switch field {
			case "secret":
				refer(name, key, Value+key) // A file that changes to another key is another file.
			case "clientSecret":
				refer(name, "clientSecret", Value)
			}
			for field, member := range v {
				walk(field, member)
			}
		case []any:
			for _, item := range v {
				walk(field, item)
			}
		case string:
			if field == "dataSecretName" {
				refer(v, "value", "#cloud-config\n# "+Value)
			}
		}
	}
	walk("spec", obj.Object["spec"])
}

// listReferences adds those of a namespace's live objects, once.
func (c *Client) listReferences(ctx context.Context, namespace string) error {
	if c.listed[namespace] {
		return nil
	}
	for _, kind := range referringKinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		if err := c.Client.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return microerror.Mask(err)
		}
		for i := range list.Items {
			c.named.add(namespace, &list.Items[i])
		}
	}
	c.listed[namespace] = true
	return nil
}
