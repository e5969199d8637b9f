apiVersion: v1
kind: ServiceAccount
metadata:
  name: plimsoll-guard
  namespace: plimsoll-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plimsoll-guard
rules:
- apiGroups: [""]
  resources: [nodes, pods]
  verbs: [get, list, watch]
# Labelling the leader's pod, and reminding schedulers of a pod's host port. Schedulers have this permission too.
- apiGroups: [""]
  resources: [pods/status]
  verbs: [patch]
# The namespace selectors of anti-affinity terms.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
- apiGroups: [resource.k8s.io]
  resources: [resourceclaims]
  verbs: [get, list, watch]
# Checking who asks for metrics. Reviews are not stored.
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: plimsoll-guard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: plimsoll-guard
subjects:
- kind: ServiceAccount
  name: plimsoll-guard
  namespace: plimsoll-system
---
# The operator creates the Lease.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: plimsoll-guard
  namespace: plimsoll-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [plimsoll-guard]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: plimsoll-guard
  namespace: plimsoll-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: plimsoll-guard
subjects:
- kind: ServiceAccount
  name: plimsoll-guard
  namespace: plimsoll-system
