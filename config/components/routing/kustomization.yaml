# Sends the new pods of a labelled namespace to a profile. Needs Kubernetes 1.36. See docs/tasks/routing.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
- policy.yaml
- default_policy.yaml
- operator_namespace.yaml

configurations:
- follow_namespace.yaml
