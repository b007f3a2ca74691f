package webhook

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func TestEveryManifestGetsInAloneAndBesideItsSiblings(t *testing.T) {
	for _, reader := range []client.Reader{objects{}.reader(t), running(t).reader(t)} {
		for kind, obj := range manifests(t) {
			warnings, err := Validate(t.Context(), reader, settings, nil, obj)
			assert.NoError(t, err, kind)
			assert.Empty(t, warnings, kind)
		}
	}
}

func TestCreation(t *testing.T) {
	long, large := strings.Repeat("a", 45), strings.Repeat("x", 10000)
	files := ""
	for i := range 7 {
		files += fmt.Sprintf("{path: /%d, content: %s},", i, large)
	}
	all, reader := manifests(t), objects{}.reader(t)
	for _, c := range []struct{ why, kind, patch, want string }{
		{"an unsupported field", "Cluster", `spec: {availabilityGates: [{conditionType: A}]}`, `spec.availabilityGates\[0].conditionType: .*not supported`},
		{"a misspelt policy", "Cluster", `metadata: {annotations: {azure-operator.dev/deletion-policy: protected}}`, `metadata.annotations\[.*deletion-policy]: .*use one of`},
		{"a name at the limit", "Cluster", `metadata: {name: ` + long[1:] + `}`, ""},
		{"a name past it", "Cluster", `metadata: {name: ` + long + `}`, `metadata.name: .*up to 44`},
		{"another provider's", "Cluster", `spec: {infrastructureRef: {kind: AWSCluster}, topology: {version: v1}}`, ""},
		{"a name past the limit, said once", "AzureCluster", `metadata: {name: ` + long + `}`, `metadata.name: .*up to 44`},
		{"a region as people write it", "AzureCluster", `spec: {location: West Europe}`, ""},
		{"a bad range", "AzureCluster", `spec: {networkSpec: {vnet: {cidrBlocks: [10.0.0.1/20]}}}`, `spec.networkSpec.vnet.cidrBlocks\[0]: .*write 10.0.0.0/20`},
		{"a name that no Cluster finds", "AzureMachine", `metadata: {name: demo}`, `metadata.name: .*<cluster>-master-0`},
		{"two masters", "AzureMachine", `metadata: {annotations: {azure-operator.dev/replicas: "2"}}`, `metadata.annotations\[.*replicas]: `},
		{"too many machines", "MachinePool", `spec: {replicas: 1001}`, `spec.replicas: .*0 to 1000`},
		{"no release", "MachinePool", `spec: {template: {spec: {version: latest}}}`, `spec.template.spec.version: .*such as v1.34.3`},
		{"another provider's", "MachinePool", `spec: {replicas: 1001, template: {spec: {infrastructureRef: {kind: AWSMachinePool}}}}`, ""},
		{"Windows", "AzureMachinePool", `spec: {template: {osDisk: {osType: Windows}}}`, `spec.template.osDisk.osType: `},
		{"a subnet that may yet be listed", "AzureMachinePool", `spec: {template: {subnetName: shared}}`, ""},
		{"a bad client", "AzureClusterIdentity", `spec: {clientID: me}`, `spec.clientID: .*GUID`},
		{"a retired size", "MySQLServer", `spec: {sku: {name: GP_Gen5_4}}`, `spec.sku: .*Standard_D4ds_v4`},
		{"a period", "MySQLFirewallRule", `metadata: {name: a.b}`, `metadata.name: .*no periods`},
		{"no region", "ResourceGroup", `spec: {location: "?"}`, `spec.location: `},
		{"seven masters", "KubeadmControlPlane", `spec: {replicas: 7}`, `spec.replicas: .*1, 3 or 5`},
		{"another provider's", "KubeadmControlPlane", `spec: {replicas: 5, machineTemplate: {spec: {infrastructureRef: {kind: AWSMachineTemplate}}}}`, ""},
		{"too much to boot from", "KubeadmControlPlane", `spec: {kubeadmConfigSpec: {format: cloud-config, files: [` + files + `]}}`, `spec.kubeadmConfigSpec: .*at most 65535`},
		{"too much to boot from", "KubeadmConfig", `spec: {files: [` + files + `]}`, `spec: .*at most 65535`},
		{"no size", "AzureMachineTemplate", `spec: {template: {spec: {vmSize: ""}}}`, `spec.template.spec.vmSize: `},
		{"too many machines", "MachineDeployment", `spec: {replicas: 1001}`, `spec.replicas: .*0 to 1000`},
		{"a selector that misses its machines", "MachineDeployment", `spec: {selector: {matchLabels: {a: b}}}`, `spec.selector: `},
		{"another provider's", "MachineDeployment", `spec: {replicas: 1001, template: {spec: {infrastructureRef: {kind: AWSMachineTemplate}}}}`, ""},
		{"a template in another namespace", "MachineDeployment", `{apiVersion: cluster.x-k8s.io/v1beta1, spec: {template: {spec: {
			bootstrap: {configRef: {apiGroup: null, apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, namespace: other}},
			infrastructureRef: {apiGroup: null, apiVersion: infrastructure.cluster.x-k8s.io/v1beta1}}}}}`, `spec.template.spec.bootstrap.configRef.namespace: `},
		{"too much to boot from", "KubeadmConfigTemplate", `spec: {template: {spec: {files: [` + files + `]}}}`, `spec.template.spec: .*at most 65535`},
		{"one path twice", "KubeadmConfigTemplate", `spec: {template: {spec: {files: [{path: /a}, {path: /a}]}}}`, `spec.template.spec.files\[1].path: `},
		{"no time to join", "MachineHealthCheck", `spec: {checks: {nodeStartupTimeoutSeconds: 5}}`, `spec.checks.nodeStartupTimeoutSeconds: .*at least 30`},
		{"external remediation", "MachineHealthCheck", `spec: {remediation: {templateRef: {name: a}}}`, `spec.remediation.templateRef.*not supported`},
		{"v1beta1", "Cluster", `{apiVersion: cluster.x-k8s.io/v1beta1, spec: {clusterNetwork: {apiServerPort: 443},
			infrastructureRef: {apiGroup: null, apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, namespace: default}}}`, `spec.clusterNetwork.apiServerPort: `},
		{"a namespace that conversion would drop", "Cluster", `{apiVersion: cluster.x-k8s.io/v1beta1,
			spec: {infrastructureRef: {apiGroup: null, apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, namespace: other}}}`, `spec.infrastructureRef.namespace: `},
	} {
		t.Run(c.kind+" with "+c.why, func(t *testing.T) {
			_, err := Validate(t.Context(), reader, settings, nil, patched(t, all[c.kind], c.patch))
			assertVerdict(t, c.want, err)
		})
	}
}

