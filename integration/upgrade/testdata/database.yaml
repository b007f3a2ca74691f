# A MySQL server that admits a fixed range and two of the clusters.
apiVersion: azure.microsoft.com/v1alpha1
kind: ResourceGroup
metadata:
  name: data
spec:
  location: westeurope
---
apiVersion: azure.microsoft.com/v1alpha1
kind: MySQLServer
metadata:
  name: shop-db
spec:
  location: westeurope
  resourceGroup: data
  serverVersion: "8.0"
  sku: {name: Standard_B1ms}
---
apiVersion: azure.microsoft.com/v1alpha1
kind: MySQLFirewallRule
metadata:
  name: office
spec:
  resourceGroup: data
  server: shop-db
  startIpAddress: 203.0.113.0
  endIpAddress: 203.0.113.255
---
apiVersion: azure.microsoft.com/v1alpha1
kind: MySQLFirewallRule
metadata:
  name: idle
spec:
  resourceGroup: data
  server: shop-db
  clusterName: idle
---
apiVersion: azure.microsoft.com/v1alpha1
kind: MySQLFirewallRule
metadata:
  name: migrating
spec:
  resourceGroup: data
  server: shop-db
  clusterName: migrating
