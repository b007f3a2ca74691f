package model_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// deploymentEdit holds YAML to lay over a MachineDeployment's metadata, its spec, its spec.template.spec, and its AzureMachineTemplate's spec.template.
type deploymentEdit struct{ metadata, spec, machine, template string }

func (e deploymentEdit) read(t *testing.T) (model.NodeGroup, error) {
	t.Helper()
	md := overlay(t, &clusterv1.MachineDeployment{}, `
metadata: {namespace: default, name: workers}
spec:
  clusterName: demo
  template:
    spec:
      clusterName: demo
      version: v1.34.3
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: workers}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: small}`)
	template := overlay(t, &infrav1.AzureMachineTemplate{}, `{metadata: {name: small}, spec: {template: {spec: {vmSize: Standard_D2s_v5, osDisk: {osType: Linux}}}}}`)
	overlay(t, &md.ObjectMeta, e.metadata)
	overlay(t, &md.Spec, e.spec)
	overlay(t, &md.Spec.Template.Spec, e.machine)
	overlay(t, &template.Spec.Template, e.template)
	return model.NewMachineDeployment(example(t).mustRead(t).cluster, md, template)
}

func (e deploymentEdit) mustRead(t *testing.T) model.NodeGroup {
	t.Helper()
	group, err := e.read(t)
	require.NoError(t, err)
	return group
}

func refusedFields(t *testing.T, err error) (fields []string) {
	t.Helper()
	invalid, ok := errors.AsType[*model.InvalidError](err)
	require.True(t, ok, "the error is %v", err)
	for _, problem := range invalid.Problems {
		fields = append(fields, problem.Field)
	}
	return fields
}

func TestTheDefaultsOfAMachineDeployment(t *testing.T) {
	group := deploymentEdit{}.mustRead(t)
	assert.Equal(t, model.Machine{Version: model.Version{Minor: 34, Patch: 3}, Size: "Standard_D2s_v5"}.Hash(), group.Hash(), "no default is in the hash")
	assert.Equal(t, model.Strategy{Surge: 1, DeletePolicy: model.AnyFirst}, group.Strategy)
	assert.Equal(t, 1, group.Replicas)
	assert.Zero(t, group.DrainTimeout)
	assert.Empty(t, group.Zones)
	assert.True(t, group.Flexible)
	assert.True(t, group.Repair.Enabled)
	assert.True(t, group.OwnSubnet)
}

func TestTheStrategyOfAMachineDeployment(t *testing.T) {
	for spec, want := range map[string]model.Strategy{
		`{replicas: 10, rollout: {strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}}}`: {Surge: 3, Unavailable: 2, DeletePolicy: model.AnyFirst},

		`rollout: {strategy: {type: OnDelete}}`:    {Surge: 1, DeletePolicy: model.AnyFirst, OnDelete: true},
		`rollout: {after: "2030-01-01T00:00:00Z"}`: {Surge: 1, DeletePolicy: model.AnyFirst, After: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)},
		`paused: true`:              {Surge: 1, DeletePolicy: model.AnyFirst, Paused: true},
		`deletion: {order: Newest}`: {Surge: 1, DeletePolicy: model.NewestFirst},
	} {
		assert.Equal(t, want, deploymentEdit{spec: spec}.mustRead(t).Strategy, spec)
	}
}

func TestTheFailureDomainOfAMachineDeploymentOutranksItsTemplates(t *testing.T) {
	edit := deploymentEdit{template: `spec: {failureDomain: "1"}`}
	assert.Equal(t, []string{"1"}, edit.mustRead(t).Zones)
	edit.machine = `failureDomain: "2"`
	assert.Equal(t, []string{"2"}, edit.mustRead(t).Zones)
}

