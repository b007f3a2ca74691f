---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: azureclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AzureClusterTemplate
    listKind: AzureClusterTemplateList
    plural: azureclustertemplates
    singular: azureclustertemplate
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
                  spec:
                    properties:
                      additionalTags:
                        additionalProperties:
                          type: string
                        type: object
                      azureEnvironment:
                        type: string
                      bastionSpec:
                        properties:
                          azureBastion:
                            properties:
                              subnet:
                                properties:
                                  cidrBlocks:
                                    items:
                                      type: string
                                    type: array
                                  name:
                                    type: string
                                  natGateway:
                                    properties:
                                      name:
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  privateEndpoints:
                                    items:
                                      properties:
                                        applicationSecurityGroups:
                                          items:
                                            type: string
                                          type: array
                                        customNetworkInterfaceName:
                                          type: string
                                        location:
                                          type: string
                                        manualApproval:
                                          type: boolean
                                        name:
                                          type: string
                                        privateIPAddresses:
                                          items:
                                            type: string
                                          type: array
                                        privateLinkServiceConnections:
                                          items:
                                            properties:
                                              groupIDs:
                                                items:
                                                  type: string
                                                type: array
                                              name:
                                                type: string
                                              privateLinkServiceID:
                                                type: string
                                              requestMessage:
                                                maxLength: 140
                                                type: string
                                            type: object
                                          type: array
                                      required:
                                      - name
                                      type: object
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    x-kubernetes-list-type: map
                                  role:
                                    enum:
                                    - node
                                    - control-plane
                                    - bastion
                                    - cluster
                                    type: string
                                  securityGroup:
                                    properties:
                                      securityRules:
                                        items:
                                          properties:
                                            action:
                                              default: Allow
                                              enum:
                                              - Allow
                                              - Deny
                                              type: string
                                            description:
                                              type: string
                                            destination:
                                              type: string
                                            destinationPorts:
                                              type: string
                                            direction:
                                              enum:
                                              - Inbound
                                              - Outbound
                                              type: string
                                            name:
                                              type: string
                                            priority:
                                              format: int32
                                              type: integer
                                            protocol:
                                              enum:
                                              - Tcp
                                              - Udp
                                              - Icmp
                                              - '*'
                                              type: string
                                            source:
                                              type: string
                                            sourcePorts:
                                              type: string
                                            sources:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - description
                                          - direction
                                          - name
                                          - protocol
                                          type: object
                                        type: array
                                        x-kubernetes-list-map-keys:
                                        - name
                                        x-kubernetes-list-type: map
                                      tags:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  serviceEndpoints:
                                    items:
                                      properties:
                                        locations:
                                          items:
                                            type: string
                                          type: array
                                        service:
                                          type: string
                                      required:
                                      - locations
                                      - service
                                      type: object
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - service
                                    x-kubernetes-list-type: map
                                required:
                                - name
                                - role
                                type: object
                            type: object
                        type: object
                      cloudProviderConfigOverrides:
                        properties:
                          backOffs:
                            properties:
                              cloudProviderBackoff:
                                type: boolean
                              cloudProviderBackoffDuration:
                                type: integer
                              cloudProviderBackoffExponent:
                                anyOf:
                                - type: integer
                                - type: string
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                              cloudProviderBackoffJitter:
                                anyOf:
                                - type: integer
                                - type: string
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                              cloudProviderBackoffRetries:
                                type: integer
                            type: object
                          rateLimits:
                            items:
                              properties:
                                config:
                                  properties:
                                    cloudProviderRateLimit:
                                      type: boolean
                                    cloudProviderRateLimitBucket:
                                      type: integer
                                    cloudProviderRateLimitBucketWrite:
                                      type: integer
                                    cloudProviderRateLimitQPS:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                      x-kubernetes-int-or-string: true
                                    cloudProviderRateLimitQPSWrite:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                      x-kubernetes-int-or-string: true
                                  type: object
                                name:
                                  enum:
                                  - defaultRateLimit
                                  - routeRateLimit
                                  - subnetsRateLimit
                                  - interfaceRateLimit
                                  - routeTableRateLimit
                                  - loadBalancerRateLimit
                                  - publicIPAddressRateLimit
                                  - securityGroupRateLimit
                                  - virtualMachineRateLimit
                                  - storageAccountRateLimit
                                  - diskRateLimit
                                  - snapshotRateLimit
                                  - virtualMachineScaleSetRateLimit
                                  - virtualMachineSizesRateLimit
                                  - availabilitySetRateLimit
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                        type: object
                      extendedLocation:
                        properties:
                          name:
                            type: string
                          type:
                            enum:
                            - EdgeZone
                            type: string
                        required:
                        - name
                        - type
                        type: object
                      failureDomains:
                        additionalProperties:
                          properties:
                            attributes:
                              additionalProperties:
                                type: string
                              type: object
                            controlPlane:
                              type: boolean
                          type: object
                        type: object
                      identityRef:
                        properties:
                          apiVersion:
                            type: string
                          fieldPath:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                          resourceVersion:
                            type: string
                          uid:
                            type: string
                        type: object
                        x-kubernetes-map-type: atomic
                      location:
                        type: string
                      networkSpec:
                        properties:
                          additionalAPIServerLBPorts:
                            items:
                              properties:
                                name:
                                  type: string
                                port:
                                  format: int32
                                  type: integer
                              required:
                              - name
                              - port
                              type: object
                            type: array
                          apiServerLB:
                            properties:
                              idleTimeoutInMinutes:
                                format: int32
                                type: integer
                              sku:
                                type: string
                              type:
                                type: string
                            type: object
                          controlPlaneOutboundLB:
                            properties:
                              idleTimeoutInMinutes:
                                format: int32
                                type: integer
                              sku:
                                type: string
                              type:
                                type: string
                            type: object
                          nodeOutboundLB:
                            properties:
                              idleTimeoutInMinutes:
                                format: int32
                                type: integer
                              sku:
                                type: string
                              type:
                                type: string
                            type: object
                          privateDNSZoneName:
                            type: string
                          privateDNSZoneResourceGroup:
                            type: string
                          subnets:
                            items:
                              properties:
                                cidrBlocks:
                                  items:
                                    type: string
                                  type: array
                                name:
                                  type: string
                                natGateway:
                                  properties:
                                    name:
                                      type: string
                                  required:
                                  - name
                                  type: object
                                privateEndpoints:
                                  items:
                                    properties:
                                      applicationSecurityGroups:
                                        items:
                                          type: string
                                        type: array
                                      customNetworkInterfaceName:
                                        type: string
                                      location:
                                        type: string
                                      manualApproval:
                                        type: boolean
                                      name:
                                        type: string
                                      privateIPAddresses:
                                        items:
                                          type: string
                                        type: array
                                      privateLinkServiceConnections:
                                        items:
                                          properties:
                                            groupIDs:
                                              items:
                                                type: string
                                              type: array
                                            name:
                                              type: string
                                            privateLinkServiceID:
                                              type: string
                                            requestMessage:
                                              maxLength: 140
                                              type: string
                                          type: object
                                        type: array
                                    required:
                                    - name
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - name
                                  x-kubernetes-list-type: map
                                role:
                                  enum:
                                  - node
                                  - control-plane
                                  - bastion
                                  - cluster
                                  type: string
                                securityGroup:
                                  properties:
                                    securityRules:
                                      items:
                                        properties:
                                          action:
                                            default: Allow
                                            enum:
                                            - Allow
                                            - Deny
                                            type: string
                                          description:
                                            type: string
                                          destination:
                                            type: string
                                          destinationPorts:
                                            type: string
                                          direction:
                                            enum:
                                            - Inbound
                                            - Outbound
                                            type: string
                                          name:
                                            type: string
                                          priority:
                                            format: int32
                                            type: integer
                                          protocol:
                                            enum:
                                            - Tcp
                                            - Udp
                                            - Icmp
                                            - '*'
                                            type: string
                                          source:
                                            type: string
                                          sourcePorts:
                                            type: string
                                          sources:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - description
                                        - direction
                                        - name
                                        - protocol
                                        type: object
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - name
                                      x-kubernetes-list-type: map
                                    tags:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                serviceEndpoints:
                                  items:
                                    properties:
                                      locations:
                                        items:
                                          type: string
                                        type: array
                                      service:
                                        type: string
                                    required:
                                    - locations
                                    - service
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - service
                                  x-kubernetes-list-type: map
                              required:
                              - name
                              - role
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          vnet:
                            properties:
                              cidrBlocks:
                                items:
                                  type: string
                                type: array
                              peerings:
                                items:
                                  properties:
                                    forwardPeeringProperties:
                                      properties:
                                        allowForwardedTraffic:
                                          type: boolean
                                        allowGatewayTransit:
                                          type: boolean
                                        allowVirtualNetworkAccess:
                                          type: boolean
                                        useRemoteGateways:
                                          type: boolean
                                      type: object
                                    remoteVnetName:
                                      type: string
                                    resourceGroup:
                                      type: string
                                    reversePeeringProperties:
                                      properties:
                                        allowForwardedTraffic:
                                          type: boolean
                                        allowGatewayTransit:
                                          type: boolean
                                        allowVirtualNetworkAccess:
                                          type: boolean
                                        useRemoteGateways:
                                          type: boolean
                                      type: object
                                  required:
                                  - remoteVnetName
                                  type: object
                                type: array
                              tags:
                                additionalProperties:
                                  type: string
                                type: object
                            type: object
                        type: object
                      subscriptionID:
                        type: string
                    required:
                    - location
                    type: object
                required:
                - spec
                type: object
            required:
            - template
            type: object
        type: object
    served: true
    storage: true
