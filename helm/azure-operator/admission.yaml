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
      resources: [clusters, machinedeployments, machinedeployments/scale, machinehealthchecks, machinepools, machinepools/scale]
      operations: [CREATE, UPDATE]
    - apiGroups: [controlplane.cluster.x-k8s.io]
      apiVersions: [v1beta1, v1beta2]
      resources: [kubeadmcontrolplanes, kubeadmcontrolplanes/scale]
      operations: [CREATE, UPDATE]
    - apiGroups: [bootstrap.cluster.x-k8s.io]
      apiVersions: [v1beta1, v1beta2]
      resources: [kubeadmconfigs, kubeadmconfigtemplates]
      operations: [CREATE, UPDATE]
    - apiGroups: [infrastructure.cluster.x-k8s.io]
      apiVersions: [v1beta1]
      resources: [azureclusters, azureclusteridentities, azuremachines, azuremachinepools, azuremachinetemplates]
      operations: [CREATE, UPDATE]
    - apiGroups: [azure.microsoft.com]
      apiVersions: [v1alpha1]
      resources: [resourcegroups, mysqlservers, mysqlfirewallrules]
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
      resources: [clusters, machinedeployments, machinepools]
      operations: [DELETE]
    - apiGroups: [controlplane.cluster.x-k8s.io]
      apiVersions: [v1beta2]
      resources: [kubeadmcontrolplanes]
      operations: [DELETE]
    - apiGroups: [infrastructure.cluster.x-k8s.io]
      apiVersions: [v1beta1]
      resources: [azureclusters, azuremachines, azuremachinepools]
      operations: [DELETE]
    - apiGroups: [azure.microsoft.com]
      apiVersions: [v1alpha1]
      resources: [resourcegroups, mysqlservers, mysqlfirewallrules]
      operations: [DELETE]
