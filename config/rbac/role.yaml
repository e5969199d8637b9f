---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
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
kind: Role
metadata:
  name: plimsoll-operator
  namespace: plimsoll-system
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
