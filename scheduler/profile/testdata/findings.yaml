# Exactly what each spec gets, in order: "at" is the field path (after the reason, for a warning), "says" a phrase of the message.

- name: an-empty-spec-is-clean
  spec: {}
- name: every-error-at-once
  spec:
    percentageOfNodesToScore: -1
    tuning: {qps: 0, podInitialBackoffSeconds: 20}
    plugins:
      preFilter: {disabled: [{name: NodePorts}]}
      score: {enabled: [{name: CheapestNode}], disabled: [{name: ImageLocalty}]}
    pluginConfig: [{name: InterPodAffinity, args: {hardPodAffinityWeight: 101}}]
  errors:
  - {at: spec.tuning.qps, says: default of 500}
  - {at: spec.tuning.podInitialBackoffSeconds, says: exceed podMaxBackoffSeconds (10 by default)}
  - {at: spec.percentageOfNodesToScore, says: use 1 to 100}
  - {at: "spec.plugins.score.enabled[0].name", says: "use one of DefaultBinder, "}
  - {at: "spec.plugins.score.disabled[0].name", says: 'did you mean "ImageLocality"?'}
  - {at: "spec.pluginConfig[0].args.hardPodAffinityWeight", says: not in valid range}
  - {at: "spec.plugins.preFilter.disabled[0]", says: keep it enabled at preFilter}

# Plugin lists.
- name: star-cannot-be-enabled
  spec: {plugins: {score: {enabled: [{name: "*"}]}}}
  errors: [{at: "spec.plugins.score.enabled[0].name", says: name each plugin}]
- name: wrong-point
  spec: {plugins: {filter: {enabled: [{name: ImageLocality}]}}}
  errors: [{at: "spec.plugins.filter.enabled[0].name", says: or under score}]
- name: enabled-twice-in-multipoint
  spec: {plugins: {multiPoint: {enabled: [{name: ImageLocality, weight: 2}, {name: ImageLocality, weight: 3}]}}}
  errors: [{at: "spec.plugins.multiPoint.enabled[1].name", says: remove one entry}]
- name: weight-zero-does-not-turn-a-scorer-off
  spec: {plugins: {multiPoint: {enabled: [{name: ImageLocality, weight: 0}]}}}
  errors: [{at: "spec.plugins.multiPoint.enabled[0].weight", says: spec.plugins.score.disabled}]
- name: weight-zero-as-upstream-prints-it-for-other-plugins
  spec: {plugins: {multiPoint: {enabled: [{name: NodePorts, weight: 0}]}}}
- name: gated-plugin
  spec: {plugins: {multiPoint: {enabled: [{name: GangScheduling}]}}}
  errors: [{at: "spec.plugins.multiPoint.enabled[0].name", says: "--feature-gates=GenericWorkload=true and --runtime-config=scheduling.k8s.io/v1beta1=true"}]
- name: gated-plugin-with-its-gate
  featureGates: {GenericWorkload: true}
  spec: {plugins: {multiPoint: {enabled: [{name: GangScheduling}]}}}
- name: gated-plugin-whose-gate-has-no-api
  spec: {plugins: {multiPoint: {enabled: [{name: PodGroupPodsCount}]}}}
  errors: [{at: "spec.plugins.multiPoint.enabled[0].name", says: "--feature-gates=TopologyAwareWorkloadScheduling=true to the operator"}]
- name: gangs-disabled
  featureGates: {GenericWorkload: true}
  spec: {plugins: {multiPoint: {disabled: [{name: GangScheduling}]}}}
  warnings: [{at: "GangSchedulingDisabled spec.plugins.multiPoint.disabled[0]", says: the pods of a gang stay Pending}]
- name: preemption-off-with-groups
  featureGates: {GenericWorkload: true}
  spec: {plugins: {postFilter: {disabled: [{name: DefaultPreemption}]}}}
- name: preemption-meant-for-groups-only
  featureGates: {GenericWorkload: true}
  spec: {plugins: {postFilter: {disabled: [{name: DefaultPreemption}]}, podGroupPostFilter: {enabled: [{name: DefaultPreemption}]}}}
- name: preemption-off-without-groups
  spec: {plugins: {postFilter: {disabled: [{name: DefaultPreemption}]}}}
- name: plugins-of-other-schedulers
  spec: {plugins: {multiPoint: {enabled: [{name: Coscheduling}, {name: CapacityScheduling}, {name: LoadAwareScheduling}]}}}
  errors:
  - {at: "spec.plugins.multiPoint.enabled[0].name", says: "from scheduler-plugins and Koordinator; for gangs, use Kubernetes' own PodGroups"}
  - {at: "spec.plugins.multiPoint.enabled[1].name", says: "from scheduler-plugins; for quotas, use Kueue"}
  - {at: "spec.plugins.multiPoint.enabled[2].name", says: "from Koordinator; to place pods by measured load, use TargetLoadPacking"}
