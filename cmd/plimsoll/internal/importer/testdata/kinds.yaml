# Each input, after the two lines that name its version and kind, with the spec that it must
# become or with parts of the errors that it must get. Parts of notes must be among the notes.

- name: first format
  version: v1alpha1
  input: |
    schedulerName: a
    disablePreemption: true
    bindTimeoutSeconds: 30
    hardPodAffinitySymmetricWeight: 7
    failureDomains: kubernetes.io/hostname
    plugins:
      postFilter: {disabled: [{name: NodeAffinity}]}
      unreserve: {enabled: [{name: VolumeBinding}]}
      score: {disabled: [{name: DefaultPodTopologySpread}]}
  spec:
    plugins:
      multiPoint: {disabled: [{name: DefaultPreemption}]}
      preScore: {disabled: [{name: NodeAffinity}]}
      reserve: {enabled: [{name: VolumeBinding}]}
    pluginConfig:
    - {name: VolumeBinding, args: {bindTimeoutSeconds: 30}}
    - {name: InterPodAffinity, args: {hardPodAffinityWeight: 7}}
    topologySpread: {defaultConstraints: []}
  notes: ["f:4: disablePreemption: translated", "f:5: bindTimeoutSeconds", "f:7: failureDomains: dropped", "f:9: plugins.postFilter: moved to preScore", "f:10: plugins.unreserve"]
- name: the autoscaler's provider packs
  version: v1alpha1
  input: |
    schedulerName: a
    algorithmSource: {provider: ClusterAutoscalerProvider}
  spec:
    percentageOfNodesToScore: 0
    plugins: {multiPoint: {enabled: [{name: NodeResourcesBalancedAllocation, weight: 1}, {name: ImageLocality, weight: 1}]}}
    pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}, {name: PodTopologySpread, args: {defaultingType: System}}]
  notes:
  - "algorithmSource.provider: translated"
  - "delete spec.percentageOfNodesToScore; NodeResourcesBalancedAllocation, ImageLocality under spec.plugins.multiPoint.enabled; PodTopologySpread under spec.pluginConfig"
- name: a vendor's provider
  version: v1alpha1
  input: |
    schedulerName: a
    algorithmSource: {provider: GpuProvider}
  errors: ['f:4: algorithmSource.provider: Kubernetes never had a provider "GpuProvider"']
- name: a Policy in a ConfigMap that is not given
  version: v1alpha1
  input: |
    schedulerName: a
    algorithmSource: {policy: {configMap: {name: policy}}}
  errors: ["f:4: algorithmSource.policy: this scheduler is configured by a Policy"]
- name: extenders as v1alpha2 wrote them
  version: v1alpha2
  input: |
    profiles: [{schedulerName: a}]
    extenders:
    - {urlPrefix: "https://a.example", filterVerb: filter, enableHttps: true, httpTimeout: 2000000000}
  spec:
    extenders: [{urlPrefix: "https://a.example", filterVerb: filter, enableHTTPS: true, httpTimeout: 2s, tlsConfig: {insecure: true}}]
  notes: ["from nanoseconds to 2s", "trusted any certificate"]
- name: extenders' keys become Secrets
  version: v1
  input: |
    profiles: [{schedulerName: a}]
    extenders:
    - urlPrefix: https://a.example
      bindVerb: bind
      httpTimeout: 0s
      tlsConfig: {caFile: /etc/ca.pem, certData: Y2VydA==, keyData: bm90LWEtcmVhbC10b2tlbg==}
    - {urlPrefix: "http://b.example", filterVerb: filter, enableHTTPS: true}
  spec:
    extenders:
    - urlPrefix: https://a.example
      bindVerb: bind
      tlsConfig:
        caSecretRef: {name: scheduler-a-extender-0-ca, key: ca.crt}
        certSecretRef: {name: scheduler-a-extender-0-cert, key: tls.crt}
        keySecretRef: {name: scheduler-a-extender-0-key, key: tls.key}
    - {urlPrefix: "http://b.example", filterVerb: filter}
  notes: ["f:8: extenders[0].tlsConfig.keyData: replaced", "kubectl create secret generic scheduler-a-extender-0-key", "are unencrypted"]
