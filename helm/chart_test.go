package helm_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/flag"
	"github.com/azure-operator/azure-operator/pkg/apis/crd"
)

func TestBadValuesAreRefusedByName(t *testing.T) {
	t.Parallel()
	_, err := template(t)
	require.ErrorContains(t, err, "installation")
	require.ErrorContains(t, err, "cidr")

	for values, named := range map[string][]string{
		"{installation: my cloud, replicaCount: 3, ipam: {cidr: 10.0.0.0, reserved: ['fd00::']}}": {"installation", "replicaCount", "cidr", "reserved"},
		"ipam: {ipv6CIDR: 10.0.0.0/8, ipv6VNetPrefix: 64}":                                        {"ipv6CIDR", "ipv6VNetPrefix"},
		"azure: {clientSecret: x, cloud: Mars, authorityHost: 'http://a', caBundle: ca.pem}":      {"clientSecret", "cloud", "authorityHost", "caBundle"},
		"azure: {credential: {type: clientSecret}}":                                               {"tenantID", "clientID", "secretName"},
		"azure: {credential: {secretName: azure}}":                                                {"azure.credential.type"},
		"azure: {namespaces: [shop]}":                                                             {"azure.credential.type"},
		"settings: {service.azure.clientSecret: x}":                                               {"azure.credential.secretName"},
		"extraEnv: [{name: AZURE_OPERATOR_SERVICE_AZURE_CLIENTSECRET, value: x}]":                 {"azure.credential.secretName"},
		"settings: {service.installation: other}":                                                 {"the chart sets service.installation"},
		"shards: [West]": {"shards"},
		"settings: {service.kubernetes.watchfilter: a}": {"shards"},
		"alerts: {enabled: true, disabled: [Typo]}":     {"no alert Typo"},
		"resources: {limits: {memory: 2GB}}":            {"resources.limits.memory"},
	} {
		_, err := template(t, required, values)
		for _, name := range named {
			assert.ErrorContains(t, err, name, values)
		}
	}
}

func TestTheDaemonFindsEachCredential(t *testing.T) {
	t.Parallel()
	for credential, want := range map[string]struct {
		file    func(flag.Azure) string
		content string
	}{
		"{type: workloadIdentity}":                                 {func(a flag.Azure) string { return a.FederatedTokenFile }, "api://AzureADTokenExchangeChina"},
		"{type: clientSecret, secretName: s}":                      {func(a flag.Azure) string { return a.ClientSecretFile }, "s/clientSecret"},
		"{type: clientCertificate, secretName: s, secretKey: pem}": {func(a flag.Azure) string { return a.ClientCertificateFile }, "s/pem"},
	} {
		azure := render(t, "azure: {cloud: AzureChinaCloud, tenantID: t, clientID: c, namespaces: ['*'], credential: "+credential+"}").settings(t).Service.Azure
		assert.Equal(t, want.content, read(t, want.file(azure)))
		assert.Equal(t, flag.ChinaCloud, azure.Cloud)
		assert.False(t, azure.ManagedIdentity)
	}
	assert.True(t, render(t, "azure: {namespaces: [shop], credential: {type: managedIdentity}}").settings(t).Service.Azure.ManagedIdentity)
}

func TestTheDaemonGetsTheIPv6Ranges(t *testing.T) {
	t.Parallel()
	got := render(t, "ipam: {ipv6CIDR: 'fd12:3456::/32', ipv6VNetPrefix: 48, reserved: [10.64.0.0/16, 'fd12:3456::/48']}").settings(t).Service.IPAM
	assert.Equal(t, "fd12:3456::/32 48 [10.64.0.0/16 fd12:3456::/48]", fmt.Sprint(got.IPv6CIDR, got.IPv6VNetPrefix, got.Reserved))
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	const odd = "a: 'b' \"c\" #d {{ .Release.Name }} %s \\n\r\n---\n- é"
	const pem = "  -----BEGIN CERTIFICATE-----\r\n" + odd
	r := render(t, fmt.Sprintf(`{installation: "1.10", azure: {audience: %[1]s, clientID: "0x10", caBundle: %[2]s, namespaces: ["no", "010"], credential: {type: managedIdentity}},
 podAnnotations: {note: %[1]s}, podLabels: {team: "true"}, extraEnv: [{name: GOMEMLIMIT, value: %[1]s}], image: {tag: "1.10"}}`, quote(t, odd), quote(t, pem)))

	service, pod := r.settings(t).Service, r.pod(t)
	assert.Equal(t, "1.10", service.Installation)
	assert.Equal(t, odd, service.Azure.Audience)
	assert.Equal(t, "0x10", service.Azure.ClientID)
	assert.Equal(t, []string{"no", "010"}, service.Azure.Namespaces)
	assert.Equal(t, pem, read(t, service.Azure.CAFile))
	assert.Equal(t, odd, pod.Annotations["note"])
	assert.Equal(t, "true", pod.Labels["team"])
	assert.Equal(t, []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: odd}}, pod.Spec.Containers[0].Env, "the user's replaces the chart's")
	assert.Equal(t, "azure-operator:1.10", pod.Spec.Containers[0].Image)
}

