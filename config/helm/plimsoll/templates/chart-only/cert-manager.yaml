{{- if (.Values.certManager).enabled }}
{{- if not .Values.certManager.issuerRef }}
{{- /* With a long-lived CA, the API server still trusts the old certificate while a renewed one is on its way to the pod. */}}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "plimsoll.metadata" (list $ "plimsoll-self-signed") }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "plimsoll.metadata" (list $ "plimsoll-ca") }}
spec:
  isCA: true
  commonName: plimsoll-ca
  duration: 87600h
  secretName: plimsoll-ca
  secretTemplate: {{ include "plimsoll.secretTemplate" $ }}
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: plimsoll-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "plimsoll.metadata" (list $ "plimsoll-ca") }}
spec:
  ca: {secretName: plimsoll-ca}
{{- end }}
{{- $services := list "plimsoll-webhook" }}
{{- if ne (include "plimsoll.guardMode" $) "Never" }}
{{- $services = append $services "plimsoll-guard" }}
{{- end }}
{{- range $services }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "plimsoll.metadata" (list $ .) }}
spec:
  dnsNames:
  - {{ . }}.{{ $.Release.Namespace }}.svc
  {{- /* Not the Secret that the operator would fill in, so that a release can switch in either direction. */}}
  secretName: {{ . }}-tls
  secretTemplate: {{ include "plimsoll.secretTemplate" $ }}
  {{- /* A burst of bindings is a burst of TLS handshakes, which time out with RSA. */}}
  privateKey: {algorithm: ECDSA}
  issuerRef: {{ $.Values.certManager.issuerRef | default (dict "name" "plimsoll-ca") | toJson }}
{{- end }}
{{- end }}

{{- define "plimsoll.secretTemplate" -}}
{labels: {{ include "plimsoll.labels" (list $) | default "{}" }}, annotations: {{ include "plimsoll.annotations" (list $) | default "{}" }}}
{{- end }}