- name: a password in an extender's address
  version: v1
  input: |
    profiles: [{schedulerName: a}]
    extenders: [{urlPrefix: "https://me:not-a-real-token@a.example", filterVerb: filter}]
  errors: ["f:4: extenders[0].urlPrefix: credentials"]

- name: a ratio with its shape
  version: v1beta1
  input: |
    profiles:
    - schedulerName: a
      plugins: {score: {enabled: [{name: RequestedToCapacityRatio, weight: 2}]}}
      pluginConfig:
      - name: RequestedToCapacityRatio
        args: {shape: [{utilization: 0, score: 0}, {utilization: 100, score: 10}], resources: [{name: cpu, weight: 3}]}
  spec:
    percentageOfNodesToScore: 0
    plugins:
      multiPoint: {enabled: [{name: NodeResourcesBalancedAllocation, weight: 1}, {name: ImageLocality, weight: 1}]}
      score: {enabled: [{name: NodeResourcesFit, weight: 2}]}
    pluginConfig:
    - name: NodeResourcesFit
      args:
        scoringStrategy:
          type: RequestedToCapacityRatio
          resources: [{name: cpu, weight: 3}]
          requestedToCapacityRatio: {shape: [{utilization: 0, score: 0}, {utilization: 100, score: 10}]}
    - {name: PodTopologySpread, args: {defaultingType: System}}
  notes: ["NodeResourcesLeastAllocated scored as well", "TaintToleration has 3", "NodePreferAvoidPods"]
- name: least-allocated scoring off, while it was a plugin
  version: v1beta1
  input: |
    profiles: [{schedulerName: a, plugins: {score: {disabled: [{name: NodeResourcesLeastAllocated}]}}}]
  spec: {plugins: {score: {disabled: [{name: NodeResourcesFit}]}}}
- name: least-allocated scoring not off, once it was none
  version: v1beta2
  input: |
    profiles: [{schedulerName: a, plugins: {score: {disabled: [{name: NodeResourcesLeastAllocated}]}}}]
  spec: {}
  notes: ["the scheduler ignored this entry"]
- name: NodeResourcesFit did not score yet
  version: v1beta1
  input: |
    profiles: [{schedulerName: a, plugins: {score: {disabled: [{name: NodeResourcesFit}]}}}]
  spec: {}
  notes: ["did not score by default"]
- name: SelectorSpread as the only scorer
  version: v1beta1
  input: |
    profiles: [{schedulerName: a, plugins: {score: {disabled: [{name: "*"}], enabled: [{name: SelectorSpread, weight: 3}]}}}]
  spec: {plugins: {score: {disabled: [{name: "*"}], enabled: [{name: PodTopologySpread, weight: 3}]}}}
  notes: ["replaced by PodTopologySpread"]
- name: SelectorSpread in PodTopologySpread's place
  version: v1beta2
  input: |
    profiles: [{schedulerName: a, plugins: {score: {disabled: [{name: PodTopologySpread}], enabled: [{name: SelectorSpread, weight: 3}]}}}]
  spec: {plugins: {score: {disabled: [{name: PodTopologySpread}], enabled: [{name: PodTopologySpread, weight: 3}]}}}
  notes: ["replaced by PodTopologySpread"]
- name: SelectorSpread in its place at every point
  version: v1beta3
  input: |
    profiles: [{schedulerName: a, plugins: {multiPoint: {disabled: [{name: PodTopologySpread}], enabled: [{name: SelectorSpread}]}}}]
  spec: {plugins: {multiPoint: {disabled: [{name: PodTopologySpread}], enabled: [{name: PodTopologySpread}]}}}
  notes: ["replaced by PodTopologySpread"]
- name: PodTopologySpread off, while another plugin spread replicas
  version: v1alpha2
  input: |
    profiles: [{schedulerName: a, plugins: {score: {disabled: [{name: PodTopologySpread}]}}}]
  spec: {plugins: {score: {disabled: [{name: PodTopologySpread}]}}}
  notes: ["score.disabled[0].name: this now turns off the default spreading"]
