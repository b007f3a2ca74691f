---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: clusterresourcesetbindings.addons.cluster.x-k8s.io
spec:
  group: addons.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: ClusterResourceSetBinding
    listKind: ClusterResourceSetBindingList
    plural: clusterresourcesetbindings
    singular: clusterresourcesetbinding
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - description: Time duration since creation of ClusterResourceSetBinding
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
              bindings:
                items:
                  properties:
                    clusterResourceSetName:
                      maxLength: 253
                      minLength: 1
                      type: string
                    resources:
                      items:
                        properties:
                          applied:
                            type: boolean
                          hash:
                            maxLength: 256
                            minLength: 1
                            type: string
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                          lastAppliedTime:
                            format: date-time
                            type: string
                          name:
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - applied
                        - kind
                        - name
                        type: object
                      maxItems: 100
                      type: array
                  required:
                  - clusterResourceSetName
                  type: object
                maxItems: 100
                type: array
              clusterName:
                maxLength: 63
                minLength: 1
                type: string
            type: object
        type: object
    served: false
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - description: Cluster
      jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - description: Time duration since creation of ClusterResourceSetBinding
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
              bindings:
                items:
                  properties:
                    clusterResourceSetName:
                      maxLength: 253
                      minLength: 1
                      type: string
                    resources:
                      items:
                        properties:
                          applied:
                            type: boolean
                          hash:
                            maxLength: 256
                            minLength: 1
                            type: string
                          kind:
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                          lastAppliedTime:
                            format: date-time
                            type: string
                          name:
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - applied
                        - kind
                        - name
                        type: object
                      maxItems: 100
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - clusterResourceSetName
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              clusterName:
                maxLength: 63
                minLength: 1
                type: string
            required:
            - clusterName
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