func TestDefaults(t *testing.T) {
	t.Parallel()
	r := render(t, "")
	pod := r.pod(t)

	t.Run("the pod is restricted", func(t *testing.T) {
		evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
		require.NoError(t, err)
		verdict := policy.AggregateCheckResults(evaluator.EvaluatePod(api.LevelVersion{Level: api.LevelRestricted, Version: api.LatestVersion()}, &pod.ObjectMeta, &pod.Spec))
		assert.True(t, verdict.Allowed, verdict.ForbiddenDetail())
		assert.Equal(t, new(true), pod.Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem)
	})
	t.Run("the settings are the daemon's own defaults", func(t *testing.T) {
		got, want := r.settings(t), flag.Defaults()
		want.Service.Installation, want.Service.IPAM.CIDR, want.Service.LeaderElection.Namespace = "production", netip.MustParsePrefix("10.64.0.0/10"), "ops"
		want.Server.Webhook = flag.Webhook{Address: ":9443", Service: "ops/azure-operator"}
		assert.Equal(t, want, got)
	})
	t.Run("the CRDs are the sandbox's, and are kept", func(t *testing.T) {
		for _, want := range crd.All() {
			if crd.NeedsConversion(want) {
				crd.EnableConversion(want, apiextensionsv1.WebhookClientConfig{
					Service: &apiextensionsv1.ServiceReference{Namespace: "ops", Name: "azure-operator", Port: new(int32(9443)), Path: new("/convert")},
				})
			}
			got := decode[apiextensionsv1.CustomResourceDefinition](t, r, "CustomResourceDefinition/"+want.Name)
			assert.Equal(t, want.Spec, got.Spec, want.Name)
			assert.Subset(t, got.Labels, want.Labels, want.Name)
			assert.Equal(t, "keep", got.Annotations["helm.sh/resource-policy"], want.Name)
		}
	})
	t.Run("the operator may watch every kind, and write the status that it keeps", func(t *testing.T) {
		rules := decode[rbacv1.ClusterRole](t, r, "ClusterRole/azure-operator").Rules
		allowed := func(group, resource, verb string) bool {
			return slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
				return slices.Contains(rule.APIGroups, group) && slices.Contains(rule.Resources, resource) && slices.Contains(rule.Verbs, verb)
			})
		}
		for _, definition := range crd.All() {
			group, resource := definition.Spec.Group, definition.Spec.Names.Plural
			assert.True(t, allowed(group, resource, "watch"), resource)
			hasStatus := !slices.Contains([]string{
				"addressranges", "azureclustertemplates", "azuremachinepooltemplates", "clusterresourcesetbindings",
				"kubeadmconfigs", "kubeadmconfigtemplates", "kubeadmcontrolplanetemplates",
			}, resource)
			assert.Equal(t, hasStatus, allowed(group, resource+"/status", "patch"), resource)
		}
	})
	t.Run("the release fits into the Secret that Helm keeps it in", func(t *testing.T) {
		files := map[string][]byte{}
		require.NoError(t, filepath.WalkDir("azure-operator", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files[path], err = os.ReadFile(path)
			}
			return err
		}))
		// Helm stores the chart's files and the rendered objects as JSON, compressed and in base64.
		var stored bytes.Buffer
		compressed := gzip.NewWriter(&stored)
		require.NoError(t, json.NewEncoder(compressed).Encode([]any{files, r}))
		require.NoError(t, compressed.Close())
		assert.Less(t, base64.StdEncoding.EncodedLen(stored.Len()), corev1.MaxSecretSize*3/4)
	})
	t.Run("a changed setting rolls the pods", func(t *testing.T) {
		changed := render(t, "{settings: {service.Resync: 2m, service.workers: 50, service.kubernetes.namespace: shop}, resources: {limits: {memory: 1.5G}}}")
		assert.NotEqual(t, pod.Annotations, changed.pod(t).Annotations)
		assert.Equal(t, 2*time.Minute, changed.settings(t).Service.Resync)
		assert.Contains(t, changed.pod(t).Spec.Containers[0].Env, corev1.EnvVar{Name: "GOMEMLIMIT", Value: "1350000000"})
		assert.Contains(t, decode[rbacv1.Role](t, changed, "Role/azure-operator").Rules, rbacv1.PolicyRule{
			APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, ResourceNames: []string{"azure-operator-shop"}, Verbs: []string{"get", "update"},
		})
	})
}