- name: PodTopologySpread alone, while it spread nothing by default
  version: v1alpha2
  input: |
    profiles: [{schedulerName: a, plugins: {score: {disabled: [{name: "*"}], enabled: [{name: PodTopologySpread}]}}}]
  spec: {plugins: {score: {disabled: [{name: "*"}], enabled: [{name: PodTopologySpread}]}}, topologySpread: {defaultConstraints: []}}
  notes: ["the default spreading stays off"]
- name: multiPoint before it worked
  version: v1beta2
  input: |
    profiles: [{schedulerName: a, plugins: {multiPoint: {disabled: [{name: ImageLocality}]}}}]
  spec: {plugins: {multiPoint: {disabled: [{name: ImageLocality}]}}}
  notes: ["f:3: profiles[0].plugins.multiPoint: takes effect now"]
- name: a removed filter
  version: v1beta1
  input: |
    profiles: [{schedulerName: a, plugins: {filter: {enabled: [{name: NodeLabel}]}}}]
  errors: ['profiles[0].plugins.filter.enabled[0].name: "NodeLabel": Kubernetes removed this plugin']
- name: constraints needed no defaultingType
  version: v1beta1
  input: |
    profiles:
    - schedulerName: a
      pluginConfig:
      - {name: PodTopologySpread, args: {defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}}
  spec:
    pluginConfig:
    - {name: PodTopologySpread, args: {defaultingType: List, defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}}
  notes: ["kept with defaultingType: List", "pods of Jobs too"]
- name: hard constraints mean the same in topologySpread
  version: v1
  input: |
    profiles:
    - schedulerName: a
      pluginConfig:
      - {name: PodTopologySpread, args: {defaultingType: List, defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}}
  spec: {topologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}}
  notes: ["moved to spec.topologySpread"]

- name: a profile's 0 overrides the shared percentage
  version: v1
  input: |
    percentageOfNodesToScore: 80
    parallelism: 8
    podMaxBackoffSeconds: 60
    clientConnection: {qps: 20.5, burst: 30}
    delayCacheUntilActive: true
    profiles: [{schedulerName: a, percentageOfNodesToScore: 0}]
  spec: {tuning: {qps: 21, burst: 30, parallelism: 8, podMaxBackoffSeconds: 60}}
  notes: ["rounded up to 21", "f:7: delayCacheUntilActive: dropped"]
- name: entries that did nothing
  version: v1
  input: |
    profiles:
    - schedulerName: a
      plugins: {score: {disabled: [{name: ImageLocalty}, {name: EBSLimits}]}}
      pluginConfig:
      - {name: Coscheduling, args: {token: not-a-real-token}}
      - {name: ImageLocality, args: {a: 1}}
  spec: {}
  notes: ['did you mean "ImageLocality"?', "disabled[1].name: Kubernetes removed", "NodeVolumeLimits checks", "f:7: profiles[0].pluginConfig[0].name: dropped", "takes no arguments"]
- name: the scheduler-plugins chart's defaults
  version: v1
  input: |
    profiles:
    - schedulerName: scheduler-plugins-scheduler
      plugins:
        multiPoint:
          enabled:
          - name: Coscheduling
          - name: CapacityScheduling
          disabled: [{name: PrioritySort}]
  errors: ['f:8: profiles[0].plugins.multiPoint.enabled[0].name: Plimsoll has no plugin "Coscheduling"', '"CapacityScheduling"']
- name: Prometheus's settings, which the watcher must not get
  version: v1beta3
  input: |
    profiles:
    - schedulerName: a
      plugins: {score: {enabled: [{name: TargetLoadPacking}]}}
      pluginConfig:
      - name: TargetLoadPacking
        args: {watcherAddress: "http://watcher:2020", metricProvider: {type: Prometheus, token: not-a-real-token, insecureSkipVerify: true}}
  spec:
    percentageOfNodesToScore: 0
    plugins:
      multiPoint: {enabled: [{name: NodeResourcesFit, weight: 1}, {name: NodeResourcesBalancedAllocation, weight: 1}, {name: ImageLocality, weight: 1}]}
      score: {enabled: [{name: TargetLoadPacking}]}
    pluginConfig: [{name: TargetLoadPacking, args: {watcherAddress: "http://watcher:2020", prediction: Declared, targetMemoryUtilization: 0}}, {name: PodTopologySpread, args: {defaultingType: System}}]
  notes: ["metricProvider.token: dropped", "metricProvider.insecureSkipVerify: dropped"]
