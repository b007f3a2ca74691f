# Clusters labelled stage=canary go first, and those labelled stage=production an hour after them.
apiVersion: azure-operator.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: fleet
spec:
  waves:
    - name: canary
      selector:
        matchLabels: {stage: canary}
      soak: 1h
    - name: production
      selector:
        matchLabels: {stage: production}
      maxConcurrent: 5
