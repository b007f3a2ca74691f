# A cluster whose master is in the middle of a migration to Flatcar when the operator is upgraded.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: migrating
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: migrating}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: migrating
spec:
  location: westeurope
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachine
metadata:
  name: migrating-master-0
  annotations:
    azure-operator.dev/kubernetes-version: v1.34.3
    azure-operator.dev/pause-after-restore: "true"
spec:
  vmSize: Standard_D2s_v5
  osDisk: {osType: Linux, diskSizeGB: 64}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: migrating-uniform
spec:
  clusterName: migrating
  replicas: 1
  template:
    spec:
      clusterName: migrating
      version: v1.34.3
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool, name: migrating-uniform}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata:
  name: migrating-uniform
spec:
  location: westeurope
  orchestrationMode: Uniform
  template:
    vmSize: Standard_D2s_v5
    osDisk: {osType: Linux, diskSizeGB: 64}
