---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    cluster.x-k8s.io/v1beta2: v1beta2
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: kubeadmcontrolplanetemplates.controlplane.cluster.x-k8s.io
spec:
  group: controlplane.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: KubeadmControlPlaneTemplate
    listKind: KubeadmControlPlaneTemplateList
    plural: kubeadmcontrolplanetemplates
    singular: kubeadmcontrolplanetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - description: Time duration since creation of KubeadmControlPlaneTemplate
      jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    deprecated: true
    name: v1beta1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              template:
                properties:
                  metadata:
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  spec:
                    properties:
                      kubeadmConfigSpec:
                        properties:
                          bootCommands:
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 1000
                            type: array
                          clusterConfiguration:
                            properties:
                              apiServer:
                                properties:
                                  certSANs:
                                    items:
                                      maxLength: 253
                                      minLength: 1
                                      type: string
                                    maxItems: 100
                                    type: array
                                  extraArgs:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  extraEnvs:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                        valueFrom:
                                          properties:
                                            configMapKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fileKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                optional:
                                                  default: false
                                                  type: boolean
                                                path:
                                                  type: string
                                                volumeName:
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              - volumeName
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            secretKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          type: object
                                      required:
                                      - name
                                      type: object
                                    maxItems: 100
                                    type: array
                                  extraVolumes:
                                    items:
                                      properties:
                                        hostPath:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        mountPath:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        name:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        pathType:
                                          type: string
                                        readOnly:
                                          type: boolean
                                      required:
                                      - hostPath
                                      - mountPath
                                      - name
                                      type: object
                                    maxItems: 100
                                    type: array
                                  timeoutForControlPlane:
                                    type: string
                                type: object
                              apiVersion:
                                type: string
                              caCertificateValidityPeriodDays:
                                format: int32
                                maximum: 36500
                                minimum: 1
                                type: integer
                              certificateValidityPeriodDays:
                                format: int32
                                maximum: 1095
                                minimum: 1
                                type: integer
                              certificatesDir:
                                maxLength: 512
                                minLength: 1
                                type: string
                              clusterName:
                                maxLength: 63
                                minLength: 1
                                type: string
                              controlPlaneEndpoint:
                                maxLength: 512
                                minLength: 1
                                type: string
                              controllerManager:
                                properties:
                                  extraArgs:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  extraEnvs:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                        valueFrom:
                                          properties:
                                            configMapKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fileKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                optional:
                                                  default: false
                                                  type: boolean
                                                path:
                                                  type: string
                                                volumeName:
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              - volumeName
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            secretKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          type: object
                                      required:
                                      - name
                                      type: object
                                    maxItems: 100
                                    type: array
                                  extraVolumes:
                                    items:
                                      properties:
                                        hostPath:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        mountPath:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        name:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        pathType:
                                          type: string
                                        readOnly:
                                          type: boolean
                                      required:
                                      - hostPath
                                      - mountPath
                                      - name
                                      type: object
                                    maxItems: 100
                                    type: array
                                type: object
                              dns:
                                properties:
                                  imageRepository:
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  imageTag:
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                type: object
                              encryptionAlgorithm:
                                enum:
                                - ECDSA-P256
                                - ECDSA-P384
                                - RSA-2048
                                - RSA-3072
                                - RSA-4096
                                type: string
                              etcd:
                                properties:
                                  external:
                                    properties:
                                      caFile:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                      certFile:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                      endpoints:
                                        items:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        maxItems: 50
                                        type: array
                                      keyFile:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                    required:
                                    - caFile
                                    - certFile
                                    - endpoints
                                    - keyFile
                                    type: object
                                  local:
                                    properties:
                                      dataDir:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                      extraArgs:
                                        additionalProperties:
                                          type: string
                                        type: object
                                      extraEnvs:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            value:
                                              type: string
                                            valueFrom:
                                              properties:
                                                configMapKeyRef:
                                                  properties:
                                                    key:
                                                      type: string
                                                    name:
                                                      default: ""
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                  required:
                                                  - key
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                fieldRef:
                                                  properties:
                                                    apiVersion:
                                                      type: string
                                                    fieldPath:
                                                      type: string
                                                  required:
                                                  - fieldPath
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                fileKeyRef:
                                                  properties:
                                                    key:
                                                      type: string
                                                    optional:
                                                      default: false
                                                      type: boolean
                                                    path:
                                                      type: string
                                                    volumeName:
                                                      type: string
                                                  required:
                                                  - key
                                                  - path
                                                  - volumeName
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                resourceFieldRef:
                                                  properties:
                                                    containerName:
                                                      type: string
                                                    divisor:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                      x-kubernetes-int-or-string: true
                                                    resource:
                                                      type: string
                                                  required:
                                                  - resource
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                secretKeyRef:
                                                  properties:
                                                    key:
                                                      type: string
                                                    name:
                                                      default: ""
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                  required:
                                                  - key
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                              type: object
                                          required:
                                          - name
                                          type: object
                                        maxItems: 100
                                        type: array
                                      imageRepository:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                      imageTag:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      peerCertSANs:
                                        items:
                                          maxLength: 253
                                          minLength: 1
                                          type: string
                                        maxItems: 100
                                        type: array
                                      serverCertSANs:
                                        items:
                                          maxLength: 253
                                          minLength: 1
                                          type: string
                                        maxItems: 100
                                        type: array
                                    type: object
                                type: object
                              featureGates:
                                additionalProperties:
                                  type: boolean
                                type: object
                              imageRepository:
                                maxLength: 512
                                minLength: 1
                                type: string
                              kind:
                                type: string
                              kubernetesVersion:
                                maxLength: 256
                                minLength: 1
                                type: string
                              networking:
                                properties:
                                  dnsDomain:
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  podSubnet:
                                    maxLength: 1024
                                    minLength: 1
                                    type: string
                                  serviceSubnet:
                                    maxLength: 1024
                                    minLength: 1
                                    type: string
                                type: object
                              scheduler:
                                properties:
                                  extraArgs:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  extraEnvs:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                        valueFrom:
                                          properties:
                                            configMapKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fileKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                optional:
                                                  default: false
                                                  type: boolean
                                                path:
                                                  type: string
                                                volumeName:
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              - volumeName
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            secretKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          type: object
                                      required:
                                      - name
                                      type: object
                                    maxItems: 100
                                    type: array
                                  extraVolumes:
                                    items:
                                      properties:
                                        hostPath:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        mountPath:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        name:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        pathType:
                                          type: string
                                        readOnly:
                                          type: boolean
                                      required:
                                      - hostPath
                                      - mountPath
                                      - name
                                      type: object
                                    maxItems: 100
                                    type: array
                                type: object
                            type: object
                          diskSetup:
                            properties:
                              filesystems:
                                items:
                                  properties:
                                    device:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    extraOpts:
                                      items:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      maxItems: 100
                                      type: array
                                    filesystem:
                                      maxLength: 128
                                      minLength: 1
                                      type: string
                                    label:
                                      maxLength: 512
                                      minLength: 1
                                      type: string
                                    overwrite:
                                      type: boolean
                                    partition:
                                      maxLength: 128
                                      minLength: 1
                                      type: string
                                    replaceFS:
                                      maxLength: 128
                                      minLength: 1
                                      type: string
                                  required:
                                  - device
                                  - filesystem
                                  type: object
                                maxItems: 100
                                type: array
                              partitions:
                                items:
                                  properties:
                                    device:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    diskLayout:
                                      items:
                                        properties:
                                          partitionType:
                                            maxLength: 36
                                            minLength: 1
                                            type: string
                                            x-kubernetes-validations:
                                            - message: partitionType must be one of
                                                Linux, LinuxSwap, LinuxRAID, LVM,
                                                Fat32, NTFS, LinuxExtended or a full
                                                GPT partition GUID
                                              rule: self.matches('^(Linux|LinuxSwap|LinuxRAID|LVM|Fat32|NTFS|LinuxExtended|[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12})$')
                                          percentage:
                                            format: int32
                                            maximum: 100
                                            minimum: 1
                                            type: integer
                                        required:
                                        - percentage
                                        type: object
                                      maxItems: 100
                                      minItems: 1
                                      type: array
                                    layout:
                                      type: boolean
                                    overwrite:
                                      type: boolean
                                    tableType:
                                      enum:
                                      - mbr
                                      - gpt
                                      type: string
                                  required:
                                  - device
                                  - layout
                                  type: object
                                maxItems: 100
                                type: array
                            type: object
                          files:
                            items:
                              properties:
                                append:
                                  type: boolean
                                content:
                                  maxLength: 10240
                                  minLength: 1
                                  type: string
                                contentFrom:
                                  properties:
                                    secret:
                                      properties:
                                        key:
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        name:
                                          maxLength: 253
                                          minLength: 1
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                  required:
                                  - secret
                                  type: object
                                encoding:
                                  enum:
                                  - base64
                                  - gzip
                                  - gzip+base64
                                  type: string
                                owner:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                path:
                                  maxLength: 512
                                  minLength: 1
                                  type: string
                                permissions:
                                  maxLength: 16
                                  minLength: 1
                                  type: string
                              required:
                              - path
                              type: object
                            maxItems: 200
                            type: array
                          format:
                            enum:
                            - cloud-config
                            - ignition
                            type: string
                          ignition:
                            properties:
                              containerLinuxConfig:
                                properties:
                                  additionalConfig:
                                    maxLength: 32768
                                    minLength: 1
                                    type: string
                                  strict:
                                    type: boolean
                                type: object
                            type: object
                          initConfiguration:
                            properties:
                              apiVersion:
                                type: string
                              bootstrapTokens:
                                items:
                                  properties:
                                    description:
                                      maxLength: 512
                                      minLength: 1
                                      type: string
                                    expires:
                                      format: date-time
                                      type: string
                                    groups:
                                      items:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      maxItems: 100
                                      type: array
                                    token:
                                      type: string
                                    ttl:
                                      type: string
                                    usages:
                                      items:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      maxItems: 100
                                      type: array
                                  required:
                                  - token
                                  type: object
                                maxItems: 100
                                type: array
                              kind:
                                type: string
                              localAPIEndpoint:
                                properties:
                                  advertiseAddress:
                                    maxLength: 39
                                    minLength: 1
                                    type: string
                                  bindPort:
                                    format: int32
                                    type: integer
                                type: object
                              nodeRegistration:
                                properties:
                                  criSocket:
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  ignorePreflightErrors:
                                    items:
                                      maxLength: 512
                                      minLength: 1
                                      type: string
                                    maxItems: 50
                                    type: array
                                  imagePullPolicy:
                                    enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                    type: string
                                  imagePullSerial:
                                    type: boolean
                                  kubeletExtraArgs:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  name:
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  taints:
                                    items:
                                      properties:
                                        effect:
                                          type: string
                                        key:
                                          type: string
                                        timeAdded:
                                          format: date-time
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - effect
                                      - key
                                      type: object
                                    maxItems: 100
                                    type: array
                                type: object
                              patches:
                                properties:
                                  directory:
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                type: object
                              skipPhases:
                                items:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 50
                                type: array
                            type: object
                          joinConfiguration:
                            properties:
                              apiVersion:
                                type: string
                              caCertPath:
                                maxLength: 512
                                minLength: 1
                                type: string
                              controlPlane:
                                properties:
                                  localAPIEndpoint:
                                    properties:
                                      advertiseAddress:
                                        maxLength: 39
                                        minLength: 1
                                        type: string
                                      bindPort:
                                        format: int32
                                        type: integer
                                    type: object
                                type: object
                              discovery:
                                properties:
                                  bootstrapToken:
                                    properties:
                                      apiServerEndpoint:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                      caCertHashes:
                                        items:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        maxItems: 100
                                        type: array
                                      token:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                      unsafeSkipCAVerification:
                                        type: boolean
                                    type: object
                                  file:
                                    properties:
                                      kubeConfig:
                                        properties:
                                          cluster:
                                            properties:
                                              certificateAuthorityData:
                                                format: byte
                                                maxLength: 51200
                                                minLength: 1
                                                type: string
                                              insecureSkipTLSVerify:
                                                type: boolean
                                              proxyURL:
                                                maxLength: 512
                                                minLength: 1
                                                type: string
                                              server:
                                                maxLength: 512
                                                minLength: 1
                                                type: string
                                              tlsServerName:
                                                maxLength: 512
                                                minLength: 1
                                                type: string
                                            type: object
                                          user:
                                            properties:
                                              authProvider:
                                                properties:
                                                  config:
                                                    additionalProperties:
                                                      type: string
                                                    type: object
                                                  name:
                                                    maxLength: 256
                                                    minLength: 1
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              exec:
                                                properties:
                                                  apiVersion:
                                                    maxLength: 512
                                                    minLength: 1
                                                    type: string
                                                  args:
                                                    items:
                                                      maxLength: 512
                                                      minLength: 1
                                                      type: string
                                                    maxItems: 100
                                                    type: array
                                                  command:
                                                    maxLength: 1024
                                                    minLength: 1
                                                    type: string
                                                  env:
                                                    items:
                                                      properties:
                                                        name:
                                                          maxLength: 512
                                                          minLength: 1
                                                          type: string
                                                        value:
                                                          maxLength: 512
                                                          minLength: 1
                                                          type: string
                                                      required:
                                                      - name
                                                      - value
                                                      type: object
                                                    maxItems: 100
                                                    type: array
                                                  provideClusterInfo:
                                                    type: boolean
                                                required:
                                                - command
                                                type: object
                                            type: object
                                        required:
                                        - user
                                        type: object
                                      kubeConfigPath:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                    required:
                                    - kubeConfigPath
                                    type: object
                                  timeout:
                                    type: string
                                  tlsBootstrapToken:
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                type: object
                              kind:
                                type: string
                              nodeRegistration:
                                properties:
                                  criSocket:
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  ignorePreflightErrors:
                                    items:
                                      maxLength: 512
                                      minLength: 1
                                      type: string
                                    maxItems: 50
                                    type: array
                                  imagePullPolicy:
                                    enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                    type: string
                                  imagePullSerial:
                                    type: boolean
                                  kubeletExtraArgs:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  name:
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  taints:
                                    items:
                                      properties:
                                        effect:
                                          type: string
                                        key:
                                          type: string
                                        timeAdded:
                                          format: date-time
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - effect
                                      - key
                                      type: object
                                    maxItems: 100
                                    type: array
                                type: object
                              patches:
                                properties:
                                  directory:
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                type: object
                              skipPhases:
                                items:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 50
                                type: array
                            type: object
                          mounts:
                            items:
                              items:
                                maxLength: 512
                                minLength: 1
                                type: string
                              type: array
                            maxItems: 100
                            type: array
                          ntp:
                            properties:
                              enabled:
                                type: boolean
                              servers:
                                items:
                                  maxLength: 512
                                  minLength: 1
                                  type: string
                                maxItems: 100
                                type: array
                            type: object
                          postKubeadmCommands:
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 1000
                            type: array
                          preKubeadmCommands:
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 1000
                            type: array
                          useExperimentalRetryJoin:
                            type: boolean
                          users:
                            items:
                              properties:
                                gecos:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                groups:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                homeDir:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                inactive:
                                  type: boolean
                                lockPassword:
                                  type: boolean
                                name:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                passwd:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                passwdFrom:
                                  properties:
                                    secret:
                                      properties:
                                        key:
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        name:
                                          maxLength: 253
                                          minLength: 1
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                  required:
                                  - secret
                                  type: object
                                primaryGroup:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                shell:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                sshAuthorizedKeys:
                                  items:
                                    maxLength: 2048
                                    minLength: 1
                                    type: string
                                  maxItems: 100
                                  type: array
                                sudo:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            maxItems: 100
                            type: array
                          verbosity:
                            format: int32
                            type: integer
                        type: object
                      machineNamingStrategy:
                        properties:
                          template:
                            maxLength: 256
                            minLength: 1
                            type: string
                        type: object
                      machineTemplate:
                        properties:
                          metadata:
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                type: object
                              labels:
                                additionalProperties:
                                  type: string
                                type: object
                            type: object
                          nodeDeletionTimeout:
                            type: string
                          nodeDrainTimeout:
                            type: string
                          nodeVolumeDetachTimeout:
                            type: string
                          taints:
                            items:
                              properties:
                                effect:
                                  enum:
                                  - NoSchedule
                                  - PreferNoSchedule
                                  - NoExecute
                                  type: string
                                key:
                                  maxLength: 317
                                  minLength: 1
                                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                                  type: string
                                propagation:
                                  enum:
                                  - Always
                                  - OnInitialization
                                  type: string
                                value:
                                  maxLength: 63
                                  minLength: 1
                                  pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                                  type: string
                              required:
                              - effect
                              - key
                              - propagation
                              type: object
                            maxItems: 64
                            minItems: 1
                            type: array
                            x-kubernetes-list-map-keys:
                            - key
                            - effect
                            x-kubernetes-list-type: map
                        type: object
                      remediationStrategy:
                        properties:
                          maxRetry:
                            format: int32
                            type: integer
                          minHealthyPeriod:
                            type: string
                          retryPeriod:
                            type: string
                        type: object
                      rolloutAfter:
                        format: date-time
                        type: string
                      rolloutBefore:
                        properties:
                          certificatesExpiryDays:
                            format: int32
                            type: integer
                        type: object
                      rolloutStrategy:
                        default:
                          rollingUpdate:
                            maxSurge: 1
                          type: RollingUpdate
                        properties:
                          rollingUpdate:
                            properties:
                              maxSurge:
                                anyOf:
                                - type: integer
                                - type: string
                                x-kubernetes-int-or-string: true
                            type: object
                          type:
                            enum:
                            - RollingUpdate
                            type: string
                        type: object
                    required:
                    - kubeadmConfigSpec
                    type: object
                required:
                - spec
                type: object
            required:
            - template
            type: object
        type: object
    served: false
    storage: false
    subresources: {}
  - additionalPrinterColumns:
    - description: Name of the ClusterClass owning this template
      jsonPath: .metadata.ownerReferences[?(@.kind=="ClusterClass")].name
      name: ClusterClass
      type: string
    - description: Time duration since creation of KubeadmControlPlaneTemplate
      jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              template:
                minProperties: 1
                properties:
                  metadata:
                    minProperties: 1
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  spec:
                    minProperties: 1
                    properties:
                      kubeadmConfigSpec:
                        minProperties: 1
                        properties:
                          bootCommands:
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 1000
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          clusterConfiguration:
                            minProperties: 1
                            properties:
                              apiServer:
                                minProperties: 1
                                properties:
                                  certSANs:
                                    items:
                                      maxLength: 253
                                      minLength: 1
                                      type: string
                                    maxItems: 100
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  extraArgs:
                                    items:
                                      properties:
                                        name:
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        value:
                                          maxLength: 1024
                                          minLength: 0
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    maxItems: 100
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    - value
                                    x-kubernetes-list-type: map
                                    x-kubernetes-validations:
                                    - message: extraArgs name must be unique
                                      rule: self.all(x, self.exists_one(y, x.name
                                        == y.name))
                                  extraEnvs:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                        valueFrom:
                                          properties:
                                            configMapKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fileKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                optional:
                                                  default: false
                                                  type: boolean
                                                path:
                                                  type: string
                                                volumeName:
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              - volumeName
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            secretKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          type: object
                                      required:
                                      - name
                                      type: object
                                    maxItems: 100
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  extraVolumes:
                                    items:
                                      properties:
                                        hostPath:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        mountPath:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        name:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        pathType:
                                          type: string
                                        readOnly:
                                          type: boolean
                                      required:
                                      - hostPath
                                      - mountPath
                                      - name
                                      type: object
                                    maxItems: 100
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                              caCertificateValidityPeriodDays:
                                format: int32
                                maximum: 36500
                                minimum: 1
                                type: integer
                              certificateValidityPeriodDays:
                                format: int32
                                maximum: 1095
                                minimum: 1
                                type: integer
                              certificatesDir:
                                maxLength: 512
                                minLength: 1
                                type: string
                              controlPlaneEndpoint:
                                maxLength: 512
                                minLength: 1
                                type: string
                              controllerManager:
                                minProperties: 1
                                properties:
                                  extraArgs:
                                    items:
                                      properties:
                                        name:
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        value:
                                          maxLength: 1024
                                          minLength: 0
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    maxItems: 100
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    - value
                                    x-kubernetes-list-type: map
                                    x-kubernetes-validations:
                                    - message: extraArgs name must be unique
                                      rule: self.all(x, self.exists_one(y, x.name
                                        == y.name))
                                  extraEnvs:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                        valueFrom:
                                          properties:
                                            configMapKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fileKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                optional:
                                                  default: false
                                                  type: boolean
                                                path:
                                                  type: string
                                                volumeName:
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              - volumeName
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            secretKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          type: object
                                      required:
                                      - name
                                      type: object
                                    maxItems: 100
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  extraVolumes:
                                    items:
                                      properties:
                                        hostPath:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        mountPath:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        name:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        pathType:
                                          type: string
                                        readOnly:
                                          type: boolean
                                      required:
                                      - hostPath
                                      - mountPath
                                      - name
                                      type: object
                                    maxItems: 100
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                              dns:
                                minProperties: 1
                                properties:
                                  imageRepository:
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  imageTag:
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                type: object
                              encryptionAlgorithm:
                                enum:
                                - ECDSA-P256
                                - ECDSA-P384
                                - RSA-2048
                                - RSA-3072
                                - RSA-4096
                                type: string
                              etcd:
                                minProperties: 1
                                properties:
                                  external:
                                    properties:
                                      caFile:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                      certFile:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                      endpoints:
                                        items:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        maxItems: 50
                                        minItems: 1
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      keyFile:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                    required:
                                    - caFile
                                    - certFile
                                    - endpoints
                                    - keyFile
                                    type: object
                                  local:
                                    minProperties: 1
                                    properties:
                                      dataDir:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                      extraArgs:
                                        items:
                                          properties:
                                            name:
                                              maxLength: 256
                                              minLength: 1
                                              type: string
                                            value:
                                              maxLength: 1024
                                              minLength: 0
                                              type: string
                                          required:
                                          - name
                                          - value
                                          type: object
                                        maxItems: 100
                                        minItems: 1
                                        type: array
                                        x-kubernetes-list-map-keys:
                                        - name
                                        - value
                                        x-kubernetes-list-type: map
                                        x-kubernetes-validations:
                                        - message: extraArgs name must be unique
                                          rule: self.all(x, self.exists_one(y, x.name
                                            == y.name))
                                      extraEnvs:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            value:
                                              type: string
                                            valueFrom:
                                              properties:
                                                configMapKeyRef:
                                                  properties:
                                                    key:
                                                      type: string
                                                    name:
                                                      default: ""
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                  required:
                                                  - key
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                fieldRef:
                                                  properties:
                                                    apiVersion:
                                                      type: string
                                                    fieldPath:
                                                      type: string
                                                  required:
                                                  - fieldPath
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                fileKeyRef:
                                                  properties:
                                                    key:
                                                      type: string
                                                    optional:
                                                      default: false
                                                      type: boolean
                                                    path:
                                                      type: string
                                                    volumeName:
                                                      type: string
                                                  required:
                                                  - key
                                                  - path
                                                  - volumeName
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                resourceFieldRef:
                                                  properties:
                                                    containerName:
                                                      type: string
                                                    divisor:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                      x-kubernetes-int-or-string: true
                                                    resource:
                                                      type: string
                                                  required:
                                                  - resource
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                secretKeyRef:
                                                  properties:
                                                    key:
                                                      type: string
                                                    name:
                                                      default: ""
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                  required:
                                                  - key
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                              type: object
                                          required:
                                          - name
                                          type: object
                                        maxItems: 100
                                        minItems: 1
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      imageRepository:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                      imageTag:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      peerCertSANs:
                                        items:
                                          maxLength: 253
                                          minLength: 1
                                          type: string
                                        maxItems: 100
                                        minItems: 1
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      serverCertSANs:
                                        items:
                                          maxLength: 253
                                          minLength: 1
                                          type: string
                                        maxItems: 100
                                        minItems: 1
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                type: object
                              featureGates:
                                additionalProperties:
                                  type: boolean
                                type: object
                              imageRepository:
                                maxLength: 512
                                minLength: 1
                                type: string
                              scheduler:
                                minProperties: 1
                                properties:
                                  extraArgs:
                                    items:
                                      properties:
                                        name:
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        value:
                                          maxLength: 1024
                                          minLength: 0
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    maxItems: 100
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    - value
                                    x-kubernetes-list-type: map
                                    x-kubernetes-validations:
                                    - message: extraArgs name must be unique
                                      rule: self.all(x, self.exists_one(y, x.name
                                        == y.name))
                                  extraEnvs:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                        valueFrom:
                                          properties:
                                            configMapKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fileKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                optional:
                                                  default: false
                                                  type: boolean
                                                path:
                                                  type: string
                                                volumeName:
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              - volumeName
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            secretKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          type: object
                                      required:
                                      - name
                                      type: object
                                    maxItems: 100
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  extraVolumes:
                                    items:
                                      properties:
                                        hostPath:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        mountPath:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        name:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        pathType:
                                          type: string
                                        readOnly:
                                          type: boolean
                                      required:
                                      - hostPath
                                      - mountPath
                                      - name
                                      type: object
                                    maxItems: 100
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                            type: object
                          diskSetup:
                            minProperties: 1
                            properties:
                              filesystems:
                                items:
                                  properties:
                                    device:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    extraOpts:
                                      items:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      maxItems: 100
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    filesystem:
                                      maxLength: 128
                                      minLength: 1
                                      type: string
                                    label:
                                      maxLength: 512
                                      minLength: 1
                                      type: string
                                    overwrite:
                                      type: boolean
                                    partition:
                                      maxLength: 128
                                      minLength: 1
                                      type: string
                                    replaceFS:
                                      maxLength: 128
                                      minLength: 1
                                      type: string
                                  required:
                                  - device
                                  - filesystem
                                  type: object
                                maxItems: 100
                                type: array
                                x-kubernetes-list-type: atomic
                              partitions:
                                items:
                                  properties:
                                    device:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    diskLayout:
                                      items:
                                        properties:
                                          partitionType:
                                            maxLength: 36
                                            minLength: 1
                                            type: string
                                            x-kubernetes-validations:
                                            - message: partitionType must be one of
                                                Linux, LinuxSwap, LinuxRAID, LVM,
                                                Fat32, NTFS, LinuxExtended or a full
                                                GPT partition GUID
                                              rule: self.matches('^(Linux|LinuxSwap|LinuxRAID|LVM|Fat32|NTFS|LinuxExtended|[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12})$')
                                          percentage:
                                            format: int32
                                            maximum: 100
                                            minimum: 1
                                            type: integer
                                        required:
                                        - percentage
                                        type: object
                                      maxItems: 100
                                      minItems: 1
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    layout:
                                      type: boolean
                                    overwrite:
                                      type: boolean
                                    tableType:
                                      enum:
                                      - mbr
                                      - gpt
                                      type: string
                                  required:
                                  - device
                                  type: object
                                  x-kubernetes-validations:
                                  - message: exactly one of the fields in [layout
                                      diskLayout] must be set
                                    rule: '[has(self.layout),has(self.diskLayout)].filter(x,x==true).size()
                                      == 1'
                                maxItems: 100
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          files:
                            items:
                              properties:
                                append:
                                  type: boolean
                                content:
                                  maxLength: 10240
                                  minLength: 1
                                  type: string
                                contentFrom:
                                  properties:
                                    secret:
                                      properties:
                                        key:
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        name:
                                          maxLength: 253
                                          minLength: 1
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                  required:
                                  - secret
                                  type: object
                                encoding:
                                  enum:
                                  - base64
                                  - gzip
                                  - gzip+base64
                                  type: string
                                owner:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                path:
                                  maxLength: 512
                                  minLength: 1
                                  type: string
                                permissions:
                                  maxLength: 16
                                  minLength: 1
                                  type: string
                              required:
                              - path
                              type: object
                            maxItems: 200
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          format:
                            enum:
                            - cloud-config
                            - ignition
                            type: string
                          ignition:
                            minProperties: 1
                            properties:
                              containerLinuxConfig:
                                minProperties: 1
                                properties:
                                  additionalConfig:
                                    maxLength: 32768
                                    minLength: 1
                                    type: string
                                  strict:
                                    type: boolean
                                type: object
                            type: object
                          initConfiguration:
                            minProperties: 1
                            properties:
                              bootstrapTokens:
                                items:
                                  properties:
                                    description:
                                      maxLength: 512
                                      minLength: 1
                                      type: string
                                    expires:
                                      format: date-time
                                      type: string
                                    groups:
                                      items:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      maxItems: 100
                                      minItems: 1
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    token:
                                      maxLength: 23
                                      minLength: 1
                                      type: string
                                    ttlSeconds:
                                      format: int32
                                      minimum: 0
                                      type: integer
                                    usages:
                                      items:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      maxItems: 100
                                      minItems: 1
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  required:
                                  - token
                                  type: object
                                maxItems: 100
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                              localAPIEndpoint:
                                minProperties: 1
                                properties:
                                  advertiseAddress:
                                    maxLength: 39
                                    minLength: 1
                                    type: string
                                  bindPort:
                                    format: int32
                                    minimum: 1
                                    type: integer
                                type: object
                              nodeRegistration:
                                minProperties: 1
                                properties:
                                  criSocket:
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  ignorePreflightErrors:
                                    items:
                                      maxLength: 512
                                      minLength: 1
                                      type: string
                                    maxItems: 50
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  imagePullPolicy:
                                    enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                    type: string
                                  imagePullSerial:
                                    type: boolean
                                  kubeletExtraArgs:
                                    items:
                                      properties:
                                        name:
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        value:
                                          maxLength: 1024
                                          minLength: 0
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    maxItems: 100
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    - value
                                    x-kubernetes-list-type: map
                                    x-kubernetes-validations:
                                    - message: kubeletExtraArgs name must be unique
                                      rule: self.all(x, self.exists_one(y, x.name
                                        == y.name))
                                  name:
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  taints:
                                    items:
                                      properties:
                                        effect:
                                          type: string
                                        key:
                                          type: string
                                        timeAdded:
                                          format: date-time
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - effect
                                      - key
                                      type: object
                                    maxItems: 100
                                    minItems: 0
                                    type: array
                                type: object
                              patches:
                                minProperties: 1
                                properties:
                                  directory:
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                type: object
                              skipPhases:
                                items:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 50
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                              timeouts:
                                minProperties: 1
                                properties:
                                  controlPlaneComponentHealthCheckSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  discoverySeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  etcdAPICallSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  kubeletHealthCheckSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  kubernetesAPICallSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  tlsBootstrapSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                type: object
                            type: object
                          joinConfiguration:
                            minProperties: 1
                            properties:
                              caCertPath:
                                maxLength: 512
                                minLength: 1
                                type: string
                              controlPlane:
                                properties:
                                  localAPIEndpoint:
                                    minProperties: 1
                                    properties:
                                      advertiseAddress:
                                        maxLength: 39
                                        minLength: 1
                                        type: string
                                      bindPort:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                    type: object
                                type: object
                              discovery:
                                minProperties: 1
                                properties:
                                  bootstrapToken:
                                    minProperties: 1
                                    properties:
                                      apiServerEndpoint:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                      caCertHashes:
                                        items:
                                          maxLength: 512
                                          minLength: 1
                                          type: string
                                        maxItems: 100
                                        minItems: 1
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      token:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                      unsafeSkipCAVerification:
                                        type: boolean
                                    type: object
                                  file:
                                    properties:
                                      kubeConfig:
                                        properties:
                                          cluster:
                                            minProperties: 1
                                            properties:
                                              certificateAuthorityData:
                                                format: byte
                                                maxLength: 51200
                                                minLength: 1
                                                type: string
                                              insecureSkipTLSVerify:
                                                type: boolean
                                              proxyURL:
                                                maxLength: 512
                                                minLength: 1
                                                type: string
                                              server:
                                                maxLength: 512
                                                minLength: 1
                                                type: string
                                              tlsServerName:
                                                maxLength: 512
                                                minLength: 1
                                                type: string
                                            type: object
                                          user:
                                            minProperties: 1
                                            properties:
                                              authProvider:
                                                properties:
                                                  config:
                                                    additionalProperties:
                                                      type: string
                                                    type: object
                                                  name:
                                                    maxLength: 256
                                                    minLength: 1
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              exec:
                                                properties:
                                                  apiVersion:
                                                    maxLength: 512
                                                    minLength: 1
                                                    type: string
                                                  args:
                                                    items:
                                                      maxLength: 512
                                                      minLength: 1
                                                      type: string
                                                    maxItems: 100
                                                    minItems: 1
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  command:
                                                    maxLength: 1024
                                                    minLength: 1
                                                    type: string
                                                  env:
                                                    items:
                                                      properties:
                                                        name:
                                                          maxLength: 512
                                                          minLength: 1
                                                          type: string
                                                        value:
                                                          maxLength: 512
                                                          minLength: 1
                                                          type: string
                                                      required:
                                                      - name
                                                      - value
                                                      type: object
                                                    maxItems: 100
                                                    minItems: 1
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  provideClusterInfo:
                                                    type: boolean
                                                required:
                                                - command
                                                type: object
                                            type: object
                                        required:
                                        - user
                                        type: object
                                      kubeConfigPath:
                                        maxLength: 512
                                        minLength: 1
                                        type: string
                                    required:
                                    - kubeConfigPath
                                    type: object
                                  tlsBootstrapToken:
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                type: object
                              nodeRegistration:
                                minProperties: 1
                                properties:
                                  criSocket:
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  ignorePreflightErrors:
                                    items:
                                      maxLength: 512
                                      minLength: 1
                                      type: string
                                    maxItems: 50
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  imagePullPolicy:
                                    enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                    type: string
                                  imagePullSerial:
                                    type: boolean
                                  kubeletExtraArgs:
                                    items:
                                      properties:
                                        name:
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        value:
                                          maxLength: 1024
                                          minLength: 0
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    maxItems: 100
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    - value
                                    x-kubernetes-list-type: map
                                    x-kubernetes-validations:
                                    - message: kubeletExtraArgs name must be unique
                                      rule: self.all(x, self.exists_one(y, x.name
                                        == y.name))
                                  name:
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  taints:
                                    items:
                                      properties:
                                        effect:
                                          type: string
                                        key:
                                          type: string
                                        timeAdded:
                                          format: date-time
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - effect
                                      - key
                                      type: object
                                    maxItems: 100
                                    minItems: 0
                                    type: array
                                type: object
                              patches:
                                minProperties: 1
                                properties:
                                  directory:
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                type: object
                              skipPhases:
                                items:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 50
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                              timeouts:
                                minProperties: 1
                                properties:
                                  controlPlaneComponentHealthCheckSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  discoverySeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  etcdAPICallSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  kubeletHealthCheckSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  kubernetesAPICallSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  tlsBootstrapSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                type: object
                            type: object
                          mounts:
                            items:
                              items:
                                maxLength: 512
                                minLength: 1
                                type: string
                              maxItems: 100
                              minItems: 1
                              type: array
                            maxItems: 100
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          ntp:
                            minProperties: 1
                            properties:
                              enabled:
                                type: boolean
                              servers:
                                items:
                                  maxLength: 512
                                  minLength: 1
                                  type: string
                                maxItems: 100
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          postKubeadmCommands:
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 1000
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          preKubeadmCommands:
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 1000
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          users:
                            items:
                              properties:
                                gecos:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                groups:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                homeDir:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                inactive:
                                  type: boolean
                                lockPassword:
                                  type: boolean
                                name:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                passwd:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                passwdFrom:
                                  properties:
                                    secret:
                                      properties:
                                        key:
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        name:
                                          maxLength: 253
                                          minLength: 1
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                  required:
                                  - secret
                                  type: object
                                primaryGroup:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                shell:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                sshAuthorizedKeys:
                                  items:
                                    maxLength: 2048
                                    minLength: 1
                                    type: string
                                  maxItems: 100
                                  type: array
                                  x-kubernetes-list-type: atomic
                                sudo:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            maxItems: 100
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          verbosity:
                            format: int32
                            type: integer
                        type: object
                      machineNaming:
                        minProperties: 1
                        properties:
                          template:
                            maxLength: 256
                            minLength: 1
                            type: string
                        type: object
                      machineTemplate:
                        minProperties: 1
                        properties:
                          metadata:
                            minProperties: 1
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                type: object
                              labels:
                                additionalProperties:
                                  type: string
                                type: object
                            type: object
                          spec:
                            minProperties: 1
                            properties:
                              deletion:
                                minProperties: 1
                                properties:
                                  nodeDeletionTimeoutSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  nodeDrainTimeoutSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  nodeVolumeDetachTimeoutSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                type: object
                              taints:
                                items:
                                  properties:
                                    effect:
                                      enum:
                                      - NoSchedule
                                      - PreferNoSchedule
                                      - NoExecute
                                      type: string
                                    key:
                                      maxLength: 317
                                      minLength: 1
                                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                                      type: string
                                    propagation:
                                      enum:
                                      - Always
                                      - OnInitialization
                                      type: string
                                    value:
                                      maxLength: 63
                                      minLength: 1
                                      pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                                      type: string
                                  required:
                                  - effect
                                  - key
                                  - propagation
                                  type: object
                                maxItems: 64
                                minItems: 1
                                type: array
                                x-kubernetes-list-map-keys:
                                - key
                                - effect
                                x-kubernetes-list-type: map
                            type: object
                        type: object
                      remediation:
                        minProperties: 1
                        properties:
                          maxRetry:
                            format: int32
                            type: integer
                          minHealthyPeriodSeconds:
                            format: int32
                            minimum: 0
                            type: integer
                          retryPeriodSeconds:
                            format: int32
                            minimum: 0
                            type: integer
                        type: object
                      rollout:
                        minProperties: 1
                        properties:
                          after:
                            format: date-time
                            type: string
                          before:
                            minProperties: 1
                            properties:
                              certificatesExpiryDays:
                                format: int32
                                minimum: 7
                                type: integer
                            type: object
                          strategy:
                            minProperties: 1
                            properties:
                              rollingUpdate:
                                minProperties: 1
                                properties:
                                  maxSurge:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    x-kubernetes-int-or-string: true
                                type: object
                              type:
                                enum:
                                - RollingUpdate
                                type: string
                            required:
                            - type
                            type: object
                        type: object
                    type: object
                type: object
            required:
            - template
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
