# A cluster of one master and two workers, made of the same kinds as the default template of
# Cluster API Provider Azure. To try it in the sandbox, or with an installed operator:
#
#   kubectl apply -f machinedeployment.yaml
#   azure-operator wait demo
#   kubectl get machines
#
# The Cluster ties the other objects together. Deleting it deletes the cluster, with its data.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: demo
  annotations:
    # Nodes become Ready only with a cloud provider and a pod network. Remove these lines to install your own.
    azure-operator.dev/install-cloud-provider: "true"
    azure-operator.dev/install-pod-network: "true"
spec:
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AzureCluster
    name: demo
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: demo-control-plane
---
# The resource group, the network and the API's load balancer. The operator allocates the address ranges.
# Without subscriptionID and identityRef, it uses its own subscription and credentials.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1 # The Azure kinds have no v1beta2.
kind: AzureCluster
metadata:
  name: demo
spec:
  location: westeurope
---
# The masters.
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: demo-control-plane
spec:
  # 1, 3 or 5. Use at least 3 in production: a single master's API is down whenever its VM is.
  replicas: 1
  # To upgrade, raise this by one minor version at most, and then the MachineDeployment's.
  version: v1.36.3
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureMachineTemplate
        name: demo-control-plane
---
# The masters' VMs. The operator adds a disk for etcd to each, which it keeps when it replaces the VM.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: demo-control-plane
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      osDisk:
        osType: Linux
        diskSizeGB: 64
---
# A group of workers. Each gets a Machine: `kubectl delete machine NAME` drains that worker and replaces it.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: demo-workers
spec:
  clusterName: demo
  replicas: 2
  # The operator gives these labels to the group's Machines.
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: demo
      cluster.x-k8s.io/deployment-name: demo-workers
  template:
    spec:
      clusterName: demo
      # Workers wait for the masters to reach this version.
      version: v1.36.3
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureMachineTemplate
        name: demo-workers
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: demo-workers
---
# The workers' VMs. Changing the size replaces the workers one at a time, each after its successor is Ready.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: demo-workers
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      osDisk:
        osType: Linux
        diskSizeGB: 64
---
# How the workers boot: kubelet arguments, files and commands. A change here also replaces them.
# The operator adds what every worker needs to join, so this holds only your own settings.
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: demo-workers
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
            - name: node-labels
              value: example.com/tier=general
