apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
- bases/plimsoll.dev_schedulercheckpoints.yaml
- bases/plimsoll.dev_schedulerprofiles.yaml
