{{- /* Refuses keys that Plimsoll sets itself. The schema could too, but could not say why. */}}
{{- $guard := .Values.bindingGuard | default dict }}
{{- $schedulers := .Values.schedulerDefaults | default dict }}
{{- $podLabels := `^(plimsoll\.dev/.*|app\.kubernetes\.io/(name|component)|pod-template-hash)$` }}
{{- $objectLabels := print $podLabels `|^app\.kubernetes\.io/managed-by$` }}
{{- $annotations := `^(plimsoll\.dev|deployment\.kubernetes\.io)/` }}
{{- range list
  (list "commonLabels" .Values.commonLabels $objectLabels)
  (list "monitoring.labels" (.Values.monitoring).labels $objectLabels)
  (list "podLabels" .Values.podLabels $podLabels)
  (list "bindingGuard.podLabels" $guard.podLabels $podLabels)
  (list "schedulerDefaults.podLabels" $schedulers.podLabels $podLabels)
  (list "commonAnnotations" .Values.commonAnnotations $annotations)
  (list "bindingGuard.podAnnotations" $guard.podAnnotations $annotations)
  (list "schedulerDefaults.podAnnotations" $schedulers.podAnnotations $annotations)
}}
{{- $path := index . 0 }}
{{- $reserved := index . 2 }}
{{- range $key, $_ := index . 1 }}
{{- if regexMatch $reserved $key }}
{{- fail (printf "%s[%s]: Plimsoll or Kubernetes sets this key itself; remove it" $path $key) }}
{{- end }}
{{- end }}
{{- end }}
