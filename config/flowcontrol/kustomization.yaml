# Part of config/default. An OLM bundle cannot hold these, so it also works by itself. See docs/operate/configuration.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

labels:
- pairs:
    app.kubernetes.io/name: plimsoll

resources:
- flowschemas.yaml

configurations:
- follow_namespace.yaml