func TestChangesToARunningCluster(t *testing.T) {
	const (
		stall   = `status: {conditions: [{type: Stalled, status: "True"}]}`
		three   = `{metadata: {annotations: {azure-operator.dev/replicas: "3"}}, status: {conditions: [{type: Master0Ready}, {type: Master1Ready}, {type: Master2Ready}]}}`
		unbuilt = `{metadata: {annotations: {azure-operator.dev/claims: null}}, status: null}`
		invalid = `spec: {bastionSpec: {azureBastion: {name: b}}}`
	)
	version := func(v string) string {
		return `metadata: {annotations: {azure-operator.dev/kubernetes-version: ` + v + `}}`
	}
	for _, c := range []struct{ why, kind, before, patch, want string }{
		{"moves", "AzureCluster", `{}`, `spec: {location: northeurope}`, `spec.location: .*from "westeurope" to "northeurope".*change it back`},
		{"is respelt", "AzureCluster", `{}`, `spec: {location: West Europe, resourceGroup: DEMO}`, ""},
		{"moves before anything is made", "AzureCluster", unbuilt, `spec: {location: northeurope}`, ""},
		{"moves back", "AzureCluster", `spec: {location: northeurope}`, `spec: {location: westeurope}`, ""},
		{"moves by kubectl replace", "AzureCluster", `{}`, `{metadata: {annotations: null}, spec: {location: northeurope}}`, `spec.location: `},
		{"is applied again without ranges", "AzureCluster", `{}`, `spec: {networkSpec: null}`, ""},
		{"gets its endpoint", "AzureCluster", `{}`, `spec: {controlPlaneEndpoint: {host: demo.westeurope.cloudapp.azure.com, port: 6443}}`, ""},
		{"gains a range", "AzureCluster", `{}`, `spec: {networkSpec: {vnet: {cidrBlocks: [10.0.0.0/20, 10.9.0.0/20]}}}`, ""},
		{"changes its range", "AzureCluster", `{}`, `spec: {networkSpec: {vnet: {cidrBlocks: [10.9.0.0/20]}}}`, `spec.networkSpec.vnet.cidrBlocks: .*10.0.0.0/20`},
		{"changes its range to end a stall", "AzureCluster", stall, `spec: {networkSpec: {vnet: {cidrBlocks: [10.9.0.0/20]}}}`, ""},
		{"changes a subnet's range", "AzureCluster", `{}`,
			`spec: {networkSpec: {subnets: [{name: demo-controlplane-subnet, role: control-plane, cidrBlocks: [10.0.1.0/24]}]}}`, `spec.networkSpec.subnets\[0].cidrBlocks: `},
		{"renames a subnet", "AzureCluster", `{}`, `spec: {networkSpec: {subnets: [{name: other, role: control-plane}]}}`, `spec.networkSpec.subnets: .*control-plane subnet`},
		{"is invalid, and annotated", "AzureCluster", invalid, `metadata: {annotations: {a: b}, finalizers: null}`, ""},
		{"is invalid, and gets worse", "AzureCluster", invalid, `spec: {additionalTags: {"a/b": c}}`, `spec.additionalTags\[a/b]: `},
		{"is being deleted", "AzureCluster", `metadata: {deletionTimestamp: "2020-01-01T00:00:00Z", finalizers: [a/b]}`, invalid, ""},

		{"changes its pod range", "Cluster", `{}`, `spec: {clusterNetwork: {pods: {cidrBlocks: [172.16.0.0/16]}}}`, `spec.clusterNetwork.pods: .*change it back`},
		{"spells out the default", "Cluster", `{}`, `spec: {clusterNetwork: {pods: {cidrBlocks: [192.168.0.0/16]}}}`, ""},
		{"leaves for another provider", "Cluster", `{}`, `spec: {infrastructureRef: {kind: AWSCluster}}`, `spec.infrastructureRef: `},

		{"upgrades", "AzureMachine", `{}`, version("1.35.0"), ""},
		{"downgrades", "AzureMachine", `{}`, version("v1.34.2"), `metadata.annotations\[.*kubernetes-version]: .*set v1.34.3 or later`},
		{"withdraws an upgrade", "AzureMachine", version("v1.35.0"), version("v1.34.3"), ""},
		{"skips a minor version", "AzureMachine", `metadata: {annotations: {azure-operator.dev/running-version: v1.33.0, azure-operator.dev/kubernetes-version: v1.33.0}}`,
			version("v1.35.0"), `metadata.annotations.*go to v1.34 first`},
		{"queues an upgrade behind another", "AzureMachine", `metadata: {annotations: {azure-operator.dev/running-version: v1.33.0}}`, version("v1.35.0"), ""},
		{"shrinks", "AzureMachine", three, `metadata: {annotations: {azure-operator.dev/replicas: "1"}}`, ""},
		{"downgrades", "KubeadmControlPlane", `{}`, `spec: {version: v1.33.0}`, `spec.version: .*downgrade`},

		{"changes its cluster", "MachinePool", `{}`, `spec: {clusterName: b, template: {spec: {clusterName: b}}}`, `spec.clusterName: `},
		{"changes its infrastructure", "MachinePool", `{}`, `spec: {template: {spec: {infrastructureRef: {name: b}}}}`, `spec.template.spec.infrastructureRef: `},
		{"gains a zone", "MachinePool", `{}`, `spec: {failureDomains: ["1", "2", "3"]}`, ""},
		{"loses a zone", "MachinePool", `{}`, `spec: {failureDomains: ["1"]}`, `spec.failureDomains: .*new pool`},
		{"grows", "AzureMachinePool", `{}`, `spec: {providerIDList: [a], template: {vmSize: Standard_D8s_v5}}`, ""},
		{"moves", "AzureMachinePool", `{}`, `spec: {location: northeurope}`, `spec.location: .*write westeurope`},
		{"is new, in another region", "AzureMachinePool", unbuilt, `spec: {location: northeurope}`, `spec.location: .*write westeurope`},
		{"changes its subnet", "AzureMachinePool", `{}`, `spec: {template: {subnetName: other}}`, `spec.template.subnetName: `},
		{"changes its mode", "AzureMachinePool", `{}`, `spec: {orchestrationMode: Flexible}`, `spec.orchestrationMode: `},
		{"changes its mode to end a stall", "AzureMachinePool", stall, `spec: {orchestrationMode: Flexible}`, ""},
		{"turns to Spot", "AzureMachinePool", `{}`, `spec: {template: {spotVMOptions: {}}}`, `spec.template.spotVMOptions: `},
		{"changes the kind of its image", "AzureMachinePool", `{}`, `spec: {template: {image: {id: /subscriptions/s/image}}}`, `spec.template.image: .*new pool`},
		{"is Flexible, and turns to Spot", "AzureMachinePool", `spec: {orchestrationMode: Flexible}`, `spec: {template: {spotVMOptions: {}}}`, ""},

		{"changes its cluster", "MachineDeployment", `{}`, `spec: {clusterName: b, template: {spec: {clusterName: b}}}`, `spec.clusterName: `},
		{"changes its cluster before anything is made", "MachineDeployment", unbuilt, `spec: {clusterName: b, template: {spec: {clusterName: b}}}`, ""},
		{"takes a template that is yet to come", "MachineDeployment", `{}`, `spec: {template: {spec: {failureDomain: "2", infrastructureRef: {name: b}}}}`, ""},
		{"leaves for another provider", "MachineDeployment", `{}`, `spec: {template: {spec: {infrastructureRef: {kind: AWSMachineTemplate}}}}`, `spec.template.spec.infrastructureRef: `},
		{"grows, on Spot", "AzureMachineTemplate", `{}`, `spec: {template: {spec: {vmSize: Standard_D8s_v5, spotVMOptions: {}}}}`, ""},
		{"names the subnet in use", "AzureMachineTemplate", `{}`, `spec: {template: {spec: {subnetName: demo-md}}}`, ""},
		{"names another subnet", "AzureMachineTemplate", `{}`, `spec: {template: {spec: {subnetName: other}}}`, `spec.template.spec.subnetName: .*demo-md`},

		{"moves", "ResourceGroup", `{}`, `spec: {location: northeurope}`, `spec.location: `},
		{"moves", "MySQLServer", `{}`, `spec: {resourceGroup: other}`, `spec.resourceGroup: `},
		{"changes its version", "MySQLServer", `{}`, `spec: {serverVersion: "8.4"}`, `spec.serverVersion: .*in Azure first`},
	} {
		t.Run(c.kind+" "+c.why, func(t *testing.T) {
			all := running(t)
			all.patch(t, c.kind, c.before)
			_, err := Validate(t.Context(), all.reader(t), settings, all[c.kind], patched(t, all[c.kind], c.patch))
			assertVerdict(t, c.want, err)
		})
	}
}

