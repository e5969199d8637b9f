# Only incoming traffic is limited: where the API server, extenders and load sources are differs by cluster.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: plimsoll-operator
  namespace: plimsoll-system
  labels:
    app.kubernetes.io/name: plimsoll
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: plimsoll
      app.kubernetes.io/component: operator
  policyTypes: [Ingress]
  ingress:
  # No selector matches the API server on every cluster: on AKS and GKE its calls come from pods. So the webhooks are open to all.
  - ports:
    - {protocol: TCP, port: webhook}
  - from:
    - namespaceSelector:
        matchLabels:
          plimsoll.dev/metrics: allowed
    ports:
    - {protocol: TCP, port: metrics}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: plimsoll-scheduler
  namespace: plimsoll-system
  labels:
    app.kubernetes.io/name: plimsoll
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: plimsoll
      app.kubernetes.io/component: scheduler
  policyTypes: [Ingress]
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          plimsoll.dev/metrics: allowed
    ports:
    - {protocol: TCP, port: https}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: plimsoll-guard
  namespace: plimsoll-system
  labels:
    app.kubernetes.io/name: plimsoll
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: plimsoll
      app.kubernetes.io/component: guard
  policyTypes: [Ingress]
  ingress:
  - ports:
    - {protocol: TCP, port: webhook}
  - from:
    - namespaceSelector:
        matchLabels:
          plimsoll.dev/metrics: allowed
    ports:
    - {protocol: TCP, port: metrics}
