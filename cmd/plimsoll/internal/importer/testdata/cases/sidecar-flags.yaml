apiVersion: v1
kind: ConfigMap
metadata: {name: cards}
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    profiles: [{schedulerName: cards}]
    extenders: [{urlPrefix: "http://127.0.0.1:8800", filterVerb: filter}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cards}
spec:
  template:
    spec:
      containers:
      - {name: kube-scheduler, image: registry.example/kube-scheduler:v1.35.0, command: [kube-scheduler, --config=/c/config.yaml, --v=2]}
      - {name: extender, image: registry.example/cards:1, command: [scheduler, "--listen_on=:8800", --card-policy=pack]}