- name: arguments without a value
  version: v1
  input: |
    profiles:
    - schedulerName: a
      plugins: {score: {enabled: [{name: TargetLoadPacking}]}}
      pluginConfig:
      - {name: TargetLoadPacking, args: {targetUtilization: 60, watcherAddress: null, metricProvider: {type: null}}}
  spec:
    percentageOfNodesToScore: 0
    plugins:
      multiPoint: {enabled: [{name: NodeResourcesFit, weight: 1}, {name: NodeResourcesBalancedAllocation, weight: 1}, {name: ImageLocality, weight: 1}]}
      score: {enabled: [{name: TargetLoadPacking}]}
    pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 60, prediction: Declared, targetMemoryUtilization: 0}}, {name: PodTopologySpread, args: {defaultingType: System}}]
- name: a plugin without arguments keeps its original defaults
  version: v1
  input: |
    profiles:
    - schedulerName: a
      plugins: {filter: {enabled: [{name: TargetLoadPacking}]}}
  spec:
    plugins: {filter: {enabled: [{name: TargetLoadPacking}]}}
    pluginConfig: [{name: TargetLoadPacking, args: {prediction: Declared, targetMemoryUtilization: 0}}]
  notes: ["for Plimsoll's defaults, delete its prediction and targetMemoryUtilization"]
- name: an error keeps its line when entries before it go
  version: v1
  input: |
    profiles:
    - schedulerName: a
      pluginConfig:
      - {name: Coscheduling}
      - name: InterPodAffinity
        args:
          hardPodAffinityWeight: 50%
  errors: ["f:9: profiles[0].pluginConfig[1].args.hardPodAffinityWeight: must be a number; write 50, without the percent sign"]
- name: what would fail pods
  version: v1
  input: |
    profiles:
    - schedulerName: a
      plugins:
        preFilter:
          disabled:
          - name: Gone
          - name: NodeResourcesFit
  errors: ["f:9: profiles[0].plugins.preFilter.disabled[1]: NodeResourcesFit runs at filter"]
- name: a strategy without its type
  version: v1
  input: |
    profiles: [{schedulerName: a, pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {resources: [{name: cpu}]}}}]}]
  errors: ["scoringStrategy.type: missing or empty: supported values"]
- name: beyond the schema
  version: v1
  input: |
    profiles: [{schedulerName: a}]
    parallelism: 5000
  errors: ["f:4: parallelism: 5000: should be less than or equal to 1024"]
- name: a name that no object can have
  version: v1
  input: |
    profiles: [{schedulerName: My_Scheduler}]
  errors: ["set the name with --name"]
- name: one name twice
  version: v1
  input: |
    profiles:
    - schedulerName: a
    - schedulerName: a
  errors: ['f:5: profiles[1].schedulerName: the profile at f:4 is called "a" too']
- name: the first format under a later version
  version: v1
  input: |
    schedulerName: a
  errors: ["f:3: schedulerName: unknown field here; it belongs further in, as under profiles"]
- name: scheduler-plugins' LoadVariationRiskBalancing
  version: v1
  input: |
    profiles:
    - schedulerName: a
      plugins: {score: {enabled: [{name: LoadVariationRiskBalancing}]}}
      pluginConfig:
      - name: LoadVariationRiskBalancing
        args:
          safeVarianceMargin: -1
          safeVarianceSensitivity: 2.5
          metricProvider: {type: Prometheus, address: "http://prometheus-k8s.monitoring.svc.cluster.local:9090", token: ""}
  spec:
    plugins: {score: {enabled: [{name: LoadVariationRiskBalancing}]}}
    pluginConfig:
    - name: LoadVariationRiskBalancing
      args: {safeVarianceSensitivity: 2.5, metricProvider: {type: Prometheus, address: "http://prometheus-k8s.monitoring.svc.cluster.local:9090"}}
  notes: ["pluginConfig[0].args.safeVarianceMargin: dropped"]