func TestTheMetadataOfAMachineDeploymentOutranksItsTemplates(t *testing.T) {
	group := deploymentEdit{
		metadata: `labels: {own: x}`,
		spec:     `{selector: {matchLabels: {team: blue}}, template: {metadata: {labels: {team: blue}}}}`,
		machine:  `taints: [{key: gpu, effect: NoSchedule}]`,
		template: `metadata: {labels: {team: red, helm.sh/chart: x}, annotations: {a: b}}`,
	}.mustRead(t)
	assert.Equal(t, model.Metadata{
		Labels: map[string]string{"team": "blue", "helm.sh/chart": "x"}, Annotations: map[string]string{"a": "b"},
		Taints: []clusterv1.MachineTaint{{Key: "gpu", Effect: "NoSchedule"}},
	}, group.Metadata)
}

func TestWhichChangesOfAMachineDeploymentChangeTheHash(t *testing.T) {
	before := deploymentEdit{}.mustRead(t).Hash()
	for edit, changes := range map[deploymentEdit]bool{
		{spec: `template: {metadata: {labels: {node-role.kubernetes.io/gpu: ""}, annotations: {a: b}}}`}: false,

		{spec: `replicas: 7`}: false,
		{machine: `taints: [{key: gpu, effect: NoSchedule}]`}:             false,
		{machine: `deletion: {nodeDrainTimeoutSeconds: 60}`}:              false,
		{machine: `infrastructureRef: {name: renamed}`}:                   false,
		{template: `metadata: {labels: {a: b}, annotations: {a: b}}`}:     false,
		{template: `spec: {additionalTags: {a: b}}`}:                      false,
		{template: `spec: {vmSize: standard_d2s_v5}`}:                     false,
		{template: `spec: {identity: None, osDisk: {cachingType: None}}`}: false,

		{machine: `version: v1.34.4`}:                                                                true,
		{template: `spec: {vmSize: Standard_D4s_v5}`}:                                                true,
		{template: `spec: {osDisk: {diskSizeGB: 64}}`}:                                               true,
		{template: `spec: {dataDisks: [{nameSuffix: a, diskSizeGB: 8}]}`}:                            true,
		{template: `spec: {spotVMOptions: {}}`}:                                                      true,
		{template: `spec: {sshPublicKey: ` + sshKey + `}`}:                                           true,
		{template: `spec: {networkInterfaces: [{acceleratedNetworking: true}]}`}:                     true,
		{template: `spec: {image: {marketplace: {publisher: p, offer: o, sku: s, version: 1.2.3}}}`}: true,
	} {
		assert.Equal(t, changes, edit.mustRead(t).Hash() != before, "%+v", edit)
	}
}

func TestWhatIsWrongWithAMachineDeploymentIsNamedByItsPath(t *testing.T) {
	for _, tc := range []struct {
		field string
		edit  deploymentEdit
	}{
		{"metadata.name", deploymentEdit{metadata: `name: workers.east`}},
		{"spec.replicas", deploymentEdit{spec: `replicas: 1001`}},
		{"spec.selector", deploymentEdit{spec: `selector: {matchLabels: {team: blue}}`}},
		{"spec.remediation.maxInFlight", deploymentEdit{spec: `remediation: {maxInFlight: 1}`}},
		{"spec.machineNaming.template", deploymentEdit{spec: `machineNaming: {template: a}`}},
		{"spec.rollout.strategy.rollingUpdate", deploymentEdit{spec: `rollout: {strategy: {rollingUpdate: {maxSurge: 0}}}`}},
		{"spec.template.metadata.labels", deploymentEdit{spec: `template: {metadata: {labels: {a: b c}}}`}},
		{"spec.template.spec.clusterName", deploymentEdit{machine: `clusterName: other`}},
		{"spec.template.spec.version", deploymentEdit{machine: `version: ""`}},
		{"spec.template.spec.minReadySeconds", deploymentEdit{machine: `minReadySeconds: 5`}},
		{"spec.template.spec.readinessGates[0].conditionType", deploymentEdit{machine: `readinessGates: [{conditionType: A}]`}},
		{"spec.template.spec.bootstrap", deploymentEdit{machine: `bootstrap: {dataSecretName: own}`}},
		{"spec.template.spec.bootstrap.configRef", deploymentEdit{machine: `bootstrap: {configRef: {kind: KubeadmConfig}}`}},
		{"spec.template.spec.taints[0].key", deploymentEdit{machine: `taints: [{key: node.cluster.x-k8s.io/uninitialized}]`}},
		{"spec.template.spec.subnetName", deploymentEdit{template: `spec: {subnetName: unlisted}`}},
		{"spec.template.spec.allocatePublicIP", deploymentEdit{template: `spec: {allocatePublicIP: true}`}},
		{"spec.template.spec.osDisk.osType", deploymentEdit{template: `spec: {osDisk: {osType: Windows}}`}},
	} {
		t.Run(tc.field, func(t *testing.T) {
			_, err := tc.edit.read(t)
			assert.Equal(t, []string{tc.field}, refusedFields(t, err))
			if tc.edit.template != "" {
				assert.ErrorContains(t, err, "AzureMachineTemplate small: ")
			}
		})
	}
}

