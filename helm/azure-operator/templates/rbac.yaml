apiVersion: v1
kind: ServiceAccount
{{ include "azure-operator.metadata" (dict "root" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: azure-operator
  labels:
    {{- include "azure-operator.labels" . | nindent 4 }}
rules:
  # It creates an object to replace one that was restored with stale owner references, a KubeadmControlPlane's AzureMachine,
  # a Machine for each VM, a MachineSet for each revision of a MachineDeployment, EtcdBackups, and the objects of a Cluster's topology.
  {{- range $group, $resources := dict
    "cluster.x-k8s.io" (list "clusters" "machinedeployments" "machinehealthchecks" "machinepools" "machines" "machinesets")
    "controlplane.cluster.x-k8s.io" (list "kubeadmcontrolplanes")
    "infrastructure.cluster.x-k8s.io" (list "azureclusters" "azureclusteridentities" "azuremachines" "azuremachinepools" "azuremachinetemplates")
    "addons.cluster.x-k8s.io" (list "clusterresourcesets")
    "azure.microsoft.com" (list "resourcegroups" "mysqlservers" "mysqldatabases" "mysqlfirewallrules")
    "azure-operator.dev" (list "etcdbackups")
  }}
  - apiGroups: [{{ $group }}]
    resources: [{{ join ", " $resources }}]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [{{ $group }}]
    resources: [{{ join "/status, " $resources }}/status]
    verbs: [patch]
  {{- end }}
  - apiGroups: [bootstrap.cluster.x-k8s.io]
    resources: [kubeadmconfigs, kubeadmconfigtemplates]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [addons.cluster.x-k8s.io]
    resources: [clusterresourcesetbindings]
    verbs: [get, list, watch, create, patch, delete]
  # A class and its templates are only read, and the class gets a status.
  {{- range $group, $resources := dict
    "cluster.x-k8s.io" "clusterclasses"
    "controlplane.cluster.x-k8s.io" "kubeadmcontrolplanetemplates"
    "infrastructure.cluster.x-k8s.io" "azureclustertemplates, azuremachinepooltemplates"
  }}
  - apiGroups: [{{ $group }}]
    resources: [{{ $resources }}]
    verbs: [get, list, watch]
  {{- end }}
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusterclasses/status]
    verbs: [patch]
  - apiGroups: [azure-operator.dev]
    resources: [rolloutpolicies]
    verbs: [get, list, watch]
  - apiGroups: [azure-operator.dev]
    resources: [rolloutpolicies/status]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]

  - apiGroups: [azure-operator.dev]
    resources: [addressranges]
    verbs: [get, list, watch, create, patch, delete]
  # Clusters' authorities and kubeconfigs, databases' passwords, and identities' credentials, in any namespace.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, patch, delete]
  # What ClusterResourceSets apply.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]

  # The daemon writes its webhooks' authority into these, and sees that no other controller owns the CRDs.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [azure-operator]
    verbs: [get, list, watch, patch]
  {{- $all := list }}
  {{- $converted := list }}
  {{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
  {{- $crd := $.Files.Get $path | fromYaml }}
  {{- $all = append $all $crd.metadata.name }}
  {{- if include "azure-operator.converted" $crd }}{{ $converted = append $converted $crd.metadata.name }}{{ end }}
  {{- end }}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: {{ toJson $all }}
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: {{ toJson $converted }}
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "azure-operator.metadata" (dict "root" .) }}
rules:
  # Kubernetes cannot limit a creation to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames:
      {{- $lease := print "azure-operator-" (include "azure-operator.watched" .) | trimSuffix "-" }}
      {{- range .Values.shards | default (list "") }}
      - {{ print $lease "." . | trimSuffix "." | toJson }}
      {{- end }}
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [azure-operator-certificate]
    verbs: [update]
{{- range $kind := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: azure-operator
  {{- if eq $kind "Role" }}
  namespace: {{ quote $.Release.Namespace }}
  {{- end }}
  labels:
    {{- include "azure-operator.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: azure-operator
subjects:
  - kind: ServiceAccount
    name: azure-operator
    namespace: {{ quote $.Release.Namespace }}
{{- end }}
