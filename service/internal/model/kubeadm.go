package model

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// The paths of a KubeadmConfigSpec that every machine honours, those of workers, and those that only masters honour.
var (
	commonKubeadmFields = append([]string{
		"files", "users", "diskSetup", "mounts", "ntp", "bootCommands", "preKubeadmCommands", "postKubeadmCommands", "format", "verbosity",
		"ignition.containerLinuxConfig",
	}, under("joinConfiguration.", nodeFields)...)

	// Upstream's template for IPv6 repeats these arguments for workers, which run none of the three programs.
	kubeadmFields = slices.Concat(commonKubeadmFields,
		under("clusterConfiguration.", []string{"apiServer.extraArgs", "controllerManager.extraArgs", "scheduler.extraArgs"}))

	masterKubeadmFields = slices.Concat(
		under("clusterConfiguration.", []string{
			"apiServer", "controllerManager", "scheduler", "etcd.local", "certificatesDir", "featureGates", "imageRepository",
			"dns.imageRepository", "dns.imageTag",
		}),
		under("initConfiguration.", nodeFields),
		under("initConfiguration.localAPIEndpoint.", endpointFields),
		under("joinConfiguration.controlPlane.localAPIEndpoint.", endpointFields),
	)

	nodeFields     = []string{"nodeRegistration", "skipPhases", "patches", "timeouts"}
	endpointFields = []string{"advertiseAddress", "bindPort"}
)

// KubeadmConfigOf returns the name of a MachinePool's KubeadmConfig, or "" if it has none.
func KubeadmConfigOf(pool *clusterv1.MachinePool) string {
	return configOf(pool.Spec.Template, KindKubeadmConfig)
}

// CheckKubeadmConfig returns an *InvalidError for what is wrong with a pool's KubeadmConfig alone.
func CheckKubeadmConfig(obj *bootstrapv1.KubeadmConfig) error {
	return CheckKubeadmConfigFor(obj, Version{})
}

// CheckKubeadmConfigFor is CheckKubeadmConfig for a pool of that version.
func CheckKubeadmConfigFor(obj *bootstrapv1.KubeadmConfig, v Version) error {
	var p validator
	spec := withoutDefaults(PoolKubeadm(obj))
	refuseUnsupported(&p, KindKubeadmConfig, &spec)
	p.kubeadm(specPath, spec)
	p.kubeadmFor(v, specPath, spec)
	return p.err()
}

// CheckKubeadmConfigTemplate returns an *InvalidError for what is wrong with a KubeadmConfigTemplate alone.
func CheckKubeadmConfigTemplate(obj *bootstrapv1.KubeadmConfigTemplate) error {
	return CheckKubeadmConfigTemplateFor(obj, Version{})
}

// CheckKubeadmConfigTemplateFor is CheckKubeadmConfigTemplate for machines of that version.
func CheckKubeadmConfigTemplateFor(obj *bootstrapv1.KubeadmConfigTemplate, v Version) error {
	var p validator
	spec := obj.Spec
	spec.Template.Spec = withoutDefaults(spec.Template.Spec)
	refuseUnsupported(&p, KindKubeadmConfigTemplate, &spec)
	p.metadata(specPath.Child("template", "metadata"), spec.Template.ObjectMeta)
	p.kubeadm(templateSpecPath, spec.Template.Spec)
	p.kubeadmFor(v, templateSpecPath, spec.Template.Spec)
	return p.err()
}

func (p *validator) kubeadm(at *field.Path, spec bootstrapv1.KubeadmConfigSpec) {
	for i, file := range spec.Files {
		at := at.Child("files").Index(i)
		if file.Content != "" && file.ContentFrom.IsDefined() {
			p.add(at, "set either content or contentFrom")
		}
		if slices.ContainsFunc(spec.Files[:i], func(f bootstrapv1.File) bool { return path.Clean(f.Path) == path.Clean(file.Path) }) {
			p.add(at.Child("path"), "an earlier file has the path %s: make one of the two", file.Path)
		}
	}
	for i, user := range spec.Users {
		if user.Passwd != "" && user.PasswdFrom.IsDefined() {
			p.add(at.Child("users").Index(i), "set either passwd or passwdFrom")
		}
	}
}