func TestWhatComesFromABackupGetsInWithWarnings(t *testing.T) {
	all, reader := running(t), objects{}.reader(t)
	all.patch(t, "MachinePool", `{metadata: {finalizers: [azure-operator.dev/finalizer]}, spec: {template: {spec: {version: v1.20.0}}}}`)
	all.patch(t, "AzureCluster", `{metadata: {finalizers: [azure-operator.dev/finalizer]}, spec: {azureEnvironment: Mars}, status: null}`)
	for _, kind := range []string{"MachinePool", "AzureCluster"} {
		warnings, err := Validate(t.Context(), reader, settings, nil, all[kind])
		require.NoError(t, err)
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0], "is not supported")
	}
	_, err := Validate(t.Context(), reader, settings, nil, patched(t, all["AzureCluster"], `metadata: {name: copy}`))
	assertVerdict(t, "spec.azureEnvironment: ", err)
}

func TestAFieldThatConversionDropsIsNamed(t *testing.T) {
	obj := patched(t, manifests(t)["KubeadmConfig"], `{apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, spec: {useExperimentalRetryJoin: true}}`)
	warnings, err := Validate(t.Context(), objects{}.reader(t), settings, nil, obj)
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "spec.useExperimentalRetryJoin has no effect")
}

func TestAClusterTakesPoolsAndMachineDeploymentsUpToOneLimit(t *testing.T) {
	all, kinds := manifests(t), []string{"MachinePool", "MachineDeployment"}
	var groups []client.Object
	for i := range model.MaxPools {
		other := typed[client.Object](t, all[kinds[i%2]])
		if other.SetName(fmt.Sprint("group", i)); i%3 == 0 {
			other.SetLabels(map[string]string{clusterv1.ClusterNameLabel: "demo"})
		}
		groups = append(groups, other)
	}
	room, full := objects{}.reader(t, groups[1:]...), objects{}.reader(t, groups...)
	for _, kind := range kinds {
		group := all[kind]
		_, err := Validate(t.Context(), room, settings, nil, group)
		assertVerdict(t, "", err)
		_, err = Validate(t.Context(), full, settings, nil, group)
		assertVerdict(t, "spec.clusterName: .*the limit is 100", err)
		_, err = Validate(t.Context(), full, settings, group, patched(t, group, `spec: {replicas: 3}`))
		assertVerdict(t, "", err)
		_, err = Validate(t.Context(), full, settings, nil, patched(t, group, `spec: {clusterName: b, template: {spec: {clusterName: b}}}`))
		assertVerdict(t, "", err)
	}
}

