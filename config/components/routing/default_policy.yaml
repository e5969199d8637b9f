# Routes the namespaces that have no label. It does nothing until its binding names a profile in paramRef.
# It leaves alone the same pods as policy.yaml, which says why.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: plimsoll-routing-default
  labels:
    app.kubernetes.io/name: plimsoll
spec:
  paramKind: {apiVersion: plimsoll.dev/v1alpha1, kind: SchedulerProfile}
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [pods]
      operations: [CREATE]
    namespaceSelector:
      matchExpressions:
      - {key: plimsoll.dev/profile, operator: DoesNotExist}
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "plimsoll-system"]}
      - {key: app.kubernetes.io/name, operator: NotIn, values: [plimsoll]}
    objectSelector:
      matchExpressions:
      - {key: app.kubernetes.io/name, operator: NotIn, values: [plimsoll]}
  matchConditions:
  - name: names-no-other-scheduler
    expression: object.spec.schedulerName in ["default-scheduler"]
  - name: is-not-bound
    expression: object.spec.?nodeName.orValue("") == ""
  - name: is-not-a-daemon
    expression: '!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == "DaemonSet")'
  - name: has-not-opted-out
    expression: object.metadata.?labels[?"plimsoll.dev/routing"].orValue("") != "disabled"
  # The controllers that would repair a mistake must always start. Admission has filled in the priority by now.
  - name: is-not-system-critical
    expression: object.spec.?priority.orValue(0) < 2000000000
  - name: profile-is-ready
    expression: >-
      params != null && !has(params.metadata.deletionTimestamp) &&
      params.?status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True")
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        [JSONPatch{op: "replace", path: "/spec/schedulerName", value: params.metadata.name}]
  # No namespace has asked for this policy, so it must never refuse a pod.
  failurePolicy: Ignore
  reinvocationPolicy: Never
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: plimsoll-routing-default
  labels:
    app.kubernetes.io/name: plimsoll
spec:
  policyName: plimsoll-routing-default
