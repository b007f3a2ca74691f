# The validating webhooks, without their clientConfig. The chart and the sandbox both install these.
- name: validate.azure-operator.dev
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  timeoutSeconds: 10
  # The API server decides this by itself, so a finalizer comes off even while no replica answers.
  matchConditions:
    - name: changes-what-is-asked-for
      expression: >-
        request.operation == 'CREATE' || !has(oldObject.metadata.deletionTimestamp) && (
        object.?spec != oldObject.?spec || object.metadata.?annotations != oldObject.metadata.?annotations)
  rules:
    - apiGroups: [cluster.x-k8s.io]
      apiVersions: [v1beta1, v1beta2]
      resources: [clusterclasses, clusters, machinedeployments, machinedeployments/scale, machinehealthchecks, machinepools, machinepools/scale]
      operations: [CREATE, UPDATE]
    - apiGroups: [controlplane.cluster.x-k8s.io]
      apiVersions: [v1beta1, v1beta2]
      resources: [kubeadmcontrolplanes, kubeadmcontrolplanes/scale, kubeadmcontrolplanetemplates]
      operations: [CREATE, UPDATE]
    - apiGroups: [bootstrap.cluster.x-k8s.io]
      apiVersions: [v1beta1, v1beta2]
      resources: [kubeadmconfigs, kubeadmconfigtemplates]
      operations: [CREATE, UPDATE]
    - apiGroups: [addons.cluster.x-k8s.io]
      apiVersions: [v1beta1, v1beta2]
      resources: [clusterresourcesets]
      operations: [CREATE, UPDATE]
    - apiGroups: [infrastructure.cluster.x-k8s.io]
      apiVersions: [v1beta1]
      resources: [azureclusters, azureclusteridentities, azureclustertemplates, azuremachines, azuremachinepools, azuremachinepooltemplates, azuremachinetemplates]
      operations: [CREATE, UPDATE]
    - apiGroups: [azure.microsoft.com]
      apiVersions: [v1alpha1]
      resources: [resourcegroups, mysqlservers, mysqldatabases, mysqlfirewallrules]
      operations: [CREATE, UPDATE]
    - apiGroups: [azure-operator.dev]
      apiVersions: [v1alpha1]
      resources: [etcdbackups, rolloutpolicies]
      operations: [CREATE, UPDATE]

# While no replica answers, a deletion goes through, and the operator then holds it.
- name: protect.azure-operator.dev
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 10
  rules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [namespaces]
      operations: [DELETE]
    - apiGroups: [cluster.x-k8s.io]
      apiVersions: [v1beta2]
      resources: [clusterclasses, clusters, machinedeployments, machinehealthchecks, machinepools]
      operations: [DELETE]
    - apiGroups: [bootstrap.cluster.x-k8s.io]
      apiVersions: [v1beta2]
      resources: [kubeadmconfigs, kubeadmconfigtemplates]
      operations: [DELETE]
    - apiGroups: [controlplane.cluster.x-k8s.io]
      apiVersions: [v1beta2]
      resources: [kubeadmcontrolplanes]
      operations: [DELETE]
    - apiGroups: [infrastructure.cluster.x-k8s.io]
      apiVersions: [v1beta1]
      resources: [azureclusters, azureclusteridentities, azuremachines, azuremachinepools, azuremachinetemplates]
      operations: [DELETE]
    - apiGroups: [azure.microsoft.com]
      apiVersions: [v1alpha1]
      resources: [resourcegroups, mysqlservers, mysqldatabases, mysqlfirewallrules]
      operations: [DELETE]

# Any Secret may hold a protected cluster's credentials or files. The API server leaves out the Secrets that cannot,
# and the deletions by Kubernetes' own controllers, so that no namespace's deletion waits for this webhook.
- name: protect-secrets.azure-operator.dev
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 5
  objectSelector:
    matchExpressions:
      - {key: app.kubernetes.io/managed-by, operator: NotIn, values: [azure-operator]}
  matchConditions:
    - name: may-be-referred-to
      expression: oldObject.type in ['Opaque', 'kubernetes.io/tls', 'cluster.x-k8s.io/secret']
    - name: not-by-kubernetes
      expression: >-
        request.userInfo.username != 'system:kube-controller-manager' &&
        !request.userInfo.username.startsWith('system:serviceaccount:kube-system:')
  rules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [secrets]
      operations: [DELETE]
