# What `azure-operator plan` reads in the management cluster, without any Secret. Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: azure-operator-plan
rules:
  - apiGroups:
      - cluster.x-k8s.io
      - addons.cluster.x-k8s.io
      - bootstrap.cluster.x-k8s.io
      - controlplane.cluster.x-k8s.io
      - infrastructure.cluster.x-k8s.io
      - azure.microsoft.com
      - azure-operator.dev
    resources: ["*"]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [namespaces, configmaps]
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
