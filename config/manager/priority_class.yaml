# The highest priority below Kubernetes' own classes. Those need a ResourceQuota on GKE, outside kube-system.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: plimsoll
value: 1000000000
description: Keeps Plimsoll's operator, schedulers and binding guard running on a full cluster.
