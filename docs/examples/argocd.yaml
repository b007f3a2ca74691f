# Health checks to merge into Argo CD's ConfigMap. The script needs none of Lua's optional libraries.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
data:
  resource.customizations.health.cluster.x-k8s.io_Cluster: &health |
    local status, annotations = obj.status or {}, obj.metadata.annotations or {}
    local function progressing(message) return {status = "Progressing", message = message} end
    local function condition(name)
      for _, c in ipairs(status.conditions or {}) do
        if c.type == name then return c end
      end
      return {}
    end
    local function holds(name) return condition(name).status == "True" end

    if holds("Paused") then return {status = "Suspended", message = "paused"} end
    if condition("Observed").reason ~= "Generation" .. obj.metadata.generation then
      return progressing("waiting for the operator to observe the spec")
    end
    if holds("Stalled") then return {status = "Degraded", message = condition("Stalled").message} end
    if not holds("Ready") then return progressing(condition("Ready").message or "waiting for the operator") end

    -- The masters' version and number are annotations, which raise no generation.
    if obj.kind == "AzureMachine" then
      local wanted = annotations["azure-operator.dev/kubernetes-version"] or ""
      local running = annotations["azure-operator.dev/running-version"]
      if running ~= wanted and running ~= "v" .. wanted then
        return progressing("waiting for the masters to run " .. wanted)
      end
      local ready = 0
      for i = 0, 2 do
        if holds("Master" .. i .. "Ready") then ready = ready + 1 end
      end
      if ready ~= tonumber(annotations["azure-operator.dev/replicas"] or "1") then
        return progressing("waiting for the wanted number of masters")
      end
    end
    return {status = "Healthy", message = "everything is as specified"}
  resource.customizations.health.cluster.x-k8s.io_MachineDeployment: *health
  resource.customizations.health.cluster.x-k8s.io_MachinePool: *health
  resource.customizations.health.controlplane.cluster.x-k8s.io_KubeadmControlPlane: *health
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureCluster: *health
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureClusterIdentity: *health
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureMachine: *health
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureMachinePool: *health
  resource.customizations.health.azure.microsoft.com_ResourceGroup: *health
  resource.customizations.health.azure.microsoft.com_MySQLServer: *health
  resource.customizations.health.azure.microsoft.com_MySQLDatabase: *health
  resource.customizations.health.azure.microsoft.com_MySQLFirewallRule: *health
  resource.customizations.health.azure-operator.dev_EtcdBackup: *health
