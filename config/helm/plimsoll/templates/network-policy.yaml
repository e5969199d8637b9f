{{- /* Code generated from config/components/network-policy by make generate. DO NOT EDIT. */}}
{{- if (.Values.networkPolicy).enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-guard
  namespace: {{ quote .Release.Namespace }}
spec:
  ingress:
  - ports:
    - port: webhook
      protocol: TCP
  - from:
    - namespaceSelector:
        matchLabels:
          plimsoll.dev/metrics: allowed
    ports:
    - port: metrics
      protocol: TCP
  podSelector:
    matchLabels:
      app.kubernetes.io/component: guard
      app.kubernetes.io/name: plimsoll
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-operator
  namespace: {{ quote .Release.Namespace }}
spec:
  ingress:
  - ports:
    - port: webhook
      protocol: TCP
  - from:
    - namespaceSelector:
        matchLabels:
          plimsoll.dev/metrics: allowed
    ports:
    - port: metrics
      protocol: TCP
  podSelector:
    matchLabels:
      app.kubernetes.io/component: operator
      app.kubernetes.io/name: plimsoll
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-scheduler
  namespace: {{ quote .Release.Namespace }}
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          plimsoll.dev/metrics: allowed
    ports:
    - port: https
      protocol: TCP
  podSelector:
    matchLabels:
      app.kubernetes.io/component: scheduler
      app.kubernetes.io/name: plimsoll
  policyTypes:
  - Ingress
{{- end }}
