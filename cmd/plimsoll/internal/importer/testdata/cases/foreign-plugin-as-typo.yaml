apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: tiers
  plugins:
    filter:
      enabled: [{name: TieredNodeResourcesFit}]
      disabled: [{name: NodeResourcesFit}]
  pluginConfig:
  - {name: TieredNodeResourcesFit, args: {tiers: 2}}
