# Writes default spread constraints on the new pods of profiles that have topologySpread.applyAt: Admission. Needs Kubernetes 1.36.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
- policy.yaml
