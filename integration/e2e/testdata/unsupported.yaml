apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: gated
spec:
  infrastructureRef:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureCluster
    name: gated
  availabilityGates:
    - conditionType: Monitored
