# The permissions of system:kube-scheduler and system:volume-scheduler, which an OLM bundle
# cannot refer to, without their leases and with usage metrics and rebalancing. A test keeps them in step.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plimsoll-scheduler
rules:
# Placing and preempting pods.
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, delete]
- apiGroups: [""]
  resources: [bindings, pods/binding]
  verbs: [create]
- apiGroups: [""]
  resources: [pods/status]
  verbs: [patch, update]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [create, patch, update]
# What placement depends on.
- apiGroups: [""]
  resources: [namespaces, nodes, replicationcontrollers, services]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [replicasets, statefulsets]
  verbs: [get, list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch]
# Volumes.
- apiGroups: [""]
  resources: [persistentvolumeclaims, persistentvolumes]
  verbs: [get, list, watch, patch, update]
- apiGroups: [storage.k8s.io]
  resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
  verbs: [get, list, watch]
# Devices.
- apiGroups: [resource.k8s.io]
  resources: [deviceclasses, devicetaintrules, resourceslices]
  verbs: [get, list, watch]
- apiGroups: [resource.k8s.io]
  resources: [resourceclaims]
  verbs: [get, list, watch, create, patch, update, delete]
- apiGroups: [resource.k8s.io]
  resources: [resourceclaims/status]
  verbs: [get, list, watch, patch, update]
- apiGroups: [resource.k8s.io]
  resources: [resourceclaims/binding]
  verbs: [patch, update]
- apiGroups: [""]
  resources: [pods/finalizers]
  verbs: [update]
# Gangs, on clusters that serve these APIs.
- apiGroups: [scheduling.k8s.io]
  resources: [compositepodgroups, podgroups]
  verbs: [get, list, watch]
- apiGroups: [scheduling.k8s.io]
  resources: [compositepodgroups/status, podgroups/status]
  verbs: [patch, update]
# Checking who asks for metrics.
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
# The load plugins' default source.
- apiGroups: [metrics.k8s.io]
  resources: [nodes, pods]
  verbs: [list]
# Rebalancing. The routing policies, with a profile as their parameter, say which scheduler would place a pod's replacement.
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings]
  verbs: [list, watch]
- apiGroups: [plimsoll.dev]
  resources: [schedulerprofiles]
  verbs: [get, list, watch]
# Rebalancing leaves alone the nodes that Karpenter consolidates.
- apiGroups: [karpenter.sh]
  resources: [nodepools]
  verbs: [list]
---
# The operator creates each Lease. One that a scheduler created would have no owner.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: plimsoll-scheduler
  namespace: plimsoll-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, update]
# A scheduler creates its checkpoint, with the owner of its Lease.
- apiGroups: [plimsoll.dev]
  resources: [schedulercheckpoints]
  verbs: [get, create, update]
