# A Kustomization that is Ready only once its clusters run what its manifests ask for.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: clusters
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./clusters
  prune: true
  interval: 10m
  wait: true
  timeout: 2h
  # The reason of the condition Observed says which generation the status describes.
  healthCheckExprs:
    - &ready
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      inProgress: >-
        !status.conditions.exists(c, c.type == 'Observed' && c.reason == 'Generation' + string(metadata.generation))
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - {<<: *ready, kind: MachineDeployment}
    - {<<: *ready, kind: MachinePool}
    - {<<: *ready, apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane}
    - {<<: *ready, apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster}
    - {<<: *ready, apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterIdentity}
    - {<<: *ready, apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachinePool}
    - {<<: *ready, apiVersion: azure.microsoft.com/v1alpha1, kind: ResourceGroup}
    - {<<: *ready, apiVersion: azure.microsoft.com/v1alpha1, kind: MySQLServer}
    - {<<: *ready, apiVersion: azure.microsoft.com/v1alpha1, kind: MySQLDatabase}
    - {<<: *ready, apiVersion: azure.microsoft.com/v1alpha1, kind: MySQLFirewallRule}
    - {<<: *ready, apiVersion: azure-operator.dev/v1alpha1, kind: EtcdBackup}
    # The masters' version and number are annotations, which raise no generation.
    - <<: *ready
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: AzureMachine
      current: >-
        status.conditions.exists(c, c.type == 'Ready' && c.status == 'True') &&
        'azure-operator.dev/running-version' in metadata.annotations &&
        metadata.annotations['azure-operator.dev/running-version'] ==
          'v' + metadata.annotations['azure-operator.dev/kubernetes-version'].lowerAscii().trim().replace('v', '') &&
        status.conditions.filter(c, c.type.matches('^Master[0-9]Ready$') && c.status == 'True').size() ==
          int(metadata.annotations[?'azure-operator.dev/replicas'].orValue('1').trim())
