# The restricted Pod Security level admits a folder of the node only through a claim.
apiVersion: v1
kind: PersistentVolume
metadata:
  name: relay
spec:
  storageClassName: ""
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 1Gi
  hostPath:
    path: /shared
    type: Directory
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: relay
  namespace: azure-operator
spec:
  storageClassName: ""
  volumeName: relay
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
