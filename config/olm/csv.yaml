# The hand-written part of the ClusterServiceVersion. `make bundle` adds the name, the version, the icon,
# the architectures, the examples, the deployment, the RBAC permissions, the webhook and the related images.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    capabilities: Basic Install
    categories: OpenShift Optional
    description: Runs validated Kubernetes schedulers beside the default one.
    operators.operatorframework.io/internal-objects: '["schedulercheckpoints.plimsoll.dev"]'
    operatorframework.io/suggested-namespace: plimsoll-system
  labels:
    operatorframework.io/os.linux: supported
spec:
  maturity: alpha
  minKubeVersion: 1.34.0
  displayName: Plimsoll
  provider:
    name: Plimsoll
  keywords: [scheduler, kube-scheduler, bin packing, topology spread, load-aware]
  description: |
    Plimsoll turns a `SchedulerProfile` into a running scheduler beside the default one.
    Pods choose it by setting `spec.schedulerName` to the profile's name.

    A profile enables and reweights plugins, packs by measured load, sets default spread
    constraints, and says how many nodes are scored. It is checked by the code that runs it:
    an invalid one is refused, and the last valid one keeps scheduling.

    Install it for its own namespace: it serves the whole cluster either way, and has fewer RBAC permissions there.
    Delete all profiles before you uninstall it, or their schedulers stay behind without their RBAC permissions.
  installModes:
  - {type: OwnNamespace, supported: true}
  - {type: SingleNamespace, supported: false}
  - {type: MultiNamespace, supported: false}
  - {type: AllNamespaces, supported: true}
  customresourcedefinitions:
    owned:
    - name: schedulerprofiles.plimsoll.dev
      version: v1alpha1
      kind: SchedulerProfile
      displayName: Scheduler Profile
      description: A scheduler that pods choose by setting spec.schedulerName to its name.
      resources:
      - {name: deployments, kind: Deployment, version: v1}
      - {name: configmaps, kind: ConfigMap, version: v1}
      - {name: leases, kind: Lease, version: v1}
      - {name: poddisruptionbudgets, kind: PodDisruptionBudget, version: v1}
      specDescriptors:
      - path: plugins
        displayName: Plugins
        description: Plugins to enable, disable or reweight, as in a KubeSchedulerConfiguration.
      - path: pluginConfig
        displayName: Plugin arguments
        description: A plugin that is not listed uses its defaults.
      - path: percentageOfNodesToScore
        displayName: Percentage of nodes to score
        description: 0 adapts to the size of the cluster. The default is 100 if the profile packs, and otherwise 0.
        x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:number"]
      - path: topologySpread
        displayName: Default spread constraints
        description: For pods that have none of their own.
      - path: extenders
        displayName: Extenders
        description: HTTP services that filter, score or bind after the plugins.
        x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:advanced"]
      - path: tuning
        displayName: Tuning
        description: The scheduler's throughput.
        x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:advanced"]
      - path: deployment.replicas
        displayName: Replicas
        description: One leads and the others stand by.
        x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:podCount"]
      - path: deployment.resources
        displayName: Resources
        description: The scheduler container's requests and limits.
        x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:resourceRequirements"]
      statusDescriptors:
      - path: conditions
        displayName: Conditions
        description: Ready, Reconciling, Stalled, BindingsGuarded and LoadMetricsAvailable.
        x-descriptors: ["urn:alm:descriptor:io.kubernetes.conditions"]
      - path: revision
        displayName: Revision
        description: The configuration that the leading scheduler runs.
        x-descriptors: ["urn:alm:descriptor:text"]
      - path: summary.scorePlugins
        displayName: Score plugins
        description: The score plugins in effect, with their weights.
        x-descriptors: ["urn:alm:descriptor:text"]
      - path: warnings
        displayName: Warnings
        description: Settings that work as written, but probably not as meant.
    - name: schedulercheckpoints.plimsoll.dev
      version: v1alpha1
      kind: SchedulerCheckpoint
      displayName: Scheduler Checkpoint
      description: What must outlive a scheduler's pods, such as the usage history. Schedulers write it.
