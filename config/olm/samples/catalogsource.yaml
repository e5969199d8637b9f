# Replace the image with the one that you built from catalog/. See docs/start/install.md.
apiVersion: v1
kind: Namespace
metadata:
  name: plimsoll-system
  labels:
    plimsoll.dev/keep: "true" # The documented uninstall leaves out what has this label.
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: plimsoll
  namespace: plimsoll-system
spec:
  displayName: Plimsoll
  sourceType: grpc
  image: registry.example.com/plimsoll-catalog:v0.2.0
  # For a private registry, the Secrets to pull the catalog and the bundle with:
  # secrets: [registry]
  grpcPodConfig:
    securityContextConfig: restricted
