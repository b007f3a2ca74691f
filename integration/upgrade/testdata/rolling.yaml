# A cluster whose pools are in the middle of a roll when the operator is upgraded.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: rolling
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: rolling}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: rolling
spec:
  location: westeurope
  networkSpec:
    vnet: {name: shared, resourceGroup: network}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachine
metadata:
  name: rolling-master-0
  annotations:
    azure-operator.dev/kubernetes-version: v1.34.3
spec:
  vmSize: Standard_D2s_v5
  osDisk: {osType: Linux, diskSizeGB: 64}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: rolling-uniform
spec:
  clusterName: rolling
  replicas: 2
  template:
    spec:
      clusterName: rolling
      version: v1.34.3
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool, name: rolling-uniform}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata:
  name: rolling-uniform
spec:
  location: westeurope
  orchestrationMode: Uniform
  template:
    vmSize: Standard_D2s_v5
    osDisk: {osType: Linux, diskSizeGB: 64}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: rolling-flexible
spec:
  clusterName: rolling
  replicas: 2
  template:
    spec:
      clusterName: rolling
      version: v1.34.3
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool, name: rolling-flexible}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata:
  name: rolling-flexible
spec:
  location: westeurope
  orchestrationMode: Flexible
  template:
    vmSize: Standard_D2s_v5
    osDisk: {osType: Linux, diskSizeGB: 64}
