# Gives a scheduler nodes of its own, so that no other scheduler races it for their resources.
# See docs/operate/sharing-nodes.md. Mark each node of the pool with:
#   kubectl label node NODE example.com/pool=batch
#   kubectl taint node NODE example.com/pool=batch:NoSchedule
# Pods need schedulerName: node-pool, and a toleration of the taint.
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata:
  name: node-pool
spec:
  pluginConfig:
  - name: NodeAffinity
    args:
      addedAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: example.com/pool
              operator: In
              values: [batch]
