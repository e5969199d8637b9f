{{- /* Code generated from config/components/routing by make generate. DO NOT EDIT. */}}
{{- if (.Values.routing).enabled }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-routing
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: {{ (.Values.routing).replacedSchedulerNames | default (fromJsonArray "[\"default-scheduler\"]") | toJson | print "object.spec.schedulerName in " | toJson }}
    name: names-no-other-scheduler
  - expression: object.spec.?nodeName.orValue("") == ""
    name: is-not-bound
  - expression: '!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind
      == "DaemonSet")'
    name: is-not-a-daemon
  - expression: object.metadata.?labels[?"plimsoll.dev/routing"].orValue("") != "disabled"
    name: has-not-opted-out
  matchConstraints:
    namespaceSelector:
      matchExpressions:
      - key: plimsoll.dev/profile
        operator: Exists
      - key: plimsoll.dev/profile
        operator: NotIn
        values:
        - ""
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - {{ quote .Release.Namespace }}
      - key: app.kubernetes.io/name
        operator: NotIn
        values:
        - plimsoll
    objectSelector:
      matchExpressions:
      - key: app.kubernetes.io/name
        operator: NotIn
        values:
        - plimsoll
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
  mutations:
  - jsonPatch:
      expression: '[JSONPatch{op: "replace", path: "/spec/schedulerName", value: namespaceObject.metadata.labels["plimsoll.dev/profile"]}]'
    patchType: JSONPatch
  reinvocationPolicy: Never
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-routing-default
spec:
  failurePolicy: Ignore
  matchConditions:
  - expression: {{ (.Values.routing).replacedSchedulerNames | default (fromJsonArray "[\"default-scheduler\"]") | toJson | print "object.spec.schedulerName in " | toJson }}
    name: names-no-other-scheduler
  - expression: object.spec.?nodeName.orValue("") == ""
    name: is-not-bound
  - expression: '!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind
      == "DaemonSet")'
    name: is-not-a-daemon
  - expression: object.metadata.?labels[?"plimsoll.dev/routing"].orValue("") != "disabled"
    name: has-not-opted-out
  - expression: object.spec.?priority.orValue(0) < 2000000000
    name: is-not-system-critical
  - expression: params != null && !has(params.metadata.deletionTimestamp) && params.?status.?conditions.orValue([]).exists(c,
      c.type == "Ready" && c.status == "True")
    name: profile-is-ready
  matchConstraints:
    namespaceSelector:
      matchExpressions:
      - key: plimsoll.dev/profile
        operator: DoesNotExist
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - {{ quote .Release.Namespace }}
      - key: app.kubernetes.io/name
        operator: NotIn
        values:
        - plimsoll
    objectSelector:
      matchExpressions:
      - key: app.kubernetes.io/name
        operator: NotIn
        values:
        - plimsoll
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
  mutations:
  - jsonPatch:
      expression: '[JSONPatch{op: "replace", path: "/spec/schedulerName", value: params.metadata.name}]'
    patchType: JSONPatch
  paramKind:
    apiVersion: plimsoll.dev/v1alpha1
    kind: SchedulerProfile
  reinvocationPolicy: Never
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-routing
spec:
  policyName: plimsoll-routing
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-routing-default
spec:
  {{- with (.Values.routing).defaultProfile }}
  paramRef: {name: {{ quote . }}, parameterNotFoundAction: Allow}
  {{- end }}
  policyName: plimsoll-routing-default
{{- end }}
