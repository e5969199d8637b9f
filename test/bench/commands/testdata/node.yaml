apiVersion: v1
kind: Node
metadata:
  annotations:
    csi.volume.kubernetes.io/nodeid: '{"disk.example.com":"$node"}'
    node.alpha.kubernetes.io/ttl: "60"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  creationTimestamp: "2026-02-11T07:20:31Z"
  labels:
    beta.kubernetes.io/arch: amd64
    beta.kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: $node
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: standard-$cpus
    topology.kubernetes.io/region: eu-west-1
    topology.kubernetes.io/zone: $zone
  name: $node
  resourceVersion: "918273645"
  uid: 3f1c2a9e-7b1d-4c55-9a10-$node
spec:
  podCIDR: 10.244.1.0/24
  podCIDRs:
  - 10.244.1.0/24
  providerID: example:///$zone/$node
status:
  addresses:
  - address: 10.0.1.17
    type: InternalIP
  - address: $node
    type: Hostname
  allocatable:
    cpu: "$cpus"
    ephemeral-storage: "95551679124"
    hugepages-1Gi: "0"
    hugepages-2Mi: "0"
    memory: $memoryGi
    pods: "110"
  capacity:
    cpu: "$cpus"
    ephemeral-storage: 104845292Ki
    hugepages-1Gi: "0"
    hugepages-2Mi: "0"
    memory: $memoryGi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-03-02T09:58:11Z"
    lastTransitionTime: "2026-02-11T07:20:41Z"
    message: kubelet has sufficient memory available
    reason: KubeletHasSufficientMemory
    status: "False"
    type: MemoryPressure
  - lastHeartbeatTime: "2026-03-02T09:58:11Z"
    lastTransitionTime: "2026-02-11T07:20:41Z"
    message: kubelet has no disk pressure
    reason: KubeletHasNoDiskPressure
    status: "False"
    type: DiskPressure
  - lastHeartbeatTime: "2026-03-02T09:58:11Z"
    lastTransitionTime: "2026-02-11T07:20:41Z"
    message: kubelet has sufficient PID available
    reason: KubeletHasSufficientPID
    status: "False"
    type: PIDPressure
  - lastHeartbeatTime: "2026-03-02T09:58:11Z"
    lastTransitionTime: "2026-02-11T07:20:41Z"
    message: kubelet is posting ready status
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 10250
  images:
  - names:
    - registry.example.com/team-0/service-0@sha256:d82b8b1e7ab7a36c6b593749d9a5bccdd860f228fb50d9a4e835baab2a25d9ac
    - registry.example.com/team-0/service-0:1.0.0
    sizeBytes: 310000000
  - names:
    - registry.example.com/team-1/service-1@sha256:9361c1cf627966dac364d5480459f0bc3568f1e685a1b5bcf030e1724b061e5b
    - registry.example.com/team-1/service-1:1.1.0
    sizeBytes: 289000000
  - names:
    - registry.example.com/team-2/service-2@sha256:66a5cb48cd83a086834e46e4c6a0ae094c506e6198d0c3cba8c41db2f053f2b1
    - registry.example.com/team-2/service-2:1.2.0
    sizeBytes: 268000000
  - names:
    - registry.example.com/team-3/service-3@sha256:e3ad7301f61b4565aa767d6c68094c9fd38351cdf923664e04f8a14cd7e1ba94
    - registry.example.com/team-3/service-3:1.3.0
    sizeBytes: 247000000
  - names:
    - registry.example.com/team-4/service-4@sha256:55723b2008a8c5f1f03f2ab832c251cf8be3fa2b2adf2216f72726cb6032d1cb
    - registry.example.com/team-4/service-4:1.4.0
    sizeBytes: 226000000
  - names:
    - registry.example.com/team-5/service-5@sha256:ec102c4b48989dad9f9ec669aef7a0ff94e6fef38b22d176e3a1dc161de8334f
    - registry.example.com/team-5/service-5:1.5.0
    sizeBytes: 205000000
  - names:
    - registry.example.com/team-6/service-6@sha256:48ad0126081b63e1ae2fd624ff129768404d2ce39f26a9a35c471bda8217096e
    - registry.example.com/team-6/service-6:1.6.0
    sizeBytes: 184000000
  - names:
    - registry.example.com/team-7/service-7@sha256:5827058ab1eb0aab58d56bd1dccef235bfccc3cd68f7822f3dd3e35d9f1cf63f
    - registry.example.com/team-7/service-7:1.7.0
    sizeBytes: 163000000
  - names:
    - registry.example.com/team-8/service-8@sha256:7bf490eaf970b449da8742213baec2b6be5dee81b47b079e7b441872523e1c86
    - registry.example.com/team-8/service-8:1.8.0
    sizeBytes: 142000000
  - names:
    - registry.example.com/team-9/service-9@sha256:60a8b59ac27566872aaec11fc73b5b115c47e192a83185842f3a7372db0d66e2
    - registry.example.com/team-9/service-9:1.9.0
    sizeBytes: 121000000
  - names:
    - registry.example.com/team-10/service-10@sha256:ba5e89880b68b2a0c17d5dfdc55fb8415b2893ac9f6df5eb2f23020ef361ad32
    - registry.example.com/team-10/service-10:1.10.0
    sizeBytes: 100000000
  - names:
    - registry.example.com/team-11/service-11@sha256:2fae4932b83762946bb1f4ea00b8d9d87db9703f61e875714a024dccbfe905e2
    - registry.example.com/team-11/service-11:1.11.0
    sizeBytes: 79000000
  nodeInfo:
    architecture: amd64
    bootID: 8a6f0c1e-2d3b-4e5f-8a9b-0c1d2e3f4a5b
    containerRuntimeVersion: containerd://2.1.4
    kernelVersion: 6.12.40
    kubeProxyVersion: ""
    kubeletVersion: v1.37.2
    machineID: ec2f0c1e2d3b4e5f8a9b0c1d2e3f4a5b
    operatingSystem: linux
    osImage: Linux
    systemUUID: ec2f0c1e-2d3b-4e5f-8a9b-0c1d2e3f4a5b
