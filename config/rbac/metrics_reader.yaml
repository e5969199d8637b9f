# Bind this to whatever scrapes the operator, the schedulers and the binding guard.
# It also owns the guard's webhook configuration, so that an uninstall removes that too.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plimsoll-metrics-reader
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
