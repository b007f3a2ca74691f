# The mutating webhooks. The chart and the sandbox both install these, and fill in all of clientConfig but its path.
- name: default-topology.azure-operator.dev
  clientConfig: {service: {path: /default-topology}}
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  timeoutSeconds: 10
  matchConditions:
    - name: changes-a-topology
      expression: >-
        object.?spec.?topology.hasValue() && (request.operation == 'CREATE' || object.?spec.?topology != oldObject.?spec.?topology)
  rules:
    - apiGroups: [cluster.x-k8s.io]
      apiVersions: [v1beta2]
      resources: [clusters]
      operations: [CREATE, UPDATE]

# For the files that `clusterctl move` writes. Their owners have the UIDs of another management cluster.
- name: drop-stale-owners.azure-operator.dev
  clientConfig: {service: {path: /drop-stale-owners}}
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 5
  matchConditions:
    - name: owned-by-cluster-api
      expression: >-
        has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(r, r.apiVersion.contains('cluster.x-k8s.io/'))
    - name: not-made-by-the-operator
      expression: >-
        !(has(object.metadata.labels) && 'azure-operator.dev/kind' in object.metadata.labels)
  rules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [configmaps, secrets]
      operations: [CREATE]
    - apiGroups: [cluster.x-k8s.io, addons.cluster.x-k8s.io, bootstrap.cluster.x-k8s.io, controlplane.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io]
      apiVersions: ["*"]
      resources: ["*"]
      operations: [CREATE]
