apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: $app
  namespace: $team
spec:
  maxUnavailable: $unavailable%
  selector:
    matchLabels:
      app: $app
