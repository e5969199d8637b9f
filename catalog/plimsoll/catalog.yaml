# Code generated from config/ by make bundle. DO NOT EDIT.
defaultChannel: candidate
icon:
  base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTIiIGZpbGw9IiMxMjM1NWIiLz48ZyBmaWxsPSJub25lIiBzdHJva2U9IiNmZmYiIHN0cm9rZS13aWR0aD0iNSI+PGNpcmNsZSBjeD0iMzIiIGN5PSIzMiIgcj0iMTYiLz48cGF0aCBkPSJNNyAzMmg1MCIvPjwvZz48L3N2Zz4K
  mediatype: image/svg+xml
name: plimsoll
schema: olm.package
---
entries:
- name: plimsoll.v0.2.0
  skipRange: <0.2.0
name: candidate
package: plimsoll
schema: olm.channel
---
image: plimsoll-bundle:v0.2.0
name: plimsoll.v0.2.0
package: plimsoll
properties:
- type: olm.gvk
  value:
    group: plimsoll.dev
    kind: SchedulerProfile
    version: v1alpha1
- type: olm.package
  value:
    packageName: plimsoll
    version: 0.2.0
- type: olm.csv.metadata
  value:
    annotations:
      alm-examples: |-
        [
          {
            "kind": "SchedulerProfile",
            "apiVersion": "plimsoll.dev/v1alpha1",
            "metadata": {
              "name": "bin-packing"
            },
            "spec": {
              "pluginConfig": [
                {
                  "name": "NodeResourcesFit",
                  "args": {
                    "scoringStrategy": {
                      "type": "MostAllocated"
                    }
                  }
                }
              ]
            }
          },
          {
            "kind": "SchedulerProfile",
            "apiVersion": "plimsoll.dev/v1alpha1",
            "metadata": {
              "name": "load-packing"
            },
            "spec": {
              "plugins": {
                "multiPoint": {
                  "enabled": [
                    {
                      "name": "TargetLoadPacking"
                    }
                  ]
                }
              },
              "pluginConfig": [
                {
                  "name": "TargetLoadPacking",
                  "args": {
                    "targetUtilization": 70
                  }
                }
              ]
            }
          },
          {
            "kind": "SchedulerProfile",
            "apiVersion": "plimsoll.dev/v1alpha1",
            "metadata": {
              "name": "zone-spread"
            },
            "spec": {
              "topologySpread": {
                "defaultConstraints": [
                  {
                    "maxSkew": 1,
                    "topologyKey": "topology.kubernetes.io/zone",
                    "whenUnsatisfiable": "ScheduleAnyway"
                  }
                ]
              }
            }
          },
          {
            "kind": "SchedulerCheckpoint",
            "apiVersion": "plimsoll.dev/v1alpha1",
            "metadata": {
              "name": "scheduler-load-packing"
            }
          }
        ]
      capabilities: Basic Install
      categories: OpenShift Optional
      containerImage: plimsoll:latest
      description: Runs validated Kubernetes schedulers beside the default one.
      olm.skipRange: <0.2.0
      operatorframework.io/suggested-namespace: plimsoll-system
      operators.operatorframework.io/internal-objects: '["schedulercheckpoints.plimsoll.dev"]'
    crdDescriptions:
      owned:
      - description: A scheduler that pods choose by setting spec.schedulerName to
          its name.
        displayName: Scheduler Profile
        kind: SchedulerProfile
        name: schedulerprofiles.plimsoll.dev
        resources:
        - kind: Deployment
          name: deployments
          version: v1
        - kind: ConfigMap
          name: configmaps
          version: v1
        - kind: Lease
          name: leases
          version: v1
        - kind: PodDisruptionBudget
          name: poddisruptionbudgets
          version: v1
        specDescriptors:
        - description: Plugins to enable, disable or reweight, as in a KubeSchedulerConfiguration.
          displayName: Plugins
          path: plugins
        - description: A plugin that is not listed uses its defaults.
          displayName: Plugin arguments
          path: pluginConfig
        - description: 0 adapts to the size of the cluster. The default is 100 if
            the profile packs, and otherwise 0.
          displayName: Percentage of nodes to score
          path: percentageOfNodesToScore
          x-descriptors:
          - urn:alm:descriptor:com.tectonic.ui:number
        - description: For pods that have none of their own.
          displayName: Default spread constraints
          path: topologySpread
        - description: HTTP services that filter, score or bind after the plugins.
          displayName: Extenders
          path: extenders
          x-descriptors:
          - urn:alm:descriptor:com.tectonic.ui:advanced
        - description: The scheduler's throughput.
          displayName: Tuning
          path: tuning
          x-descriptors:
          - urn:alm:descriptor:com.tectonic.ui:advanced
        - description: One leads and the others stand by.
          displayName: Replicas
          path: deployment.replicas
          x-descriptors:
          - urn:alm:descriptor:com.tectonic.ui:podCount
        - description: The scheduler container's requests and limits.
          displayName: Resources
          path: deployment.resources
          x-descriptors:
          - urn:alm:descriptor:com.tectonic.ui:resourceRequirements
        statusDescriptors:
        - description: Ready, Reconciling, Stalled, BindingsGuarded and LoadMetricsAvailable.
          displayName: Conditions
          path: conditions
          x-descriptors:
          - urn:alm:descriptor:io.kubernetes.conditions
        - description: The configuration that the leading scheduler runs.
          displayName: Revision
          path: revision
          x-descriptors:
          - urn:alm:descriptor:text
        - description: The score plugins in effect, with their weights.
          displayName: Score plugins
          path: summary.scorePlugins
          x-descriptors:
          - urn:alm:descriptor:text
        - description: Settings that work as written, but probably not as meant.
          displayName: Warnings
          path: warnings
        version: v1alpha1
      - description: What must outlive a scheduler's pods, such as the usage history.
          Schedulers write it.
        displayName: Scheduler Checkpoint
        kind: SchedulerCheckpoint
        name: schedulercheckpoints.plimsoll.dev
        version: v1alpha1
    description: |
      Plimsoll turns a `SchedulerProfile` into a running scheduler beside the default one.
      Pods choose it by setting `spec.schedulerName` to the profile's name.

      A profile enables and reweights plugins, packs by measured load, sets default spread
      constraints, and says how many nodes are scored. It is checked by the code that runs it:
      an invalid one is refused, and the last valid one keeps scheduling.

      Install it for its own namespace: it serves the whole cluster either way, and has fewer RBAC permissions there.
      Delete all profiles before you uninstall it, or their schedulers stay behind without their RBAC permissions.
    displayName: Plimsoll
    installModes:
    - supported: true
      type: OwnNamespace
    - supported: false
      type: SingleNamespace
    - supported: false
      type: MultiNamespace
    - supported: true
      type: AllNamespaces
    keywords:
    - scheduler
    - kube-scheduler
    - bin packing
    - topology spread
    - load-aware
    labels:
      operatorframework.io/arch.amd64: supported
      operatorframework.io/arch.arm64: supported
      operatorframework.io/os.linux: supported
    maturity: alpha
    minKubeVersion: 1.34.0
    provider:
      name: Plimsoll
relatedImages:
- image: plimsoll-bundle:v0.2.0
  name: bundle
- image: plimsoll:latest
  name: scheduler
schema: olm.bundle
