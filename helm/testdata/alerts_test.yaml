# promtool test rules helm/testdata/alerts_test.yaml
rule_files: [../azure-operator/monitoring/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a standby is no leader
    interval: 1m
    input_series:
      - {series: 'azure_operator_leader{pod="a"}', values: 1+0x20 stale}
      - {series: 'azure_operator_leader{pod="b"}', values: 0+0x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 29m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 32m
        exp_samples: [{labels: '{alertname="AzureOperatorHasNoLeader"}', value: 1}]

  - name: masters are stuck across a failover, but not at rest, at a gate, paused or before their window
    interval: 1m
    input_series:
      - {series: azure_operator_leader, values: 1+0x240}
      - {series: 'azure_operator_masters_state_seconds{pod="a",namespace="n",cluster_name="stuck",state="DeploymentInitialized"}', values: 0+60x44 stale}
      - {series: 'azure_operator_masters_state_seconds{pod="b",namespace="n",cluster_name="stuck",state="DeploymentInitialized"}', values: _x45 2700+60x60}
      - {series: 'azure_operator_masters_state_seconds{namespace="n",cluster_name="rest",state="DeploymentCompleted"}', values: 0+60x240}
      - {series: 'azure_operator_masters_state_seconds{namespace="n",cluster_name="gate",state="WaitForBackupConfirmation"}', values: 0+60x240}
      - {series: 'azure_operator_masters_gate_waiting{namespace="n",cluster_name="gate",state="WaitForBackupConfirmation"}', values: 1+0x240}
      - {series: 'azure_operator_object_unready_seconds{namespace="n",cluster_name="gate",condition="Stalled",reason="WaitForBackupConfirmation"}', values: 0+60x240}
      - {series: 'azure_operator_masters_state_seconds{namespace="n",cluster_name="paused",state="DeploymentInitialized"}', values: 0+60x240}
      - {series: 'azure_operator_object_unready_seconds{kind="AzureMachine",namespace="n",cluster_name="paused",condition="Paused"}', values: 0+60x240}
      - {series: 'azure_operator_masters_state_seconds{namespace="n",cluster_name="window",state="MasterInstancesUpgrading"}', values: 0+60x240}
      - {series: 'azure_operator_object_unready_seconds{kind="AzureMachine",namespace="n",cluster_name="window",condition="Reconciling",reason="WaitingForWindow"}', values: 0+60x240}
      - {series: 'azure_operator_masters_state_seconds{namespace="n",cluster_name="wave",state="MasterInstancesUpgrading"}', values: 0+60x240}
      - {series: 'azure_operator_object_unready_seconds{kind="AzureMachine",namespace="n",cluster_name="wave",condition="Reconciling",reason="WaitingForWave"}', values: 0+60x240}
    promql_expr_test:
      - expr: count by (alertname, cluster_name) (ALERTS{alertstate="firing"})
        eval_time: 62m
        exp_samples:
          - {labels: '{alertname="AzureOperatorMastersStuck",cluster_name="stuck"}', value: 1}
          - {labels: '{alertname="AzureOperatorGateWaiting",cluster_name="gate"}', value: 1}
      - expr: count by (alertname, cluster_name) (ALERTS{alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{alertname="AzureOperatorGateWaiting",cluster_name="gate"}', value: 1}]

  - name: a stall that owners repeat is one alert, and an endless wait is another
    interval: 1m
    input_series:
      - {series: azure_operator_leader, values: 1+0x200}
      - {series: 'azure_operator_object_unready_seconds{kind="Cluster",namespace="n",cluster_name="a",condition="Stalled",reason="QuotaExceeded"}', values: 0+60x200}
      - {series: 'azure_operator_object_unready_seconds{kind="AzureMachine",namespace="n",cluster_name="a",condition="Stalled",reason="QuotaExceeded"}', values: 0+60x200}
      - {series: 'azure_operator_object_unready_seconds{kind="MachinePool",namespace="n",cluster_name="a",condition="Reconciling",reason="WaitingForAPI"}', values: 0+60x200}
      - {series: 'azure_operator_object_unready_seconds{kind="MachinePool",namespace="n",cluster_name="b",condition="Reconciling",reason="DrainBlocked"}', values: 0+60x200}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 14m, exp_samples: []}
      - expr: count by (alertname, cluster_name) (ALERTS{alertstate="firing"})
        eval_time: 181m
        exp_samples:
          - {labels: '{alertname="AzureOperatorStalled",cluster_name="a"}', value: 1}
          - {labels: '{alertname="AzureOperatorNotConverging",cluster_name="b"}', value: 1}

  - name: throttling alerts when it recurs, however long the pauses that Azure asks for
    interval: 1m
    input_series:
      - {series: azure_operator_leader, values: 1+0x90}
      - {series: 'azure_operator_azure_throttled_total{subscription="burst"}', values: 0+0x4 50+0x85}
      - {series: 'azure_operator_azure_throttled_total{subscription="again"}', values: 0+0x4 1+0x19 2+0x19 3+0x19}
    promql_expr_test:
      - expr: count by (alertname, subscription) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 60m
        exp_samples: [{labels: '{alertname="AzureOperatorThrottled",subscription="again"}', value: 1}]

  - name: only the global range alerts, once for both replicas
    interval: 1m
    input_series:
      - {series: 'azure_operator_ipam_used_ratio{pod="a",scope="global",parent="10.0.0.0/8"}', values: 0.85+0x20}
      - {series: 'azure_operator_ipam_used_ratio{pod="b",scope="global",parent="10.0.0.0/8"}', values: 0.85+0x20}
      - {series: 'azure_operator_ipam_used_ratio{pod="a",scope="vnet",parent="10.0.0.0/20"}', values: 1+0x20}
    alert_rule_test:
      - alertname: AzureOperatorRangesNearlyFull
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, parent: 10.0.0.0/8}
            exp_annotations:
              summary: 85% of 10.0.0.0/8 is taken
              description: New clusters will soon find no range for their VNet. Widen ipam.cidr, or lengthen ipam.vnetPrefix. For an IPv6 range, the values are ipam.ipv6CIDR and ipam.ipv6VNetPrefix.

  - name: a hibernated cluster raises no alert but for its authorities
    interval: 1m
    input_series:
      - {series: azure_operator_leader, values: 1+0x240}
      - {series: 'azure_operator_backup_failing{namespace="n",cluster_name="running",reason="BackupOverdue"}', values: 1+0x240}
      - {series: 'azure_operator_cluster_hibernation_seconds{namespace="n",cluster_name="stopped",phase="Hibernated"}', values: 0+60x240}
      - {series: 'azure_operator_backup_failing{namespace="n",cluster_name="stopped",reason="BackupFailed"}', values: 1+0x240}
      - {series: 'azure_operator_masters_image_gone{namespace="n",cluster_name="stopped"}', values: 1+0x240}
      - {series: 'azure_operator_masters_state_seconds{namespace="n",cluster_name="stopped",state="MasterInstancesUpgrading"}', values: 0+60x240}
      - {series: 'azure_operator_object_unready_seconds{namespace="n",cluster_name="stopped",condition="Stalled",reason="InvalidSpec"}', values: 0+60x240}
      - {series: 'azure_operator_authorities_expiring{namespace="n",cluster_name="stopped"}', values: 1+0x240}
    promql_expr_test:
      - expr: count by (alertname, cluster_name) (ALERTS{alertstate="firing"})
        eval_time: 4h
        exp_samples:
          - {labels: '{alertname="AzureOperatorBackupFailing",cluster_name="running"}', value: 1}
          - {labels: '{alertname="AzureOperatorAuthorityExpiring",cluster_name="stopped"}', value: 1}

  - name: a halted policy alerts once for all shards, and a short halt does not
    interval: 1m
    input_series:
      - {series: azure_operator_leader, values: 1+0x20}
      - {series: 'azure_operator_rollout_halted{pod="a",policy="fleet"}', values: 1+0x20}
      - {series: 'azure_operator_rollout_halted{pod="b",policy="fleet"}', values: 1+0x20}
      - {series: 'azure_operator_rollout_halted{pod="a",policy="brief"}', values: 1+0x5 0+0x14}
    promql_expr_test:
      - expr: count by (alertname, policy) (ALERTS{alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{alertname="AzureOperatorRolloutHalted",policy="fleet"}', value: 1}]