func TestAGroupsOwnBootstrapDataMustFit(t *testing.T) {
	for _, kind := range []string{"MachinePool", "MachineDeployment"} {
		group := patched(t, manifests(t)[kind], `spec: {template: {spec: {bootstrap: {configRef: null, dataSecretName: own}}}}`)
		for size, want := range map[int]string{65535: "", 65536: "spec.template.spec.bootstrap.dataSecretName: .*at most 65535"} {
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "own"}, Data: map[string][]byte{"value": make([]byte, size)}}
			_, err := Validate(t.Context(), objects{}.reader(t, secret), settings, nil, group)
			assertVerdict(t, want, err)
		}
	}
}

type unreachable struct{ client.Reader }

func (unreachable) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return errors.New("etcd is away")
}

func TestASiblingThatCannotBeReadIsNotTakenForMissing(t *testing.T) {
	cluster := running(t)["Cluster"]
	_, err := Validate(t.Context(), unreachable{}, settings, cluster, patched(t, cluster, `spec: {clusterNetwork: {serviceDomain: other}}`))
	assert.ErrorContains(t, err, "etcd is away")
}

func TestAnotherProvidersHealthCheckIsLeftAlone(t *testing.T) {
	all := manifests(t)
	all.patch(t, "Cluster", `spec: {infrastructureRef: {kind: AWSCluster}}`)
	_, err := Validate(t.Context(), all.reader(t), settings, nil, patched(t, all["MachineHealthCheck"], `spec: {remediation: {templateRef: {name: a}}}`))
	assert.NoError(t, err)
}

