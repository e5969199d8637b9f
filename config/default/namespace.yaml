apiVersion: v1
kind: Namespace
metadata:
  name: plimsoll-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
    # The namespace may hold users' Secrets, so the documented uninstall leaves out what has this label.
    plimsoll.dev/keep: "true"
  # Likewise for Argo CD and Flux.
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
