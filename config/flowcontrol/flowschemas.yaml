# The priority levels that the default scheduler has. Otherwise a lease renewal waits in one queue with
# every profile's bindings, and a busy API server can cost the leader its lease.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: plimsoll-leader-election
spec:
  # After Kubernetes' schemas for its own components, and before that for all service accounts.
  matchingPrecedence: 1000
  priorityLevelConfiguration:
    name: leader-election
  distinguisherMethod:
    type: ByUser
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount: {name: plimsoll-scheduler, namespace: plimsoll-system}
    - kind: ServiceAccount
      serviceAccount: {name: plimsoll-operator, namespace: plimsoll-system}
    - kind: ServiceAccount
      serviceAccount: {name: plimsoll-guard, namespace: plimsoll-system}
    resourceRules:
    - apiGroups: [coordination.k8s.io]
      resources: [leases]
      verbs: [get, update]
      # Their roles already keep them to their own.
      namespaces: ["*"]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: plimsoll-scheduler
spec:
  matchingPrecedence: 1100
  priorityLevelConfiguration:
    name: workload-high
  distinguisherMethod:
    type: ByNamespace
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount: {name: plimsoll-scheduler, namespace: plimsoll-system}
    resourceRules:
    - apiGroups: ["*"]
      resources: ["*"]
      verbs: ["*"]
      namespaces: ["*"]
      clusterScope: true
    nonResourceRules:
    - nonResourceURLs: ["*"]
      verbs: ["*"]
