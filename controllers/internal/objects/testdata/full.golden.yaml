---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    plimsoll.dev/metadata-hash: 44136fa355b3678a
  labels:
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/managed-by: plimsoll-operator
    app.kubernetes.io/name: plimsoll
    plimsoll.dev/profile: packer
  name: scheduler-packer
  namespace: plimsoll-system
  ownerReferences:
  - apiVersion: plimsoll.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: SchedulerProfile
    name: packer
    uid: packer-uid
spec: {}
---
apiVersion: v1
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    clientConnection:
      burst: 1000
      qps: 500
    enableProfiling: false
    extenders:
    - filterVerb: filter
      httpTimeout: 5s
      tlsConfig:
        certFile: /etc/plimsoll/secrets/scheduler-tls/tls.crt
        keyFile: /etc/plimsoll/secrets/scheduler-tls/tls.key
      urlPrefix: https://extender.example
    kind: KubeSchedulerConfiguration
    leaderElection:
      leaderElect: true
      leaseDuration: 15s
      renewDeadline: 10s
      resourceLock: leases
      resourceName: scheduler-packer
      resourceNamespace: plimsoll-system
      retryPeriod: 2s
    parallelism: 16
    percentageOfNodesToScore: 50
    podInitialBackoffSeconds: 1
    podMaxBackoffSeconds: 10
    profiles:
    - pluginConfig:
      - args:
          metricProvider:
            address: https://prometheus.example
            tokenSecretRef:
              key: token
              name: scheduler-load
            type: Prometheus
        name: TargetLoadPacking
      - args:
          defaultingType: List
        name: PodTopologySpread
      - args:
          defaultConstraints:
          - maxSkew: 1
            topologyKey: zone
            whenUnsatisfiable: ScheduleAnyway
        name: PlimsollSpreadDefaults
      plugins:
        multiPoint:
          disabled:
          - name: NodeResourcesBalancedAllocation
          - name: ImageLocality
          enabled:
          - name: TargetLoadPacking
            weight: 5
        score:
          disabled:
          - name: NodeResourcesFit
      schedulerName: packer
immutable: true
kind: ConfigMap
metadata:
  annotations:
    plimsoll.dev/metadata-hash: 44136fa355b3678a
    plimsoll.dev/revision-info: '{"kubeVersion":"1.37","effectivePlugins":{"preEnqueue":[{"name":"SchedulingGates"},{"name":"DynamicResources"},{"name":"DefaultPreemption"}],"queueSort":[{"name":"PrioritySort"}],"preFilter":[{"name":"NodeName"},{"name":"NodeUnschedulable"},{"name":"TaintToleration"},{"name":"NodeAffinity"},{"name":"NodePorts"},{"name":"NodeResourcesFit"},{"name":"VolumeRestrictions"},{"name":"NodeVolumeLimits"},{"name":"VolumeBinding"},{"name":"VolumeZone"},{"name":"PodTopologySpread"},{"name":"InterPodAffinity"},{"name":"DynamicResources"},{"name":"NodeDeclaredFeatures"}],"filter":[{"name":"NodeName"},{"name":"NodeUnschedulable"},{"name":"TaintToleration"},{"name":"NodeAffinity"},{"name":"NodePorts"},{"name":"NodeResourcesFit"},{"name":"VolumeRestrictions"},{"name":"NodeVolumeLimits"},{"name":"VolumeBinding"},{"name":"VolumeZone"},{"name":"PodTopologySpread"},{"name":"InterPodAffinity"},{"name":"DynamicResources"},{"name":"NodeDeclaredFeatures"},{"name":"TargetLoadPacking"}],"postFilter":[{"name":"DynamicResources"},{"name":"DefaultPreemption"}],"preScore":[{"name":"TaintToleration"},{"name":"NodeAffinity"},{"name":"NodeResourcesFit"},{"name":"VolumeBinding"},{"name":"PodTopologySpread"},{"name":"InterPodAffinity"}],"score":[{"name":"TaintToleration","weight":3},{"name":"NodeAffinity","weight":2},{"name":"VolumeBinding","weight":1},{"name":"PodTopologySpread","weight":2},{"name":"InterPodAffinity","weight":2},{"name":"DynamicResources","weight":2},{"name":"TargetLoadPacking","weight":5}],"reserve":[{"name":"VolumeBinding"},{"name":"DynamicResources"}],"preBind":[{"name":"VolumeBinding"},{"name":"DynamicResources"}],"bind":[{"name":"DefaultBinder"}],"placementScore":[{"name":"NodeResourcesFit","weight":1}],"podGroupPostFilter":[{"name":"DynamicResources"},{"name":"DefaultPreemption"}]},"defaults":[{"field":"spec.plugins.score","message":"NodeResourcesFit
      does not score (its filter stays), because it prefers empty nodes; for Kubernetes''
      default, add {name: NodeResourcesFit, weight: 1} to spec.plugins.multiPoint.enabled"},{"field":"spec.plugins.score","message":"NodeResourcesBalancedAllocation
      does not score, because it can prefer an emptier node for its ratio of CPU to
      memory; for Kubernetes'' default, add {name: NodeResourcesBalancedAllocation,
      weight: 1} to spec.plugins.multiPoint.enabled"},{"field":"spec.plugins.score","message":"ImageLocality
      does not score, because it prefers the nodes that have the pod''s images, however
      empty or busy; for Kubernetes'' default, add {name: ImageLocality, weight: 1}
      to spec.plugins.multiPoint.enabled"}],"sampling":{"percentage":50}}'
  labels:
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/managed-by: plimsoll-operator
    app.kubernetes.io/name: plimsoll
    plimsoll.dev/profile: packer
    plimsoll.dev/revision: 826f5119
  name: scheduler-packer-826f5119
  namespace: plimsoll-system
  ownerReferences:
  - apiVersion: plimsoll.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: SchedulerProfile
    name: packer
    uid: packer-uid
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    plimsoll.dev/metadata-hash: 44136fa355b3678a
  labels:
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/managed-by: plimsoll-operator
    app.kubernetes.io/name: plimsoll
    plimsoll.dev/profile: packer
  name: scheduler-packer
  namespace: plimsoll-system
  ownerReferences:
  - apiVersion: plimsoll.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: SchedulerProfile
    name: packer
    uid: packer-uid
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: scheduler
      app.kubernetes.io/name: plimsoll
      plimsoll.dev/profile: packer
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    plimsoll.dev/metadata-hash: 44136fa355b3678a
    plimsoll.dev/spec-hash: 144830c9f1512dd9
  labels:
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/managed-by: plimsoll-operator
    app.kubernetes.io/name: plimsoll
    plimsoll.dev/profile: packer
  name: scheduler-packer
  namespace: plimsoll-system
  ownerReferences:
  - apiVersion: plimsoll.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: SchedulerProfile
    name: packer
    uid: packer-uid
