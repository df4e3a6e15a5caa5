---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fleets.fleet.kurator.dev
spec:
  group: fleet.kurator.dev
  names:
    categories:
    - kurator-dev
    kind: Fleet
    listKind: FleetList
    plural: fleets
    singular: fleet
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.installedClusters
      name: Installed
      type: integer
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
        description: A group of clusters, on each of which Rook is installed.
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
              clusters:
                description: The members, which live in the Fleet's namespace.
                items:
                  properties:
                    kind:
                      description: "`AttachedCluster`, or `Cluster` if left out."
                      type: string
                    name:
                      description: The name of that object.
                      type: string
                    namespace:
                      description: Has no effect.
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              plugin:
                description: Stowgate acts on `distributedStorage`, and stores any other plugin as it is.
                properties:
                  distributedStorage:
                    description: Installs Rook and a Ceph cluster on every member.
                    properties:
                      chart:
                        description: Which of Rook's charts are installed.
                        properties:
                          name:
                            description: The operator's chart. Cannot change.
                            type: string
                          repository:
                            description: Where both of Rook's charts come from. Begins with https://, http:// or oci://.
                            type: string
                          version:
                            description: >-
                              Of both of Rook's charts. If left out, each member keeps the version that it
                              has.
                            type: string
                        type: object
                      extraArgs:
                        description: Helm values for the operator's chart and the cluster's. They win over `storage`.
                        x-kubernetes-preserve-unknown-fields: true
                      maxConcurrentUpgrades:
                        description: >-
                          How many members take a change of version or values at once. If left out, all
                          do.
                        minimum: 1
                        type: integer
                      overrides:
                        additionalProperties:
                          properties:
                            devices:
                              description: Replaces the Fleet's list, for every node that lists none of its own.
                              items:
                                properties:
                                  config:
                                    additionalProperties:
                                      type: string
                                    description: Rook's settings for this OSD.
                                    type: object
                                  name:
                                    description: Such as `sdb`, or a path below /dev/disk.
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            extraArgs:
                              description: Helm values for both of Rook's charts. They win over all others.
                              x-kubernetes-preserve-unknown-fields: true
                            formerName:
                              description: >-
                                The name under which this cluster was installed. It keeps the releases of that
                                name.
                              type: string
                            nodes:
                              description: Replaces the Fleet's list, and turns `useAllNodes` off.
                              items:
                                properties:
                                  devices:
                                    description: Its disks, in place of those for every node.
                                    items:
                                      properties:
                                        config:
                                          additionalProperties:
                                            type: string
                                          description: Rook's settings for this OSD.
                                          type: object
                                        name:
                                          description: Such as `sdb`, or a path below /dev/disk.
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  name:
                                    description: The node's `kubernetes.io/hostname` label.
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                          type: object
                        description: By a member's name, what differs on it.
                        type: object
                      storage:
                        description: The Ceph cluster that each member gets.
                        properties:
                          dataDirHostPath:
                            description: >-
                              Where each node keeps Ceph's configuration and the monitors' data. Cannot
                              change.
                            pattern: ^/(\S+)
                            type: string
                          manager:
                            description: Ceph's managers, 2 by default.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Further annotations of their pods.
                                type: object
                              count:
                                description: How many run.
                                format: int64
                                maximum: 2
                                minimum: 1
                                type: integer
                              labels:
                                additionalProperties:
                                  type: string
                                description: Further labels of their pods.
                                type: object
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
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                          monitor:
                            description: Ceph's monitors, 3 by default.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Further annotations of their pods.
                                type: object
                              count:
                                description: How many run.
                                format: int64
                                maximum: 9
                                minimum: 1
                                type: integer
                              labels:
                                additionalProperties:
                                  type: string
                                description: Further labels of their pods.
                                type: object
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
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                          storage:
                            description: Which disks become OSDs. If left out, every empty disk of every node does.
                            properties:
                              devices:
                                description: For every node that lists none of its own.
                                items:
                                  properties:
                                    config:
                                      additionalProperties:
                                        type: string
                                      description: Rook's settings for this OSD.
                                      type: object
                                    name:
                                      description: Such as `sdb`, or a path below /dev/disk.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              nodes:
                                description: The storage nodes.
                                items:
                                  properties:
                                    devices:
                                      description: Its disks, in place of those for every node.
                                      items:
                                        properties:
                                          config:
                                            additionalProperties:
                                              type: string
                                            description: Rook's settings for this OSD.
                                            type: object
                                          name:
                                            description: Such as `sdb`, or a path below /dev/disk.
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    name:
                                      description: The node's `kubernetes.io/hostname` label.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              useAllNodes:
                                description: False by default where `nodes` is given, else true.
                                type: boolean
                            type: object
                        type: object
                    required:
                    - storage
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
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
              installedClusters:
                description: How many members have all their releases ready.
                minimum: 0
                type: integer
              members:
                description: The progress of up to 50 members, those in trouble first.
                items:
                  properties:
                    message:
                      description: The same in full, with any error of Flux's.
                      type: string
                    name:
                      description: As the Fleet lists it.
                      type: string
                    reason:
                      description: One word for where it stands, such as `Installed`.
                      type: string
                  required:
                  - name
                  - reason
                  - message
                  type: object
                type: array
              observedGeneration:
                description: The generation that this status speaks of.
                format: int64
                type: integer
              phase:
                description: "`Running`, `Ready`, `Failed` or `Terminating`."
                type: string
              readyClusters:
                description: How many members can be installed on.
                minimum: 0
                type: integer
              reason:
                description: Why the phase is not `Ready`.
                type: string
              unReadyClusters:
                description: How many members are missing or not ready.
                minimum: 0
                type: integer
            type: object
            x-kubernetes-preserve-unknown-fields: true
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
  name: attachedclusters.cluster.kurator.dev
spec:
  group: cluster.kurator.dev
  names:
    categories:
    - kurator-dev
    kind: AttachedCluster
    listKind: AttachedClusterList
    plural: attachedclusters
    singular: attachedcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.kubeconfig.name
      name: Secret
      type: string
    - jsonPath: .status.ready
      name: Ready
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An existing cluster that a Fleet may name as a member.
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
              kubeconfig:
                description: >-
                  A Secret in this namespace that holds the cluster's kubeconfig. Flux reads it;
                  Stowgate does not.
                properties:
                  key:
                    default: value
                    description: The key under which it holds the kubeconfig.
                    type: string
                  name:
                    description: The Secret's name.
                    type: string
                required:
                - key
                - name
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
              ready:
                description: >-
                  Set by whoever probes the cluster. While it is false, the member's releases are
                  left as they are.
                type: boolean
            type: object
        title: Reconciled by Stowgate
        type: object
    served: true
    storage: true
    subresources:
      status: {}
