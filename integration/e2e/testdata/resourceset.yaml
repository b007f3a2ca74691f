apiVersion: addons.cluster.x-k8s.io/v1beta1
kind: ClusterResourceSet
metadata:
  name: settings
spec:
  clusterSelector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: demo
  resources:
    - {kind: ConfigMap, name: settings}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  settings.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {namespace: default, name: from-a-set}
