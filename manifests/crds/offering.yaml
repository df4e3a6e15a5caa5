---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: managedfusionofferings.misf.ibm.com
spec:
  group: misf.ibm.com
  names:
    kind: ManagedFusionOffering
    listKind: ManagedFusionOfferingList
    plural: managedfusionofferings
    singular: managedfusionoffering
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.kind
      name: Kind
      type: string
    - jsonPath: .spec.release
      name: Release
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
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
        description: Connects this cluster, as a client, to a Data Foundation storage provider.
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
              config:
                description: A YAML mapping with the keys `onboardingTicket` and `providerEndpoint`.
                type: string
              installPlanApproval:
                description: >-
                  With `Manual`, OLM installs and upgrades the client operator only once you
                  approve its plan.
                enum:
                - Automatic
                - Manual
                type: string
              kind:
                description: "`DFC` is a client. `DF` is a provider, which Stowgate admits and does not reconcile."
                enum:
                - DF
                - DFC
                type: string
              release:
                description: >-
                  The client operator's version, such as "4.22". A provider takes only clients of
                  its own version.
                type: string
              ticketFromSecret:
                description: >-
                  Takes the ticket from the key `onboardingTicket` of the Secret
                  `managed-fusion-offering-ticket`.
                type: boolean
            required:
            - config
            - kind
            - release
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
            type: object
        title: Reconciled by Stowgate
        type: object
    served: true
    storage: true
    subresources:
      status: {}
