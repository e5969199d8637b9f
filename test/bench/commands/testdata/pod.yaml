apiVersion: v1
kind: Pod
metadata:
  annotations:
    prometheus.io/port: "9090"
    prometheus.io/scrape: "true"
  creationTimestamp: "2026-02-27T14:02:17Z"
  generateName: $app-6d5f7c9b8d-
  labels:
    app: $app
    app.kubernetes.io/part-of: $team
    pod-template-hash: 6d5f7c9b8d
  name: $app-6d5f7c9b8d-$number
  namespace: $team
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: $controller
    name: $app-6d5f7c9b8d
    uid: 5b0e7a52-91c4-4f0e-b7a3-$app
  resourceVersion: "918001234"
  uid: 0c9d1f66-3a2b-47e8-8d41-$number
spec:
  containers:
  - env:
    - name: LOG_LEVEL
      value: info
    - name: DATABASE_HOST
      value: postgres.$team.svc.cluster.local
    - name: DATABASE_NAME
      value: $app
    - name: CACHE_URL
      value: redis://cache.$team.svc.cluster.local:6379
    - name: OTEL_SERVICE_NAME
      value: $app
    - name: OTEL_EXPORTER_OTLP_ENDPOINT
      value: http://collector.monitoring.svc.cluster.local:4317
    - name: FEATURE_FLAGS
      value: checkout,search
    - name: POD_NAME
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: metadata.name
    image: registry.example.com/$team/$app:1.4.0
    imagePullPolicy: IfNotPresent
    name: app
    ports:
    - containerPort: 8080
      name: http
      protocol: TCP
    readinessProbe:
      failureThreshold: 3
      httpGet:
        path: /readyz
        port: http
        scheme: HTTP
      periodSeconds: 10
      successThreshold: 1
      timeoutSeconds: 1
    resources:
      limits:
        memory: $memoryMi
      requests:
        cpu: $cpum
        memory: $memoryMi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-7xk2p
      readOnly: true
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: $node
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - name: kube-api-access-7xk2p
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken:
          expirationSeconds: 3607
          path: token
      - configMap:
          items:
          - key: ca.crt
            path: ca.crt
          name: kube-root-ca.crt
      - downwardAPI:
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
            path: namespace
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-02-27T14:02:19Z"
    status: "True"
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: "2026-02-27T14:02:19Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-02-27T14:02:19Z"
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2026-02-27T14:02:19Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-02-27T14:02:19Z"
    status: "True"
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      cpu: $cpum
      memory: $memoryMi
    containerID: containerd://9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
    image: registry.example.com/$team/$app:1.4.0
    imageID: registry.example.com/$team/$app@sha256:2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae
    lastState: {}
    name: app
    ready: true
    resources:
      limits:
        memory: $memoryMi
      requests:
        cpu: $cpum
        memory: $memoryMi
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-02-27T14:02:18Z"
  hostIP: 10.0.1.17
  hostIPs:
  - ip: 10.0.1.17
  phase: Running
  podIP: 10.244.1.23
  podIPs:
  - ip: 10.244.1.23
  qosClass: Burstable
  startTime: "2026-02-27T14:02:17Z"