- name: plugin-of-a-later-version-enabled
  kubeVersion: "1.34"
  spec: {plugins: {filter: {enabled: [{name: NodeDeclaredFeatures}]}}}
  errors: [{at: "spec.plugins.filter.enabled[0].name", says: feature gate is off in Kubernetes 1.34}]
- name: plugin-of-a-later-version-disabled
  kubeVersion: "1.34"
  spec: {plugins: {multiPoint: {disabled: [{name: NodeDeclaredFeatures}]}}}
  warnings: [{at: "NoEffect spec.plugins.multiPoint.disabled[0]", says: does not run in Kubernetes 1.34}]
- name: no-queue-sort
  spec: {plugins: {multiPoint: {disabled: [{name: PrioritySort}]}}}
  errors: [{at: "spec.plugins.multiPoint.disabled[0]", says: keep PrioritySort}]
- name: no-binder
  spec: {plugins: {bind: {disabled: [{name: "*"}]}}}
  errors: [{at: "spec.plugins.bind.disabled[0]", says: keep DefaultBinder}]
- name: nothing-left-at-all
  spec: {plugins: {multiPoint: {disabled: [{name: "*"}]}}}
  errors: [{at: "spec.plugins.multiPoint.disabled[0]", says: keep PrioritySort}]
- name: one-extension-point-of-a-plugin-that-is-off
  spec: {plugins: {multiPoint: {disabled: [{name: InterPodAffinity}]}, score: {enabled: [{name: InterPodAffinity, weight: 2}]}}}
  errors: [{at: "spec.plugins.multiPoint.disabled[0]", says: if it does not also run at preScore}]
- name: disabled-where-it-never-runs
  spec: {plugins: {filter: {disabled: [{name: ImageLocality}]}}}
  warnings: [{at: "NoEffect spec.plugins.filter.disabled[0]", says: or under score}]
- name: disabled-but-never-enabled
  spec: {plugins: {multiPoint: {disabled: [{name: TargetLoadPacking}]}}}
  warnings: [{at: "NoEffect spec.plugins.multiPoint.disabled[0]", says: is not a default plugin}]
- name: weight-on-a-filter
  spec: {plugins: {filter: {enabled: [{name: NodeAffinity, weight: 5}]}}}
  warnings: [{at: "NoEffect spec.plugins.filter.enabled[0].weight", says: spec.plugins.score.enabled}]
- name: star-at-score-overrides-multipoint
  spec: {plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}, score: {disabled: [{name: "*"}]}}}
  warnings: [{at: "NoEffect spec.plugins.multiPoint.enabled[0]", says: does not score}]
- name: multipoint-weight-lost-at-score
  spec: {plugins: {multiPoint: {enabled: [{name: ImageLocality, weight: 5}]}, score: {enabled: [{name: ImageLocality}]}}}
  warnings: [{at: "WeightReset spec.plugins.score.enabled[0]", says: from 5 to 1}]
- name: weight-one-said-outright
  spec: {plugins: {score: {enabled: [{name: TaintToleration, weight: 1}]}}}
- name: taints-unchecked
  spec: {plugins: {multiPoint: {disabled: [{name: ImageLocality}, {name: TaintToleration}]}}}
  warnings: [{at: "FilterDisabled spec.plugins.multiPoint.disabled[1]", says: disable it under spec.plugins.score}]
- name: percentage-with-no-scorer
  spec: {percentageOfNodesToScore: 50, plugins: {score: {disabled: [{name: "*"}]}}}
  warnings: [{at: PercentageHasNoEffect spec.percentageOfNodesToScore, says: stops at the first}]

# Removed plugins.
- name: paths-survive-translation
  spec:
    plugins: {filter: {disabled: [{name: EBSLimits}, {name: NodePort}]}}
    pluginConfig: [{name: SelectorSpread}, {name: DefaultPreemption, args: {minCandidateNodesPercentage: 200}}]
  errors:
  - {at: "spec.plugins.filter.disabled[1].name", says: 'did you mean "NodePorts"?'}
  - {at: "spec.pluginConfig[1].args.minCandidateNodesPercentage", says: not in valid range}
- name: removed-plugin-that-restricted-pods
  spec: {plugins: {filter: {enabled: [{name: NodeLabel}]}}}
  errors: [{at: "spec.plugins.filter.enabled[0].name", says: addedAffinity}]
- name: two-strategies
  spec: {plugins: {score: {enabled: [{name: NodeResourcesMostAllocated}, {name: NodeResourcesLeastAllocated}]}}}
  errors: [{at: "spec.plugins.score.enabled[1].name", says: also chooses MostAllocated}]
- name: strategy-as-a-filter
  spec: {plugins: {filter: {enabled: [{name: NodeResourcesMostAllocated}]}}}
  errors: [{at: "spec.plugins.filter.enabled[0].name", says: was only a score plugin}]
- name: ratio-without-its-shape
  spec: {plugins: {score: {enabled: [{name: RequestedToCapacityRatio}]}}}
  errors: [{at: "spec.plugins.score.enabled[0].name", says: needs a shape}]