- name: no such version
  version: v2
  input: ""
  errors: ["f:1: apiVersion: no version"]
- name: Koordinator's plugins for scoring by resource
  version: v1
  input: |
    profiles:
    - schedulerName: a
      plugins:
        score:
          enabled: [{name: NodeResourcesFitPlus, weight: 2}, {name: ScarceResourceAvoidance, weight: 2}]
          disabled: [{name: "*"}]
      pluginConfig:
      - name: NodeResourcesFitPlus
        args:
          apiVersion: kubescheduler.config.k8s.io/v1beta2
          kind: ResourceTypesArgs
          resources: {nvidia.com/gpu: {type: MostAllocated, weight: 2}, cpu: {type: LeastAllocated, weight: 1}}
      - name: ScarceResourceAvoidance
        args: {apiVersion: kubescheduler.config.k8s.io/v1, kind: ScarceResourceAvoidanceArgs, resources: [nvidia.com/gpu]}
  spec:
    percentageOfNodesToScore: 0
    plugins:
      score:
        enabled: [{name: NodeResourcesFitPlus, weight: 2}, {name: ScarceResourceAvoidance, weight: 2}]
        disabled: [{name: "*"}]
    pluginConfig:
    - {name: NodeResourcesFitPlus, args: {resources: {nvidia.com/gpu: {type: MostAllocated, weight: 2}, cpu: {type: LeastAllocated, weight: 1}}}}
    - {name: ScarceResourceAvoidance, args: {resources: [nvidia.com/gpu]}}
  notes: ["pluginConfig[0].args.kind: dropped"]
- name: Koordinator's plugins under preScore too
  version: v1
  input: |
    profiles:
    - schedulerName: a
      plugins:
        preScore: {enabled: [{name: NodeResourcesFitPlus}, {name: ScarceResourceAvoidance}]}
        score: {enabled: [{name: NodeResourcesFitPlus, weight: 2}, {name: ScarceResourceAvoidance, weight: 2}]}
      pluginConfig:
      - {name: NodeResourcesFitPlus, args: {resources: {nvidia.com/gpu: {type: MostAllocated, weight: 2}}}}
      - {name: ScarceResourceAvoidance, args: {resources: [nvidia.com/gpu]}}
  spec:
    percentageOfNodesToScore: 0
    plugins:
      multiPoint: {enabled: [{name: NodeResourcesFit, weight: 1}, {name: NodeResourcesBalancedAllocation, weight: 1}, {name: ImageLocality, weight: 1}]}
      preScore: {enabled: [{name: NodeResourcesFitPlus}, {name: ScarceResourceAvoidance}]}
      score: {enabled: [{name: NodeResourcesFitPlus, weight: 2}, {name: ScarceResourceAvoidance, weight: 2}]}
    pluginConfig:
    - {name: NodeResourcesFitPlus, args: {resources: {nvidia.com/gpu: {type: MostAllocated, weight: 2}}}}
    - {name: ScarceResourceAvoidance, args: {resources: [nvidia.com/gpu]}}
    - {name: PodTopologySpread, args: {defaultingType: System}}
- name: preemption disabled at postFilter
  version: v1
  input: |
    profiles:
    - schedulerName: a
      plugins:
        postFilter: {disabled: [{name: DefaultPreemption}]}
  spec:
    plugins:
      postFilter: {disabled: [{name: DefaultPreemption}]}
      podGroupPostFilter: {enabled: [{name: DynamicResources}, {name: DefaultPreemption}]}
  notes: ["f:6: profiles[0].plugins.postFilter.disabled: kube-scheduler still lets PodGroups preempt"]
- name: preemption disabled before there were pod groups
  version: v1beta3
  input: |
    profiles:
    - schedulerName: a
      plugins:
        postFilter: {disabled: [{name: DefaultPreemption}]}
  spec:
    plugins:
      postFilter: {disabled: [{name: DefaultPreemption}]}
