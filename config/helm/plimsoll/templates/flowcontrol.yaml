{{- /* Code generated from config/flowcontrol by make generate. DO NOT EDIT. */}}
{{- if (.Values.flowSchemas).enabled }}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-leader-election
spec:
  distinguisherMethod:
    type: ByUser
  matchingPrecedence: 1000
  priorityLevelConfiguration:
    name: leader-election
  rules:
  - resourceRules:
    - apiGroups:
      - coordination.k8s.io
      namespaces:
      - '*'
      resources:
      - leases
      verbs:
      - get
      - update
    subjects:
    - kind: ServiceAccount
      serviceAccount:
        name: plimsoll-scheduler
        namespace: {{ quote .Release.Namespace }}
    - kind: ServiceAccount
      serviceAccount:
        name: plimsoll-operator
        namespace: {{ quote .Release.Namespace }}
    - kind: ServiceAccount
      serviceAccount:
        name: plimsoll-guard
        namespace: {{ quote .Release.Namespace }}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-scheduler
spec:
  distinguisherMethod:
    type: ByNamespace
  matchingPrecedence: 1100
  priorityLevelConfiguration:
    name: workload-high
  rules:
  - nonResourceRules:
    - nonResourceURLs:
      - '*'
      verbs:
      - '*'
    resourceRules:
    - apiGroups:
      - '*'
      clusterScope: true
      namespaces:
      - '*'
      resources:
      - '*'
      verbs:
      - '*'
    subjects:
    - kind: ServiceAccount
      serviceAccount:
        name: plimsoll-scheduler
        namespace: {{ quote .Release.Namespace }}
{{- end }}
