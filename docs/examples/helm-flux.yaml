# Installs Azure's cloud provider in the cluster demo. Flux runs in the management cluster.
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: cloud-provider-azure
  namespace: shop
spec:
  url: https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: demo-cloud-provider
  namespace: shop # The Cluster's, since the kubeconfig must be beside it.
spec:
  interval: 10m
  kubeConfig:
    secretRef: {name: demo-kubeconfig, key: value}
  chart:
    spec:
      chart: cloud-provider-azure
      sourceRef: {kind: HelmRepository, name: cloud-provider-azure}
  releaseName: cloud-provider-azure
  targetNamespace: kube-system
  storageNamespace: kube-system
  install:
    createNamespace: true
    # A new cluster's API may not answer yet, and its nodes are not Ready without this chart.
    disableWait: true
    remediation: {retries: -1}
  values:
    infra: {clusterName: demo}
    cloudControllerManager: {clusterCIDR: 192.168.0.0/16}
