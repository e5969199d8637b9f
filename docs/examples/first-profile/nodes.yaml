# Nine simulated nodes in three zones, for the local cluster. Each has 4 CPUs and 16 GiB.
# The annotations give each node a load of its own, to which its pods' usage is added.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: node-a1
    labels: {topology.kubernetes.io/zone: zone-a}
    annotations: &load {plimsoll.dev/local-cpu-percent: "3", plimsoll.dev/local-memory-percent: "5"}
- apiVersion: v1
  kind: Node
  metadata:
    name: node-a2
    labels: {topology.kubernetes.io/zone: zone-a}
    annotations: *load
- apiVersion: v1
  kind: Node
  metadata:
    name: node-a3
    labels: {topology.kubernetes.io/zone: zone-a}
    annotations: *load
- apiVersion: v1
  kind: Node
  metadata:
    name: node-b1
    labels: {topology.kubernetes.io/zone: zone-b}
    annotations: *load
- apiVersion: v1
  kind: Node
  metadata:
    name: node-b2
    labels: {topology.kubernetes.io/zone: zone-b}
    annotations: *load
- apiVersion: v1
  kind: Node
  metadata:
    name: node-b3
    labels: {topology.kubernetes.io/zone: zone-b}
    annotations: *load
- apiVersion: v1
  kind: Node
  metadata:
    name: node-c1
    labels: {topology.kubernetes.io/zone: zone-c}
    annotations: *load
- apiVersion: v1
  kind: Node
  metadata:
    name: node-c2
    labels: {topology.kubernetes.io/zone: zone-c}
    annotations: *load
- apiVersion: v1
  kind: Node
  metadata:
    name: node-c3
    labels: {topology.kubernetes.io/zone: zone-c}
    annotations: *load