func TestAMachineDeploymentKeepsItsSubnet(t *testing.T) {
	all := running(t)
	other := patched(t, all["AzureMachineTemplate"], `{metadata: {name: other}, spec: {template: {spec: {subnetName: other}}}}`)
	moved := patched(t, all["MachineDeployment"], `spec: {template: {spec: {infrastructureRef: {name: other}}}}`)
	_, err := Validate(t.Context(), all.reader(t, typed[client.Object](t, other)), settings, all["MachineDeployment"], moved)
	assertVerdict(t, `spec.template.spec.infrastructureRef: .*cannot leave "demo-md"`, err)
}

func TestAMachineDeploymentsDroppedFieldsAreNamed(t *testing.T) {
	obj := patched(t, manifests(t)["MachineDeployment"], `{apiVersion: cluster.x-k8s.io/v1beta1, spec: {revisionHistoryLimit: 1, template: {spec: {
		bootstrap: {configRef: {apiGroup: null, apiVersion: bootstrap.cluster.x-k8s.io/v1beta1}},
		infrastructureRef: {apiGroup: null, apiVersion: infrastructure.cluster.x-k8s.io/v1beta1}}}}}`)
	warnings, err := Validate(t.Context(), objects{}.reader(t), settings, nil, obj)
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "spec.revisionHistoryLimit has no effect")
}
