# A Prometheus rule file. Each rule drops the pod's labels, so that an alert outlives a change of leader.
groups:
  - name: azure-operator
    rules:
      - alert: AzureOperatorHasNoLeader
        expr: absent(azure_operator_leader == 1)
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: No replica of azure-operator is working
          description: Clusters keep running, but nothing is created, repaired or renewed. Look at the logs of its pods.

      # A roll that waited for its window is old when it begins, hence half of the hour is in "for".
      - alert: AzureOperatorMastersStuck
        expr: |
          max by (namespace, cluster_name, state) (azure_operator_masters_state_seconds{state!="DeploymentCompleted"}) > 1800
          unless on (namespace, cluster_name) azure_operator_masters_gate_waiting
          unless on (namespace, cluster_name) azure_operator_object_unready_seconds{kind="AzureMachine", condition="Paused"}
          unless on (namespace, cluster_name) azure_operator_object_unready_seconds{kind="AzureMachine", reason=~"WaitingForWave|WaitingForWindow|MasterNotJoined|NoRoomToSurge"}
          unless on (namespace, cluster_name) azure_operator_cluster_hibernation_seconds{phase="Hibernated"}
        for: 30m
        labels:
          severity: critical
        annotations:
          summary: The masters of {{ $labels.namespace }}/{{ $labels.cluster_name }} have been in {{ $labels.state }} for an hour
          description: "`azure-operator status -n {{ $labels.namespace }} {{ $labels.cluster_name }}` says what they wait for."

      - alert: AzureOperatorGateWaiting
        expr: max by (namespace, cluster_name, state) (azure_operator_masters_gate_waiting)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The masters of {{ $labels.namespace }}/{{ $labels.cluster_name }} wait for a confirmation in {{ $labels.state }}
          description: "To go on, run `azure-operator confirm -n {{ $labels.namespace }} {{ $labels.cluster_name }}`."

      # Owners repeat their children's reason, so one cause is one alert.
      - alert: AzureOperatorStalled
        expr: |
          max by (namespace, cluster_name, reason) (
            azure_operator_object_unready_seconds{condition="Stalled", reason!~"WaitForBackupConfirmation|WaitForRestore"}
          ) > 900
          unless on (namespace, cluster_name) azure_operator_cluster_hibernation_seconds{phase="Hibernated"}
        labels:
          severity: warning
        annotations:
          summary: An object in {{ $labels.namespace }} is stalled with {{ $labels.reason }}
          description: "A person must act. `azure-operator status -n {{ $labels.namespace }}` names the object and the remedy."

      - alert: AzureOperatorNotConverging
        expr: |
          max by (namespace, cluster_name) (azure_operator_object_unready_seconds{condition="Reconciling"})
          unless on (namespace, cluster_name) azure_operator_object_unready_seconds{reason=~"WaitingForWave|WaitingForWindow"}
          unless on (namespace, cluster_name) azure_operator_object_unready_seconds{condition="Stalled"}
          unless on (namespace, cluster_name) azure_operator_cluster_hibernation_seconds{phase="Hibernated"}
        for: 3h
        labels:
          severity: warning
        annotations:
          summary: An object in {{ $labels.namespace }} has been reconciling for three hours
          description: "`azure-operator status -n {{ $labels.namespace }}` says what it waits for."

      - alert: AzureOperatorRolloutHalted
        expr: max by (policy) (azure_operator_rollout_halted) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The RolloutPolicy {{ $labels.policy }} is halted
          description: "No further cluster begins. `kubectl get rolloutpolicy {{ $labels.policy }}` names the cause and the remedy."

      - alert: AzureOperatorImageGone
        expr: |
          max by (namespace, cluster_name) (azure_operator_masters_image_gone) == 1
          unless on (namespace, cluster_name) azure_operator_cluster_hibernation_seconds{phase="Hibernated"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The image of the masters of {{ $labels.namespace }}/{{ $labels.cluster_name }} is gone
          description: No master can be repaired, or have its certificates renewed. Upgrade, or name another image.

      - alert: AzureOperatorBackupFailing
        expr: |
          max by (namespace, cluster_name, reason) (azure_operator_backup_failing)
          unless on (namespace, cluster_name) azure_operator_cluster_hibernation_seconds{phase="Hibernated"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The latest backup of {{ $labels.namespace }}/{{ $labels.cluster_name }} has failed or is overdue
          description: "`kubectl get etcdbackups -n {{ $labels.namespace }}` says why."

      # It also fires for a hibernated cluster, which could not start with an authority that has expired.
      - alert: AzureOperatorAuthorityExpiring
        expr: max by (namespace, cluster_name) (azure_operator_authorities_expiring)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A certificate authority of {{ $labels.namespace }}/{{ $labels.cluster_name }} expires within 180 days
          description: "Replace it with `azure-operator rotate -n {{ $labels.namespace }} {{ $labels.cluster_name }}`."

      # The operator sends no request for as long as Azure asks, which can be 20 minutes. One burst does not alert.
      - alert: AzureOperatorThrottled
        expr: sum by (subscription) (increase(azure_operator_azure_throttled_total[25m])) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Azure keeps throttling the subscription {{ $labels.subscription }}
          description: Work there is delayed. Raise service.resync, or spread the clusters over more subscriptions or identities.

      - alert: AzureOperatorRangesNearlyFull
        expr: max by (parent) (azure_operator_ipam_used_ratio{scope="global"}) > 0.8
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.parent }} is taken"
          description: New clusters will soon find no range for their VNet. Widen ipam.cidr, or lengthen ipam.vnetPrefix. For an IPv6 range, the values are ipam.ipv6CIDR and ipam.ipv6VNetPrefix.
