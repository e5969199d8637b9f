# Replace the repositories and the image with your own. See docs/operate/gitops.md.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: plimsoll
  namespace: argocd
  annotations:
    # Without it, server-side apply can show the API server's defaults as drift.
    argocd.argoproj.io/compare-options: ServerSideDiff=true
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/plimsoll.git
    targetRevision: v0.2.0 # The same version as the image: an operator needs its own CRD and permissions.
    path: config/default
    kustomize:
      images:
      - plimsoll=registry.example.com/plimsoll:v0.2.0
  destination:
    server: https://kubernetes.default.svc
    namespace: plimsoll-system
  syncPolicy:
    # No pruning: without the CRD, every profile would go.
    automated:
      selfHeal: true
    syncOptions:
    - ServerSideApply=true
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: scheduler-profiles
  namespace: argocd
  annotations:
    argocd.argoproj.io/compare-options: ServerSideDiff=true
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/cluster.git
    targetRevision: main
    path: scheduler-profiles
  destination:
    server: https://kubernetes.default.svc
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    # The first sync may come before the CRD.
    retry:
      limit: 10
      # Or the commit that fixes a refused profile would wait for the last retry. Needs Argo CD 3.2.
      refresh: true
    syncOptions:
    - ServerSideApply=true
