# Spreads each workload's pods evenly over zones, Jobs included. See docs/tasks/spreading.md.
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata:
  name: zone-spread
spec:
  topologySpread:
    defaultConstraints:
    - maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: ScheduleAnyway # a full or lost zone leaves no pod Pending
