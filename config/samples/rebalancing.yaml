# Packs nodes by their measured load, and moves running pods to reach that packing and to keep it.
# It evicts pods, so try it with "rebalancing: {dryRun: true}" first. Needs metrics-server. See docs/tasks/rebalancing.md.
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata:
  name: rebalancing
spec:
  plugins:
    multiPoint:
      enabled:
      - name: TargetLoadPacking
  pluginConfig:
  - name: TargetLoadPacking
    args:
      targetUtilization: 70
  rebalancing: {}