- name: old-arguments-are-checked-where-they-stand
  spec:
    plugins: {score: {enabled: [{name: NodeResourcesMostAllocated}]}}
    pluginConfig:
    - {name: NodeResourcesFit, args: {ignoredResources: [example.com/a]}}
    - {name: NodeResourcesMostAllocated, args: {resources: [{name: cpu, weight: 200}]}}
  errors: [{at: "spec.pluginConfig[1].args.resources[0].weight", says: not in valid range}]

# Arguments.
- name: unknown-nested-argument
  spec: {pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {typ: MostAllocated}}}]}
  errors: [{at: "spec.pluginConfig[0].args.scoringStrategy.typ", says: 'did you mean "type"?'}]
- name: arguments-for-a-plugin-that-takes-none
  spec: {pluginConfig: [{name: ImageLocality, args: {weight: 5}}]}
  errors: [{at: "spec.pluginConfig[0].args", says: takes no arguments}]
- name: another-plugins-kind
  spec: {pluginConfig: [{name: NodeAffinity, args: {kind: NodeResourcesFitArgs}}]}
  errors: [{at: "spec.pluginConfig[0].args", says: remove both}]
- name: the-right-kind
  spec: {pluginConfig: [{name: InterPodAffinity, args: {apiVersion: kubescheduler.config.k8s.io/v1, kind: InterPodAffinityArgs, hardPodAffinityWeight: 2}}]}
- name: configured-twice
  spec: {pluginConfig: [{name: InterPodAffinity}, {name: InterPodAffinity}]}
  errors: [{at: "spec.pluginConfig[1].name", says: merge the entries}]
- name: a-pool-of-no-nodes
  spec: {pluginConfig: [{name: NodeAffinity, args: {addedAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}}]}
  errors: [{at: "spec.pluginConfig[0].args.addedAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms", says: matches no node}]
- name: a-negative-weight-is-one-error
  spec: {plugins: {score: {enabled: [{name: NodeAffinity, weight: -1}]}}}
  errors: [{at: "spec.plugins.score.enabled[0].weight", says: use 1 or more}]
- name: a-wrong-type-hides-no-other-error
  spec:
    pluginConfig:
    - {name: NodeResourcesFit, args: {scoringStrategy: {type: mostAllocated, resources: [{name: cpu, weight: "1"}]}}}
  errors:
  - {at: "spec.pluginConfig[0].args.scoringStrategy.resources[0].weight", says: "must be a number, not text"}
  - {at: "spec.pluginConfig[0].args.scoringStrategy.type", says: MostAllocated}
- name: a-wrong-type-is-one-error
  spec:
    pluginConfig:
    - name: NodeResourcesFit
      args: {scoringStrategy: {type: RequestedToCapacityRatio, requestedToCapacityRatio: {shape: [{utilization: 0, score: 0}, {utilization: "50", score: 9}]}}}
    - {name: VolumeBinding, args: {shape: [{utilization: 0, score: 0}, {utilization: "50", score: 9}]}}
    - {name: NodeResourcesBalancedAllocation, args: {resources: [cpu]}}
  errors:
  - {at: "spec.pluginConfig[0].args.scoringStrategy.requestedToCapacityRatio.shape[1].utilization", says: not text}
  - {at: "spec.pluginConfig[1].args.shape[1].utilization", says: not text}
  - {at: "spec.pluginConfig[2].args.resources[0]", says: write a map}
- name: a-negative-preference-fails-every-pod
  spec: {pluginConfig: [{name: NodeAffinity, args: {addedAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: -5, preference: {matchExpressions: [{key: spot, operator: Exists}]}}]}}}]}
  errors: [{at: "spec.pluginConfig[0].args.addedAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].weight", says: use 1 to 100}]
- name: a-pool-that-is-not-enforced
  spec:
    plugins: {filter: {disabled: [{name: NodeAffinity}]}}
    pluginConfig: [{name: NodeAffinity, args: {addedAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}}}]
  warnings:
  - {at: "FilterDisabled spec.plugins.filter.disabled[0]", says: required node affinity}
  - {at: "UnusedPluginConfig spec.pluginConfig[0].args.addedAffinity.requiredDuringSchedulingIgnoredDuringExecution", says: "spec.plugins.filter.disabled[0]"}
- name: a-strategy-that-does-not-score
  spec:
    plugins: {score: {disabled: [{name: NodeResourcesFit}]}}
    pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]
  warnings: [{at: "UnusedPluginConfig spec.pluginConfig[0].args.scoringStrategy", says: "spec.plugins.score.disabled[0]"}]
- name: an-inline-token
  spec:
    plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}
    pluginConfig: [{name: TargetLoadPacking, args: {metricProvider: {type: Prometheus, address: "https://prometheus.example", token: hunter2}}}]
  errors: [{at: "spec.pluginConfig[0].args.metricProvider.token", says: tokenSecretRef}]
