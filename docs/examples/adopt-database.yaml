# Takes over a Flexible Server, one of its databases and one of its firewall rules, which all exist in Azure.
apiVersion: azure.microsoft.com/v1alpha1
kind: ResourceGroup
metadata:
  name: shop
spec:
  location: westeurope
---
apiVersion: azure.microsoft.com/v1alpha1
kind: MySQLServer
metadata:
  name: shop-sql
  annotations:
    azure-operator.dev/adopt: "true"
    # This also covers the server's databases.
    azure-operator.dev/deletion-policy: protect
spec:
  location: westeurope
  resourceGroup: shop
  sku:
    name: Standard_B1ms
---
apiVersion: azure.microsoft.com/v1alpha1
kind: MySQLDatabase
metadata:
  name: orders
  annotations:
    azure-operator.dev/adopt: "true"
spec:
  resourceGroup: shop
  server: shop-sql
---
apiVersion: azure.microsoft.com/v1alpha1
kind: MySQLFirewallRule
metadata:
  name: office
  annotations:
    azure-operator.dev/adopt: "true"
spec:
  resourceGroup: shop
  server: shop-sql
  startIpAddress: 203.0.113.0
  endIpAddress: 203.0.113.255
