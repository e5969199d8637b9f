# One team's workloads, for the local cluster. The pods' annotations are their simulated usage.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: cart}}
  template:
    metadata:
      labels: {app: cart}
      annotations: {plimsoll.dev/local-cpu: 150m, plimsoll.dev/local-memory: 400Mi}
    spec:
      containers:
      - name: cart
        image: registry.example.com/cart
        resources: {requests: {cpu: 200m, memory: 512Mi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: checkout}}
  template:
    metadata:
      labels: {app: checkout}
      annotations: {plimsoll.dev/local-cpu: 200m, plimsoll.dev/local-memory: 400Mi}
    spec:
      containers:
      - name: checkout
        image: registry.example.com/checkout
        resources: {requests: {cpu: 300m, memory: 512Mi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: search}}
  template:
    metadata:
      labels: {app: search}
      annotations: {plimsoll.dev/local-cpu: 300m, plimsoll.dev/local-memory: 400Mi}
    spec:
      containers:
      - name: search
        image: registry.example.com/search
        resources: {requests: {cpu: 400m, memory: 512Mi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: {plimsoll.dev/local-cpu: 250m, plimsoll.dev/local-memory: 400Mi}
    spec:
      containers:
      - name: web
        image: registry.example.com/web
        resources: {requests: {cpu: 300m, memory: 512Mi}}
