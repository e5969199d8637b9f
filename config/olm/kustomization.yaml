# What `make bundle` turns into bundle/, together with csv.yaml and icon.svg.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

labels:
- pairs:
    app.kubernetes.io/name: plimsoll

resources:
- ../crd
- ../rbac
- ../manager
- ../webhook

patches:
# OLM issues the webhook's certificate and mounts it here.
- target: {kind: Deployment, name: plimsoll-operator}
  patch: |
    - op: add
      path: /spec/template/spec/containers/0/args/-
      value: --webhook-cert-dir=/tmp/k8s-webhook-server/serving-certs
# The guard's webhook configuration needs an owner that OLM deletes, and OLM makes up the names of those ClusterRoles.
- target: {kind: ClusterRole, name: plimsoll-operator}
  patch: |
    - op: add
      path: /rules/-
      value: {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [list]}
