# Fills nodes to 70% of their CPU or 80% of their memory before it uses an empty one,
# going by what workloads really use. Needs metrics-server. See docs/load-aware.md.
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata:
  name: load-packing
spec:
  plugins:
    multiPoint:
      enabled:
      - name: TargetLoadPacking
  pluginConfig:
  - name: TargetLoadPacking
    args:
      prediction: Observed
      targetUtilization: 70
      targetMemoryUtilization: 80
