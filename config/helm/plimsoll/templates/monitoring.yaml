{{- /* Code generated from config/components/monitoring by make generate. DO NOT EDIT. */}}
{{- if (.Values.monitoring).enabled }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll") (.Values.monitoring).labels) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-metrics-reader
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll") (.Values.monitoring).labels) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-metrics-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: plimsoll-metrics-reader
subjects:
- kind: ServiceAccount
  name: plimsoll-metrics-reader
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: v1
data:
  plimsoll.json: |
    {
      "uid": "plimsoll",
      "title": "Plimsoll",
      "tags": ["kubernetes", "scheduler"],
      "schemaVersion": 39,
      "graphTooltip": 1,
      "refresh": "30s",
      "time": {"from": "now-3h", "to": "now"},
      "templating": {
        "list": [
          {"name": "datasource", "label": "Data source", "type": "datasource", "query": "prometheus"},
          {
            "name": "profile",
            "label": "Profile",
            "type": "query",
            "datasource": {"type": "prometheus", "uid": "$datasource"},
            "query": "label_values(plimsoll_profile_has_leader, profile)",
            "refresh": 2,
            "sort": 1,
            "multi": true,
            "includeAll": true,
            "allValue": ".+",
            "current": {"text": "All", "value": "$__all"}
          }
        ]
      },
      "panels": [
        {
          "id": 13,
          "title": "Nodes in use",
          "description": "Nodes with a pod other than DaemonSet and static ones, whichever scheduler placed it.",
          "type": "timeseries",
          "gridPos": {"x": 0, "y": 0, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "short", "min": 0, "decimals": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}",
              "expr": "max by (profile) (plimsoll_nodes_in_use{job=\"plimsoll-scheduler\", profile=~\"$profile\"})"
            }
          ]
        },
        {
          "id": 14,
          "title": "Nodes above a load target",
          "description": "By measured load. An overloaded node is over 10 points above a target. Empty without a load-aware profile.",
          "type": "timeseries",
          "gridPos": {"x": 8, "y": 0, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "short", "min": 0, "decimals": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}",
              "expr": "max by (profile) (plimsoll_nodes_above_target{job=\"plimsoll-scheduler\", profile=~\"$profile\"})"
            },
            {
              "refId": "B",
              "legendFormat": "{{ "{{" }}profile}}, overloaded",
              "expr": "max by (profile) (plimsoll_nodes_overloaded{job=\"plimsoll-scheduler\", profile=~\"$profile\"})"
            }
          ]
        },
        {
          "id": 15,
          "title": "Workloads on one node",
          "description": "Workloads of two or more pods that the loss of one node would take down.",
          "type": "timeseries",
          "gridPos": {"x": 16, "y": 0, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "short", "min": 0, "decimals": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}",
              "expr": "max by (profile) (plimsoll_single_node_workloads{job=\"plimsoll-scheduler\", profile=~\"$profile\"})"
            }
          ]
        },
        {
          "id": 16,
          "title": "Pods of other schedulers",
          "description": "Pods that keep a node in use and that the profile did not place. A few can undo the packing.",
          "type": "timeseries",
          "gridPos": {"x": 0, "y": 8, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "short", "min": 0, "decimals": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}",
              "expr": "max by (profile) (plimsoll_other_scheduler_pods{job=\"plimsoll-scheduler\", profile=~\"$profile\"})"
            }
          ]
        },
        {
          "id": 17,
          "title": "Evictions in the last hour",
          "description": "Pods that rebalancing has moved, by goal. Empty without spec.rebalancing.",
          "type": "timeseries",
          "gridPos": {"x": 8, "y": 8, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "short", "min": 0, "decimals": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}, {{ "{{" }}goal}}",
              "expr": "sum by (profile, goal) (increase(plimsoll_rebalancing_evictions_total{job=\"plimsoll-scheduler\", profile=~\"$profile\"}[1h]))"
            }
          ]
        },
        {
          "id": 18,
          "title": "Failed moves in the last hour",
          "description": "Moves whose eviction was refused, or whose replacement did not become Ready on the planned node.",
          "type": "timeseries",
          "gridPos": {"x": 16, "y": 8, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "short", "min": 0, "decimals": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}, {{ "{{" }}goal}}",
              "expr": "sum by (profile, goal) (increase(plimsoll_rebalancing_failures_total{job=\"plimsoll-scheduler\", profile=~\"$profile\"}[1h]))"
            }
          ]
        },
        {
          "id": 1,
          "title": "Bindings per second",
          "description": "Pods that each profile has bound.",
          "type": "timeseries",
          "gridPos": {"x": 0, "y": 16, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "ops", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}",
              "expr": "sum by (profile) (rate(scheduler_schedule_attempts_total{job=\"plimsoll-scheduler\", profile=~\"$profile\", result=\"scheduled\"}[$__rate_interval]))"
            }
          ]
        },
        {
          "id": 2,
          "title": "Pending pods",
          "description": "Pods in each profile's queue, without gated pods. Standbys queue the same pods as their leader, so this takes the maximum over the replicas.",
          "type": "timeseries",
          "gridPos": {"x": 8, "y": 16, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "short", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}",
              "expr": "max by (profile) (sum by (profile, instance) (scheduler_pending_pods{job=\"plimsoll-scheduler\", profile=~\"$profile\", queue=~\"active|backoff|unschedulable\"}))"
            },
            {
              "refId": "B",
              "legendFormat": "{{ "{{" }}profile}}, unschedulable",
              "expr": "max by (profile) (scheduler_pending_pods{job=\"plimsoll-scheduler\", profile=~\"$profile\", queue=\"unschedulable\"})"
            }
          ]
        },
        {
          "id": 3,
          "title": "Scheduler not found",
          "description": "Pods and routed namespaces, in the whole cluster, that name a scheduler which does not exist. Each has a Warning event.",
          "type": "timeseries",
          "gridPos": {"x": 16, "y": 16, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "short", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "pods",
              "expr": "sum(plimsoll_scheduler_not_found_pods)"
            },
            {
              "refId": "B",
              "legendFormat": "namespaces",
              "expr": "sum(plimsoll_profile_not_found_namespaces)"
            }
          ]
        },
        {
          "id": 4,
          "title": "Latency of an attempt",
          "description": "Time to choose a node and bind the pod, for attempts that succeeded.",
          "type": "timeseries",
          "gridPos": {"x": 0, "y": 24, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "s", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}, p50",
              "expr": "histogram_quantile(0.5, sum by (profile, le) (rate(scheduler_scheduling_attempt_duration_seconds_bucket{job=\"plimsoll-scheduler\", profile=~\"$profile\", result=\"scheduled\"}[$__rate_interval])))"
            },
            {
              "refId": "B",
              "legendFormat": "{{ "{{" }}profile}}, p99",
              "expr": "histogram_quantile(0.99, sum by (profile, le) (rate(scheduler_scheduling_attempt_duration_seconds_bucket{job=\"plimsoll-scheduler\", profile=~\"$profile\", result=\"scheduled\"}[$__rate_interval])))"
            }
          ]
        },
        {
          "id": 5,
          "title": "Latency over all attempts",
          "description": "Time from a pod's first attempt to its binding.",
          "type": "timeseries",
          "gridPos": {"x": 8, "y": 24, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "s", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}, p50",
              "expr": "histogram_quantile(0.5, sum by (profile, le) (rate(scheduler_pod_scheduling_sli_duration_seconds_bucket{job=\"plimsoll-scheduler\", profile=~\"$profile\"}[$__rate_interval])))"
            },
            {
              "refId": "B",
              "legendFormat": "{{ "{{" }}profile}}, p99",
              "expr": "histogram_quantile(0.99, sum by (profile, le) (rate(scheduler_pod_scheduling_sli_duration_seconds_bucket{job=\"plimsoll-scheduler\", profile=~\"$profile\"}[$__rate_interval])))"
            }
          ]
        },
        {
          "id": 6,
          "title": "Has a leader",
          "description": "1 while a replica holds the profile's lease. At 0, its pods are not placed.",
          "type": "timeseries",
          "gridPos": {"x": 16, "y": 24, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "short", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}",
              "expr": "max by (profile) (plimsoll_profile_has_leader{profile=~\"$profile\"})"
            }
          ]
        },
        {
          "id": 7,
          "title": "Age of load data",
          "description": "Age of the newest measurement of any node, in the replica that lags most. Only load-aware profiles have it.",
          "type": "timeseries",
          "gridPos": {"x": 0, "y": 32, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "s", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}",
              "expr": "max by (profile) (plimsoll_load_data_age_seconds{job=\"plimsoll-scheduler\", profile=~\"$profile\"})"
            }
          ]
        },
        {
          "id": 8,
          "title": "Nodes without load data",
          "description": "Nodes that have no fresh measurement and are estimated from requests.",
          "type": "timeseries",
          "gridPos": {"x": 8, "y": 32, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "short", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}",
              "expr": "max by (profile) (plimsoll_load_nodes_without_data{job=\"plimsoll-scheduler\", profile=~\"$profile\"})"
            }
          ]
        },
        {
          "id": 9,
          "title": "Failed reads of load data",
          "description": "Attempts to read the load source that failed, over all replicas.",
          "type": "timeseries",
          "gridPos": {"x": 16, "y": 32, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "ops", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}",
              "expr": "sum by (profile) (rate(plimsoll_load_fetch_errors_total{job=\"plimsoll-scheduler\", profile=~\"$profile\"}[$__rate_interval]))"
            }
          ]
        },
        {
          "id": 10,
          "title": "Fast-path hits",
          "description": "Share of nodes whose result came from the cache or from an equivalent node, without a call to the plugin.",
          "type": "timeseries",
          "gridPos": {"x": 0, "y": 40, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "percentunit", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}profile}}",
              "expr": "sum by (profile) (rate(plimsoll_fastpath_hits_total{job=\"plimsoll-scheduler\", profile=~\"$profile\"}[$__rate_interval])) / sum by (profile) (rate(plimsoll_fastpath_hits_total{job=\"plimsoll-scheduler\", profile=~\"$profile\"}[$__rate_interval]) + rate(plimsoll_fastpath_misses_total{job=\"plimsoll-scheduler\", profile=~\"$profile\"}[$__rate_interval]))"
            }
          ]
        },
        {
          "id": 11,
          "title": "Guard refusals",
          "description": "Bindings and device allocations of any scheduler that the binding guard refused. Empty while the guard does not run.",
          "type": "timeseries",
          "gridPos": {"x": 8, "y": 40, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "ops", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}reason}}",
              "expr": "sum by (reason) (rate(plimsoll_guard_refused_total[$__rate_interval]))"
            }
          ]
        },
        {
          "id": 12,
          "title": "Guard admissions",
          "description": "Requests that the binding guard admitted. Those with another reason than NoConflict may have overcommitted a node.",
          "type": "timeseries",
          "gridPos": {"x": 16, "y": 40, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "$datasource"},
          "fieldConfig": {"defaults": {"unit": "ops", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "legendFormat": "{{ "{{" }}reason}}",
              "expr": "sum by (reason) (rate(plimsoll_guard_admitted_total[$__rate_interval]))"
            }
          ]
        }
      ]
    }
