# Writes a profile's default spread constraints on a new pod, where node autoscalers can see them.
# The scheduler does not rely on them: scheduler/internal/spread applies the same rules to its own copy of the pod.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: plimsoll-spread-admission
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/component: spread-admission
spec:
  paramKind: {apiVersion: plimsoll.dev/v1alpha1, kind: SchedulerProfile}
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [pods]
      operations: [CREATE]
    # A scheduler's own pods must never depend on a profile.
    objectSelector:
      matchExpressions:
      - {key: app.kubernetes.io/name, operator: NotIn, values: [plimsoll]}
  # No condition may test the scheduler's name. Policies run in no fixed order, so routing may set the name
  # later, and the API server invokes a policy again only if its conditions held the first time.
  matchConditions:
  # The profile's spec may hold a constraint for which the API server would refuse the pod. The operator has validated lastValidSpec.
  - name: profile-applies-at-admission
    expression: params.?status.?lastValidSpec.?topologySpread.?applyAt.orValue("") == "Admission"
  - name: has-no-constraints
    expression: object.spec.?topologySpreadConstraints.orValue([]).size() == 0
  - name: is-not-bound
    expression: object.spec.?nodeName.orValue("") == ""
  variables:
  - name: labels
    expression: object.metadata.?labels.orValue({})
  # At most one. The API server accepts any text as an owner's UID, but not as a label's value.
  - name: controllers
    expression: >-
      object.metadata.?ownerReferences.orValue([]).filter(owner,
        owner.?controller.orValue(false) && !(owner.kind in ["DaemonSet", "Node"]) &&
        !format.labelValue().validate(owner.uid).hasValue())
  # These labels identify a controller, and the pods that are running already have them too.
  - name: controllersOwnLabels
    expression: >-
      variables.labels.transformMap(key, value, variables.controllers.exists(owner,
        owner.kind == "ReplicaSet" && key in ["pod-template-hash", "rollouts-pod-template-hash"] ||
        owner.kind == "Job" && key == "batch.kubernetes.io/controller-uid"), value)
  # Other controllers have no such label. A StatefulSet's controller-revision-hash changes in the middle of an update.
  - name: addedLabels
    expression: >-
      variables.controllers.transformMapEntry(i, owner, variables.controllersOwnLabels.size() == 0,
        {"plimsoll.dev/controller-uid": owner.uid})
  - name: applicable
    expression: >-
      params.status.lastValidSpec.topologySpread.defaultConstraints.filter(c,
        has(c.labelSelector) ?
          c.labelSelector.?matchLabels.orValue({}).all(key, value, variables.labels[?key] == optional.of(value)) &&
          c.labelSelector.?matchExpressions.orValue([]).all(e,
            (e.operator in ["In", "Exists"]) ==
            (e.key in variables.labels && (!has(e.values) || variables.labels[e.key] in e.values))) :
        has(c.matchLabelKeys) ? c.matchLabelKeys.exists(key, key in variables.labels) :
        variables.controllers.size() > 0)
  # A pod can have only one constraint for each topologyKey and whenUnsatisfiable.
  - name: chosen
    expression: >-
      variables.applicable.transformList(i, c, !variables.applicable.exists(j, earlier,
        j < i && earlier.topologyKey == c.topologyKey && earlier.whenUnsatisfiable == c.whenUnsatisfiable), c)
  - name: constraints
    expression: >-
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
  # The annotation tells the scheduler that the constraints are not the pod's own.
  - name: annotation
    expression: variables.chosen.map(c, c.topologyKey + " " + c.whenUnsatisfiable + " " + string(c.maxSkew)).join(", ")
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        object.spec.schedulerName != params.metadata.name || variables.chosen.size() == 0 ? [] :
        ["labels", "annotations"].filter(name, object.metadata[?name].orValue({}).size() == 0).map(name,
          JSONPatch{op: "add", path: "/metadata/" + name, value: {}}) +
        variables.addedLabels.transformList(key, value,
          JSONPatch{op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey(key), value: value}) +
        [
          JSONPatch{op: "add", path: "/metadata/annotations/plimsoll.dev~1spread-defaults", value: variables.annotation},
          JSONPatch{op: "add", path: "/spec/topologySpreadConstraints", value: variables.constraints}
        ]
  failurePolicy: Ignore
  reinvocationPolicy: IfNeeded
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: plimsoll-spread-admission
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/component: spread-admission
spec:
  policyName: plimsoll-spread-admission
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
