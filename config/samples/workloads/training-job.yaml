# A training job of four workers that start together or not at all. It uses the profile in ../gpu-packing.yaml.
# See docs/tasks/gpus.md.
apiVersion: scheduling.k8s.io/v1beta1
kind: PodGroup
metadata:
  name: training
spec:
  schedulingPolicy:
    gang:
      minCount: 4 # the Job's parallelism
  disruptionMode:
    all: {} # preempt every worker or none
---
apiVersion: batch/v1
kind: Job
metadata:
  name: training
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    spec:
      schedulerName: gpu-packing
      schedulingGroup:
        podGroupName: training
      restartPolicy: Never
      containers:
      - name: worker
        image: registry.example/train
        resources:
          requests: {cpu: "2", memory: 8Gi}
          limits: {nvidia.com/gpu: 8}
