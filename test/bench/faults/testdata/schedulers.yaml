apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata:
  name: plimsoll
---
# Upstream kube-scheduler as a second scheduler, with its own lease timings and the same rollout strategy.
apiVersion: v1
kind: ConfigMap
metadata: {name: scheduler-upstream, namespace: plimsoll-system}
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    clientConnection: {kubeconfig: ADMIN_KUBECONFIG}
    leaderElection: {resourceNamespace: plimsoll-system, resourceName: scheduler-upstream}
    profiles: [{schedulerName: upstream}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scheduler-upstream, namespace: plimsoll-system}
spec:
  replicas: 2
  strategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}
  selector: {matchLabels: {app: upstream}}
  template:
    metadata: {labels: {app: upstream}}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: config, configMap: {name: scheduler-upstream}}]
      containers:
      - name: scheduler
        image: kube-scheduler
        args: [--config=/etc/scheduler/config.yaml, --bind-address=$(POD_IP)]
        env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
        volumeMounts: [{name: config, mountPath: /etc/scheduler}]
        readinessProbe: {httpGet: {path: /readyz, port: 10259, scheme: HTTPS}, periodSeconds: 2}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
