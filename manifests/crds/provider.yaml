---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: storageproviders.dataprotection.kubeblocks.io
spec:
  group: dataprotection.kubeblocks.io
  names:
    categories:
    - kubeblocks
    kind: StorageProvider
    listKind: StorageProviderList
    plural: storageproviders
    singular: storageprovider
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Status
      type: string
    - jsonPath: .spec.csiDriverName
      name: CSIDriver
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Tells a KubeBlocks BackupRepo how to reach one type of storage.
        properties:
          apiVersion:
            description: The group and version of this schema.
            type: string
          kind:
            description: The name of this type.
            type: string
          metadata:
            type: object
          spec:
            description: What you ask for.
            properties:
              csiDriverName:
                description: >-
                  The CSIDriver that must exist for the provider to be ready. Empty if it needs
                  none.
                type: string
              csiDriverSecretTemplate:
                description: "A Go template for the data of the driver's Secret: a flat YAML mapping."
                type: string
              datasafedConfigTemplate:
                description: A Go template for the INI file that configures datasafed.
                type: string
              parametersSchema:
                description: The parameters that a BackupRepo passes to the templates.
                properties:
                  credentialFields:
                    description: The parameters that are secret.
                    items:
                      type: string
                    type: array
                  openAPIV3Schema:
                    description: An OpenAPI v3 schema with one property for each parameter.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              persistentVolumeClaimTemplate:
                description: A Go template for a PersistentVolumeClaim, in YAML.
                type: string
              storageClassTemplate:
                description: A Go template for a StorageClass, in YAML.
                type: string
            type: object
          status:
            description: What Stowgate last saw.
            properties:
              conditions:
                description: Whether the object is ready, and what stands in the way.
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in full, and what to do about it.
                      type: string
                    observedGeneration:
                      description: The generation that it speaks of.
                      format: int64
                      type: integer
                    reason:
                      description: One word that names the cause.
                      type: string
                    status:
                      description: Whether that holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What it speaks of, such as `Ready`.
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: The generation that this status speaks of.
                format: int64
                type: integer
              phase:
                description: "`Ready` if the CSIDriver exists, or none is needed."
                enum:
                - NotReady
                - Ready
                type: string
            type: object
        title: Reconciled by Stowgate
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: storageproviders.storage.kubeblocks.io
spec:
  group: storage.kubeblocks.io
  names:
    categories:
    - kubeblocks
    kind: StorageProvider
    listKind: StorageProviderList
    plural: storageproviders
    singular: storageprovider
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Status
      type: string
    - jsonPath: .spec.csiDriverName
      name: CSIDriver
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Tells a KubeBlocks BackupRepo how to reach one type of storage.
        properties:
          apiVersion:
            description: The group and version of this schema.
            type: string
          kind:
            description: The name of this type.
            type: string
          metadata:
            type: object
          spec:
            description: What you ask for.
            properties:
              csiDriverName:
                description: >-
                  The CSIDriver that must exist for the provider to be ready. Empty if it needs
                  none.
                type: string
              csiDriverSecretTemplate:
                description: "A Go template for the data of the driver's Secret: a flat YAML mapping."
                type: string
              datasafedConfigTemplate:
                description: A Go template for the INI file that configures datasafed.
                type: string
              parametersSchema:
                description: The parameters that a BackupRepo passes to the templates.
                properties:
                  credentialFields:
                    description: The parameters that are secret.
                    items:
                      type: string
                    type: array
                  openAPIV3Schema:
                    description: An OpenAPI v3 schema with one property for each parameter.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              persistentVolumeClaimTemplate:
                description: A Go template for a PersistentVolumeClaim, in YAML.
                type: string
              storageClassTemplate:
                description: A Go template for a StorageClass, in YAML.
                type: string
            type: object
          status:
            description: What Stowgate last saw.
            properties:
              conditions:
                description: Whether the object is ready, and what stands in the way.
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in full, and what to do about it.
                      type: string
                    observedGeneration:
                      description: The generation that it speaks of.
                      format: int64
                      type: integer
                    reason:
                      description: One word that names the cause.
                      type: string
                    status:
                      description: Whether that holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What it speaks of, such as `Ready`.
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: The generation that this status speaks of.
                format: int64
                type: integer
              phase:
                description: "`Ready` if the CSIDriver exists, or none is needed."
                enum:
                - NotReady
                - Ready
                type: string
            type: object
        title: Reconciled by Stowgate
        type: object
    served: true
    storage: true
    subresources:
      status: {}
