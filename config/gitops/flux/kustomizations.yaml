# Replace the repository and the image with your own. See docs/operate/gitops.md.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: plimsoll
  namespace: flux-system
spec:
  url: https://git.example.com/platform/plimsoll.git
  ref:
    tag: v0.2.0 # The same version as the image: an operator needs its own CRD and permissions.
  interval: 1h
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: plimsoll
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: plimsoll}
  path: ./config/default
  images:
  - {name: plimsoll, newName: registry.example.com/plimsoll, newTag: v0.2.0}
  interval: 10m
  retryInterval: 1m
  wait: true
  # No pruning: without the CRD, every profile would go.
  prune: false
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: scheduler-profiles
  namespace: flux-system
spec:
  dependsOn:
  - name: plimsoll
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./scheduler-profiles
  interval: 10m
  retryInterval: 1m
  timeout: 5m
  wait: true
  prune: true
