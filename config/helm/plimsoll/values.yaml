# The image of the operator, the binding guard and every scheduler. None is published: build one with `make image`.
image:
  repository: plimsoll
  tag: latest # May end in @sha256:… to pin a digest.
  pullPolicy: IfNotPresent

# For the operator, the binding guard and every scheduler, as [{name: my-registry}].
imagePullSecrets: []

# For every object and pod: the chart's own, and those that the operator creates for profiles.
# The operator's own Lease gets only the labels.
# global.commonLabels is read too. Keys that Plimsoll sets itself, such as app.kubernetes.io/name, are refused.
commonLabels: {}
commonAnnotations: {}

# Defaults for every scheduler's pods, and the binding guard's. A profile's spec.deployment overrides them key by key, and adds to the tolerations.
schedulerDefaults:
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  priorityClassName: "" # Empty means the chart's own class, plimsoll. Likewise below.

# The service account that all schedulers share.
schedulerServiceAccount:
  annotations: {}

# Schedulers' feature gates follow the APIs that the cluster serves. These override that, as {GenericWorkload: false}.
featureGates: {}

# The operator's own pods. None of these values applies to schedulers, except as noted.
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
topologySpreadConstraints: []
priorityClassName: ""
podLabels: {}
podAnnotations: {}
serviceAccount:
  annotations: {}
# For a control plane that cannot reach pods, as on EKS with a custom CNI.
hostNetwork: false
# The defaults are {webhook: 9443, metrics: 8443, health: 8081}. A private GKE cluster's control plane reaches {webhook: 10250}.
ports: {}
# Flags of `plimsoll operator`, as ["--node-status-interval=1m"].
extraArgs: []
# As a container's env. Schedulers get HTTP_PROXY, HTTPS_PROXY and NO_PROXY too.
extraEnv: []

# With two or more replicas, lets only one of the operator's pods be evicted at a time.
podDisruptionBudget:
  enabled: true

# Has cert-manager issue the certificates of the webhook and the binding guard, in place of the operator.
certManager:
  enabled: false
  # As {kind: ClusterIssuer, name: company}. It must fill in ca.crt. Without one, the chart adds a CA of its own.
  issuerRef: {}

# Gives schedulers the default scheduler's priority at the API server. Turn it off if the cluster refuses them, as GKE may.
flowSchemas:
  enabled: true

# Keeps schedulers that share nodes from overcommitting them. It checks the default scheduler's bindings too.
bindingGuard:
  # Auto runs it while any profile exists. The other modes are Always and Never.
  mode: Auto
  # true is the same as the mode Always. false does not turn the guard off.
  enabled: false
  # The default requests are 100m and 128Mi. There is no limit, because its memory grows with the cluster.
  resources: {}
  hostNetwork: false
  ports: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  podLabels: {}
  podAnnotations: {}
  serviceAccount:
    annotations: {}
  extraArgs: []
  extraEnv: []

# A PodMonitor, alerts and a Grafana dashboard. Needs the Prometheus Operator's CRDs.
monitoring:
  enabled: false
  # For the selectors of your Prometheus, as {release: kube-prometheus-stack}.
  labels: {}

# Only namespaces labelled plimsoll.dev/metrics=allowed can reach the metrics ports.
networkPolicy:
  enabled: false

# Namespaces labelled plimsoll.dev/profile=<name> send their new pods to that profile. Needs Kubernetes 1.36.
routing:
  enabled: false
  # Only pods that name one of these are routed. On GKE with optimize-utilization, add gke.io/optimize-utilization-scheduler.
  replacedSchedulerNames: [default-scheduler]
  # The profile for all namespaces without the label. It applies only while that profile is Ready.
  defaultProfile: ""

# Profiles with topologySpread.applyAt: Admission write their default constraints on new pods. Needs Kubernetes 1.36.
spreadAdmission:
  enabled: false
