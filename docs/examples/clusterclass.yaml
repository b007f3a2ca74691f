# A class, and a cluster of that class with one master and two groups of workers. To try it in the
# sandbox, or with an installed operator:
#
#   kubectl apply -f clusterclass.yaml
#   azure-operator wait demo
#
# A change to the class or to one of its templates reaches every Cluster of the class.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: standard
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, name: standard}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: standard}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: standard-master}
  workers:
    machineDeployments:
      - class: general
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: standard-worker}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: standard-worker}
        healthCheck:
          checks:
            unhealthyNodeConditions:
              - {type: Ready, status: Unknown, timeoutSeconds: 300}
    machinePools:
      - class: batch
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: standard-worker}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachinePoolTemplate, name: standard-batch}
  # What a Cluster may choose.
  variables:
    - name: workerSize
      required: false
      schema:
        openAPIV3Schema:
          type: string
          enum: [Standard_D2s_v5, Standard_D4s_v5, Standard_D8s_v5]
          default: Standard_D2s_v5
  # How its choice changes the templates.
  patches:
    - name: workerSize
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureMachineTemplate
            matchResources:
              machineDeploymentClass:
                names: [general]
          jsonPatches:
            - op: replace
              path: /spec/template/spec/vmSize
              valueFrom:
                variable: workerSize
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterTemplate
metadata:
  name: standard
spec:
  template:
    spec:
      location: westeurope
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: standard
spec:
  template:
    spec:
      rollout:
        strategy:
          type: RollingUpdate
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: standard-master
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      osDisk: {osType: Linux, diskSizeGB: 64}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: standard-worker
spec:
  template:
    spec:
      # The patch replaces this.
      vmSize: Standard_D2s_v5
      osDisk: {osType: Linux, diskSizeGB: 64}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePoolTemplate
metadata:
  name: standard-batch
spec:
  template:
    spec:
      location: westeurope
      template:
        vmSize: Standard_D2s_v5
        osDisk: {osType: Linux, diskSizeGB: 64}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: standard-worker
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
            - {name: node-labels, value: example.com/class=standard}
---
# Deleting the Cluster deletes the cluster, with its data, and leaves the class.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: demo
  annotations:
    # Nodes become Ready only with a cloud provider and a pod network. Remove these lines to install your own.
    azure-operator.dev/install-cloud-provider: "true"
    azure-operator.dev/install-pod-network: "true"
spec:
  topology:
    classRef:
      name: standard
    # To upgrade the masters and then the workers, raise this.
    version: v1.36.3
    controlPlane:
      replicas: 1
    workers:
      machineDeployments:
        - {name: workers, class: general, replicas: 1}
      machinePools:
        - {name: batch, class: batch, replicas: 1}
