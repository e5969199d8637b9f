# Packs GPU pods together and keeps other pods off GPU nodes, to keep whole nodes free for large jobs.
# See docs/tasks/gpus.md.
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata:
  name: gpu-packing
spec:
  plugins:
    score:
      enabled:
      - name: NodeResourcesFitPlus
      - name: ScarceResourceAvoidance
        weight: 2 # outweighs spreading CPU and memory
  pluginConfig:
  - name: NodeResourcesFitPlus
    args:
      resources:
        nvidia.com/gpu: {type: MostAllocated, weight: 20} # as your device plugin names it
        cpu: {type: LeastAllocated, weight: 1}
        memory: {type: LeastAllocated, weight: 1}
  - name: ScarceResourceAvoidance
    args:
      resources: [nvidia.com/gpu]
  topologySpread:
    defaultConstraints: [] # keeping replicas apart would leave GPUs free on many nodes