func TestAKeyWithoutAValueCountsAsEmpty(t *testing.T) {
	t.Parallel()
	var values strings.Builder
	for key := range strings.FieldsSeq("settings resources nodeSelector tolerations affinity podLabels podAnnotations extraArgs extraEnv extraVolumes") {
		values.WriteString(key + ":\r\n")
	}
	assert.Equal(t, "production", render(t, values.String()).settings(t).Service.Installation)
}

func TestOptionalObjects(t *testing.T) {
	t.Parallel()
	r := render(t, `{networkPolicy: {enabled: true, metricsFrom: [{podSelector: {}}]}, serviceMonitor: {enabled: true, labels: {release: prometheus}},
 alerts: {enabled: true, disabled: [AzureOperatorThrottled]}, dashboard: {enabled: true}}`)

	network := decode[networkingv1.NetworkPolicy](t, r, "NetworkPolicy/azure-operator").Spec
	assert.Equal(t, []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}, network.PolicyTypes)
	peers := map[string]int{}
	for _, rule := range network.Ingress {
		peers[rule.Ports[0].Port.String()] = len(rule.From)
	}
	assert.Equal(t, map[string]int{"metrics": 1, "webhook": 0}, peers)

	assert.Contains(t, r["ServiceMonitor/azure-operator"], "release: prometheus")
	assert.Contains(t, r["PrometheusRule/azure-operator"], "{{ $labels.cluster_name }}")
	assert.NotContains(t, r["PrometheusRule/azure-operator"], "AzureOperatorThrottled")
	dashboard := decode[corev1.ConfigMap](t, r, "ConfigMap/azure-operator-dashboard")
	assert.JSONEq(t, read(t, "azure-operator/monitoring/dashboard.json"), dashboard.Data["azure-operator.json"])
}

func TestTheGuideExplainsEveryValue(t *testing.T) {
	var values map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "azure-operator/values.yaml")), &values))
	guide := read(t, "../docs/install.md")
	for name, value := range values {
		if strings.Contains(guide, "`"+name+"`") {
			continue
		}
		section, _ := value.(map[string]any)
		assert.NotEmpty(t, section, "the guide lacks %s", name)
		for key := range section {
			assert.True(t, strings.Contains(guide, "`"+name+"."+key), "the guide lacks %s.%s", name, key)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func quote(t *testing.T, text string) []byte {
	t.Helper()
	quoted, err := json.Marshal(text)
	require.NoError(t, err)
	return quoted
}

func TestEachShardHasItsDeploymentAndItsLease(t *testing.T) {
	t.Parallel()
	r := render(t, "shards: [a, b]")
	assert.NotContains(t, r, "Deployment/azure-operator")
	for _, shard := range []string{"a", "b"} {
		spec := decode[appsv1.Deployment](t, r, "Deployment/azure-operator-"+shard).Spec
		assert.Equal(t, shard, spec.Selector.MatchLabels["azure-operator.dev/shard"])
		assert.Subset(t, spec.Template.Labels, spec.Selector.MatchLabels)
		assert.Contains(t, spec.Template.Spec.Containers[0].Args, "--service.kubernetes.watchfilter="+shard)
		assert.Contains(t, r["Role/azure-operator"], `"azure-operator.`+shard+`"`)
	}
}
