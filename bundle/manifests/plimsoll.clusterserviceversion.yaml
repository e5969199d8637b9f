# Code generated from config/ by make bundle. DO NOT EDIT.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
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
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
  name: plimsoll.v0.2.0
spec:
  apiservicedefinitions: {}
  cleanup:
    enabled: false
  customresourcedefinitions:
    owned:
    - description: A scheduler that pods choose by setting spec.schedulerName to its
        name.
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
      - description: 0 adapts to the size of the cluster. The default is 100 if the
          profile packs, and otherwise 0.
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
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTIiIGZpbGw9IiMxMjM1NWIiLz48ZyBmaWxsPSJub25lIiBzdHJva2U9IiNmZmYiIHN0cm9rZS13aWR0aD0iNSI+PGNpcmNsZSBjeD0iMzIiIGN5PSIzMiIgcj0iMTYiLz48cGF0aCBkPSJNNyAzMmg1MCIvPjwvZz48L3N2Zz4K
    mediatype: image/svg+xml
  install:
    spec:
      clusterPermissions:
      - rules:
        - apiGroups:
          - ""
          resourceNames:
          - cluster-autoscaler-status
          resources:
          - configmaps
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - namespaces
          - nodes
          - pods
          verbs:
          - list
          - watch
        - apiGroups:
          - admissionregistration.k8s.io
          resourceNames:
          - plimsoll-spread-admission
          resources:
          - mutatingadmissionpolicies
          - mutatingadmissionpolicybindings
          verbs:
          - get
        - apiGroups:
          - admissionregistration.k8s.io
          resourceNames:
          - plimsoll-guard
          resources:
          - validatingwebhookconfigurations
          verbs:
          - create
          - delete
          - get
          - patch
        - apiGroups:
          - authentication.k8s.io
          resources:
          - tokenreviews
          verbs:
          - create
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        - apiGroups:
          - events.k8s.io
          resources:
          - events
          verbs:
          - create
          - patch
        - apiGroups:
          - plimsoll.dev
          resources:
          - schedulerprofiles
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - plimsoll.dev
          resources:
          - schedulerprofiles/finalizers
          - schedulerprofiles/status
          verbs:
          - update
        - apiGroups:
          - rbac.authorization.k8s.io
          resourceNames:
          - plimsoll-metrics-reader
          resources:
          - clusterroles
          verbs:
          - get
        - apiGroups:
          - rbac.authorization.k8s.io
          resources:
          - clusterroles
          verbs:
          - list
        serviceAccountName: plimsoll-operator
      - rules:
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - get
          - list
          - watch
          - delete
        - apiGroups:
          - ""
          resources:
          - bindings
          - pods/binding
          verbs:
          - create
        - apiGroups:
          - ""
          resources:
          - pods/status
          verbs:
          - patch
          - update
        - apiGroups:
          - ""
          - events.k8s.io
          resources:
          - events
          verbs:
          - create
          - patch
          - update
        - apiGroups:
          - ""
          resources:
          - namespaces
          - nodes
          - replicationcontrollers
          - services
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - apps
          resources:
          - replicasets
          - statefulsets
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - policy
          resources:
          - poddisruptionbudgets
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - persistentvolumeclaims
          - persistentvolumes
          verbs:
          - get
          - list
          - watch
          - patch
          - update
        - apiGroups:
          - storage.k8s.io
          resources:
          - csidrivers
          - csinodes
          - csistoragecapacities
          - storageclasses
          - volumeattachments
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - resource.k8s.io
          resources:
          - deviceclasses
          - devicetaintrules
          - resourceslices
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - resource.k8s.io
          resources:
          - resourceclaims
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - update
          - delete
        - apiGroups:
          - resource.k8s.io
          resources:
          - resourceclaims/status
          verbs:
          - get
          - list
          - watch
          - patch
          - update
        - apiGroups:
          - resource.k8s.io
          resources:
          - resourceclaims/binding
          verbs:
          - patch
          - update
        - apiGroups:
          - ""
          resources:
          - pods/finalizers
          verbs:
          - update
        - apiGroups:
          - scheduling.k8s.io
          resources:
          - compositepodgroups
          - podgroups
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - scheduling.k8s.io
          resources:
          - compositepodgroups/status
          - podgroups/status
          verbs:
          - patch
          - update
        - apiGroups:
          - authentication.k8s.io
          resources:
          - tokenreviews
          verbs:
          - create
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        - apiGroups:
          - metrics.k8s.io
          resources:
          - nodes
          - pods
          verbs:
          - list
        - apiGroups:
          - ""
          resources:
          - pods/eviction
          verbs:
          - create
        - apiGroups:
          - admissionregistration.k8s.io
          resources:
          - mutatingadmissionpolicies
          - mutatingadmissionpolicybindings
          verbs:
          - list
          - watch
        - apiGroups:
          - plimsoll.dev
          resources:
          - schedulerprofiles
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - karpenter.sh
          resources:
          - nodepools
          verbs:
          - list
        serviceAccountName: plimsoll-scheduler
      - rules:
        - apiGroups:
          - ""
          resources:
          - nodes
          - pods
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - pods/status
          verbs:
          - patch
        - apiGroups:
          - ""
          resources:
          - namespaces
          verbs:
          - list
          - watch
        - apiGroups:
          - resource.k8s.io
          resources:
          - resourceclaims
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - authentication.k8s.io
          resources:
          - tokenreviews
          verbs:
          - create
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        serviceAccountName: plimsoll-guard
      deployments:
      - label:
          app.kubernetes.io/component: operator
          app.kubernetes.io/name: plimsoll
        name: plimsoll-operator
        spec:
          replicas: 1
          selector:
            matchLabels:
              app.kubernetes.io/component: operator
              app.kubernetes.io/name: plimsoll
          strategy: {}
          template:
            metadata:
              labels:
                app.kubernetes.io/component: operator
                app.kubernetes.io/name: plimsoll
            spec:
              containers:
              - args:
                - operator
                - --bind-address=$(POD_IP)
                - --webhook-cert-dir=/tmp/k8s-webhook-server/serving-certs
                env:
                - name: RELATED_IMAGE_SCHEDULER
                  value: plimsoll:latest
                - name: INSTALLED_IMAGE
                  value: plimsoll:latest
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: POD_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.namespace
                - name: POD_IP
                  valueFrom:
                    fieldRef:
                      fieldPath: status.podIP
                image: plimsoll:latest
                imagePullPolicy: IfNotPresent
                livenessProbe:
                  failureThreshold: 6
                  httpGet:
                    path: /healthz
                    port: health
                  timeoutSeconds: 5
                name: operator
                ports:
                - containerPort: 8081
                  name: health
                - containerPort: 8443
                  name: metrics
                - containerPort: 9443
                  name: webhook
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: health
                  periodSeconds: 2
                  timeoutSeconds: 5
                resources:
                  limits:
                    memory: 1Gi
                  requests:
                    cpu: 50m
                    memory: 128Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                startupProbe:
                  failureThreshold: 900
                  httpGet:
                    path: /healthz
                    port: health
                  periodSeconds: 2
                  timeoutSeconds: 5
                terminationMessagePolicy: FallbackToLogsOnError
              enableServiceLinks: false
              nodeSelector:
                kubernetes.io/os: linux
              priorityClassName: plimsoll
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: plimsoll-operator
      permissions:
      - rules:
        - apiGroups:
          - ""
          resources:
          - configmaps
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - list
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - ""
          resourceNames:
          - binding-guard-probe
          resources:
          - pods/binding
          verbs:
          - create
        - apiGroups:
          - ""
          resourceNames:
          - plimsoll-guard-tls
          resources:
          - secrets
          verbs:
          - get
        - apiGroups:
          - ""
          resourceNames:
          - plimsoll-guard
          resources:
          - secrets
          - services
          verbs:
          - create
          - delete
          - get
          - patch
        - apiGroups:
          - ""
          resourceNames:
          - plimsoll-guard
          resources:
          - serviceaccounts
          verbs:
          - get
        - apiGroups:
          - ""
          resourceNames:
          - plimsoll-scheduler
          resources:
          - serviceaccounts
          verbs:
          - list
          - watch
        - apiGroups:
          - apps
          resources:
          - deployments
          verbs:
          - create
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - apps
          resourceNames:
          - plimsoll-guard
          resources:
          - deployments
          verbs:
          - delete
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - create
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - coordination.k8s.io
          resourceNames:
          - plimsoll-guard
          resources:
          - leases
          verbs:
          - delete
        - apiGroups:
          - coordination.k8s.io
          resourceNames:
          - plimsoll-operator
          resources:
          - leases
          verbs:
          - update
        - apiGroups:
          - policy
          resources:
          - poddisruptionbudgets
          verbs:
          - create
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - policy
          resourceNames:
          - plimsoll-guard
          resources:
          - poddisruptionbudgets
          verbs:
          - delete
        serviceAccountName: plimsoll-operator
      - rules:
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - get
          - update
        - apiGroups:
          - plimsoll.dev
          resources:
          - schedulercheckpoints
          verbs:
          - get
          - create
          - update
        serviceAccountName: plimsoll-scheduler
      - rules:
        - apiGroups:
          - coordination.k8s.io
          resourceNames:
          - plimsoll-guard
          resources:
          - leases
          verbs:
          - get
          - update
        serviceAccountName: plimsoll-guard
    strategy: deployment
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
  maturity: alpha
  minKubeVersion: 1.34.0
  provider:
    name: Plimsoll
  relatedImages:
  - image: plimsoll:latest
    name: scheduler
  version: 0.2.0
  webhookdefinitions:
  - admissionReviewVersions:
    - v1
    containerPort: 443
    deploymentName: plimsoll-operator
    failurePolicy: Ignore
    generateName: schedulerprofiles.plimsoll.dev
    rules:
    - apiGroups:
      - plimsoll.dev
      apiVersions:
      - v1alpha1
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - schedulerprofiles
    sideEffects: None
    targetPort: 9443
    timeoutSeconds: 5
    type: ValidatingAdmissionWebhook
    webhookPath: /validate-schedulerprofile
