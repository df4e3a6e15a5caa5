---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cephcosidrivers.ceph.rook.io
spec:
  group: ceph.rook.io
  names:
    kind: CephCOSIDriver
    listKind: CephCOSIDriverList
    plural: cephcosidrivers
    shortNames:
    - cephcosi
    singular: cephcosidriver
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.deploymentStrategy
      name: Strategy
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
    name: v1
    schema:
      openAPIV3Schema:
        description: Says whether and how the cluster's Ceph COSI driver runs.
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
              deploymentStrategy:
                description: "`Always` runs the driver, `Auto` does so once there is a CephObjectStore, and `Never` removes it."
                enum:
                - Never
                - Auto
                - Always
                type: string
              image:
                description: Replaces the driver's image.
                type: string
              objectProvisionerImage:
                description: Replaces the image of the provisioner sidecar.
                type: string
              placement:
                description: Where the pods may run. Each field is the pod spec's field of that name.
                properties:
                  nodeAffinity:
                    description: The nodes that the pod must or should run on.
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        description: What the scheduler tries to meet. A running pod is not moved for it.
                        items:
                          properties:
                            preference:
                              description: The nodes that are preferred.
                              properties:
                                matchExpressions:
                                  description: Conditions on labels, all of which must hold.
                                  items:
                                    properties:
                                      key:
                                        description: The label, the field or the taint that is meant.
                                        type: string
                                      operator:
                                        description: How the key is compared, such as `Exists`.
                                        type: string
                                      values:
                                        description: What the key is compared with.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchFields:
                                  description: Conditions on the node's fields, all of which must hold.
                                  items:
                                    properties:
                                      key:
                                        description: The label, the field or the taint that is meant.
                                        type: string
                                      operator:
                                        description: How the key is compared, such as `Exists`.
                                        type: string
                                      values:
                                        description: What the key is compared with.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                              type: object
                            weight:
                              description: How much this counts against other preferences, from 1 to 100.
                              format: int32
                              type: integer
                          required:
                          - preference
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        description: What the scheduler must meet. A running pod is not moved for it.
                        properties:
                          nodeSelectorTerms:
                            description: Alternatives, of which a node must fit one.
                            items:
                              properties:
                                matchExpressions:
                                  description: Conditions on labels, all of which must hold.
                                  items:
                                    properties:
                                      key:
                                        description: The label, the field or the taint that is meant.
                                        type: string
                                      operator:
                                        description: How the key is compared, such as `Exists`.
                                        type: string
                                      values:
                                        description: What the key is compared with.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchFields:
                                  description: Conditions on the node's fields, all of which must hold.
                                  items:
                                    properties:
                                      key:
                                        description: The label, the field or the taint that is meant.
                                        type: string
                                      operator:
                                        description: How the key is compared, such as `Exists`.
                                        type: string
                                      values:
                                        description: What the key is compared with.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                              type: object
                            type: array
                        required:
                        - nodeSelectorTerms
                        type: object
                    type: object
                  podAffinity:
                    description: The pods that this one must or should run beside.
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        description: What the scheduler tries to meet. A running pod is not moved for it.
                        items:
                          properties:
                            podAffinityTerm:
                              description: Which pods are meant, and what counts as beside them.
                              properties:
                                labelSelector:
                                  description: Picks the pods that count, by their labels.
                                  properties:
                                    matchExpressions:
                                      description: Conditions on labels, all of which must hold.
                                      items:
                                        properties:
                                          key:
                                            description: The label, the field or the taint that is meant.
                                            type: string
                                          operator:
                                            description: How the key is compared, such as `Exists`.
                                            type: string
                                          values:
                                            description: What the key is compared with.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: Labels that must all be there, with these values.
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  description: Labels whose values the pods that count must share with this one.
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  description: Labels whose values the pods that count must not share with this one.
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  description: Picks the namespaces in which pods count, by their labels.
                                  properties:
                                    matchExpressions:
                                      description: Conditions on labels, all of which must hold.
                                      items:
                                        properties:
                                          key:
                                            description: The label, the field or the taint that is meant.
                                            type: string
                                          operator:
                                            description: How the key is compared, such as `Exists`.
                                            type: string
                                          values:
                                            description: What the key is compared with.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: Labels that must all be there, with these values.
                                      type: object
                                  type: object
                                namespaces:
                                  description: The namespaces in which pods count.
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  description: >-
                                    The label of nodes whose values are the domains, such as
                                    `topology.kubernetes.io/zone`.
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            weight:
                              description: How much this counts against other preferences, from 1 to 100.
                              format: int32
                              type: integer
                          required:
                          - podAffinityTerm
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        description: What the scheduler must meet. A running pod is not moved for it.
                        items:
                          properties:
                            labelSelector:
                              description: Picks the pods that count, by their labels.
                              properties:
                                matchExpressions:
                                  description: Conditions on labels, all of which must hold.
                                  items:
                                    properties:
                                      key:
                                        description: The label, the field or the taint that is meant.
                                        type: string
                                      operator:
                                        description: How the key is compared, such as `Exists`.
                                        type: string
                                      values:
                                        description: What the key is compared with.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: Labels that must all be there, with these values.
                                  type: object
                              type: object
                            matchLabelKeys:
                              description: Labels whose values the pods that count must share with this one.
                              items:
                                type: string
                              type: array
                            mismatchLabelKeys:
                              description: Labels whose values the pods that count must not share with this one.
                              items:
                                type: string
                              type: array
                            namespaceSelector:
                              description: Picks the namespaces in which pods count, by their labels.
                              properties:
                                matchExpressions:
                                  description: Conditions on labels, all of which must hold.
                                  items:
                                    properties:
                                      key:
                                        description: The label, the field or the taint that is meant.
                                        type: string
                                      operator:
                                        description: How the key is compared, such as `Exists`.
                                        type: string
                                      values:
                                        description: What the key is compared with.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: Labels that must all be there, with these values.
                                  type: object
                              type: object
                            namespaces:
                              description: The namespaces in which pods count.
                              items:
                                type: string
                              type: array
                            topologyKey:
                              description: >-
                                The label of nodes whose values are the domains, such as
                                `topology.kubernetes.io/zone`.
                              type: string
                          required:
                          - topologyKey
                          type: object
                        type: array
                    type: object
                  podAntiAffinity:
                    description: The pods that this one must or should keep away from.
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        description: What the scheduler tries to meet. A running pod is not moved for it.
                        items:
                          properties:
                            podAffinityTerm:
                              description: Which pods are meant, and what counts as beside them.
                              properties:
                                labelSelector:
                                  description: Picks the pods that count, by their labels.
                                  properties:
                                    matchExpressions:
                                      description: Conditions on labels, all of which must hold.
                                      items:
                                        properties:
                                          key:
                                            description: The label, the field or the taint that is meant.
                                            type: string
                                          operator:
                                            description: How the key is compared, such as `Exists`.
                                            type: string
                                          values:
                                            description: What the key is compared with.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: Labels that must all be there, with these values.
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  description: Labels whose values the pods that count must share with this one.
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  description: Labels whose values the pods that count must not share with this one.
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  description: Picks the namespaces in which pods count, by their labels.
                                  properties:
                                    matchExpressions:
                                      description: Conditions on labels, all of which must hold.
                                      items:
                                        properties:
                                          key:
                                            description: The label, the field or the taint that is meant.
                                            type: string
                                          operator:
                                            description: How the key is compared, such as `Exists`.
                                            type: string
                                          values:
                                            description: What the key is compared with.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: Labels that must all be there, with these values.
                                      type: object
                                  type: object
                                namespaces:
                                  description: The namespaces in which pods count.
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  description: >-
                                    The label of nodes whose values are the domains, such as
                                    `topology.kubernetes.io/zone`.
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            weight:
                              description: How much this counts against other preferences, from 1 to 100.
                              format: int32
                              type: integer
                          required:
                          - podAffinityTerm
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        description: What the scheduler must meet. A running pod is not moved for it.
                        items:
                          properties:
                            labelSelector:
                              description: Picks the pods that count, by their labels.
                              properties:
                                matchExpressions:
                                  description: Conditions on labels, all of which must hold.
                                  items:
                                    properties:
                                      key:
                                        description: The label, the field or the taint that is meant.
                                        type: string
                                      operator:
                                        description: How the key is compared, such as `Exists`.
                                        type: string
                                      values:
                                        description: What the key is compared with.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: Labels that must all be there, with these values.
                                  type: object
                              type: object
                            matchLabelKeys:
                              description: Labels whose values the pods that count must share with this one.
                              items:
                                type: string
                              type: array
                            mismatchLabelKeys:
                              description: Labels whose values the pods that count must not share with this one.
                              items:
                                type: string
                              type: array
                            namespaceSelector:
                              description: Picks the namespaces in which pods count, by their labels.
                              properties:
                                matchExpressions:
                                  description: Conditions on labels, all of which must hold.
                                  items:
                                    properties:
                                      key:
                                        description: The label, the field or the taint that is meant.
                                        type: string
                                      operator:
                                        description: How the key is compared, such as `Exists`.
                                        type: string
                                      values:
                                        description: What the key is compared with.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: Labels that must all be there, with these values.
                                  type: object
                              type: object
                            namespaces:
                              description: The namespaces in which pods count.
                              items:
                                type: string
                              type: array
                            topologyKey:
                              description: >-
                                The label of nodes whose values are the domains, such as
                                `topology.kubernetes.io/zone`.
                              type: string
                          required:
                          - topologyKey
                          type: object
                        type: array
                    type: object
                  tolerations:
                    description: The taints that do not keep the pod away.
                    items:
                      properties:
                        effect:
                          description: "The effect of the taints to tolerate: `NoSchedule`, `PreferNoSchedule` or `NoExecute`. Empty for all."
                          type: string
                        key:
                          description: The label, the field or the taint that is meant.
                          type: string
                        operator:
                          description: How the key is compared, such as `Exists`.
                          type: string
                        tolerationSeconds:
                          description: How long the pod stays after a `NoExecute` taint appears. Unset for ever.
                          format: int64
                          type: integer
                        value:
                          description: The value of the taints to tolerate.
                          type: string
                      type: object
                    type: array
                  topologySpreadConstraints:
                    description: How evenly the pods are spread over domains.
                    items:
                      properties:
                        labelSelector:
                          description: Picks the pods that count, by their labels.
                          properties:
                            matchExpressions:
                              description: Conditions on labels, all of which must hold.
                              items:
                                properties:
                                  key:
                                    description: The label, the field or the taint that is meant.
                                    type: string
                                  operator:
                                    description: How the key is compared, such as `Exists`.
                                    type: string
                                  values:
                                    description: What the key is compared with.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: Labels that must all be there, with these values.
                              type: object
                          type: object
                        matchLabelKeys:
                          description: Labels whose values the pods that count must share with this one.
                          items:
                            type: string
                          type: array
                        maxSkew:
                          description: By how many pods two domains may differ.
                          format: int32
                          type: integer
                        minDomains:
                          description: With fewer domains than this, the emptiest counts as having no pod.
                          format: int32
                          type: integer
                        nodeAffinityPolicy:
                          description: "Whether only nodes that fit the pod's affinity count: `Honor` or `Ignore`."
                          type: string
                        nodeTaintsPolicy:
                          description: "Whether only nodes whose taints the pod tolerates count: `Honor` or `Ignore`."
                          type: string
                        topologyKey:
                          description: >-
                            The label of nodes whose values are the domains, such as
                            `topology.kubernetes.io/zone`.
                          type: string
                        whenUnsatisfiable:
                          description: "What happens if no node fits: `DoNotSchedule` or `ScheduleAnyway`."
                          type: string
                      required:
                      - maxSkew
                      - topologyKey
                      - whenUnsatisfiable
                      type: object
                    type: array
                type: object
              resources:
                description: Requests and limits of the driver's container.
                properties:
                  claims:
                    description: Not supported here.
                    items:
                      properties:
                        name:
                          description: The name of the claim.
                          type: string
                        request:
                          description: One request within the claim.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  limits:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: The most that the container may use, by resource.
                    type: object
                  requests:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: What is set aside for the container, by resource.
                    type: object
                type: object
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
        required:
        - spec
        title: Reconciled by Stowgate
        type: object
    served: true
    storage: true
    subresources:
      status: {}
