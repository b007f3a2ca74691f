package helm_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/flag"
)

// required are the values that have no default.
const required = "{installation: production, ipam: {cidr: 10.64.0.0/10}}"

// release holds rendered objects by KIND/NAME.
type release map[string]string

// template runs `helm template` with values files of the given contents.
func template(t *testing.T, values ...string) (release, error) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs helm")
	}
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	require.NotEmpty(t, assets, "run `make test`, which builds helm")

	// Copied, so that Go's test cache sees which files the result depends on.
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("azure-operator")))
	cmd := exec.CommandContext(t.Context(), filepath.Join(assets, "helm"), "template", "release", dir, "--namespace", "ops", "--kube-version", "1.30.0")
	for _, content := range values {
		file := filepath.Join(t.TempDir(), "values.yaml")
		require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
		cmd.Args = append(cmd.Args, "--values", file)
	}
	var stderr bytes.Buffer
	cmd.Stderr, cmd.Env = &stderr, []string{"HOME=" + t.TempDir()}
	out, err := cmd.Output()
	if err != nil {
		return nil, errors.Join(err, errors.New(stderr.String()))
	}

	objects := release{}
	for document := range strings.SplitSeq(string(out), "\n---\n") {
		var head metav1.PartialObjectMetadata
		require.NoError(t, yaml.Unmarshal([]byte(document), &head))
		objects[head.Kind+"/"+head.Name] = document
	}
	return objects, nil
}

func render(t *testing.T, values string) release {
	t.Helper()
	objects, err := template(t, required, values)
	require.NoError(t, err)
	return objects
}

// decode refuses fields that T lacks.
func decode[T any](t *testing.T, r release, key string) (obj T) {
	t.Helper()
	require.Contains(t, r, key)
	require.NoError(t, yaml.UnmarshalStrict([]byte(r[key]), &obj))
	return obj
}

func (r release) pod(t *testing.T) corev1.PodTemplateSpec {
	t.Helper()
	return decode[appsv1.Deployment](t, r, "Deployment/azure-operator").Spec.Template
}

// settings returns what the daemon would read, with its volumes written to a folder.
func (r release) settings(t *testing.T) flag.Flags {
	t.Helper()
	root, pod := t.TempDir(), r.pod(t).Spec
	rooted := strings.NewReplacer("/etc/azure-operator", root+"/etc/azure-operator", "/var/run", root+"/var/run").Replace
	for i, mount := range pod.Containers[0].VolumeMounts {
		require.Equal(t, mount.Name, pod.Volumes[i].Name)
		require.NoError(t, os.MkdirAll(root+mount.MountPath, 0o700))
		for name, content := range r.files(t, pod.Volumes[i]) {
			require.NoError(t, os.WriteFile(filepath.Join(root, mount.MountPath, name), []byte(rooted(content)), 0o600))
		}
	}

	set := pflag.NewFlagSet("daemon", pflag.ContinueOnError)
	loader := flag.NewLoader(set, flag.Defaults())
	require.NoError(t, set.Parse(strings.Fields(rooted(strings.Join(pod.Containers[0].Args, " ")))))
	settings, err := loader.Load(func(string) string { return "" })
	require.NoError(t, err)
	require.NoError(t, settings.Validate())
	return settings
}

// files returns a volume's. Those that come from outside the chart say from where.
func (r release) files(t *testing.T, volume corev1.Volume) map[string]string {
	t.Helper()
	switch {
	case volume.Secret != nil:
		item := volume.Secret.Items[0]
		return map[string]string{item.Path: volume.Secret.SecretName + "/" + item.Key}
	case volume.Projected != nil:
		token := volume.Projected.Sources[0].ServiceAccountToken
		return map[string]string{token.Path: token.Audience}
	}
	return decode[corev1.ConfigMap](t, r, "ConfigMap/"+volume.ConfigMap.Name).Data
}
