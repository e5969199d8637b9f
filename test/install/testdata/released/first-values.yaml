# The image of the operator and of every scheduler. None is published: build one with `make image`.
image:
  repository: plimsoll
  tag: latest # May end in @sha256:… to pin a digest.

# For the operator and every scheduler, as [{name: my-registry}].
imagePullSecrets: []

# The operator's own pods. A scheduler's are set in its profile's spec.deployment.
replicas: 1
resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 1Gi
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
priorityClassName: ""

# Gives schedulers the default scheduler's priority at the API server. Turn it off if the cluster refuses them, as GKE may.
flowSchemas:
  enabled: true

# A PodMonitor and alerts. Needs the Prometheus Operator's CRDs.
monitoring:
  enabled: false

# Only namespaces labelled plimsoll.dev/metrics=allowed can reach the metrics ports.
networkPolicy:
  enabled: false

# Namespaces labelled plimsoll.dev/profile=<name> send their new pods to that profile. Needs Kubernetes 1.36.
routing:
  enabled: false
