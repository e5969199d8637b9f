{{- /* Code generated from config/components/spread-admission by make generate. DO NOT EDIT. */}}
{{- if (.Values.spreadAdmission).enabled }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/component" "spread-admission" "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-spread-admission
spec:
  failurePolicy: Ignore
  matchConditions:
  - expression: params.?status.?lastValidSpec.?topologySpread.?applyAt.orValue("")
      == "Admission"
    name: profile-applies-at-admission
  - expression: object.spec.?topologySpreadConstraints.orValue([]).size() == 0
    name: has-no-constraints
  - expression: object.spec.?nodeName.orValue("") == ""
    name: is-not-bound
  matchConstraints:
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
      expression: |-
        object.spec.schedulerName != params.metadata.name || variables.chosen.size() == 0 ? [] : ["labels", "annotations"].filter(name, object.metadata[?name].orValue({}).size() == 0).map(name,

          JSONPatch{op: "add", path: "/metadata/" + name, value: {}}) +
        variables.addedLabels.transformList(key, value,

          JSONPatch{op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey(key), value: value}) +
        [

          JSONPatch{op: "add", path: "/metadata/annotations/plimsoll.dev~1spread-defaults", value: variables.annotation},
          JSONPatch{op: "add", path: "/spec/topologySpreadConstraints", value: variables.constraints}
        ]
    patchType: JSONPatch
  paramKind:
    apiVersion: plimsoll.dev/v1alpha1
    kind: SchedulerProfile
  reinvocationPolicy: IfNeeded
  variables:
  - expression: object.metadata.?labels.orValue({})
    name: labels
  - expression: |-
      object.metadata.?ownerReferences.orValue([]).filter(owner,

        owner.?controller.orValue(false) && !(owner.kind in ["DaemonSet", "Node"]) &&
        !format.labelValue().validate(owner.uid).hasValue())
    name: controllers
  - expression: |-
      variables.labels.transformMap(key, value, variables.controllers.exists(owner,

        owner.kind == "ReplicaSet" && key in ["pod-template-hash", "rollouts-pod-template-hash"] ||
        owner.kind == "Job" && key == "batch.kubernetes.io/controller-uid"), value)
    name: controllersOwnLabels
  - expression: |-
      variables.controllers.transformMapEntry(i, owner, variables.controllersOwnLabels.size() == 0,

        {"plimsoll.dev/controller-uid": owner.uid})
    name: addedLabels
  - expression: |-
      params.status.lastValidSpec.topologySpread.defaultConstraints.filter(c,

        has(c.labelSelector) ?
          c.labelSelector.?matchLabels.orValue({}).all(key, value, variables.labels[?key] == optional.of(value)) &&
          c.labelSelector.?matchExpressions.orValue([]).all(e,
            (e.operator in ["In", "Exists"]) ==
            (e.key in variables.labels && (!has(e.values) || variables.labels[e.key] in e.values))) :
        has(c.matchLabelKeys) ? c.matchLabelKeys.exists(key, key in variables.labels) :
        variables.controllers.size() > 0)
    name: applicable
  - expression: |-
      variables.applicable.transformList(i, c, !variables.applicable.exists(j, earlier,

        j < i && earlier.topologyKey == c.topologyKey && earlier.whenUnsatisfiable == c.whenUnsatisfiable), c)
    name: chosen
  - expression: |-
      variables.chosen.map(c, {

        "maxSkew": c.maxSkew,
        "topologyKey": c.topologyKey,
        "whenUnsatisfiable": c.whenUnsatisfiable,
        ?"minDomains": c.?minDomains,
        ?"nodeAffinityPolicy": c.?nodeAffinityPolicy,
        ?"nodeTaintsPolicy": c.?nodeTaintsPolicy.or(c.whenUnsatisfiable == "ScheduleAnyway" ? optional.of(dyn("Honor")) : optional.none()),
        "labelSelector": dyn({
          "matchLabels": dyn(
            has(c.labelSelector) || has(c.matchLabelKeys) ?
              variables.labels.transformMap(key, value,
                key in c.?labelSelector.?matchLabels.orValue({}) || key in c.?matchLabelKeys.orValue([]), value) :
            variables.addedLabels.size() > 0 ? variables.addedLabels : variables.controllersOwnLabels),
          "matchExpressions": dyn(c.?labelSelector.?matchExpressions.orValue([]).map(e,
            {"key": e.key, "operator": e.operator, "values": dyn(e.?values.orValue([]).map(value, value))}))
        })
      })
    name: constraints
  - expression: variables.chosen.map(c, c.topologyKey + " " + c.whenUnsatisfiable
      + " " + string(c.maxSkew)).join(", ")
    name: annotation
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/component" "spread-admission" "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-spread-admission
spec:
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}
  policyName: plimsoll-spread-admission
{{- end }}
