---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db0}
spec:
  replicas: 3
  selector: {matchLabels: {app: db0}}
  template:
    metadata: {labels: {app: db0}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 500m, memory: 2048Mi}}}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db0}}}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db1}
spec:
  replicas: 3
  selector: {matchLabels: {app: db1}}
  template:
    metadata: {labels: {app: db1}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 500m, memory: 2048Mi}}}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db1}}}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db2}
spec:
  replicas: 3
  selector: {matchLabels: {app: db2}}
  template:
    metadata: {labels: {app: db2}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 500m, memory: 2048Mi}}}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db2}}}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db3}
spec:
  replicas: 3
  selector: {matchLabels: {app: db3}}
  template:
    metadata: {labels: {app: db3}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 500m, memory: 2048Mi}}}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db3}}}]}}