- name: a-ceiling-without-the-filter
  spec:
    plugins: {score: {enabled: [{name: TargetLoadPacking}]}}
    pluginConfig: [{name: TargetLoadPacking, args: {maxUtilization: 80}}]
  errors: [{at: "spec.pluginConfig[0].args.maxUtilization", says: multiPoint}]

# Spreading and packing.
- name: soft-default-without-scoring
  spec:
    plugins: {score: {disabled: [{name: PodTopologySpread}]}}
    topologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}
  errors: [{at: "spec.topologySpread.defaultConstraints[0]", says: "spec.plugins.score.disabled[0]"}]
- name: defaults-as-plugin-arguments
  spec: {pluginConfig: [{name: PodTopologySpread, args: {defaultingType: List, defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]}}]}
  warnings: [{at: "HardSpreadDefault spec.pluginConfig[0].args.defaultConstraints[0].whenUnsatisfiable", says: "move the constraints to spec.topologySpread and set applyAt: Admission"}]
- name: hard-default-at-scheduling
  spec: {topologySpread: {applyAt: Scheduling, defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}}
  warnings: [{at: "HardSpreadDefault spec.topologySpread.defaultConstraints[0].whenUnsatisfiable", says: "set spec.topologySpread.applyAt: Admission"}]
- name: hard-default-at-admission
  spec: {topologySpread: {applyAt: Admission, defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}}
- name: no-defaults-at-admission
  spec: {topologySpread: {applyAt: Admission, defaultConstraints: []}}
  warnings: [{at: "NoEffect spec.topologySpread.applyAt", says: "no constraints to write"}]
- name: defaults-that-system-would-override
  spec: {pluginConfig: [{name: PodTopologySpread, args: {defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}}]}
  errors: [{at: "spec.pluginConfig[0].args.defaultingType", says: "Required value: required with defaultConstraints; add defaultingType: List"}]
- name: defaults-beside-an-explicit-system
  spec: {pluginConfig: [{name: PodTopologySpread, args: {defaultingType: System, defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}}]}
  errors: [{at: "spec.pluginConfig[0].args.defaultingType", says: '"System": use List'}]
- name: no-error-quotes-a-value-that-the-spec-lacks
  spec:
    extenders: [{urlPrefix: "http://a.example", prioritizeVerb: score}]
    pluginConfig:
    - {name: NodeAffinity, args: {addedAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{preference: {matchExpressions: [{key: a, operator: Exists}]}}]}}}
    - {name: TargetLoadPacking, args: {maxUtilization: 30}}
    topologySpread: {defaultConstraints: [{topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}
  errors:
  - {at: "spec.extenders[0].weight", says: Required value}
  - {at: "spec.pluginConfig[1].args.maxUtilization", says: the default targetUtilization of 40}
  - {at: "spec.pluginConfig[0].args.addedAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].weight", says: Required value}
  - {at: "spec.topologySpread.defaultConstraints[0].maxSkew", says: Required value}
- name: load-packing-beside-the-removed-least-allocated
  spec:
    plugins: {score: {enabled: [{name: TargetLoadPacking}, {name: NodeResourcesLeastAllocated}]}}
  warnings:
  - {at: "RemovedPlugin spec.plugins.score.enabled[1].name", says: Kubernetes removed NodeResourcesLeastAllocated}
  - {at: OpposingScorers spec.plugins.score.enabled, says: score with only one of the two plugins}
- name: load-packing-that-outweighs-least-allocated-a-little
  spec:
    plugins: {multiPoint: {enabled: [{name: TargetLoadPacking, weight: 5}, {name: NodeResourcesFit}]}}
  warnings:
  - at: OpposingScorers spec.plugins.score.disabled
    says: NodeResourcesFit (weight 1) can override TargetLoadPacking (weight 5) when TargetLoadPacking scores two nodes within 20 points
- name: load-packing-and-least-allocated-that-are-both-heavy
  spec:
    plugins: {multiPoint: {enabled: [{name: TargetLoadPacking, weight: 100}, {name: NodeResourcesFit, weight: 100}]}}
  warnings: [{at: OpposingScorers spec.plugins.score.disabled, says: "can override TargetLoadPacking (weight 100); list NodeResourcesFit here, which keeps its filter"}]
- name: load-packing-that-far-outweighs-least-allocated
  spec:
    plugins: {multiPoint: {enabled: [{name: TargetLoadPacking, weight: 20}, {name: NodeResourcesFit}]}}
- name: load-packing-beside-a-soft-host-constraint
  spec:
    plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}
    topologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}]}
- name: a-query-that-gives-a-ratio
  spec:
    percentageOfNodesToScore: 100
    plugins:
      multiPoint: {enabled: [{name: TargetLoadPacking, weight: 2}], disabled: [{name: NodeResourcesBalancedAllocation}, {name: ImageLocality}]}
      score: {disabled: [{name: NodeResourcesFit}]}
    pluginConfig:
    - {name: TargetLoadPacking, args: {targetUtilization: 70, metricProvider: {type: Prometheus, address: "http://prometheus.monitoring.svc", query: "instance:node_cpu:ratio"}}}
    topologySpread: {defaultConstraints: []}
  warnings: [{at: "QueryNotInPercent spec.pluginConfig[0].args.metricProvider.query", says: multiply it by 100}]