func TestTheSelectorsThatUpstreamAndTheOperatorWriteAreAccepted(t *testing.T) {
	for _, selector := range []string{`{matchLabels: null}`, `{matchLabels: {cluster.x-k8s.io/cluster-name: demo, cluster.x-k8s.io/deployment-name: workers}}`} {
		_, err := deploymentEdit{spec: "selector: " + selector}.read(t)
		assert.NoError(t, err, selector)
	}
}

func TestTheReplicasOfAMachineDeployment(t *testing.T) {
	for name, tc := range map[string]struct {
		replicas    *int32
		least, most string
		size, want  int
	}{
		"are the spec's, whatever the bounds": {replicas: new(int32(0)), least: "2", most: "5", size: 3, want: 0},
		"are 1 at first":                      {want: 1},
		"stay when the field is removed":      {size: 4, want: 4},
		"start at the autoscaler's minimum":   {least: "2", most: "5", want: 2},
		"may start at 0 with the autoscaler":  {least: "0", most: "5", want: 0},
		"stay within the bounds":              {least: "2", most: "5", size: 3, want: 3},
		"come down to the maximum":            {least: "2", most: "5", size: 9, want: 5},
	} {
		t.Run(name, func(t *testing.T) {
			md := &clusterv1.MachineDeployment{Spec: clusterv1.MachineDeploymentSpec{Replicas: tc.replicas}}
			model.Annotate(md, clusterv1.AutoscalerMinSizeAnnotation, tc.least)
			model.Annotate(md, clusterv1.AutoscalerMaxSizeAnnotation, tc.most)
			assert.EqualValues(t, tc.want, model.DeploymentReplicas(md, tc.size))
		})
	}
}

func TestAKubeadmConfigTemplateMayHaveMetadataAndNoSettingsOfTheMasters(t *testing.T) {
	check := func(template string) error {
		return model.CheckKubeadmConfigTemplateFor(overlay(t, &bootstrapv1.KubeadmConfigTemplate{}, "spec: {template: "+template+"}"), model.Version{Minor: 30})
	}
	assert.NoError(t, check(`{metadata: {labels: {team: blue}, annotations: {a: b}}, spec: {format: cloud-config, verbosity: 2}}`))
	for field, template := range map[string]string{
		"spec.template.metadata.labels":                           `{metadata: {labels: {a: b c}}}`,
		"spec.template.spec.clusterConfiguration.imageRepository": `{spec: {clusterConfiguration: {imageRepository: a}}}`,
		"spec.template.spec.files[1].path":                        `{spec: {files: [{path: /a}, {path: /a}]}}`,
		"spec.template.spec.joinConfiguration.timeouts":           `{spec: {joinConfiguration: {timeouts: {discoverySeconds: 9}}}}`,
	} {
		assert.Equal(t, []string{field}, refusedFields(t, check(template)))
	}
}
