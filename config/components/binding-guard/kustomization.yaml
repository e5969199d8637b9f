# Runs the binding guard even while no profile exists. See docs/operate/sharing-nodes.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
- target: {kind: Deployment, name: plimsoll-operator}
  patch: |
    - op: add
      path: /spec/template/spec/containers/0/env/-
      value: {name: BINDING_GUARD, value: Always}
