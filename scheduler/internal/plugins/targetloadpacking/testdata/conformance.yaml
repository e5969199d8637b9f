args: {targetUtilization: 50, maxUtilization: 90}
nodes:
- {metadata: {name: idle}, status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}}
- {metadata: {name: warm}, status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}}
- {metadata: {name: hot}, status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}}
load: {idle: 0, warm: 30, hot: 85}
pending:
- {metadata: {name: fits}, spec: {containers: [{name: c, image: i, resources: {requests: {cpu: 400m}, limits: {cpu: 600m}}}]}}
- {metadata: {name: overflows}, spec: {containers: [{name: c, image: i, resources: {requests: {cpu: 800m}, limits: {cpu: "1"}}}]}}
- {metadata: {name: too-large}, spec: {containers: [{name: c, image: i, resources: {requests: {cpu: "3"}, limits: {cpu: "4"}}}]}}
want: {fits: warm, overflows: idle, too-large: ""}
