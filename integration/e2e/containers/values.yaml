# The simulator and its clusters listen on the loopback of the machine that runs the containers. This sidecar
# gives each pod the same addresses, through Unix sockets in a folder that it shares with that machine.
extraContainers:
  - name: relay
    # Any image would do: the program is in the folder too.
    image: localhost/azure-operator:e2e
    imagePullPolicy: Never
    command: [/relay/relay, /relay]
    volumeMounts:
      - name: relay
        mountPath: /relay
        readOnly: true
    lifecycle:
      # Longer than the daemon's.
      preStop:
        sleep: {seconds: 8}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities:
        drop: [ALL]
extraVolumes:
  - name: relay
    persistentVolumeClaim:
      claimName: relay
