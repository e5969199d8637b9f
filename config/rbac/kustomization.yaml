apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
- operator.yaml
- role.yaml
- scheduler.yaml
- scheduler_role.yaml
- guard.yaml
- metrics_reader.yaml
