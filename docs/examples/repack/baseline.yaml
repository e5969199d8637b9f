# An earlier version of config/samples/load-packing.yaml, to compare with.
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
      targetUtilization: 50
      targetMemoryUtilization: 80
  deployment:
    replicas: 1
