# A cluster that has nothing to do when the operator is upgraded.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: idle
  annotations:
    azure-operator.dev/install-cloud-provider: "true"
    azure-operator.dev/install-pod-network: "true"
spec:
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: idle-control-plane}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: idle}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: idle
spec:
  location: westeurope
  additionalTags: {team: shop}
  networkSpec:
    vnet: {name: shared, resourceGroup: network}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: idle-control-plane
spec:
  version: v1.34.3
  replicas: 3
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: idle-control-plane}
  kubeadmConfigSpec:
    clusterConfiguration:
      controllerManager:
        extraArgs: [{name: cloud-provider, value: external}]
    files:
    - path: /etc/kubernetes/azure.json
      contentFrom:
        secret: {name: idle-control-plane-azure-json, key: control-plane-azure.json}
    initConfiguration:
      nodeRegistration:
        name: '{{ ds.meta_data["local_hostname"] }}'
        kubeletExtraArgs: [{name: cloud-provider, value: external}]
    joinConfiguration:
      nodeRegistration:
        name: '{{ ds.meta_data["local_hostname"] }}'
        kubeletExtraArgs: [{name: cloud-provider, value: external}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: idle-control-plane
spec:
  template:
    spec:
      vmSize: Standard_D2s_v5
      osDisk: {osType: Linux, diskSizeGB: 128}
      dataDisks: [{nameSuffix: etcddisk, diskSizeGB: 256, lun: 0}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: idle-uniform
spec:
  clusterName: idle
  replicas: 2
  template:
    spec:
      clusterName: idle
      version: v1.34.3
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: idle-uniform}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool, name: idle-uniform}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata:
  name: idle-uniform
spec:
  location: westeurope
  orchestrationMode: Uniform
  template:
    vmSize: Standard_D2s_v5
    osDisk: {osType: Linux, diskSizeGB: 64}
    dataDisks: [{nameSuffix: data, diskSizeGB: 32, lun: 0}]
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: idle-uniform
spec:
  files:
  - path: /etc/kubernetes/azure.json
    contentFrom:
      secret: {name: idle-uniform-azure-json, key: worker-node-azure.json}
  - {path: /etc/motd, content: Welcome}
  preKubeadmCommands: [swapoff -a]
  joinConfiguration:
    nodeRegistration:
      name: '{{ ds.meta_data["local_hostname"] }}'
      kubeletExtraArgs: [{name: cloud-provider, value: external}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: idle-flexible
spec:
  clusterName: idle
  replicas: 2
  failureDomains: ["1", "2"]
  template:
    spec:
      clusterName: idle
      version: v1.34.3
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool, name: idle-flexible}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata:
  name: idle-flexible
spec:
  location: westeurope
  orchestrationMode: Flexible
  additionalTags: {purpose: batch}
  template:
    vmSize: Standard_D2s_v5
    osDisk: {osType: Linux, diskSizeGB: 64}
    acceleratedNetworking: true
    dataDisks: [{nameSuffix: data, diskSizeGB: 32, lun: 0}]
