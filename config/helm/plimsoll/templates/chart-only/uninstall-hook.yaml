{{- /* Tells the operator to mark the remaining profiles as not Ready, while it still has its permissions. A Job could fail, and block the uninstall. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: plimsoll-uninstalling
  namespace: {{ quote .Release.Namespace }}
  labels: {{ include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll")) }}
  annotations: {{ include "plimsoll.annotations" (list $ (dict "helm.sh/hook" "pre-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded")) }}