kind: ConfigMap
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll" "grafana_dashboard" "1") (.Values.monitoring).labels) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-dashboard
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- with include "plimsoll.annotations" (list $ (dict "kubernetes.io/service-account.name" "plimsoll-metrics-reader")) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll") (.Values.monitoring).labels) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll-metrics-reader
  namespace: {{ quote .Release.Namespace }}
type: kubernetes.io/service-account-token
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll") (.Values.monitoring).labels) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll
  namespace: {{ quote .Release.Namespace }}
spec:
  podMetricsEndpoints:
  - authorization:
      credentials:
        key: token
        name: plimsoll-metrics-reader
    port: metrics
    relabelings:
    - action: replace
      replacement: plimsoll-$1
      sourceLabels:
      - __meta_kubernetes_pod_label_app_kubernetes_io_component
      targetLabel: job
    scheme: https
    tlsConfig:
      insecureSkipVerify: true
  - authorization:
      credentials:
        key: token
        name: plimsoll-metrics-reader
    honorLabels: true
    port: https
    relabelings:
    - action: replace
      replacement: plimsoll-scheduler
      targetLabel: job
    - action: replace
      sourceLabels:
      - __meta_kubernetes_pod_label_plimsoll_dev_profile
      targetLabel: profile
    scheme: https
    tlsConfig:
      insecureSkipVerify: true
  selector:
    matchLabels:
      app.kubernetes.io/name: plimsoll
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- with include "plimsoll.annotations" (list $) }}
  annotations: {{ . }}
  {{- end }}
  {{- with include "plimsoll.labels" (list $ (dict "app.kubernetes.io/name" "plimsoll") (.Values.monitoring).labels) }}
  labels: {{ . }}
  {{- end }}
  name: plimsoll
  namespace: {{ quote .Release.Namespace }}
