# Installs Azure's cloud provider in each cluster that is registered with Argo CD and has the label cloud-provider=azure there.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: cloud-provider-azure
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - clusters:
        selector:
          matchLabels: {cloud-provider: azure}
  # A cluster that loses the label keeps its cloud provider.
  syncPolicy: {preserveResourcesOnDeletion: true}
  template:
    metadata:
      name: "{{.nameNormalized}}-cloud-provider"
    spec:
      project: default
      destination: {server: "{{.server}}", namespace: kube-system}
      source:
        repoURL: https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo
        chart: cloud-provider-azure
        targetRevision: "1.34.*"
        helm:
          releaseName: cloud-provider-azure
          valuesObject:
            infra: {clusterName: "{{.name}}"}
            cloudControllerManager: {clusterCIDR: 192.168.0.0/16}
      syncPolicy:
        automated: {}
        syncOptions: [CreateNamespace=true]
