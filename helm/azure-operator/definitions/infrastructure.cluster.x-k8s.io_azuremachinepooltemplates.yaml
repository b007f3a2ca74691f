---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: azuremachinepooltemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AzureMachinePoolTemplate
    listKind: AzureMachinePoolTemplateList
    plural: azuremachinepooltemplates
    singular: azuremachinepooltemplate
  scope: Namespaced
  versions:
  - name: v1beta1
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
                    properties:
                      additionalTags:
                        additionalProperties:
                          type: string
                        type: object
                      identity:
                        default: None
                        enum:
                        - None
                        - SystemAssigned
                        - UserAssigned
                        type: string
                      location:
                        type: string
                      orchestrationMode:
                        default: Uniform
                        enum:
                        - Flexible
                        - Uniform
                        type: string
                      platformFaultDomainCount:
                        format: int32
                        type: integer
                      providerID:
                        type: string
                      providerIDList:
                        items:
                          type: string
                        type: array
                      roleAssignmentName:
                        type: string
                      strategy:
                        default:
                          rollingUpdate:
                            deletePolicy: Oldest
                            maxSurge: 1
                            maxUnavailable: 0
                          type: RollingUpdate
                        properties:
                          rollingUpdate:
                            properties:
                              deletePolicy:
                                default: Oldest
                                enum:
                                - Random
                                - Newest
                                - Oldest
                                type: string
                              maxSurge:
                                anyOf:
                                - type: integer
                                - type: string
                                default: 1
                                x-kubernetes-int-or-string: true
                              maxUnavailable:
                                anyOf:
                                - type: integer
                                - type: string
                                default: 0
                                x-kubernetes-int-or-string: true
                            type: object
                          type:
                            default: RollingUpdate
                            enum:
                            - RollingUpdate
                            type: string
                        type: object
                      systemAssignedIdentityRole:
                        properties:
                          definitionID:
                            type: string
                          name:
                            type: string
                          scope:
                            type: string
                        type: object
                      template:
                        properties:
                          acceleratedNetworking:
                            type: boolean
                          additionalCapabilities:
                            properties:
                              ultraSSDEnabled:
                                type: boolean
                            type: object
                          dataDisks:
                            items:
                              properties:
                                cachingType:
                                  enum:
                                  - None
                                  - ReadOnly
                                  - ReadWrite
                                  type: string
                                diskSizeGB:
                                  format: int32
                                  type: integer
                                lun:
                                  format: int32
                                  type: integer
                                managedDisk:
                                  properties:
                                    diskEncryptionSet:
                                      properties:
                                        id:
                                          type: string
                                      type: object
                                    securityProfile:
                                      properties:
                                        diskEncryptionSet:
                                          properties:
                                            id:
                                              type: string
                                          type: object
                                        securityEncryptionType:
                                          enum:
                                          - VMGuestStateOnly
                                          - DiskWithVMGuestState
                                          type: string
                                      type: object
                                    storageAccountType:
                                      type: string
                                  type: object
                                nameSuffix:
                                  type: string
                              required:
                              - diskSizeGB
                              - nameSuffix
                              type: object
                            type: array
                          diagnostics:
                            properties:
                              boot:
                                properties:
                                  storageAccountType:
                                    enum:
                                    - Managed
                                    - UserManaged
                                    - Disabled
                                    type: string
                                  userManaged:
                                    properties:
                                      storageAccountURI:
                                        maxLength: 1024
                                        pattern: ^https://
                                        type: string
                                    required:
                                    - storageAccountURI
                                    type: object
                                required:
                                - storageAccountType
                                type: object
                            type: object
                          disableVMBootstrapExtension:
                            type: boolean
                          image:
                            properties:
                              computeGallery:
                                properties:
                                  gallery:
                                    minLength: 1
                                    type: string
                                  name:
                                    minLength: 1
                                    type: string
                                  plan:
                                    properties:
                                      offer:
                                        minLength: 1
                                        type: string
                                      publisher:
                                        minLength: 1
                                        type: string
                                      sku:
                                        minLength: 1
                                        type: string
                                    required:
                                    - offer
                                    - publisher
                                    - sku
                                    type: object
                                  resourceGroup:
                                    type: string
                                  subscriptionID:
                                    type: string
                                  version:
                                    minLength: 1
                                    type: string
                                required:
                                - gallery
                                - name
                                - version
                                type: object
                              id:
                                type: string
                              marketplace:
                                properties:
                                  offer:
                                    minLength: 1
                                    type: string
                                  publisher:
                                    minLength: 1
                                    type: string
                                  sku:
                                    minLength: 1
                                    type: string
                                  thirdPartyImage:
                                    default: false
                                    type: boolean
                                  version:
                                    minLength: 1
                                    type: string
                                required:
                                - offer
                                - publisher
                                - sku
                                - version
                                type: object
                              sharedGallery:
                                properties:
                                  gallery:
                                    minLength: 1
                                    type: string
                                  name:
                                    minLength: 1
                                    type: string
                                  offer:
                                    type: string
                                  publisher:
                                    type: string
                                  resourceGroup:
                                    minLength: 1
                                    type: string
                                  sku:
                                    type: string
                                  subscriptionID:
                                    minLength: 1
                                    type: string
                                  version:
                                    minLength: 1
                                    type: string
                                required:
                                - gallery
                                - name
                                - resourceGroup
                                - subscriptionID
                                - version
                                type: object
                            type: object
                          networkInterfaces:
                            items:
                              properties:
                                acceleratedNetworking:
                                  type: boolean
                                privateIPConfigs:
                                  type: integer
                                subnetName:
                                  type: string
                              type: object
                            type: array
                          osDisk:
                            properties:
                              cachingType:
                                default: None
                                enum:
                                - None
                                - ReadOnly
                                - ReadWrite
                                type: string
                              diffDiskSettings:
                                properties:
                                  option:
                                    enum:
                                    - Local
                                    type: string
                                  placement:
                                    enum:
                                    - CacheDisk
                                    - NvmeDisk
                                    - ResourceDisk
                                    type: string
                                required:
                                - option
                                type: object
                              diskSizeGB:
                                format: int32
                                type: integer
                              managedDisk:
                                properties:
                                  diskEncryptionSet:
                                    properties:
                                      id:
                                        type: string
                                    type: object
                                  securityProfile:
                                    properties:
                                      diskEncryptionSet:
                                        properties:
                                          id:
                                            type: string
                                        type: object
                                      securityEncryptionType:
                                        enum:
                                        - VMGuestStateOnly
                                        - DiskWithVMGuestState
                                        type: string
                                    type: object
                                  storageAccountType:
                                    type: string
                                type: object
                              osType:
                                default: Linux
                                type: string
                            required:
                            - osType
                            type: object
                          securityProfile:
                            properties:
                              encryptionAtHost:
                                type: boolean
                              securityType:
                                enum:
                                - ConfidentialVM
                                - TrustedLaunch
                                type: string
                              uefiSettings:
                                properties:
                                  secureBootEnabled:
                                    type: boolean
                                  vTpmEnabled:
                                    type: boolean
                                type: object
                            type: object
                          spotVMOptions:
                            properties:
                              evictionPolicy:
                                enum:
                                - Deallocate
                                - Delete
                                type: string
                              maxPrice:
                                anyOf:
                                - type: integer
                                - type: string
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                            type: object
                          sshPublicKey:
                            type: string
                          subnetName:
                            type: string
                          terminateNotificationTimeout:
                            type: integer
                          vmExtensions:
                            items:
                              properties:
                                name:
                                  type: string
                                protectedSettings:
                                  additionalProperties:
                                    type: string
                                  type: object
                                publisher:
                                  type: string
                                settings:
                                  additionalProperties:
                                    type: string
                                  type: object
                                version:
                                  type: string
                              required:
                              - name
                              - publisher
                              - version
                              type: object
                            type: array
                          vmSize:
                            type: string
                        required:
                        - osDisk
                        - vmSize
                        type: object
                      userAssignedIdentities:
                        items:
                          properties:
                            providerID:
                              type: string
                          required:
                          - providerID
                          type: object
                        type: array
                      zoneBalance:
                        type: boolean
                    required:
                    - location
                    - template
                    type: object
                required:
                - spec
                type: object
            required:
            - template
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