- name: a-ratio-in-percent
  spec:
    plugins: {score: {enabled: [{name: LoadVariationRiskBalancing}]}}
    pluginConfig:
    - {name: LoadVariationRiskBalancing, args: {metricProvider: {type: Prometheus, address: "http://prometheus.monitoring.svc", query: "100 * instance:node_cpu:ratio"}}}
- name: a-ratio-and-a-port
  spec:
    plugins: {score: {enabled: [{name: LoadVariationRiskBalancing}]}}
    pluginConfig:
    - {name: LoadVariationRiskBalancing, args: {metricProvider: {type: Prometheus, address: "http://prometheus.monitoring.svc", query: 'instance:node_cpu:ratio{instance=~".*:9100"}'}}}
  warnings: [{at: "QueryNotInPercent spec.pluginConfig[0].args.metricProvider.query", says: multiply it by 100}]
- name: packing-within-zones
  spec:
    percentageOfNodesToScore: 100
    pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]
    topologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}]}
- name: a-rising-shape-packs
  spec:
    percentageOfNodesToScore: 0
    pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: RequestedToCapacityRatio, requestedToCapacityRatio: {shape: [{utilization: 0, score: 0}, {utilization: 100, score: 10}]}}}}]
  warnings: [{at: SamplingDefeatsPacking spec.percentageOfNodesToScore, says: remove this field}]
- name: a-falling-shape-does-not
  spec:
    percentageOfNodesToScore: 0
    pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: RequestedToCapacityRatio, requestedToCapacityRatio: {shape: [{utilization: 0, score: 10}, {utilization: 100, score: 0}]}}}}]

# Extenders.
- name: extender-addresses
  spec:
    extenders:
    - {urlPrefix: "extender:8888", filterVerb: filter}
    - {urlPrefix: "https://user:hunter2@extender.example", filterVerb: filter}
    - {urlPrefix: "https://extender.example?token=hunter2", filterVerb: filter}
    - {urlPrefix: "http://extender.example", filterVerb: filter, tlsConfig: {serverName: extender}}
  errors:
  - {at: "spec.extenders[0].urlPrefix", says: must be an http or https URL}
  - {at: "spec.extenders[1].urlPrefix", says: certSecretRef}
  - {at: "spec.extenders[2].urlPrefix", says: cannot have a query}
  - {at: "spec.extenders[3].urlPrefix", says: unencrypted}
- name: extender-secrets
  spec:
    extenders:
    - urlPrefix: https://extender.example
      filterVerb: filter
      tlsConfig: {caSecretRef: {name: registry-login, key: ca.crt}, certSecretRef: {name: scheduler-a, key: ../token}}
  errors:
  - {at: "spec.extenders[0].tlsConfig", says: set both or neither}
  - {at: "spec.extenders[0].tlsConfig.caSecretRef.name", says: start with scheduler-}
  - {at: "spec.extenders[0].tlsConfig.certSecretRef.key", says: valid config key}
- name: extender-roles
  spec:
    extenders:
    - {urlPrefix: "http://a.example", bindVerb: bind, prioritizeVerb: score, managedResources: [{name: example.com/fpga}]}
    - {urlPrefix: "http://b.example", bindVerb: bind, httpTimeout: "30", managedResources: [{name: example.com/fpga}, {name: cpu}]}
  errors:
  - {at: "spec.extenders[1].bindVerb", says: only one extender can bind}
  - {at: "spec.extenders[1].managedResources[0].name", says: listed twice}
  - {at: "spec.extenders[1].managedResources[1].name", says: extended resources}
  - {at: "spec.extenders[0].weight", says: set it to 1 or more}
  - {at: "spec.extenders[1].httpTimeout", says: with its unit}
- name: extender-that-is-never-called
  spec: {extenders: [{urlPrefix: "http://a.example", weight: 2}]}
  warnings:
  - {at: "NoEffect spec.extenders[0].weight", says: add a prioritizeVerb}
  - {at: "NoEffect spec.extenders[0]", says: never called}
- name: extender-overwrites-ignored-resources
  spec:
    pluginConfig: [{name: NodeResourcesFit, args: {ignoredResources: [example.com/a]}}]
    extenders: [{urlPrefix: "http://a.example", filterVerb: filter, managedResources: [{name: example.com/b, ignoredByScheduler: true}]}]
  errors: [{at: "spec.pluginConfig[0].args.ignoredResources", says: would overwrite this list}]
- name: extender-needs-the-fit-plugin
  spec:
    plugins: {multiPoint: {disabled: [{name: NodeResourcesFit}]}}
    extenders: [{urlPrefix: "http://a.example", filterVerb: filter, managedResources: [{name: example.com/b, ignoredByScheduler: true}]}]
  errors: [{at: "spec.plugins.multiPoint.disabled[0]", says: ignoredByScheduler}]

