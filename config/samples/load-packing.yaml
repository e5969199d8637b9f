# Fills nodes to 70% of their CPU or 80% of their memory before it uses an empty one,
# going by what workloads really use. Needs metrics-server. See docs/tasks/packing.md.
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
      targetUtilization: 70
