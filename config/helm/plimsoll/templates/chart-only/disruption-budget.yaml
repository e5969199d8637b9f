{{- if and (gt (int .Values.replicas) 1) (dig "enabled" true (.Values.podDisruptionBudget | default dict)) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "plimsoll.metadata" (list $ "plimsoll-operator") }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: plimsoll
      app.kubernetes.io/component: operator
{{- end }}
