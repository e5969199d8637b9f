{{- /*
After helm upgrade --reuse-values, a value that the old chart lacked is nil.
So every template here allows for that, with parentheses or a default.
*/}}

{{- /* Merges a list of maps, and prints JSON unless the result is empty. Later values win, even empty ones. */}}
{{- define "plimsoll.merge" }}
{{- $merged := dict }}
{{- range . }}
{{- range $key, $value := . }}
{{- $_ := set $merged $key $value }}
{{- end }}
{{- end }}
{{- with $merged }}{{ toJson . }}{{ end }}
{{- end }}

{{- /* Takes a list: the chart's context, then maps of labels that override the common ones. */}}
{{- define "plimsoll.labels" }}
{{- $values := (first .).Values }}
{{- /* Other charts share global values, so a key that Plimsoll sets itself is no mistake there. */}}
{{- $global := omit (($values.global).commonLabels | default dict) "app.kubernetes.io/name" "app.kubernetes.io/component" "app.kubernetes.io/managed-by" }}
{{- include "plimsoll.merge" (concat (list $global $values.commonLabels) (rest .)) }}
{{- end }}

{{- /* Takes a list: the chart's context, then maps of annotations that override the common ones. */}}
{{- define "plimsoll.annotations" }}
{{- include "plimsoll.merge" (prepend (rest .) (first .).Values.commonAnnotations) }}
{{- end }}

{{- /* The metadata of an object that only the chart has. Takes a list: the chart's context and the name. */}}
{{- define "plimsoll.metadata" -}}
metadata:
  name: {{ last . }}
  namespace: {{ quote (first .).Release.Namespace }}
  labels: {{ include "plimsoll.labels" (list (first .) (dict "app.kubernetes.io/name" "plimsoll")) }}
  {{- with include "plimsoll.annotations" (list (first .)) }}
  annotations: {{ . }}
  {{- end }}
{{- end }}

{{- /* The value of the operator's SCHEDULER_DEFAULTS, or nothing. */}}
{{- define "plimsoll.schedulerDefaults" }}
{{- $defaults := dict }}
{{- range $key, $value := .Values.schedulerDefaults }}
{{- with $value }}{{ $_ := set $defaults $key . }}{{ end }}
{{- end }}
{{- with include "plimsoll.labels" (list $) }}{{ $_ := set $defaults "commonLabels" (fromJson .) }}{{ end }}
{{- with .Values.commonAnnotations }}{{ $_ := set $defaults "commonAnnotations" . }}{{ end }}
{{- /* The kubelet expands $(NAME) in a variable's value, and reads $$ as $. */}}
{{- with $defaults }}{{ toJson . | replace "$" "$$" }}{{ end }}
{{- end }}

{{- /* The value of the operator's BINDING_GUARD, or nothing for Auto. */}}
{{- define "plimsoll.guardMode" }}
{{- $guard := .Values.bindingGuard | default dict }}
{{- if and $guard.enabled (eq $guard.mode "Never") }}
{{- fail "bindingGuard.enabled: true means the mode Always, but bindingGuard.mode is Never; set bindingGuard.enabled=false" }}
{{- else if $guard.enabled }}Always
{{- else if ne ($guard.mode | default "Auto") "Auto" }}{{ $guard.mode }}
{{- end }}
{{- end }}

{{- /* The value of the operator's BINDING_GUARD_SETTINGS, or nothing. */}}
{{- define "plimsoll.guardSettings" }}
{{- $guard := omit (.Values.bindingGuard | default dict) "mode" "enabled" "serviceAccount" }}
{{- /* The operator always selects Linux nodes. Without another key, the guard gets the schedulers' node selector. */}}
{{- if eq (dig "nodeSelector" "kubernetes.io/os" "" $guard) "linux" }}
{{- $_ := set $guard "nodeSelector" (omit $guard.nodeSelector "kubernetes.io/os") }}
{{- end }}
{{- $settings := dict }}
{{- range $key, $value := $guard }}
{{- with $value }}{{ $_ := set $settings $key . }}{{ end }}
{{- end }}
{{- with $settings }}{{ toJson . | replace "$" "$$" }}{{ end }}
{{- end }}
