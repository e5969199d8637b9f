apiVersion: apps/v1
kind: Deployment
metadata:
  name: plimsoll-operator
  namespace: plimsoll-system
  labels:
    app.kubernetes.io/component: operator
spec:
  # Schedulers go on working, and profiles can be applied, while the operator is away.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: plimsoll
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: plimsoll
        app.kubernetes.io/component: operator
    spec:
      serviceAccountName: plimsoll-operator
      priorityClassName: plimsoll
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: operator
        image: plimsoll:latest
        imagePullPolicy: IfNotPresent
        args:
        - operator
        - --bind-address=$(POD_IP)
        env:
        - name: RELATED_IMAGE_SCHEDULER
          value: plimsoll:latest
        # While the two are equal, schedulers also follow a change to the container's image alone.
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
        ports:
        - name: health
          containerPort: 8081
        - name: metrics
          containerPort: 8443
        - name: webhook
          containerPort: 9443
        # The operator listens only once the API server has answered.
        startupProbe:
          httpGet:
            path: /healthz
            port: health
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 900
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 2
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 50m
            memory: 128Mi
          limits:
            memory: 1Gi
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
