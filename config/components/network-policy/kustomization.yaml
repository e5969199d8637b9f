# Limits what can connect to the operator, the schedulers and the binding guard. See docs/start/install.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
- policies.yaml
