apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Node, metadata: {name: n1, labels: {kubernetes.io/hostname: n1}}, status: {capacity: {cpu: '8', memory: 32768Mi, pods: '110'}, allocatable: {cpu: '8', memory: 31744Mi, pods: '110'}}}
- {apiVersion: v1, kind: Node, metadata: {name: n2, labels: {kubernetes.io/hostname: n2}}, status: {capacity: {cpu: '8', memory: 32768Mi, pods: '110'}, allocatable: {cpu: '8', memory: 31744Mi, pods: '110'}}}
- {apiVersion: v1, kind: Node, metadata: {name: n3, labels: {kubernetes.io/hostname: n3}}, status: {capacity: {cpu: '8', memory: 32768Mi, pods: '110'}, allocatable: {cpu: '8', memory: 31744Mi, pods: '110'}}}
- {apiVersion: v1, kind: Node, metadata: {name: n4, labels: {kubernetes.io/hostname: n4}}, status: {capacity: {cpu: '8', memory: 32768Mi, pods: '110'}, allocatable: {cpu: '8', memory: 31744Mi, pods: '110'}}}