# The scheduler's own pods.
- name: pod-settings
  spec:
    deployment:
      replicas: 0
      resources: {requests: {cpu: 2}, limits: {cpu: 1}, claims: [{name: gpu}]}
      nodeSelector: {"not a key": x}
      tolerations: [{key: a, operator: Equals}]
  errors:
  - {at: spec.deployment.replicas, says: use 1 or more}
  - {at: spec.deployment.resources.claims, says: remove them}
  - {at: spec.deployment.nodeSelector, says: not a key}
  - {at: spec.deployment.resources.requests, says: less than or equal to cpu limit}
  - {at: "spec.deployment.tolerations[0].operator", says: Exists}
- name: memory-in-the-wrong-unit
  spec: {deployment: {resources: {requests: {cpu: 100m, memory: 512m}, limits: {memory: 512}}}}
  errors:
  - {at: spec.deployment.resources.requests.memory, says: write it like 512Mi}
  - {at: spec.deployment.resources.limits.memory, says: less than a megabyte}
- name: scheduler-on-windows
  spec: {deployment: {nodeSelector: {kubernetes.io/os: windows}}}
  errors: [{at: "spec.deployment.nodeSelector[kubernetes.io/os]", says: runs only on Linux}]
- name: scheduler-on-linux
  spec: {deployment: {nodeSelector: {kubernetes.io/os: linux}}}
- name: pod-metadata-and-spread
  spec:
    deployment:
      podLabels: {team: platform, app.kubernetes.io/part-of: scheduling, example.plimsoll.dev/a: ""}
      podAnnotations: {example.com/owner: "Platform <platform@example.com>"}
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
- name: reserved-pod-metadata
  spec:
    deployment:
      podLabels: {app.kubernetes.io/name: mine, app.kubernetes.io/component: operator, plimsoll.dev/profile: other, pod-template-hash: a}
      podAnnotations: {plimsoll.dev/spec-hash: a}
  errors:
  - {at: "spec.deployment.podLabels[app.kubernetes.io/component]", says: remove it}
  - {at: "spec.deployment.podLabels[app.kubernetes.io/name]", says: Plimsoll sets this label}
  - {at: "spec.deployment.podLabels[plimsoll.dev/profile]", says: use a prefix of your own}
  - {at: "spec.deployment.podLabels[pod-template-hash]", says: the Deployment controller sets}
  - {at: "spec.deployment.podAnnotations[plimsoll.dev/spec-hash]", says: use a prefix of your own}
- name: malformed-pod-metadata
  spec:
    deployment:
      podLabels: {"cost center": a, owner: platform@example.com}
      podAnnotations: {a/b/c: a, controller.kubernetes.io/pod-deletion-cost: high}
  errors:
  - {at: "spec.deployment.podLabels[cost center]", says: "write the key like team or example.com/team"}
  - {at: "spec.deployment.podLabels[owner]", says: put other text in an annotation}
  - {at: "spec.deployment.podAnnotations[a/b/c]", says: "write the key like team or example.com/team"}
  - {at: "spec.deployment.podAnnotations[controller.kubernetes.io/pod-deletion-cost]", says: must be a 32bit integer}
- name: malformed-pod-spread
  spec:
    deployment:
      topologySpreadConstraints:
      - {maxSkew: 0, topologyKey: zone, whenUnsatisfiable: Never}
      - {maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, matchLabelKeys: [pod-template-hash]}
      - {maxSkew: 1, topologyKey: "my zone", whenUnsatisfiable: DoNotSchedule}
  errors:
  - {at: "spec.deployment.topologySpreadConstraints[1].matchLabelKeys", says: "remove it, or add a labelSelector"}
  - {at: "spec.deployment.topologySpreadConstraints[2].topologyKey", says: no node can have this label}
  - {at: "spec.deployment.topologySpreadConstraints[0].maxSkew", says: greater than zero}
  - {at: "spec.deployment.topologySpreadConstraints[0].whenUnsatisfiable", says: ScheduleAnyway}

# Settings that upstream takes, and reads as something else or as nothing.
- name: resource-weight-zero
  spec:
    pluginConfig:
    - {name: NodeResourcesFit, args: {scoringStrategy: {type: LeastAllocated, resources: [{name: cpu}, {name: memory, weight: 0}]}}}
    - {name: NodeResourcesBalancedAllocation, args: {resources: [{name: cpu, weight: 0}, {name: memory}]}}
  errors:
  - {at: "spec.pluginConfig[0].args.scoringStrategy.resources[1].weight", says: treats a weight of 0 as 1}
  - {at: "spec.pluginConfig[1].args.resources[0].weight", says: remove it from the list}
- name: resource-weight-zero-under-a-removed-name
  spec: {pluginConfig: [{name: NodeResourcesLeastAllocated, args: {resources: [{name: cpu, weight: 0}]}}]}
  errors: [{at: "spec.pluginConfig[0].args.resources[0].weight", says: treats a weight of 0 as 1}]