spec:
  progressDeadlineSeconds: 600
  replicas: 3
  revisionHistoryLimit: 0
  selector:
    matchLabels:
      app.kubernetes.io/component: scheduler
      app.kubernetes.io/name: plimsoll
      plimsoll.dev/profile: packer
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        plimsoll.dev/service-account-uid: account-uid
        plimsoll.dev/spec-hash: 8bed8f36b0b37213
      labels:
        app.kubernetes.io/component: scheduler
        app.kubernetes.io/name: plimsoll
        plimsoll.dev/profile: packer
        plimsoll.dev/revision: 826f5119
    spec:
      affinity:
        podAntiAffinity: {}
      containers:
      - args:
        - scheduler
        - --config=/etc/plimsoll/config/config.yaml
        - --emulated-version=1.37
        - --bind-address=$(POD_IP)
        - --authentication-skip-lookup
        - --v=0
        - --secrets-dir=/etc/plimsoll/secrets
        env:
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: POD_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.podIP
        - name: GOMEMLIMIT
          value: "1932735276"
        image: plimsoll:test
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /livez
            port: 10259
            scheme: HTTPS
          periodSeconds: 10
          timeoutSeconds: 5
        name: scheduler
        ports:
        - containerPort: 10259
          name: https
          protocol: TCP
        readinessProbe:
          failureThreshold: 6
          httpGet:
            path: /readyz
            port: 10259
            scheme: HTTPS
          periodSeconds: 2
          timeoutSeconds: 5
        resources:
          limits:
            memory: 2Gi
          requests:
            cpu: 100m
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/plimsoll/config
          name: config
          readOnly: true
        - mountPath: /etc/plimsoll/secrets/scheduler-load
          name: secret-1
          readOnly: true
        - mountPath: /etc/plimsoll/secrets/scheduler-tls
          name: secret-2
          readOnly: true
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
        pool: system
      priorityClassName: high
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: plimsoll-scheduler
      tolerations:
      - key: system
        operator: Exists
      volumes:
      - configMap:
          name: scheduler-packer-826f5119
        name: config
      - name: secret-1
        secret:
          items:
          - key: token
            path: token
          secretName: scheduler-load
      - name: secret-2
        secret:
          items:
          - key: tls.crt
            path: tls.crt
          - key: tls.key
            path: tls.key
          secretName: scheduler-tls
