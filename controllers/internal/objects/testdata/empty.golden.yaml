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
    percentageOfNodesToScore: 0
    podInitialBackoffSeconds: 1
    podMaxBackoffSeconds: 10
    profiles:
    - schedulerName: packer
immutable: true
kind: ConfigMap
metadata:
  annotations:
    plimsoll.dev/metadata-hash: 44136fa355b3678a
    plimsoll.dev/revision-info: '{"kubeVersion":"1.37","effectivePlugins":{"preEnqueue":[{"name":"SchedulingGates"},{"name":"DynamicResources"},{"name":"DefaultPreemption"}],"queueSort":[{"name":"PrioritySort"}],"preFilter":[{"name":"NodeName"},{"name":"NodeUnschedulable"},{"name":"TaintToleration"},{"name":"NodeAffinity"},{"name":"NodePorts"},{"name":"NodeResourcesFit"},{"name":"VolumeRestrictions"},{"name":"NodeVolumeLimits"},{"name":"VolumeBinding"},{"name":"VolumeZone"},{"name":"PodTopologySpread"},{"name":"InterPodAffinity"},{"name":"DynamicResources"},{"name":"NodeDeclaredFeatures"}],"filter":[{"name":"NodeName"},{"name":"NodeUnschedulable"},{"name":"TaintToleration"},{"name":"NodeAffinity"},{"name":"NodePorts"},{"name":"NodeResourcesFit"},{"name":"VolumeRestrictions"},{"name":"NodeVolumeLimits"},{"name":"VolumeBinding"},{"name":"VolumeZone"},{"name":"PodTopologySpread"},{"name":"InterPodAffinity"},{"name":"DynamicResources"},{"name":"NodeDeclaredFeatures"}],"postFilter":[{"name":"DynamicResources"},{"name":"DefaultPreemption"}],"preScore":[{"name":"TaintToleration"},{"name":"NodeAffinity"},{"name":"NodeResourcesFit"},{"name":"VolumeBinding"},{"name":"PodTopologySpread"},{"name":"InterPodAffinity"},{"name":"NodeResourcesBalancedAllocation"}],"score":[{"name":"TaintToleration","weight":3},{"name":"NodeAffinity","weight":2},{"name":"NodeResourcesFit","weight":1},{"name":"VolumeBinding","weight":1},{"name":"PodTopologySpread","weight":2},{"name":"InterPodAffinity","weight":2},{"name":"DynamicResources","weight":2},{"name":"NodeResourcesBalancedAllocation","weight":1},{"name":"ImageLocality","weight":1}],"reserve":[{"name":"VolumeBinding"},{"name":"DynamicResources"}],"preBind":[{"name":"VolumeBinding"},{"name":"DynamicResources"}],"bind":[{"name":"DefaultBinder"}],"placementScore":[{"name":"NodeResourcesFit","weight":1}],"podGroupPostFilter":[{"name":"DynamicResources"},{"name":"DefaultPreemption"}]}}'
  labels:
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/managed-by: plimsoll-operator
    app.kubernetes.io/name: plimsoll
    plimsoll.dev/profile: packer
    plimsoll.dev/revision: "9844e269"
  name: scheduler-packer-9844e269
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
    plimsoll.dev/spec-hash: 23bb1e432e9ab27e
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
  replicas: 2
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
        plimsoll.dev/spec-hash: a3df98c0ced8c8ce
      labels:
        app.kubernetes.io/component: scheduler
        app.kubernetes.io/name: plimsoll
        plimsoll.dev/profile: packer
        plimsoll.dev/revision: "9844e269"
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  app.kubernetes.io/component: scheduler
                  app.kubernetes.io/name: plimsoll
                  plimsoll.dev/profile: packer
              matchLabelKeys:
              - pod-template-hash
              topologyKey: kubernetes.io/hostname
            weight: 100
      containers:
      - args:
        - scheduler
        - --config=/etc/plimsoll/config/config.yaml
        - --emulated-version=1.37
        - --bind-address=$(POD_IP)
        - --authentication-skip-lookup
        - --v=2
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
          requests:
            cpu: 100m
            memory: 256Mi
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
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: plimsoll
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: plimsoll-scheduler
      volumes:
      - configMap:
          name: scheduler-packer-9844e269
        name: config