- name: cpu-cannot-be-ignored
  spec: {pluginConfig: [{name: NodeResourcesFit, args: {ignoredResources: [example.com/fpga, cpu]}}]}
  warnings: [{at: "NoEffect spec.pluginConfig[0].args.ignoredResources[1]", says: still have to fit}]
- name: load-filter-without-a-ceiling
  spec: {plugins: {filter: {enabled: [{name: TargetLoadPacking}]}}}
  warnings: [{at: "NoEffect spec.plugins.filter.enabled[0]", says: only with maxUtilization}]
- name: removed-scorer-overridden-at-score
  spec: {plugins: {multiPoint: {enabled: [{name: NodeResourcesMostAllocated}]}, score: {disabled: [{name: "*"}]}}}
  warnings:
  - {at: "RemovedPlugin spec.plugins.multiPoint.enabled[0].name", says: MostAllocated strategy}
  - {at: "NoEffect spec.plugins.multiPoint.enabled[0]", says: "spec.plugins.score.disabled[0] turns"}
- name: removed-ratio-scorer-with-an-empty-entry
  spec: {plugins: {score: {enabled: [{name: RequestedToCapacityRatio}]}}, pluginConfig: [{name: RequestedToCapacityRatio}]}
  errors: [{at: "spec.plugins.score.enabled[0].name", says: needs a shape}]
- name: removed-ratio-scorer-with-only-resources
  spec:
    plugins: {score: {enabled: [{name: RequestedToCapacityRatio}]}}
    pluginConfig: [{name: RequestedToCapacityRatio, args: {resources: [{name: cpu}]}}]
  errors: [{at: "spec.pluginConfig[0].args.shape", says: must be specified}]
- name: extender-address-with-an-empty-query
  spec: {extenders: [{urlPrefix: "http://extender/v1?", filterVerb: filter}]}
  errors: [{at: "spec.extenders[0].urlPrefix", says: cannot have a query}]

