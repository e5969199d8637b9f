{{- /* Code generated from config/default by make generate. DO NOT EDIT. */}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  {{- with include "plimsoll.annotations" (list $ (dict "controller-gen.kubebuilder.io/version" "v0.23.0") (dict "helm.sh/resource-policy" "keep")) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: schedulercheckpoints.plimsoll.dev
spec:
  group: plimsoll.dev
  names:
    kind: SchedulerCheckpoint
    listKind: SchedulerCheckpointList
    plural: schedulercheckpoints
    singular: schedulercheckpoint
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SchedulerCheckpoint holds what must outlive a scheduler's pods, such as the usage history.
          The leading replica writes it, and the SchedulerProfile owns it. Do not create or edit one.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          entries:
            additionalProperties:
              description: CheckpointEntry is the saved state of one part of a scheduler.
              properties:
                data:
                  description: data is a JSON list of the records, compressed with
                    gzip.
                  format: byte
                  maxLength: 1048576
                  type: string
                omittedRecords:
                  description: omittedRecords is the number of records that were left
                    out to keep data within its size limit.
                  format: int32
                  type: integer
                records:
                  description: records is the number of records in data.
                  format: int32
                  type: integer
                version:
                  description: version identifies the format of the records. A scheduler
                    discards a version that it does not know.
                  format: int32
                  type: integer
              required:
              - data
              - version
              type: object
            description: entries has the saved state of each part of the scheduler,
              by that part's name.
            maxProperties: 16
            type: object
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  {{- with include "plimsoll.annotations" (list $ (dict "controller-gen.kubebuilder.io/version" "v0.23.0") (dict "helm.sh/resource-policy" "keep")) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: schedulerprofiles.plimsoll.dev
spec:
  group: plimsoll.dev
  names:
    kind: SchedulerProfile
    listKind: SchedulerProfileList
    plural: schedulerprofiles
    shortNames:
    - sprof
    singular: schedulerprofile
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.summary.replicas
      name: Replicas
      type: string
    - jsonPath: .status.summary.nodesScored
      name: Scored
      type: string
    - jsonPath: .status.nodes.inUse
      name: In Use
      type: integer
    - jsonPath: .status.summary.warnings
      name: Warnings
      type: integer
    - jsonPath: .status.activity.pendingPods
      name: Pending
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.revision
      name: Revision
      priority: 1
      type: string
    - jsonPath: .status.summary.scorePlugins
      name: Score Plugins
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SchedulerProfile is a scheduler that runs beside the default one. Pods choose
          it by setting spec.schedulerName to the profile's name.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec says how the scheduler differs from the default one.
              An empty spec gives a copy of the default scheduler.
            properties:
              deployment:
                description: deployment says how many replicas of the scheduler run,
                  and where.
                properties:
                  affinity:
                    description: |-
                      affinity applies to the scheduler's own pods. Unless it has a podAntiAffinity,
                      replicas prefer different nodes.
                    properties:
                      nodeAffinity:
                        description: Describes node affinity scheduling rules for
                          the pod.
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              The scheduler will prefer to schedule pods to nodes that satisfy
                              the affinity expressions specified by this field, but it may choose
                              a node that violates one or more of the expressions. The node that is
                              most preferred is the one with the greatest sum of weights, i.e.
                              for each node that meets all of the scheduling requirements (resource
                              request, requiredDuringScheduling affinity expressions, etc.),
                              compute a sum by iterating through the elements of this field and adding
                              "weight" to the sum if the node matches the corresponding matchExpressions; the
                              node(s) with the highest sum are the most preferred.
                            items:
                              description: |-
                                An empty preferred scheduling term matches all objects with implicit weight 0
                                (i.e. it's a no-op). A null preferred scheduling term matches no objects (i.e. is also a no-op).
                              properties:
                                preference:
                                  description: A node selector term, associated with
                                    the corresponding weight.
                                  properties:
                                    matchExpressions:
                                      description: A list of node selector requirements
                                        by node's labels.
                                      items:
                                        description: |-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            description: |-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            maxLength: 1024
                                            type: string
                                          values:
                                            description: |-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 1024
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchFields:
                                      description: A list of node selector requirements
                                        by node's fields.
                                      items:
                                        description: |-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            description: |-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            maxLength: 1024
                                            type: string
                                          values:
                                            description: |-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 1024
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                  x-kubernetes-map-type: atomic
                                weight:
                                  description: Weight associated with matching the
                                    corresponding nodeSelectorTerm, in the range 1-100.
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            maxItems: 1024
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              If the affinity requirements specified by this field are not met at
                              scheduling time, the pod will not be scheduled onto the node.
                              If the affinity requirements specified by this field cease to be met
                              at some point during pod execution (e.g. due to an update), the system
                              may or may not try to eventually evict the pod from its node.
                            properties:
                              nodeSelectorTerms:
                                description: Required. A list of node selector terms.
                                  The terms are ORed.
                                items:
                                  description: |-
                                    A null or empty node selector term matches no objects. The requirements of
                                    them are ANDed.
                                    The TopologySelectorTerm type implements a subset of the NodeSelectorTerm.
                                  properties:
                                    matchExpressions:
                                      description: A list of node selector requirements
                                        by node's labels.
                                      items:
                                        description: |-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            description: |-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            maxLength: 1024
                                            type: string
                                          values:
                                            description: |-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 1024
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchFields:
                                      description: A list of node selector requirements
                                        by node's fields.
                                      items:
                                        description: |-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            description: |-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            maxLength: 1024
                                            type: string
                                          values:
                                            description: |-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 1024
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                  x-kubernetes-map-type: atomic
                                maxItems: 1024
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - nodeSelectorTerms
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      podAffinity:
                        description: Describes pod affinity scheduling rules (e.g.
                          co-locate this pod in the same node, zone, etc. as some
                          other pod(s)).
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              The scheduler will prefer to schedule pods to nodes that satisfy
                              the affinity expressions specified by this field, but it may choose
                              a node that violates one or more of the expressions. The node that is
                              most preferred is the one with the greatest sum of weights, i.e.
                              for each node that meets all of the scheduling requirements (resource
                              request, requiredDuringScheduling affinity expressions, etc.),
                              compute a sum by iterating through the elements of this field and adding
                              "weight" to the sum if the node has pods which matches the corresponding podAffinityTerm; the
                              node(s) with the highest sum are the most preferred.
                            items:
                              description: The weights of all of the matched WeightedPodAffinityTerm
                                fields are added per-node to find the most preferred
                                node(s)
                              properties:
                                podAffinityTerm:
                                  description: Required. A pod affinity term, associated
                                    with the corresponding weight.
                                  properties:
                                    labelSelector:
                                      description: |-
                                        A label query over a set of resources, in this case pods.
                                        If it's null, this PodAffinityTerm matches with no Pods.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                maxLength: 1024
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 1024
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 1024
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            maxLength: 1024
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          maxProperties: 1024
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      description: |-
                                        MatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                        Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      description: |-
                                        MismatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                        Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      description: |-
                                        A label query over the set of namespaces that the term applies to.
                                        The term is applied to the union of the namespaces selected by this field
                                        and the ones listed in the namespaces field.
                                        null selector and null or empty namespaces list means "this pod's namespace".
                                        An empty selector ({}) matches all namespaces.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                maxLength: 1024
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 1024
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 1024
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            maxLength: 1024
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          maxProperties: 1024
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      description: |-
                                        namespaces specifies a static list of namespace names that the term applies to.
                                        The term is applied to the union of the namespaces listed in this field
                                        and the ones selected by namespaceSelector.
                                        null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: |-
                                        This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                        the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                        whose value of the label with key topologyKey matches that of any node on which any of the
                                        selected pods is running.
                                        Empty topologyKey is not allowed.
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  description: |-
                                    weight associated with matching the corresponding podAffinityTerm,
                                    in the range 1-100.
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            maxItems: 1024
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              If the affinity requirements specified by this field are not met at
                              scheduling time, the pod will not be scheduled onto the node.
                              If the affinity requirements specified by this field cease to be met
                              at some point during pod execution (e.g. due to a pod label update), the
                              system may or may not try to eventually evict the pod from its node.
                              When there are multiple elements, the lists of nodes corresponding to each
                              podAffinityTerm are intersected, i.e. all terms must be satisfied.
                            items:
                              description: |-
                                Defines a set of pods (namely those matching the labelSelector
                                relative to the given namespace(s)) that this pod should be
                                co-located (affinity) or not co-located (anti-affinity) with,
                                where co-located is defined as running on a node whose value of
                                the label with key <topologyKey> matches that of any node on which
                                a pod of the set of pods is running
                              properties:
                                labelSelector:
                                  description: |-
                                    A label query over a set of resources, in this case pods.
                                    If it's null, this PodAffinityTerm matches with no Pods.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            description: |-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            maxLength: 1024
                                            type: string
                                          values:
                                            description: |-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 1024
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        maxLength: 1024
                                        type: string
                                      description: |-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      maxProperties: 1024
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  description: |-
                                    MatchLabelKeys is a set of pod label keys to select which pods will
                                    be taken into consideration. The keys are used to lookup values from the
                                    incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                    to select the group of existing pods which pods will be taken into consideration
                                    for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                    pod labels will be ignored. The default value is empty.
                                    The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                    Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 1024
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  description: |-
                                    MismatchLabelKeys is a set of pod label keys to select which pods will
                                    be taken into consideration. The keys are used to lookup values from the
                                    incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                    to select the group of existing pods which pods will be taken into consideration
                                    for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                    pod labels will be ignored. The default value is empty.
                                    The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                    Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 1024
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
                                  description: |-
                                    A label query over the set of namespaces that the term applies to.
                                    The term is applied to the union of the namespaces selected by this field
                                    and the ones listed in the namespaces field.
                                    null selector and null or empty namespaces list means "this pod's namespace".
                                    An empty selector ({}) matches all namespaces.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            description: |-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            maxLength: 1024
                                            type: string
                                          values:
                                            description: |-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 1024
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        maxLength: 1024
                                        type: string
                                      description: |-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      maxProperties: 1024
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  description: |-
                                    namespaces specifies a static list of namespace names that the term applies to.
                                    The term is applied to the union of the namespaces listed in this field
                                    and the ones selected by namespaceSelector.
                                    null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 1024
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  description: |-
                                    This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                    the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                    whose value of the label with key topologyKey matches that of any node on which any of the
                                    selected pods is running.
                                    Empty topologyKey is not allowed.
                                  maxLength: 1024
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            maxItems: 1024
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      podAntiAffinity:
                        description: Describes pod anti-affinity scheduling rules
                          (e.g. avoid putting this pod in the same node, zone, etc.
                          as some other pod(s)).
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              The scheduler will prefer to schedule pods to nodes that satisfy
                              the anti-affinity expressions specified by this field, but it may choose
                              a node that violates one or more of the expressions. The node that is
                              most preferred is the one with the greatest sum of weights, i.e.
                              for each node that meets all of the scheduling requirements (resource
                              request, requiredDuringScheduling anti-affinity expressions, etc.),
                              compute a sum by iterating through the elements of this field and subtracting
                              "weight" from the sum if the node has pods which matches the corresponding podAffinityTerm; the
                              node(s) with the highest sum are the most preferred.
                            items:
                              description: The weights of all of the matched WeightedPodAffinityTerm
                                fields are added per-node to find the most preferred
                                node(s)
                              properties:
                                podAffinityTerm:
                                  description: Required. A pod affinity term, associated
                                    with the corresponding weight.
                                  properties:
                                    labelSelector:
                                      description: |-
                                        A label query over a set of resources, in this case pods.
                                        If it's null, this PodAffinityTerm matches with no Pods.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                maxLength: 1024
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 1024
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 1024
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            maxLength: 1024
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          maxProperties: 1024
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      description: |-
                                        MatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                        Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      description: |-
                                        MismatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                        Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      description: |-
                                        A label query over the set of namespaces that the term applies to.
                                        The term is applied to the union of the namespaces selected by this field
                                        and the ones listed in the namespaces field.
                                        null selector and null or empty namespaces list means "this pod's namespace".
                                        An empty selector ({}) matches all namespaces.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                maxLength: 1024
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 1024
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 1024
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            maxLength: 1024
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          maxProperties: 1024
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      description: |-
                                        namespaces specifies a static list of namespace names that the term applies to.
                                        The term is applied to the union of the namespaces listed in this field
                                        and the ones selected by namespaceSelector.
                                        null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: |-
                                        This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                        the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                        whose value of the label with key topologyKey matches that of any node on which any of the
                                        selected pods is running.
                                        Empty topologyKey is not allowed.
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  description: |-
                                    weight associated with matching the corresponding podAffinityTerm,
                                    in the range 1-100.
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            maxItems: 1024
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              If the anti-affinity requirements specified by this field are not met at
                              scheduling time, the pod will not be scheduled onto the node.
                              If the anti-affinity requirements specified by this field cease to be met
                              at some point during pod execution (e.g. due to a pod label update), the
                              system may or may not try to eventually evict the pod from its node.
                              When there are multiple elements, the lists of nodes corresponding to each
                              podAffinityTerm are intersected, i.e. all terms must be satisfied.
                            items:
                              description: |-
                                Defines a set of pods (namely those matching the labelSelector
                                relative to the given namespace(s)) that this pod should be
                                co-located (affinity) or not co-located (anti-affinity) with,
                                where co-located is defined as running on a node whose value of
                                the label with key <topologyKey> matches that of any node on which
                                a pod of the set of pods is running
                              properties:
                                labelSelector:
                                  description: |-
                                    A label query over a set of resources, in this case pods.
                                    If it's null, this PodAffinityTerm matches with no Pods.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            description: |-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            maxLength: 1024
                                            type: string
                                          values:
                                            description: |-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 1024
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        maxLength: 1024
                                        type: string
                                      description: |-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      maxProperties: 1024
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  description: |-
                                    MatchLabelKeys is a set of pod label keys to select which pods will
                                    be taken into consideration. The keys are used to lookup values from the
                                    incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                    to select the group of existing pods which pods will be taken into consideration
                                    for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                    pod labels will be ignored. The default value is empty.
                                    The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                    Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 1024
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  description: |-
                                    MismatchLabelKeys is a set of pod label keys to select which pods will
                                    be taken into consideration. The keys are used to lookup values from the
                                    incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                    to select the group of existing pods which pods will be taken into consideration
                                    for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                    pod labels will be ignored. The default value is empty.
                                    The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                    Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 1024
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
                                  description: |-
                                    A label query over the set of namespaces that the term applies to.
                                    The term is applied to the union of the namespaces selected by this field
                                    and the ones listed in the namespaces field.
                                    null selector and null or empty namespaces list means "this pod's namespace".
                                    An empty selector ({}) matches all namespaces.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            description: |-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            maxLength: 1024
                                            type: string
                                          values:
                                            description: |-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 1024
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        maxLength: 1024
                                        type: string
                                      description: |-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      maxProperties: 1024
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  description: |-
                                    namespaces specifies a static list of namespace names that the term applies to.
                                    The term is applied to the union of the namespaces listed in this field
                                    and the ones selected by namespaceSelector.
                                    null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 1024
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  description: |-
                                    This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                    the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                    whose value of the label with key topologyKey matches that of any node on which any of the
                                    selected pods is running.
                                    Empty topologyKey is not allowed.
                                  maxLength: 1024
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            maxItems: 1024
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                    type: object
                  logLevel:
                    description: logLevel is the scheduler's verbosity, kube-scheduler's
                      -v. Defaults to 2, which logs each binding.
                    format: int32
                    maximum: 10
                    minimum: 0
                    type: integer
                  nodeSelector:
                    additionalProperties:
                      description: LabelValue is the value of a Kubernetes label.
                      maxLength: 63
                      type: string
                    description: |-
                      nodeSelector restricts the nodes that the scheduler's own pods run on. It replaces the
                      installation's defaults key by key. kubernetes.io/os: linux is always added.
                    maxProperties: 64
                    type: object
                  podAnnotations:
                    additionalProperties:
                      description: AnnotationValue is the value of a Kubernetes annotation.
                      maxLength: 16384
                      type: string
                    description: |-
                      podAnnotations are added to the scheduler's own pods, and replace the installation's defaults
                      key by key. Keys that start with plimsoll.dev/ are reserved.
                    maxProperties: 64
                    type: object
                  podLabels:
                    additionalProperties:
                      description: LabelValue is the value of a Kubernetes label.
                      maxLength: 63
                      type: string
                    description: |-
                      podLabels are added to the scheduler's own pods, and replace the installation's defaults key by key.
                      app.kubernetes.io/name, app.kubernetes.io/component, pod-template-hash and keys
                      that start with plimsoll.dev/ are reserved.
                    maxProperties: 64
                    type: object
                  priorityClassName:
                    description: |-
                      priorityClassName applies to the scheduler's own pods. Defaults to the
                      installation's default or, if it has none, the PriorityClass plimsoll.
                    maxLength: 253
                    type: string
                  replicas:
                    description: replicas is the number of scheduler pods. One leads
                      and the others stand by. Defaults to 2.
                    format: int32
                    maximum: 16
                    minimum: 1
                    type: integer
                  resources:
                    description: |-
                      resources are the scheduler container's requests and limits. It requests 100m CPU and
                      256Mi memory unless that resource has a request or a limit here. There are no default
                      limits, as memory grows with the cluster. A memory limit here sets GOMEMLIMIT to 90% of it.
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims,
                          that are used by this container.

                          This field depends on the
                          DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              maxLength: 1024
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              maxLength: 1024
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 1024
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          maxLength: 1024
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Limits describes the maximum amount of compute resources allowed.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        maxProperties: 1024
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          maxLength: 1024
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Requests describes the minimum amount of compute resources required.
                          If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                          otherwise to an implementation-defined value. Requests cannot exceed Limits.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        maxProperties: 1024
                        type: object
                    type: object
                  tolerations:
                    description: tolerations are those of the scheduler's own pods,
                      in addition to the installation's defaults.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          maxLength: 1024
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          maxLength: 1024
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          maxLength: 1024
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          maxLength: 1024
                          type: string
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  topologySpreadConstraints:
                    description: |-
                      topologySpreadConstraints spread the scheduler's own pods. A constraint without a
                      labelSelector counts this profile's pods, and during a rollout only the new ones.
                      For the pods that the scheduler places, see spec.topologySpread.
                    items:
                      description: TopologySpreadConstraint specifies how to spread
                        matching pods among the given topology.
                      properties:
                        labelSelector:
                          description: |-
                            LabelSelector is used to find matching pods.
                            Pods that match this label selector are counted to determine the number of pods
                            in their corresponding topology domain.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    maxLength: 1024
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    maxLength: 1024
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      maxLength: 1024
                                      type: string
                                    maxItems: 1024
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              maxItems: 1024
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                maxLength: 1024
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              maxProperties: 1024
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        matchLabelKeys:
                          description: |-
                            MatchLabelKeys is a set of pod label keys to select the pods over which
                            spreading will be calculated. The keys are used to lookup values from the
                            incoming pod labels, those key-value labels are ANDed with labelSelector
                            to select the group of existing pods over which spreading will be calculated
                            for the incoming pod. The same key is forbidden to exist in both MatchLabelKeys and LabelSelector.
                            MatchLabelKeys cannot be set when LabelSelector isn't set.
                            Keys that don't exist in the incoming pod labels will
                            be ignored. A null or empty list means only match against labelSelector.

                            This is a beta field and requires the MatchLabelKeysInPodTopologySpread feature gate to be enabled (enabled by default).
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 1024
                          type: array
                          x-kubernetes-list-type: atomic
                        maxSkew:
                          description: |-
                            MaxSkew describes the degree to which pods may be unevenly distributed.
                            When `whenUnsatisfiable=DoNotSchedule`, it is the maximum permitted difference
                            between the number of matching pods in the target topology and the global minimum.
                            The global minimum is the minimum number of matching pods in an eligible domain
                            or zero if the number of eligible domains is less than MinDomains.
                            For example, in a 3-zone cluster, MaxSkew is set to 1, and pods with the same
                            labelSelector spread as 2/2/1:
                            In this case, the global minimum is 1.
                            | zone1 | zone2 | zone3 |
                            |  P P  |  P P  |   P   |
                            - if MaxSkew is 1, incoming pod can only be scheduled to zone3 to become 2/2/2;
                            scheduling it onto zone1(zone2) would make the ActualSkew(3-1) on zone1(zone2)
                            violate MaxSkew(1).
                            - if MaxSkew is 2, incoming pod can be scheduled onto any zone.
                            When `whenUnsatisfiable=ScheduleAnyway`, it is used to give higher precedence
                            to topologies that satisfy it.
                            It's a required field. Default value is 1 and 0 is not allowed.
                          format: int32
                          type: integer
                        minDomains:
                          description: |-
                            MinDomains indicates a minimum number of eligible domains.
                            When the number of eligible domains with matching topology keys is less than minDomains,
                            Pod Topology Spread treats "global minimum" as 0, and then the calculation of Skew is performed.
                            And when the number of eligible domains with matching topology keys equals or greater than minDomains,
                            this value has no effect on scheduling.
                            As a result, when the number of eligible domains is less than minDomains,
                            scheduler won't schedule more than maxSkew Pods to those domains.
                            If value is nil, the constraint behaves as if MinDomains is equal to 1.
                            Valid values are integers greater than 0.
                            When value is not nil, WhenUnsatisfiable must be DoNotSchedule.

                            For example, in a 3-zone cluster, MaxSkew is set to 2, MinDomains is set to 5 and pods with the same
                            labelSelector spread as 2/2/2:
                            | zone1 | zone2 | zone3 |
                            |  P P  |  P P  |  P P  |
                            The number of domains is less than 5(MinDomains), so "global minimum" is treated as 0.
                            In this situation, new pod with the same labelSelector cannot be scheduled,
                            because computed skew will be 3(3 - 0) if new Pod is scheduled to any of the three zones,
                            it will violate MaxSkew.
                          format: int32
                          type: integer
                        nodeAffinityPolicy:
                          description: |-
                            NodeAffinityPolicy indicates how we will treat Pod's nodeAffinity/nodeSelector
                            when calculating pod topology spread skew. Options are:
                            - Honor: only nodes matching nodeAffinity/nodeSelector are included in the calculations.
                            - Ignore: nodeAffinity/nodeSelector are ignored. All nodes are included in the calculations.

                            If this value is nil, the behavior is equivalent to the Honor policy.
                          maxLength: 1024
                          type: string
                        nodeTaintsPolicy:
                          description: |-
                            NodeTaintsPolicy indicates how we will treat node taints when calculating
                            pod topology spread skew. Options are:
                            - Honor: nodes without taints, along with tainted nodes for which the incoming pod
                            has a toleration, are included.
                            - Ignore: node taints are ignored. All nodes are included.

                            If this value is nil, the behavior is equivalent to the Ignore policy.
                          maxLength: 1024
                          type: string
                        topologyKey:
                          description: |-
                            TopologyKey is the key of node labels. Nodes that have a label with this key
                            and identical values are considered to be in the same topology.
                            We consider each <key, value> as a "bucket", and try to put balanced number
                            of pods into each bucket.
                            We define a domain as a particular instance of a topology.
                            Also, we define an eligible domain as a domain whose nodes meet the requirements of
                            nodeAffinityPolicy and nodeTaintsPolicy.
                            e.g. If TopologyKey is "kubernetes.io/hostname", each Node is a domain of that topology.
                            And, if TopologyKey is "topology.kubernetes.io/zone", each zone is a domain of that topology.
                            It's a required field.
                          maxLength: 1024
                          type: string
                        whenUnsatisfiable:
                          description: |-
                            WhenUnsatisfiable indicates how to deal with a pod if it doesn't satisfy
                            the spread constraint.
                            - DoNotSchedule (default) tells the scheduler not to schedule it.
                            - ScheduleAnyway tells the scheduler to schedule the pod in any location,
                              but giving higher precedence to topologies that would help reduce the
                              skew.
                            A constraint is considered "Unsatisfiable" for an incoming pod
                            if and only if every possible node assignment for that pod would violate
                            "MaxSkew" on some topology.
                            For example, in a 3-zone cluster, MaxSkew is set to 1, and pods with the same
                            labelSelector spread as 3/1/1:
                            | zone1 | zone2 | zone3 |
                            | P P P |   P   |   P   |
                            If WhenUnsatisfiable is set to DoNotSchedule, incoming pod can only be scheduled
                            to zone2(zone3) to become 3/2/1(3/1/2) as ActualSkew(2-1) on zone2(zone3) satisfies
                            MaxSkew(1). In other words, the cluster can still be imbalanced, but scheduler
                            won't make it *more* imbalanced.
                            It's a required field.
                          maxLength: 1024
                          type: string
                      required:
                      - maxSkew
                      - topologyKey
                      - whenUnsatisfiable
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              extenders:
                description: extenders are HTTP services that filter, score or bind
                  after the plugins, in this order.
                items:
                  description: |-
                    Extender is an HTTP service that takes part in scheduling, as in a
                    KubeSchedulerConfiguration, except that TLS material comes from Secrets.
                  properties:
                    bindVerb:
                      description: bindVerb is the path that binds pods in the scheduler's
                        place. Only one extender may have it.
                      maxLength: 256
                      type: string
                    enableHTTPS:
                      description: |-
                        enableHTTPS requires an https urlPrefix with either tlsConfig.caSecretRef or
                        tlsConfig.insecure. If unset, an https extender without them is checked against
                        the public certificate authorities.
                      type: boolean
                    filterVerb:
                      description: filterVerb is the path that filters nodes. If unset,
                        the extender does not filter.
                      maxLength: 256
                      type: string
                    httpTimeout:
                      description: httpTimeout limits each call, as a duration such
                        as "2s". Defaults to 5s.
                      maxLength: 32
                      type: string
                    ignorable:
                      description: ignorable lets scheduling go on when the extender
                        fails. If unset, the pod is retried later.
                      type: boolean
                    managedResources:
                      description: |-
                        managedResources restricts the extender to pods that request one of these
                        extended resources. If unset, it is called for every pod.
                      items:
                        description: ExtenderManagedResource is an extended resource
                          that an extender manages.
                        properties:
                          ignoredByScheduler:
                            description: ignoredByScheduler leaves the check that
                              a node has enough of the resource to the extender.
                            type: boolean
                          name:
                            description: name is the resource's name, such as example.com/fpga.
                            maxLength: 317
                            type: string
                        required:
                        - name
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    nodeCacheCapable:
                      description: nodeCacheCapable sends the extender node names
                        instead of whole nodes.
                      type: boolean
                    preemptVerb:
                      description: preemptVerb is the path that reviews preemption
                        victims. If unset, the extender is not asked.
                      maxLength: 256
                      type: string
                    prioritizeVerb:
                      description: prioritizeVerb is the path that scores nodes. If
                        unset, the extender does not score.
                      maxLength: 256
                      type: string
                    tlsConfig:
                      description: tlsConfig says how an https extender is verified,
                        and how the scheduler identifies itself to it.
                      properties:
                        caSecretRef:
                          description: |-
                            caSecretRef holds the PEM certificate authorities that the extender is verified against.
                            They are read when the scheduler starts, so restart its Deployment after you replace them.
                          properties:
                            key:
                              description: key is the key within the Secret.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: |-
                                name refers to a Secret in the operator's namespace. It must start with "scheduler-", so that a profile
                                can read only the Secrets that are meant for schedulers.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: a profile may use only Secrets whose names
                                  start with scheduler-; copy the Secret to such a
                                  name in the operator's namespace
                                rule: self.startsWith('scheduler-')
                          required:
                          - key
                          - name
                          type: object
                        certSecretRef:
                          description: certSecretRef holds the scheduler's PEM client
                            certificate. If unset, it presents none.
                          properties:
                            key:
                              description: key is the key within the Secret.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: |-
                                name refers to a Secret in the operator's namespace. It must start with "scheduler-", so that a profile
                                can read only the Secrets that are meant for schedulers.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: a profile may use only Secrets whose names
                                  start with scheduler-; copy the Secret to such a
                                  name in the operator's namespace
                                rule: self.startsWith('scheduler-')
                          required:
                          - key
                          - name
                          type: object
                        insecure:
                          description: insecure skips verification of the extender's
                            certificate.
                          type: boolean
                        keySecretRef:
                          description: keySecretRef holds the PEM private key of the
                            client certificate.
                          properties:
                            key:
                              description: key is the key within the Secret.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: |-
                                name refers to a Secret in the operator's namespace. It must start with "scheduler-", so that a profile
                                can read only the Secrets that are meant for schedulers.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: a profile may use only Secrets whose names
                                  start with scheduler-; copy the Secret to such a
                                  name in the operator's namespace
                                rule: self.startsWith('scheduler-')
                          required:
                          - key
                          - name
                          type: object
                        serverName:
                          description: serverName is the name that the extender's
                            certificate must have. Defaults to urlPrefix's host.
                          maxLength: 253
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: a client certificate needs both certSecretRef and
                          keySecretRef; set both or neither
                        rule: has(self.certSecretRef) == has(self.keySecretRef)
                      - message: insecure would leave caSecretRef unused; remove one
                          of them
                        rule: '!(has(self.insecure) && self.insecure && has(self.caSecretRef))'
                    urlPrefix:
                      description: urlPrefix is the extender's http or https address.
                        Each verb is appended to it.
                      maxLength: 2048
                      minLength: 1
                      type: string
                    weight:
                      description: weight multiplies the extender's scores. It is
                        required with prioritizeVerb.
                      format: int32
                      minimum: 0
                      type: integer
                  required:
                  - urlPrefix
                  type: object
                  x-kubernetes-validations:
                  - message: an extender with a prioritizeVerb needs a weight; set
                      it to 1 or more
                    rule: '!has(self.prioritizeVerb) || size(self.prioritizeVerb)
                      == 0 || (has(self.weight) && self.weight > 0)'
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              percentageOfNodesToScore:
                description: |-
                  percentageOfNodesToScore ends the search for a pod's node once this percentage of the
                  cluster's nodes is found feasible, but never below 100 nodes. If 0, it depends on the
                  cluster's size: 50 - nodes/125, and at least 5. A value above 100 is
                  treated as 100, with a warning. Defaults to 100 in a profile that packs, and to 0 in any other.
                format: int32
                minimum: 0
                type: integer
              pluginConfig:
                description: pluginConfig gives arguments to plugins. A plugin that
                  is not listed uses its defaults.
                items:
                  description: PluginConfig gives arguments to one plugin.
                  properties:
                    args:
                      description: |-
                        args are the plugin's arguments, as in a KubeSchedulerConfiguration. An unknown
                        argument is an error. If unset, the plugin uses its defaults. They may take 64 KiB, and nest 32 levels deep.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: name is the plugin's name.
                      maxLength: 128
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              plugins:
                description: |-
                  plugins enables, disables and reweights plugins, with the same fields and meaning
                  as in a KubeSchedulerConfiguration. If unset, the default plugins run. In a profile that packs,
                  a default scorer that works against the packing scores only if the spec names it.
                properties:
                  bind:
                    description: bind plugins bind the pod. At least one runs here;
                      the first that accepts the pod binds it.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  filter:
                    description: filter plugins rule out the nodes that cannot run
                      the pod.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  multiPoint:
                    description: multiPoint enables or disables a plugin at every
                      extension point that it has.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  permit:
                    description: permit plugins may delay or refuse the binding.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  placementGenerate:
                    description: placementGenerate plugins propose sets of nodes for
                      a pod group.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  placementScore:
                    description: placementScore plugins rank the sets of nodes proposed
                      for a pod group.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  podGroupPostFilter:
                    description: |-
                      podGroupPostFilter plugins try to free resources when a pod group does not fit.
                      If DefaultPreemption is disabled at postFilter, it is disabled here too, unless it is enabled here.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  postBind:
                    description: postBind plugins are told that the pod is bound.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  postFilter:
                    description: postFilter plugins try to free resources when no
                      node fits, for example by preemption.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  preBind:
                    description: preBind plugins prepare the binding, for example
                      by provisioning volumes.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  preEnqueue:
                    description: preEnqueue plugins decide whether a pod may enter
                      the queue.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  preFilter:
                    description: preFilter plugins prepare for filtering, once per
                      pod.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  preScore:
                    description: preScore plugins prepare for scoring, once per pod.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  queueSort:
                    description: queueSort orders the queue. Exactly one plugin runs
                      here.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  reserve:
                    description: reserve plugins set resources aside on the chosen
                      node.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  score:
                    description: score plugins rank the nodes that fit. The highest
                      weighted sum wins.
                    properties:
                      disabled:
                        description: disabled lists default plugins to turn off. The
                          name "*" turns off all of them.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      enabled:
                        description: enabled lists plugins to run, in order. Listing
                          a default plugin replaces its weight.
                        items:
                          description: Plugin names a scheduler plugin.
                          properties:
                            name:
                              description: name is the plugin's name, such as NodeResourcesFit.
                              maxLength: 128
                              minLength: 1
                              type: string
                            weight:
                              description: |-
                                weight multiplies a scoring plugin's score. Defaults to 1, also for a default
                                plugin whose own weight is higher.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                type: object
              rebalancing:
                description: |-
                  rebalancing moves running pods, to empty nodes, relieve overloaded ones and restore spread constraints.
                  If unset, the scheduler decides only when a pod is created.
                properties:
                  dryRun:
                    description: dryRun plans and reports in status.rebalancing, and
                      evicts nothing.
                    type: boolean
                  evictLastReplica:
                    description: evictLastReplica also moves a workload that has only
                      one pod. That workload is down until the replacement is Ready.
                    type: boolean
                  goals:
                    description: |-
                      goals are the reasons to move a pod. Overloaded relieves a node that is 10 points above a load target.
                      Skewed restores spread constraints. Underused empties a node whose pods fit on the other nodes in use.
                      Defaults to the goals that the profile's plugins support.
                    items:
                      description: RebalancingGoal is a reason to move a pod.
                      enum:
                      - Overloaded
                      - Skewed
                      - Underused
                      type: string
                    maxItems: 3
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  maxEvictionsPerHour:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      maxEvictionsPerHour is a number, or a percentage of the pods that this profile would schedule.
                      A percentage is rounded down, and its result is at least 10. Defaults to 25%.
                    maxLength: 1024
                    x-kubernetes-int-or-string: true
                  maxNodes:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      maxNodes is how many nodes are emptied at a time: a number, or a percentage of the nodes in use.
                      A percentage is rounded down, and its result is at least 1. Defaults to 10%.
                    maxLength: 1024
                    x-kubernetes-int-or-string: true
                  stabilizationWindowSeconds:
                    description: |-
                      stabilizationWindowSeconds is how long a goal's condition must have held before a pod is moved.
                      Pods and nodes that are younger than this are left alone. Defaults to 600.
                    format: int32
                    maximum: 86400
                    minimum: 1
                    type: integer
                  windows:
                    description: windows are the times at which pods are moved. The
                      goal Overloaded ignores them. Defaults to any time.
                    items:
                      description: RebalancingWindow is a recurring time at which
                        pods may be moved.
                      properties:
                        duration:
                          description: duration is how long the window stays open,
                            such as "4h".
                          maxLength: 32
                          type: string
                        schedule:
                          description: schedule is when the window opens, in the cron
                            format of a CronJob, such as "0 2 * * 1-5".
                          maxLength: 256
                          type: string
                        timeZone:
                          description: timeZone is the schedule's time zone, such
                            as "Europe/Paris". Defaults to UTC.
                          maxLength: 64
                          type: string
                      required:
                      - duration
                      - schedule
                      type: object
                    maxItems: 32
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              topologySpread:
                description: |-
                  topologySpread replaces the spread constraints of pods that have none of their own.
                  If unset, a profile that packs keeps a controller's long-running pods even over zones, with at most a quarter
                  of them, rounded up, on one node. Any other profile has Kubernetes' built-in defaults: ScheduleAnyway, with a maxSkew
                  of 3 by hostname and 5 by zone.
                properties:
                  applyAt:
                    description: |-
                      applyAt says when a pod gets its defaults. With Scheduling, only the scheduler's copy of the pod has them.
                      With Admission, they are also written on each new pod, where node autoscalers see them. Admission needs
                      the component spread-admission. Defaults to Scheduling.
                    enum:
                    - Scheduling
                    - Admission
                    type: string
                  defaultConstraints:
                    description: |-
                      defaultConstraints is the whole list of defaults; [] means no spreading.
                      A constraint with a labelSelector applies to the pods that match the selector. A constraint
                      with only matchLabelKeys applies to pods that have one of the keys. A constraint with neither
                      applies to pods that a Service selects or that have a controller other than a DaemonSet.
                      If several constraints with the same topologyKey and whenUnsatisfiable apply to a pod,
                      the first one is used.
                      A ScheduleAnyway constraint holds its maxSkew against the resource and load scorers. It gives way
                      rather than leave a pod Pending or take a node past a load target. Its nodeTaintsPolicy defaults to Honor.
                    items:
                      description: TopologySpreadConstraint specifies how to spread
                        matching pods among the given topology.
                      properties:
                        labelSelector:
                          description: |-
                            LabelSelector is used to find matching pods.
                            Pods that match this label selector are counted to determine the number of pods
                            in their corresponding topology domain.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    maxLength: 1024
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    maxLength: 1024
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      maxLength: 1024
                                      type: string
                                    maxItems: 1024
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              maxItems: 1024
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                maxLength: 1024
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              maxProperties: 1024
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        matchLabelKeys:
                          description: |-
                            MatchLabelKeys is a set of pod label keys to select the pods over which
                            spreading will be calculated. The keys are used to lookup values from the
                            incoming pod labels, those key-value labels are ANDed with labelSelector
                            to select the group of existing pods over which spreading will be calculated
                            for the incoming pod. The same key is forbidden to exist in both MatchLabelKeys and LabelSelector.
                            MatchLabelKeys cannot be set when LabelSelector isn't set.
                            Keys that don't exist in the incoming pod labels will
                            be ignored. A null or empty list means only match against labelSelector.

                            This is a beta field and requires the MatchLabelKeysInPodTopologySpread feature gate to be enabled (enabled by default).
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 1024
                          type: array
                          x-kubernetes-list-type: atomic
                        maxSkew:
                          description: |-
                            MaxSkew describes the degree to which pods may be unevenly distributed.
                            When `whenUnsatisfiable=DoNotSchedule`, it is the maximum permitted difference
                            between the number of matching pods in the target topology and the global minimum.
                            The global minimum is the minimum number of matching pods in an eligible domain
                            or zero if the number of eligible domains is less than MinDomains.
                            For example, in a 3-zone cluster, MaxSkew is set to 1, and pods with the same
                            labelSelector spread as 2/2/1:
                            In this case, the global minimum is 1.
                            | zone1 | zone2 | zone3 |
                            |  P P  |  P P  |   P   |
                            - if MaxSkew is 1, incoming pod can only be scheduled to zone3 to become 2/2/2;
                            scheduling it onto zone1(zone2) would make the ActualSkew(3-1) on zone1(zone2)
                            violate MaxSkew(1).
                            - if MaxSkew is 2, incoming pod can be scheduled onto any zone.
                            When `whenUnsatisfiable=ScheduleAnyway`, it is used to give higher precedence
                            to topologies that satisfy it.
                            It's a required field. Default value is 1 and 0 is not allowed.
                          format: int32
                          type: integer
                        minDomains:
                          description: |-
                            MinDomains indicates a minimum number of eligible domains.
                            When the number of eligible domains with matching topology keys is less than minDomains,
                            Pod Topology Spread treats "global minimum" as 0, and then the calculation of Skew is performed.
                            And when the number of eligible domains with matching topology keys equals or greater than minDomains,
                            this value has no effect on scheduling.
                            As a result, when the number of eligible domains is less than minDomains,
                            scheduler won't schedule more than maxSkew Pods to those domains.
                            If value is nil, the constraint behaves as if MinDomains is equal to 1.
                            Valid values are integers greater than 0.
                            When value is not nil, WhenUnsatisfiable must be DoNotSchedule.

                            For example, in a 3-zone cluster, MaxSkew is set to 2, MinDomains is set to 5 and pods with the same
                            labelSelector spread as 2/2/2:
                            | zone1 | zone2 | zone3 |
                            |  P P  |  P P  |  P P  |
                            The number of domains is less than 5(MinDomains), so "global minimum" is treated as 0.
                            In this situation, new pod with the same labelSelector cannot be scheduled,
                            because computed skew will be 3(3 - 0) if new Pod is scheduled to any of the three zones,
                            it will violate MaxSkew.
                          format: int32
                          type: integer
                        nodeAffinityPolicy:
                          description: |-
                            NodeAffinityPolicy indicates how we will treat Pod's nodeAffinity/nodeSelector
                            when calculating pod topology spread skew. Options are:
                            - Honor: only nodes matching nodeAffinity/nodeSelector are included in the calculations.
                            - Ignore: nodeAffinity/nodeSelector are ignored. All nodes are included in the calculations.

                            If this value is nil, the behavior is equivalent to the Honor policy.
                          maxLength: 1024
                          type: string
                        nodeTaintsPolicy:
                          description: |-
                            NodeTaintsPolicy indicates how we will treat node taints when calculating
                            pod topology spread skew. Options are:
                            - Honor: nodes without taints, along with tainted nodes for which the incoming pod
                            has a toleration, are included.
                            - Ignore: node taints are ignored. All nodes are included.

                            If this value is nil, the behavior is equivalent to the Ignore policy.
                          maxLength: 1024
                          type: string
                        topologyKey:
                          description: |-
                            TopologyKey is the key of node labels. Nodes that have a label with this key
                            and identical values are considered to be in the same topology.
                            We consider each <key, value> as a "bucket", and try to put balanced number
                            of pods into each bucket.
                            We define a domain as a particular instance of a topology.
                            Also, we define an eligible domain as a domain whose nodes meet the requirements of
                            nodeAffinityPolicy and nodeTaintsPolicy.
                            e.g. If TopologyKey is "kubernetes.io/hostname", each Node is a domain of that topology.
                            And, if TopologyKey is "topology.kubernetes.io/zone", each zone is a domain of that topology.
                            It's a required field.
                          maxLength: 1024
                          type: string
                        whenUnsatisfiable:
                          description: |-
                            WhenUnsatisfiable indicates how to deal with a pod if it doesn't satisfy
                            the spread constraint.
                            - DoNotSchedule (default) tells the scheduler not to schedule it.
                            - ScheduleAnyway tells the scheduler to schedule the pod in any location,
                              but giving higher precedence to topologies that would help reduce the
                              skew.
                            A constraint is considered "Unsatisfiable" for an incoming pod
                            if and only if every possible node assignment for that pod would violate
                            "MaxSkew" on some topology.
                            For example, in a 3-zone cluster, MaxSkew is set to 1, and pods with the same
                            labelSelector spread as 3/1/1:
                            | zone1 | zone2 | zone3 |
                            | P P P |   P   |   P   |
                            If WhenUnsatisfiable is set to DoNotSchedule, incoming pod can only be scheduled
                            to zone2(zone3) to become 3/2/1(3/1/2) as ActualSkew(2-1) on zone2(zone3) satisfies
                            MaxSkew(1). In other words, the cluster can still be imbalanced, but scheduler
                            won't make it *more* imbalanced.
                            It's a required field.
                          maxLength: 1024
                          type: string
                      required:
                      - maxSkew
                      - topologyKey
                      - whenUnsatisfiable
                      type: object
                      x-kubernetes-validations:
                      - message: 'minDomains works only with whenUnsatisfiable: DoNotSchedule;
                          set that, or remove minDomains'
                        rule: '!has(self.minDomains) || self.whenUnsatisfiable ==
                          ''DoNotSchedule'''
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - defaultConstraints
                type: object
              tuning:
                description: tuning sets the scheduler's throughput, and what it records.
                properties:
                  burst:
                    description: burst is how many requests may be sent at once, above
                      qps. Defaults to 1000.
                    format: int32
                    minimum: 1
                    type: integer
                  fastPath:
                    description: |-
                      fastPath lets the scheduler cache results for nodes that have not changed, and drop from
                      cached objects what no plugin reads. Its decisions are the same either way. Defaults to true.
                    type: boolean
                  parallelism:
                    description: parallelism is how many nodes are filtered or scored
                      at a time. Defaults to 16.
                    format: int32
                    maximum: 1024
                    minimum: 1
                    type: integer
                  podInitialBackoffSeconds:
                    description: |-
                      podInitialBackoffSeconds is the wait before a pod is tried a second time.
                      It doubles with each attempt. Defaults to 1.
                    format: int32
                    minimum: 1
                    type: integer
                  podMaxBackoffSeconds:
                    description: podMaxBackoffSeconds is the longest wait between
                      attempts. Defaults to 10.
                    format: int32
                    minimum: 1
                    type: integer
                  qps:
                    description: |-
                      qps is how many requests a second the scheduler may send to the API server.
                      Binding a pod takes one. Defaults to 500, where kube-scheduler has 50.
                    format: int32
                    minimum: 1
                    type: integer
                  recordPlacements:
                    description: |-
                      recordPlacements sets what the scheduler writes about each decision in the pod's annotation
                      plimsoll.dev/placement, which "plimsoll why" shows. Whoever can read the pod can read the record.
                      If unset, the record has node counts and the score differences between the pod's node and the runner-up.
                      If true, the record also has the runner-up's name and the scores of both nodes. If false, there is no record.
                    type: boolean
                type: object
                x-kubernetes-validations:
                - message: podInitialBackoffSeconds (1 if absent) exceeds podMaxBackoffSeconds
                    (10 if absent); lower the first or raise the second
                  rule: '(has(self.podInitialBackoffSeconds) ? self.podInitialBackoffSeconds
                    : 1) <= (has(self.podMaxBackoffSeconds) ? self.podMaxBackoffSeconds
                    : 10)'
            type: object
          status:
            default:
              observedGeneration: -1
            description: status reports what is running.
            properties:
              activity:
                description: |-
                  activity says whether pods are waiting, and when one was last bound.
                  The operator updates it at most every 30 seconds, so it can be that much out of date.
                properties:
                  lastBindTime:
                    description: lastBindTime is when a replica last bound a pod.
                      It is absent until one has.
                    format: date-time
                    maxLength: 1024
                    type: string
                  pendingPods:
                    description: |-
                      pendingPods is the number of pods that wait for a node, whether or not a replica leads.
                      Pods with scheduling gates are not counted.
                    format: int32
                    type: integer
                  unschedulablePods:
                    description: unschedulablePods is the number of pendingPods that
                      the scheduler has tried and found no node for.
                    format: int32
                    type: integer
                required:
                - pendingPods
                - unschedulablePods
                type: object
              conditions:
                description: |-
                  conditions are Ready, Reconciling, Stalled and BindingsGuarded, and LoadMetricsAvailable
                  for a profile that schedules by load. Ready means that every replica runs this
                  generation and that one of them holds an unexpired lease. BindingsGuarded means
                  that the binding guard checks the bindings of every scheduler in the cluster.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      maxLength: 1024
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              defaults:
                description: |-
                  defaults are this revision's settings that the spec leaves open, and that differ from
                  Kubernetes' defaults because the profile packs.
                items:
                  description: Default is a setting that Plimsoll chose because the
                    spec does not mention it.
                  properties:
                    field:
                      description: field is the path of the setting.
                      maxLength: 512
                      type: string
                    message:
                      description: message says what was chosen, and what to write
                        to get Kubernetes' default back.
                      maxLength: 1024
                      type: string
                  required:
                  - field
                  - message
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              effectivePlugins:
                description: |-
                  effectivePlugins has this revision's plugins for each extension point, in the order in which they are called.
                  Each has a name, and a score plugin has a weight.
                properties:
                  bind:
                    description: bind plugins bind the pod. At least one runs here;
                      the first that accepts the pod binds it.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  filter:
                    description: filter plugins rule out the nodes that cannot run
                      the pod.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  permit:
                    description: permit plugins may delay or refuse the binding.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  placementGenerate:
                    description: placementGenerate plugins propose sets of nodes for
                      a pod group.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  placementScore:
                    description: placementScore plugins rank the sets of nodes proposed
                      for a pod group.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  podGroupPostFilter:
                    description: podGroupPostFilter plugins try to free resources
                      when a pod group does not fit.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  postBind:
                    description: postBind plugins are told that the pod is bound.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  postFilter:
                    description: postFilter plugins try to free resources when no
                      node fits, for example by preemption.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  preBind:
                    description: preBind plugins prepare the binding, for example
                      by provisioning volumes.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  preEnqueue:
                    description: preEnqueue plugins decide whether a pod may enter
                      the queue.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  preFilter:
                    description: preFilter plugins prepare for filtering, once per
                      pod.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  preScore:
                    description: preScore plugins prepare for scoring, once per pod.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  queueSort:
                    description: queueSort orders the queue. Exactly one plugin runs
                      here.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  reserve:
                    description: reserve plugins set resources aside on the chosen
                      node.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  score:
                    description: score plugins rank the nodes that fit. The highest
                      weighted sum wins.
                    items:
                      description: EffectivePlugin is a plugin that runs at an extension
                        point.
                      properties:
                        name:
                          description: name is the plugin's name.
                          maxLength: 128
                          type: string
                        weight:
                          description: weight multiplies the plugin's score. It is
                            absent at extension points that do not score.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              featureGates:
                additionalProperties:
                  type: boolean
                description: |-
                  featureGates are this revision's feature gates that differ from kubeVersion's defaults.
                  They follow the APIs that the cluster serves, unless the operator's --feature-gates overrides them.
                maxProperties: 512
                type: object
              kubeVersion:
                description: kubeVersion is the Kubernetes version that this revision
                  emulates, such as "1.37".
                maxLength: 16
                type: string
              lastValidSpec:
                description: |-
                  lastValidSpec is the latest valid spec that a leading scheduler has run. Until one has run, it is the
                  latest valid spec. While the spec is invalid, the operator keeps running lastValidSpec.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              nodes:
                description: nodes says how much of the cluster is in use, and how
                  much is considered for each pod.
                properties:
                  inUse:
                    description: |-
                      inUse is the number of nodes with a pod other than DaemonSet and static ones, whichever scheduler placed it.
                      It is absent until a leading scheduler has counted them.
                    format: int32
                    type: integer
                  maxScored:
                    description: maxScored is the number of feasible nodes at which
                      the search for a pod's node stops.
                    format: int32
                    type: integer
                  total:
                    description: total is the number of nodes in the cluster.
                    format: int32
                    type: integer
                required:
                - maxScored
                - total
                type: object
              observedGeneration:
                description: |-
                  observedGeneration is the generation that this status describes. It is -1 until
                  the operator has seen the profile, so that GitOps tools wait for it.
                format: int64
                type: integer
              rebalancing:
                description: rebalancing says what rebalancing has done, and what
                  it can still do. It is absent without spec.rebalancing.
                properties:
                  blockedNodes:
                    description: |-
                      blockedNodes counts the nodes in use that cannot be emptied, by the first reason that was found.
                      A node that is needed to stay under the load targets is not counted.
                    items:
                      description: BlockedNodes counts the nodes that one reason keeps
                        in use.
                      properties:
                        nodes:
                          description: nodes is the number of nodes.
                          format: int32
                          type: integer
                        reason:
                          description: reason is Requests, DisruptionBudget, DoNotEvict,
                            LastReplica, OtherScheduler, Pinned or Spread.
                          maxLength: 64
                          type: string
                      required:
                      - nodes
                      - reason
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - reason
                    x-kubernetes-list-type: map
                  evictions:
                    description: evictions is the number of pods that were evicted
                      in the last 24 hours.
                    format: int32
                    type: integer
                  freeableNodes:
                    description: freeableNodes is the number of nodes that the latest
                      plan would empty, with no regard to windows, ages or rates.
                    format: int32
                    type: integer
                  lastEvictionTime:
                    description: lastEvictionTime is when a pod was last evicted.
                    format: date-time
                    maxLength: 1024
                    type: string
                  message:
                    description: message says why planned moves are not being made,
                      if any are not.
                    maxLength: 1024
                    type: string
                required:
                - evictions
                - freeableNodes
                type: object
              revision:
                description: |-
                  revision identifies the configuration that the lease holder runs.
                  It is absent until a scheduler has held the lease.
                maxLength: 63
                type: string
              summary:
                description: summary holds the columns of kubectl get. It is for people;
                  programs should read the other fields.
                properties:
                  nodesScored:
                    description: nodesScored is nodes.maxScored and nodes.total, such
                      as "500/5000".
                    maxLength: 32
                    type: string
                  replicas:
                    description: replicas is the number of ready and of desired scheduler
                      pods, such as "2/2".
                    maxLength: 32
                    type: string
                  scorePlugins:
                    description: scorePlugins lists the score plugins with their weights,
                      such as "TaintToleration:3,NodeAffinity:2".
                    maxLength: 32768
                    type: string
                  warnings:
                    description: warnings is the number of warnings.
                    format: int32
                    type: integer
                required:
                - warnings
                type: object
              version:
                description: version is the version of Plimsoll that the lease holder
                  runs.
                maxLength: 128
                type: string
              warnings:
                description: |-
                  warnings name settings that work as written, but probably not as meant.
                  While the spec is invalid, they are about lastValidSpec.
                items:
                  description: Warning names a setting that works as written, but
                    probably not as meant.
                  properties:
                    field:
                      description: field is the path of the setting. It is absent
                        if the cause lies outside the profile.
                      maxLength: 512
                      type: string
                    message:
                      description: message gives the cause and how to fix it.
                      maxLength: 4096
                      type: string
                    reason:
                      description: reason is the kind of warning, in CamelCase.
                      maxLength: 128
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
        x-kubernetes-validations:
        - message: metadata.name is used as a label value; shorten it to 63 characters
            or fewer
          rule: size(self.metadata.name) <= 63
        - message: metadata.name default-scheduler would compete with the cluster's
            own scheduler for every pod; choose another name
          rule: self.metadata.name != 'default-scheduler'
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- with include "plimsoll.annotations" (list $ ((.Values.bindingGuard).serviceAccount).annotations) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-guard
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- with include "plimsoll.annotations" (list $ (.Values.serviceAccount).annotations) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-operator
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- with include "plimsoll.annotations" (list $ (.Values.schedulerServiceAccount).annotations) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-scheduler
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-guard
  namespace: {{ quote .Release.Namespace }}
rules:
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - plimsoll-guard
  resources:
  - leases
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-operator
  namespace: {{ quote .Release.Namespace }}
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - binding-guard-probe
  resources:
  - pods/binding
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - plimsoll-guard-tls
  resources:
  - secrets
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - plimsoll-guard
  resources:
  - secrets
  - services
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - ""
  resourceNames:
  - plimsoll-guard
  resources:
  - serviceaccounts
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - plimsoll-scheduler
  resources:
  - serviceaccounts
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apps
  resourceNames:
  - plimsoll-guard
  resources:
  - deployments
  verbs:
  - delete
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - plimsoll-guard
  resources:
  - leases
  verbs:
  - delete
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - plimsoll-operator
  resources:
  - leases
  verbs:
  - update
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - policy
  resourceNames:
  - plimsoll-guard
  resources:
  - poddisruptionbudgets
  verbs:
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-scheduler
  namespace: {{ quote .Release.Namespace }}
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - update
- apiGroups:
  - plimsoll.dev
  resources:
  - schedulercheckpoints
  verbs:
  - get
  - create
  - update
{{- if not (.Values.certManager).enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-webhook-certificate
  namespace: {{ quote .Release.Namespace }}
rules:
- apiGroups:
  - ""
  resourceNames:
  - plimsoll-webhook
  resources:
  - secrets
  verbs:
  - get
  - update
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-guard
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods/status
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - list
  - watch
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaims
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-metrics-reader
rules:
- nonResourceURLs:
  - /metrics
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-operator
rules:
- apiGroups:
  - ""
  resourceNames:
  - cluster-autoscaler-status
  resources:
  - configmaps
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  - pods
  verbs:
  - list
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - plimsoll-spread-admission
  resources:
  - mutatingadmissionpolicies
  - mutatingadmissionpolicybindings
  verbs:
  - get
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - plimsoll-guard
  resources:
  - validatingwebhookconfigurations
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - plimsoll.dev
  resources:
  - schedulerprofiles
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - plimsoll.dev
  resources:
  - schedulerprofiles/finalizers
  - schedulerprofiles/status
  verbs:
  - update
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - plimsoll-metrics-reader
  resources:
  - clusterroles
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-scheduler
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
  - delete
- apiGroups:
  - ""
  resources:
  - bindings
  - pods/binding
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - pods/status
  verbs:
  - patch
  - update
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
  - update
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  - replicationcontrollers
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - replicasets
  - statefulsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  - persistentvolumes
  verbs:
  - get
  - list
  - watch
  - patch
  - update
- apiGroups:
  - storage.k8s.io
  resources:
  - csidrivers
  - csinodes
  - csistoragecapacities
  - storageclasses
  - volumeattachments
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - resource.k8s.io
  resources:
  - deviceclasses
  - devicetaintrules
  - resourceslices
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaims
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaims/status
  verbs:
  - get
  - list
  - watch
  - patch
  - update
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaims/binding
  verbs:
  - patch
  - update
- apiGroups:
  - ""
  resources:
  - pods/finalizers
  verbs:
  - update
- apiGroups:
  - scheduling.k8s.io
  resources:
  - compositepodgroups
  - podgroups
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - scheduling.k8s.io
  resources:
  - compositepodgroups/status
  - podgroups/status
  verbs:
  - patch
  - update
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - metrics.k8s.io
  resources:
  - nodes
  - pods
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - pods/eviction
  verbs:
  - create
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - mutatingadmissionpolicies
  - mutatingadmissionpolicybindings
  verbs:
  - list
  - watch
- apiGroups:
  - plimsoll.dev
  resources:
  - schedulerprofiles
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - karpenter.sh
  resources:
  - nodepools
  verbs:
  - list
{{- if not (.Values.certManager).enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-webhook-certificate
rules:
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - plimsoll-webhook
  resources:
  - validatingwebhookconfigurations
  verbs:
  - get
  - update
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-guard
  namespace: {{ quote .Release.Namespace }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: plimsoll-guard
subjects:
- kind: ServiceAccount
  name: plimsoll-guard
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-operator
  namespace: {{ quote .Release.Namespace }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: plimsoll-operator
subjects:
- kind: ServiceAccount
  name: plimsoll-operator
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-scheduler
  namespace: {{ quote .Release.Namespace }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: plimsoll-scheduler
subjects:
- kind: ServiceAccount
  name: plimsoll-scheduler
  namespace: {{ quote .Release.Namespace }}
{{- if not (.Values.certManager).enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-webhook-certificate
  namespace: {{ quote .Release.Namespace }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: plimsoll-webhook-certificate
subjects:
- kind: ServiceAccount
  name: plimsoll-operator
  namespace: {{ quote .Release.Namespace }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-guard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: plimsoll-guard
subjects:
- kind: ServiceAccount
  name: plimsoll-guard
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: plimsoll-operator
subjects:
- kind: ServiceAccount
  name: plimsoll-operator
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-scheduler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: plimsoll-scheduler
subjects:
- kind: ServiceAccount
  name: plimsoll-scheduler
  namespace: {{ quote .Release.Namespace }}
{{- if not (.Values.certManager).enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-webhook-certificate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: plimsoll-webhook-certificate
subjects:
- kind: ServiceAccount
  name: plimsoll-operator
  namespace: {{ quote .Release.Namespace }}
{{- end }}
{{- if not (.Values.certManager).enabled }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-webhook
  namespace: {{ quote .Release.Namespace }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/component" "operator" "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-operator-metrics
  namespace: {{ quote .Release.Namespace }}
spec:
  ports:
  - name: metrics
    port: 8443
    targetPort: metrics
  selector:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: plimsoll
---
apiVersion: v1
kind: Service
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/component" "operator" "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-webhook
  namespace: {{ quote .Release.Namespace }}
spec:
  ports:
  - name: webhook
    port: 443
    targetPort: {{ (.Values.ports).webhook | default 9443 }}
  selector:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: plimsoll
---
apiVersion: scheduling.k8s.io/v1
description: Keeps Plimsoll's operator, schedulers and binding guard running on a
  full cluster.
kind: PriorityClass
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll
value: 1000000000
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/component" "operator" "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-operator
  namespace: {{ quote .Release.Namespace }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/component: operator
      app.kubernetes.io/name: plimsoll
  {{- if .Values.hostNetwork }}
  strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  {{- end }}
  template:
    metadata:
      {{- with include "plimsoll.annotations" (list $ .Values.podAnnotations) }}
      annotations: {{ . }}
      {{- end }}
      {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/component" "operator" "app.kubernetes.io/name" "plimsoll") .Values.podLabels) }}
      labels: {{ . }}
      {{- end }}
    spec:
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      containers:
      - args:
        - operator
        - --bind-address=$(POD_IP)
        {{- range $name, $port := .Values.ports }}
        - --{{ $name }}-port={{ $port }}
        {{- end }}
        {{- range $gate, $on := .Values.featureGates }}
        - --feature-gates={{ $gate }}={{ $on }}
        {{- end }}
        {{- if (.Values.certManager).enabled }}
        - --webhook-cert-dir=/etc/plimsoll/tls
        - --external-guard-cert
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ toJson . }}
        {{- end }}
        env:
        - name: RELATED_IMAGE_SCHEDULER
          value: {{ printf "%s:%s" .Values.image.repository .Values.image.tag | quote }}
        - name: INSTALLED_IMAGE
          value: {{ printf "%s:%s" .Values.image.repository .Values.image.tag | quote }}
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        {{- with include "plimsoll.schedulerDefaults" $ }}
        - name: SCHEDULER_DEFAULTS
          value: {{ toJson . }}
        {{- end }}
        {{- with include "plimsoll.guardMode" $ }}
        - name: BINDING_GUARD
          value: {{ toJson . }}
        {{- end }}
        {{- with include "plimsoll.guardSettings" $ }}
        - name: BINDING_GUARD_SETTINGS
          value: {{ toJson . }}
        {{- end }}
        {{- range .Values.extraEnv }}
        - {{ toJson . }}
        {{- end }}
        image: {{ printf "%s:%s" .Values.image.repository .Values.image.tag | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy | default "IfNotPresent" }}
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /healthz
            port: health
          timeoutSeconds: 5
        name: operator
        ports:
        - containerPort: {{ (.Values.ports).health | default 8081 }}
          name: health
        - containerPort: {{ (.Values.ports).metrics | default 8443 }}
          name: metrics
        - containerPort: {{ (.Values.ports).webhook | default 9443 }}
          name: webhook
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 2
          timeoutSeconds: 5
        {{- with .Values.resources }}
        resources: {{ toJson . }}
        {{- end }}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 900
          httpGet:
            path: /healthz
            port: health
          periodSeconds: 2
          timeoutSeconds: 5
        terminationMessagePolicy: FallbackToLogsOnError
        {{- if (.Values.certManager).enabled }}
        volumeMounts:
        - {name: tls, mountPath: /etc/plimsoll/tls, readOnly: true}
        {{- end }}
      enableServiceLinks: false
      {{- with .Values.hostNetwork }}
      hostNetwork: {{ toJson . }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      priorityClassName: {{ .Values.priorityClassName | default "plimsoll" | quote }}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: plimsoll-operator
      {{- with .Values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints: {{ toJson . }}
      {{- end }}
      {{- if (.Values.certManager).enabled }}
      volumes:
      - {name: tls, secret: {secretName: plimsoll-webhook-tls}}
      {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- with include "plimsoll.annotations" (list $ (and (.Values.certManager).enabled (dict "cert-manager.io/inject-ca-from" (print .Release.Namespace "/plimsoll-webhook")) | default dict)) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-webhook
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: plimsoll-webhook
      namespace: {{ quote .Release.Namespace }}
      path: /validate-schedulerprofile
  failurePolicy: Ignore
  name: schedulerprofiles.plimsoll.dev
  rules:
  - apiGroups:
    - plimsoll.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - schedulerprofiles
  sideEffects: None
  timeoutSeconds: 5
