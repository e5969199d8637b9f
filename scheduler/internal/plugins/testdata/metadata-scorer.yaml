# The example for metadataScorer in faulty_test.go.
args: {unread: true}
nodes:
- {metadata: {name: gold, labels: {example.com/tier: gold}, annotations: {example.com/tier: gold}}, status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}}
- {metadata: {name: shared}, status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}}
- {metadata: {name: large}, status: {allocatable: {cpu: "8", memory: 32Gi, pods: "110"}}}
running:
- {metadata: {name: old, namespace: other, labels: {example.com/team: red}, annotations: {example.com/team: red}}, spec: {nodeName: shared, containers: [{name: c, image: i}]}}
- {metadata: {name: neighbour}, spec: {nodeName: large, containers: [{name: c, image: i}]}}
pending:
- {metadata: {name: by-tier, labels: {example.com/tier: gold}}, spec: {containers: [{name: c, image: i}]}}
- {metadata: {name: by-team, labels: {example.com/team: red}, annotations: {example.com/team: red}}, spec: {containers: [{name: c, image: i}]}}
want: {by-tier: gold, by-team: shared}
