package masters

import (
	"cmp"
	"context"
	"net/netip"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	kubeadmtypes "sigs.k8s.io/cluster-api/bootstrap/kubeadm/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

const (
	clusterConfigurationKey = "ClusterConfiguration"
	// previousConfigurationKey is in the ConfigMap during a roll, and holds what the other key did before it.
	previousConfigurationKey = "PreviousClusterConfiguration"
)

// kubeadmObjects does in the cluster what `kubeadm upgrade` does, once all
// masters are as specified. What the user has removed stays removed.
type kubeadmObjects struct{ *common }

// upgrade brings kubeadm's ConfigMap, kube-proxy and CoreDNS to a version and to the spec.
func (k kubeadmObjects) upgrade(ctx context.Context, to model.Version) error {
	return k.write(ctx, to, &to)
}

// update is upgrade after a roll that kept the version. The add-ons keep their tags.
func (k kubeadmObjects) update(ctx context.Context) error {
	return k.write(ctx, k.in.spec.Version, nil)
}

// pinCoreDNS gives CoreDNS the tag that the spec names, if any. No master depends on it, so it needs no roll.
func (k kubeadmObjects) pinCoreDNS(ctx context.Context) error {
	spec := k.scope.Kubeadm.Spec.ClusterConfiguration
	if spec.DNS.ImageTag == "" || k.in.spec.Template.SkipCoreDNS || k.in.seen.unreachable != nil {
		return nil
	}
	c, err := k.deps.Workload.Client(ctx, k.scope.ClusterKey())
	if err != nil {
		return err
	}
	var deployment appsv1.Deployment
	_, dns := imageChanges(spec, spec, nil)
	return dns.apply(ctx, c, &deployment, &deployment.Spec.Template.Spec)
}

// prepareJoin gives the ConfigMap a new master's settings: kubeadm joins with the cluster's, and not with the machine's own.
func (k kubeadmObjects) prepareJoin(ctx context.Context, boot bootstrap.Master) error {
	if !slices.ContainsFunc(k.in.seen.masters, joined) {
		return nil
	}
	return k.editConfig(ctx, func(_ client.Client, data map[string]string) (err error) {
		current, found := data[clusterConfigurationKey]
		if !found {
			return nil
		}
		if k.in.rolling() {
			data[previousConfigurationKey] = cmp.Or(data[previousConfigurationKey], current)
		}
		data[clusterConfigurationKey], err = boot.ClusterConfiguration(current)
		return err
	})
}

// undoJoin takes back what prepareJoin did during a roll.
func (k kubeadmObjects) undoJoin(ctx context.Context) error {
	return k.editConfig(ctx, func(_ client.Client, data map[string]string) error {
		if previous, found := data[previousConfigurationKey]; found {
			data[clusterConfigurationKey] = previous
			delete(data, previousConfigurationKey)
		}
		return nil
	})
}

func (k kubeadmObjects) write(ctx context.Context, running model.Version, upgradeTo *model.Version) error {
	return k.editConfig(ctx, func(c client.Client, data map[string]string) (err error) {
		current, found := data[clusterConfigurationKey]
		// The add-ons come first, since only the ConfigMap tells which repository they were given.
		if err := k.updateAddOns(ctx, c, cmp.Or(data[previousConfigurationKey], current), upgradeTo); err != nil || !found {
			return err
		}
		boot := bootData(k.deps.Settings, k.scope, k.in.seen.masters[0], netip.Addr{})
		boot.Version = running.String()
		delete(data, previousConfigurationKey)
		data[clusterConfigurationKey], err = boot.ClusterConfiguration(current)
		return err
	})
}

// editConfig changes the data of the ConfigMap kubeadm-config, which is nil if there is none.
func (k kubeadmObjects) editConfig(ctx context.Context, edit func(client.Client, map[string]string) error) error {
	c, err := k.deps.Workload.Client(ctx, k.scope.ClusterKey())
	if err != nil {
		return err
	}
	return workload.EditConfigMap(ctx, c, metav1.NamespaceSystem, "kubeadm-config", func(data map[string]string) error { return edit(c, data) })
}

func (k kubeadmObjects) updateAddOns(ctx context.Context, c client.Client, current string, upgradeTo *model.Version) error {
	spec := k.scope.Kubeadm.Spec.ClusterConfiguration
	former, _, _ := kubeadmtypes.UnmarshalClusterConfiguration(current) // If it cannot be read, no image is moved.
	proxy, dns := imageChanges(ptr.Deref(former, spec), spec, upgradeTo)
	if !k.in.spec.Template.SkipKubeProxy {
		var set appsv1.DaemonSet
		if err := proxy.apply(ctx, c, &set, &set.Spec.Template.Spec); err != nil {
			return err
		}
	}
	if k.in.spec.Template.SkipCoreDNS {
		return nil
	}
	var deployment appsv1.Deployment
	return dns.apply(ctx, c, &deployment, &deployment.Spec.Template.Spec)
}

// imageChange is what becomes of an add-on's image.
type imageChange struct {
	// name is that of the workload, of its container and of the image.
	name string
	// from and to are repositories.
	from, to string
	// tag is the oldest that the image is to have, if any.
	tag string
	// pinned is the tag that the spec names, which holds whether it is older or newer.
	pinned string
}

func imageChanges(from, to bootstrapv1.ClusterConfiguration, upgradeTo *model.Version) (proxy, dns imageChange) {
	proxy = imageChange{name: "kube-proxy", from: imageRepository(from), to: imageRepository(to)}
	dns = imageChange{name: "coredns", from: dnsRepository(from), to: dnsRepository(to), pinned: to.DNS.ImageTag}
	if upgradeTo != nil {
		minor, _ := model.LookUpMinor(upgradeTo.Minor)
		proxy.tag, dns.tag = upgradeTo.String(), minor.CoreDNS
	}
	return proxy, dns
}

func imageRepository(c bootstrapv1.ClusterConfiguration) string {
	return cmp.Or(c.ImageRepository, model.DefaultImageRepository)
}

// dnsRepository follows kubeadm, which finds CoreDNS one level down only in its own registry.
func dnsRepository(c bootstrapv1.ClusterConfiguration) string {
	if repository := cmp.Or(c.DNS.ImageRepository, imageRepository(c)); repository != model.DefaultImageRepository {
		return repository
	}
	return model.DefaultImageRepository + "/coredns"
}

// apply changes the workload obj, of which pod is a part.
func (i imageChange) apply(ctx context.Context, c client.Client, obj client.Object, pod *corev1.PodSpec) error {
	if err := c.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: i.name}, obj); err != nil {
		return workload.Explain(client.IgnoreNotFound(err))
	}
	before := pod.DeepCopy()
	for n, container := range pod.Containers {
		if container.Name == i.name {
			pod.Containers[n].Image = i.of(container.Image)
		}
	}
	if equality.Semantic.DeepEqual(before, pod) {
		return nil
	}
	return workload.Explain(c.Update(ctx, obj))
}

// of returns the changed image. Another repository, a digest or a newer tag is the user's choice, and stays.
func (i imageChange) of(image string) string {
	if rest, ours := strings.CutPrefix(image, i.from+"/"+i.name+":"); ours {
		image = i.to + "/" + i.name + ":" + rest
	}
	if i.pinned != "" {
		return untagged(image) + ":" + i.pinned
	}
	colon := strings.LastIndexByte(image, ':')
	if current, err := version.ParseSemantic(image[colon+1:]); err == nil && i.tag != "" && current.LessThan(version.MustParseSemantic(i.tag)) {
		return image[:colon+1] + i.tag
	}
	return image
}

// untagged returns an image's name without its tag and digest.
func untagged(image string) string {
	image, _, _ = strings.Cut(image, "@")
	repository, name := path.Split(image) // The repository may have a port.
	name, _, _ = strings.Cut(name, ":")
	return repository + name
}