spec:
  groups:
  - name: plimsoll
    rules:
    - alert: PlimsollNoLeader
      annotations:
        description: Its new pods stay Pending. For the cause, run kubectl describe
          schedulerprofile {{ "{{" }} $labels.profile }}
        summary: No scheduler is placing the pods of profile {{ "{{" }} $labels.profile }}.
      expr: max by (profile) (plimsoll_profile_has_leader) == 0
      for: 3m
      labels:
        severity: critical
    - alert: PlimsollProfileStalled
      annotations:
        description: For the cause and the fix, run kubectl describe schedulerprofile
          {{ "{{" }} $labels.profile }}
        summary: Profile {{ "{{" }} $labels.profile }} does not run as written, and will not
          without help.
      expr: max by (profile) (plimsoll_profile_condition{type="Stalled"}) == 1
      for: 5m
      labels:
        severity: warning
    - alert: PlimsollLoadMetricsStale
      annotations:
        description: See LoadMetricsAvailable in kubectl describe schedulerprofile
          {{ "{{" }} $labels.profile }}
        summary: Profile {{ "{{" }} $labels.profile }} has no fresh load measurement, and
          packs by requests instead.
      expr: max by (profile) (plimsoll_profile_condition{type="LoadMetricsAvailable",
        reason!="NotReported"}) == 0
      for: 10m
      labels:
        severity: warning
    - alert: PlimsollNodesOverloaded
      annotations:
        description: Find them with kubectl top nodes. Add nodes, or set spec.rebalancing;
          if that is set, see status.rebalancing.
        summary: Profile {{ "{{" }} $labels.profile }} has had nodes over 10 points above
          a load target for 30 minutes; now {{ "{{" }} $value }}.
      expr: max by (profile) (plimsoll_nodes_overloaded) > 0
      for: 30m
      labels:
        severity: warning
    - alert: PlimsollPodsPending
      annotations:
        description: Find them with kubectl get pods -A --field-selector spec.schedulerName={{ "{{" }}
          $labels.profile }},spec.nodeName=
        summary: Profile {{ "{{" }} $labels.profile }} has had pods waiting for 15 minutes;
          now {{ "{{" }} $value }}.
      expr: |
        max by (profile) (
          sum by (profile, instance) (scheduler_pending_pods{job="plimsoll-scheduler", queue=~"active|backoff|unschedulable"})
        ) > 0
      for: 15m
      labels:
        severity: warning
    - alert: PlimsollSchedulerNotFound
      annotations:
        description: They stay Pending. Find them with kubectl get pods -A --field-selector
          spec.nodeName=,spec.schedulerName!=default-scheduler
        summary: '{{ "{{" }} $value }} pod(s) name a scheduler that does not exist{{ "{{" }} with
          $labels.nearest }}; they may mean {{ "{{" }} . }}{{ "{{" }} end }}.'
      expr: max by (nearest) (plimsoll_scheduler_not_found_pods) > 0
      for: 5m
      labels:
        severity: warning
    - alert: PlimsollProfileNotFound
      annotations:
        description: Their new pods stay Pending. Find them with kubectl get namespaces
          -l plimsoll.dev/profile -L plimsoll.dev/profile
        summary: '{{ "{{" }} $value }} namespace(s) are routed to a profile that does not
          exist{{ "{{" }} with $labels.nearest }}; they may mean {{ "{{" }} . }}{{ "{{" }} end }}.'
      expr: max by (nearest) (plimsoll_profile_not_found_namespaces) > 0
      for: 5m
      labels:
        severity: warning
    - alert: PlimsollGuardDown
      annotations:
        description: Pods are still bound, but schedulers can overcommit nodes. See
          BindingsGuarded in kubectl describe schedulerprofiles
        summary: The binding guard should run, but is not checking bindings.
      expr: |
        count(
          plimsoll_profile_condition{type="BindingsGuarded", reason!="GuardNotInstalled"} == 0
          or max(up{job="plimsoll-guard"}) == 0
        )
      for: 5m
      labels:
        severity: warning
    - alert: PlimsollOperatorDown
      annotations:
        description: Schedulers go on working, but changes to profiles wait, and the
          alerts on their state cannot fire.
        summary: The Plimsoll operator is down or cannot be scraped.
      expr: absent(up{job="plimsoll-operator"} == 1)
      for: 10m
      labels:
        severity: warning
{{- end }}