# Servers that were a self-managed scheduler's sidecars.
- name: extenders-on-loopback
  spec:
    extenders:
    - {urlPrefix: "http://LocalHost:8888/v1", filterVerb: filter}
    - {urlPrefix: "https://127.0.1.1", preemptVerb: preempt}
    - {urlPrefix: "http://[::1]:80", bindVerb: bind}
    - {urlPrefix: "http://0.0.0.0:80", filterVerb: filter}
    - {urlPrefix: "http://localhost.example.svc", filterVerb: filter}
    - {urlPrefix: "http://10.0.0.1", filterVerb: filter}
    - {urlPrefix: "http://localhost", managedResources: [{name: example.com/never-called, ignoredByScheduler: true}]}
  warnings:
  - {at: "LoopbackAddress spec.extenders[0].urlPrefix", says: behind a Service}
  - {at: "LoopbackAddress spec.extenders[1].urlPrefix", says: 127.0.1.1 is the scheduler's own pod}
  - {at: "LoopbackAddress spec.extenders[2].urlPrefix", says: behind a Service}
  - {at: "LoopbackAddress spec.extenders[3].urlPrefix", says: behind a Service}
- name: load-watcher-on-loopback
  spec:
    plugins: {filter: {enabled: [{name: TargetLoadPacking}]}}
    pluginConfig: [{name: TargetLoadPacking, args: {maxUtilization: 90, watcherAddress: "http://127.0.0.1:2020"}}]
  warnings: [{at: "LoopbackAddress spec.pluginConfig[0].args.watcherAddress", says: behind a Service}]
- name: prometheus-on-loopback
  spec:
    plugins: {filter: {enabled: [{name: TargetLoadPacking}]}}
    pluginConfig: [{name: TargetLoadPacking, args: {maxUtilization: 90, metricProvider: {type: Prometheus, address: "http://localhost:9090"}}}]
  warnings: [{at: "LoopbackAddress spec.pluginConfig[0].args.metricProvider.address", says: behind a Service}]
- name: loopback-source-that-is-not-read
  spec: {pluginConfig: [{name: TargetLoadPacking, args: {watcherAddress: "http://127.0.0.1:2020"}}]}
  warnings: [{at: "UnusedPluginConfig spec.pluginConfig[0]", says: does not run}]

# What built-in plugins declare.
- name: a-plugin-without-its-required-arguments
  spec: {percentageOfNodesToScore: -1, plugins: {score: {enabled: [{name: NodeResourcesFitPlus}]}}}
  errors:
  - {at: spec.percentageOfNodesToScore, says: use 1 to 100}
  - {at: "spec.plugins.score.enabled[0].name", says: needs an entry under spec.pluginConfig with args.resources; list each}
- name: an-entry-without-the-required-arguments
  spec: {plugins: {multiPoint: {enabled: [{name: ScarceResourceAvoidance}]}}, pluginConfig: [{name: ScarceResourceAvoidance}]}
  errors: [{at: "spec.pluginConfig[0].args.resources", says: list the scarce resources}]
- name: invalid-arguments-hide-no-other-error
  spec:
    plugins: {filter: {enabled: [{name: ScarceResourceAvoidance}]}, preFilter: {disabled: [{name: NodePorts}]}}
    pluginConfig: [{name: ScarceResourceAvoidance, args: {resources: [gpu]}}]
  errors:
  - {at: "spec.plugins.filter.enabled[0].name", says: "does not implement filter; enable it under multiPoint, or under preScore, score"}
  - {at: "spec.pluginConfig[0].args.resources[0]", says: no pod can request this resource}
  - {at: "spec.plugins.preFilter.disabled[0]", says: keep it enabled at preFilter}
- name: a-warning-of-the-plugins-own
  spec:
    plugins: {score: {enabled: [{name: ScarceResourceAvoidance}]}}
    pluginConfig: [{name: ScarceResourceAvoidance, args: {resources: [nvidia.com/gpu, memory]}}]
  warnings: [{at: "NoEffect spec.pluginConfig[0].args.resources[1]", says: every node has memory}]
- name: packing-one-resource-is-packing
  spec:
    percentageOfNodesToScore: 0
    plugins: {score: {enabled: [{name: NodeResourcesFitPlus}]}}
    pluginConfig: [{name: NodeResourcesFitPlus, args: {resources: {nvidia.com/gpu: {type: MostAllocated, weight: 2}, cpu: {type: LeastAllocated, weight: 1}}}}]
  warnings:
  - {at: SamplingDefeatsPacking spec.percentageOfNodesToScore, says: remove this field}
- name: a-built-in-plugin-that-spreads-against-packing
  spec:
    percentageOfNodesToScore: 100
    topologySpread: {defaultConstraints: []}
    plugins: {score: {enabled: [{name: NodeResourcesFitPlus}]}}
    pluginConfig:
    - {name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}
    - {name: NodeResourcesFitPlus, args: {resources: {cpu: {type: LeastAllocated, weight: 1}}}}
  warnings: [{at: "OpposingScorers spec.plugins.score.enabled[0]", says: NodeResourcesFitPlus prefers empty ones}]
- name: packing-gpus-beside-spreading-cpu
  spec:
    percentageOfNodesToScore: 100
    topologySpread: {defaultConstraints: []}
    plugins: {score: {enabled: [{name: NodeResourcesFitPlus}]}}
    pluginConfig: [{name: NodeResourcesFitPlus, args: {resources: {nvidia.com/gpu: {type: MostAllocated, weight: 1}}}}]
- name: packing-and-spreading-gpus
  spec:
    percentageOfNodesToScore: 100
    topologySpread: {defaultConstraints: []}
    plugins: {score: {enabled: [{name: NodeResourcesFitPlus}]}}
    pluginConfig:
    - {name: NodeResourcesFit, args: {scoringStrategy: {type: LeastAllocated, resources: [{name: nvidia.com/gpu, weight: 1}]}}}
    - {name: NodeResourcesFitPlus, args: {resources: {nvidia.com/gpu: {type: MostAllocated, weight: 1}}}}
  warnings: [{at: OpposingScorers spec.plugins.score.disabled, says: NodeResourcesFitPlus prefers busy nodes}]
- name: spreading-cpu-beside-load-packing
  spec:
    percentageOfNodesToScore: 100
    topologySpread: {defaultConstraints: []}
    plugins: {score: {enabled: [{name: TargetLoadPacking}, {name: NodeResourcesFitPlus}], disabled: [{name: NodeResourcesFit}]}}
    pluginConfig: [{name: NodeResourcesFitPlus, args: {resources: {nvidia.com/gpu: {type: MostAllocated, weight: 2}, cpu: {type: LeastAllocated, weight: 1}}}}]
  warnings: [{at: "OpposingScorers spec.plugins.score.enabled[1]", says: remove cpu from the arguments of NodeResourcesFitPlus}]
- name: spreading-gpus-beside-load-packing
  spec:
    percentageOfNodesToScore: 100
    topologySpread: {defaultConstraints: []}
    plugins: {score: {enabled: [{name: TargetLoadPacking}, {name: NodeResourcesFitPlus}], disabled: [{name: NodeResourcesFit}]}}
    pluginConfig: [{name: NodeResourcesFitPlus, args: {resources: {nvidia.com/gpu: {type: LeastAllocated, weight: 1}}}}]
- name: prescore-without-score
  spec:
    plugins: {preScore: {enabled: [{name: NodeResourcesFitPlus}, {name: ScarceResourceAvoidance}]}}
    pluginConfig:
    - {name: NodeResourcesFitPlus, args: {resources: {nvidia.com/gpu: {type: MostAllocated, weight: 1}}}}
    - {name: ScarceResourceAvoidance, args: {resources: [nvidia.com/gpu]}}
  warnings:
  - {at: "NoEffect spec.plugins.preScore.enabled[0]", says: NodeResourcesFitPlus does nothing unless it runs at score}
  - {at: "NoEffect spec.plugins.preScore.enabled[1]", says: ScarceResourceAvoidance does nothing unless it runs at score}
