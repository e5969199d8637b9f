# Code generated from hack/chart/chart.tmpl by make generate. DO NOT EDIT.
apiVersion: v2
name: plimsoll
description: Runs validated Kubernetes schedulers beside the default one.
type: application
version: 0.2.0
appVersion: v0.2.0
kubeVersion: ">=1.34.0-0"
keywords: [scheduler, kube-scheduler, bin packing, topology spread, load-aware]
annotations:
  # None of Artifact Hub's categories fits, and without one it guesses.
  artifacthub.io/category: skip-prediction
  artifacthub.io/license: Apache-2.0
  artifacthub.io/operator: "true"
  artifacthub.io/operatorCapabilities: Basic Install
  artifacthub.io/prerelease: "false"
  artifacthub.io/crds: |
    - kind: SchedulerProfile
      version: v1alpha1
      name: schedulerprofiles.plimsoll.dev
      displayName: Scheduler Profile
      description: A scheduler that pods choose by setting spec.schedulerName to its name.
  artifacthub.io/crdsExamples: |
    - {"apiVersion":"plimsoll.dev/v1alpha1","kind":"SchedulerProfile","metadata":{"name":"bin-packing"},"spec":{"pluginConfig":[{"args":{"scoringStrategy":{"type":"MostAllocated"}},"name":"NodeResourcesFit"}]}}
