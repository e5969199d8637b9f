# Fills the nodes in use before it opens an empty one, going by requests. See docs/tasks/packing.md.
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata:
  name: bin-packing
spec:
  pluginConfig:
  - name: NodeResourcesFit
    args:
      scoringStrategy:
        type: MostAllocated
