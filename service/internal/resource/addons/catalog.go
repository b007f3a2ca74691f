package addons

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"strconv"
	"text/template"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// addOn is a DaemonSet in kube-system, and the objects that support it. Its
// manifest ends with the DaemonSet.
type addOn struct{ manifest, daemonSet string }

func wanted(switches model.AddOns) []addOn {
	var all []addOn
	if switches.CloudProvider {
		all = append(all,
			addOn{"cloud-controller-manager.yaml", "cloud-controller-manager"},
			addOn{"cloud-node-manager.yaml", "cloud-node-manager"})
	}
	if switches.PodNetwork {
		all = append(all, addOn{"flannel.yaml", "kube-flannel-ds"})
	}
	if switches.DiskDriver {
		all = append(all,
			addOn{"disk-controller.yaml", "csi-azuredisk-controller"},
			addOn{"disk-node.yaml", "csi-azuredisk-node"})
	}
	return all
}

type images struct {
	ControllerManager, NodeManager, Flannel, FlannelPlugin string

	Disk diskImages
}

func imagesFor(minor uint) (images, error) {
	release, ok := model.LookUpMinor(minor)
	if !ok {
		return images{}, fmt.Errorf("there are no add-ons for Kubernetes 1.%d", minor)
	}
	return images{
		ControllerManager: release.CloudProviderRepository + "/azure-cloud-controller-manager:" + release.CloudProvider,
		NodeManager:       release.CloudProviderRepository + "/azure-cloud-node-manager:" + release.CloudProvider,
		Flannel:           "ghcr.io/flannel-io/flannel:v0.27.4",
		FlannelPlugin:     "ghcr.io/flannel-io/flannel-cni-plugin:v1.8.0-flannel1",
		Disk:              diskImagesFor(minor),
	}, nil
}

// values are what the manifests may name.
type values struct {
	ClusterName string
	Pods        model.Ranges
	Images      images
}

var (
	//go:embed manifests
	manifests embed.FS
	templates = template.Must(template.New("").Funcs(template.FuncMap{"quote": strconv.Quote}).ParseFS(manifests, "manifests/*.yaml"))
	decoder   = serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()
)

// render returns the add-on as this release would install it.
func (a addOn) render(cluster model.Cluster, minor uint) (support []client.Object, pods *appsv1.DaemonSet, err error) {
	pinned, err := imagesFor(minor)
	if err != nil {
		return nil, nil, err
	}
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, a.manifest, values{cluster.Key.Name, cluster.Pods, pinned}); err != nil {
		return nil, nil, err
	}
	for document := range bytes.SplitSeq(text.Bytes(), []byte("\n---\n")) {
		object, err := decode(document)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", a.manifest, err)
		}
		switch obj := object.(type) {
		case *appsv1.DaemonSet:
			pods = obj
		case client.Object:
			support = append(support, obj)
		}
	}
	record(pods, minor)
	return support, pods, nil
}

// decoded holds recent documents by the hash of their text. Nearly all are the same for every cluster, and YAML is slow to read.
var decoded = lru.New(256)

func decode(document []byte) (runtime.Object, error) {
	key := sha256.Sum256(document)
	entry, _ := decoded.Get(key)
	obj, known := entry.(runtime.Object)
	if !known {
		var err error
		if obj, _, err = decoder.Decode(document, nil, nil); err != nil {
			return nil, err
		}
		decoded.Add(key, obj)
	}
	return obj.DeepCopyObject(), nil
}
