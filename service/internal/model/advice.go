package model

import (
	"regexp"
	"slices"
	"strings"
)

// alternative says what to write in place of unsupported fields.
type alternative struct {
	// fields matches "Kind:path", for a path under spec without its indices.
	fields *regexp.Regexp
	advice string
}

// instead returns the alternative to the fields, and all below them, whose "Kind:path" ends in pattern.
func instead(pattern, advice string) alternative {
	return alternative{regexp.MustCompile(`(^|[:.])(` + pattern + `)($|[.\[])`), advice}
}

// alternatives covers what upstream's templates and manual have people set. The first match wins.
var alternatives = []alternative{
	instead(`ClusterClass:patches\[]\.external`, "runtime extensions are not called; write the patch in definitions beside it"),
	instead(`ClusterClass:upgrade`, "runtime extensions are not called; list the versions that an upgrade may pass through in spec.kubernetesVersions"),
	instead(`azureBastion\.subnet\.\w+`, "the Bastion's subnet has only name, role and cidrBlocks; for more, create it in Azure first, and the operator uses it"),
	instead(`(vnet|subnets\[]|(apiServer|nodeOutbound|controlPlaneOutbound)LB)\.id`, "write the resource's name in the field name beside it"),
	instead(`apiServerLB\.frontendIPsCount`, "the API has one address; for more outbound ones, write spec.networkSpec.nodeOutboundLB.frontendIPsCount"),
	instead(`securityGroup\.tags`, "write the tags in spec.additionalTags"),
	instead(`ipTags`, "create the public IP in Azure, and write its name in the field name beside it"),
	instead(`cloudProviderConfigOverrides`, "put your settings into the Secret <template>-azure-json, which the operator then leaves alone"),

	instead(`AzureMachine:failureDomain`, "write the masters' zones in the AzureCluster's spec.failureDomains"),
	instead(`AzureMachine:spotVMOptions`, "masters are regular VMs; write it in the template of a MachineDeployment or an AzureMachinePool"),
	instead(`diagnostics\.boot\.userManaged`, "write diagnostics.boot.storageAccountType: Managed"),
	instead(`allocatePublicIP`, "expose workloads with a Service of type LoadBalancer"),

	instead(`MachinePool:template\.spec\.failureDomain`, "write the zone in the list spec.failureDomains"),
	instead(`nodeVolumeDetachTimeoutSeconds|nodeDeletionTimeoutSeconds`, "limit the wait for a machine's deletion with nodeDrainTimeoutSeconds beside it"),
	instead(`machineNaming`, "machines are named after their cluster or group; choose metadata.name accordingly"),
	instead(`rollout\.before`, "write rollout.after to have the masters replaced at a time that you choose"),
	instead(`remediation`, "the operator replaces unhealthy machines itself; limit that with a MachineHealthCheck's spec.remediation.triggerIf"),
	instead(`unhealthyMachineConditions`, "write checks.unhealthyNodeConditions"),

	instead(`KubeadmConfig(Template)?:(template\.spec\.)?clusterConfiguration`, "write it in the KubeadmControlPlane's spec.kubeadmConfigSpec"),
	instead(`KubeadmConfig(Template)?:(template\.spec\.)?initConfiguration`, "workers only join; write joinConfiguration"),
	instead(`clusterConfiguration\.controlPlaneEndpoint`, "the endpoint is the load balancer's; write further names in clusterConfiguration.apiServer.certSANs"),
	instead(`etcd\.external`, "etcd runs on the masters; write its settings in etcd.local"),
	instead(`joinConfiguration\.discovery|bootstrapTokens`, "the operator creates and renews the token, so leave this out"),

	instead(`AzureClusterIdentity:(certPath|userAssignedIdentityCredentialsPath)`, "put the credential into a Secret's key clientSecret, and write that Secret's name in spec.clientSecret.name"),
	instead(`AzureClusterIdentity:resourceID`, "write the identity's client ID in spec.clientID"),
}

// unsupported returns the refusal of a field, given by its path under spec without indices.
func unsupported(kind, pattern string) string {
	const refusal = "this field is not supported: "
	if advice, ok := alternativeTo(kind, pattern); ok {
		return refusal + advice
	}
	parent, fields := supportedNear(SupportedFields[kind], pattern)
	return refusal + "leave it out; of " + strings.TrimSuffix("spec."+parent, ".") + " you can write " + strings.Join(fields, ", ")
}

func alternativeTo(kind, pattern string) (advice string, ok bool) {
	for _, a := range alternatives {
		if a.fields.MatchString(kind + ":" + pattern) {
			return a.advice, true
		}
	}
	return "", false
}

// supportedNear returns the innermost parent of a field that has supported fields, and their names.
func supportedNear(supported []string, pattern string) (parent string, fields []string) {
	for parent = pattern; parent != "" && len(fields) == 0; {
		parent = parent[:strings.LastIndex(strings.TrimSuffix(parent, "."), ".")+1]
		for _, path := range supported {
			if below, ok := strings.CutPrefix(path, parent); ok {
				name, _, _ := strings.Cut(below, ".")
				fields = append(fields, strings.TrimSuffix(name, "[]"))
			}
		}
	}
	return parent, slices.Compact(slices.Sorted(slices.Values(fields)))
}