// kubeadmFor refuses what a version lacks.
func (p *validator) kubeadmFor(v Version, at *field.Path, spec bootstrapv1.KubeadmConfigSpec) {
	p.arguments(v, at, spec)
	if v.Minor == 30 {
		p.kubeadmV1beta3(at, spec)
	}
}

// kubeadmV1beta3 refuses what the kubeadm of Kubernetes 1.30 has no field for: writing its format would drop it.
func (p *validator) kubeadmV1beta3(at *field.Path, spec bootstrapv1.KubeadmConfigSpec) {
	refuse := func(set bool, path string) {
		if set {
			p.add(at.Child(path), "this needs Kubernetes v1.31 or later: write such a version, or leave this out until you have upgraded")
		}
	}
	cluster := spec.ClusterConfiguration
	refuse(cluster.APIServer.ExtraEnvs != nil, "clusterConfiguration.apiServer.extraEnvs")
	refuse(cluster.ControllerManager.ExtraEnvs != nil, "clusterConfiguration.controllerManager.extraEnvs")
	refuse(cluster.Scheduler.ExtraEnvs != nil, "clusterConfiguration.scheduler.extraEnvs")
	refuse(cluster.Etcd.Local.ExtraEnvs != nil, "clusterConfiguration.etcd.local.extraEnvs")

	init, join := spec.InitConfiguration, spec.JoinConfiguration
	refuse(init.NodeRegistration.ImagePullSerial != nil, "initConfiguration.nodeRegistration.imagePullSerial")
	refuse(join.NodeRegistration.ImagePullSerial != nil, "joinConfiguration.nodeRegistration.imagePullSerial")
	init.Timeouts.ControlPlaneComponentHealthCheckSeconds = nil
	join.Timeouts.ControlPlaneComponentHealthCheckSeconds, join.Timeouts.TLSBootstrapSeconds = nil, nil
	refuse(init.Timeouts != bootstrapv1.Timeouts{}, "initConfiguration.timeouts")
	refuse(join.Timeouts != bootstrapv1.Timeouts{}, "joinConfiguration.timeouts")
}

// withoutDefaults returns a copy without what earlier releases of upstream's webhooks filled in.
func withoutDefaults(spec bootstrapv1.KubeadmConfigSpec) bootstrapv1.KubeadmConfigSpec {
	spec = *spec.DeepCopy()
	if spec.Format == bootstrapv1.CloudConfig {
		spec.Format = ""
	}
	for _, node := range []*bootstrapv1.NodeRegistrationOptions{&spec.InitConfiguration.NodeRegistration, &spec.JoinConfiguration.NodeRegistration} {
		if node.ImagePullPolicy == corev1.PullIfNotPresent {
			node.ImagePullPolicy = ""
		}
	}
	return spec
}

// Kubeadm is a KubeadmConfigSpec that refers to no Secret any more.
type Kubeadm struct {
	Spec bootstrapv1.KubeadmConfigSpec `json:"spec"`
	// CloudFiles are the paths of the files that are to hold the operator's azure.json.
	CloudFiles []string `json:"cloudFiles,omitempty"`
	// SecretFiles are the indexes of the files whose content came from a Secret.
	SecretFiles []int `json:"-"`
}

// Digest is the machine's Bootstrap. It covers what the user wrote, and none of the operator's azure.json.
func (k Kubeadm) Digest() string {
	if k.Spec = withoutDefaults(k.Spec); reflect.ValueOf(k).IsZero() {
		return ""
	}
	// JSON would make all bytes that are not UTF-8 alike.
	for i := range k.Spec.Files {
		k.Spec.Files[i].Content = fmt.Sprintf("%x", sha256.Sum256([]byte(k.Spec.Files[i].Content)))
	}
	return digestOf(k)
}

func digestOf[V any](value V) string {
	text, _ := json.Marshal(value) //nolint:errchkjson // What came from a manifest always encodes.
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}
