apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: plimsoll
  namespace: plimsoll-system
  labels:
    app.kubernetes.io/name: plimsoll
spec:
  groups:
  - name: plimsoll
    rules:
    - alert: PlimsollNoLeader
      expr: max by (profile) (plimsoll_profile_has_leader) == 0
      for: 3m
      labels:
        severity: critical
      annotations:
        summary: No scheduler is placing the pods of profile {{ $labels.profile }}.
        description: Its new pods stay Pending. For the cause, run kubectl describe schedulerprofile {{ $labels.profile }}

    # The reason is left out, as a change of it would restart the wait.
    - alert: PlimsollProfileStalled
      expr: max by (profile) (plimsoll_profile_condition{type="Stalled"}) == 1
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: Profile {{ $labels.profile }} does not run as written, and will not without help.
        description: For the cause and the fix, run kubectl describe schedulerprofile {{ $labels.profile }}

    - alert: PlimsollLoadMetricsStale
      expr: max by (profile) (plimsoll_profile_condition{type="LoadMetricsAvailable", reason!="NotReported"}) == 0
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: Profile {{ $labels.profile }} has no fresh load measurement, and packs by requests instead.
        description: See LoadMetricsAvailable in kubectl describe schedulerprofile {{ $labels.profile }}

    - alert: PlimsollNodesOverloaded
      expr: max by (profile) (plimsoll_nodes_overloaded) > 0
      for: 30m
      labels:
        severity: warning
      annotations:
        summary: Profile {{ $labels.profile }} has had nodes over 10 points above a load target for 30 minutes; now {{ $value }}.
        description: Find them with kubectl top nodes. Add nodes, or set spec.rebalancing; if that is set, see status.rebalancing.

    # Standbys queue the same pods as the leader. Gated pods wait on purpose.
    - alert: PlimsollPodsPending
      expr: |
        max by (profile) (
          sum by (profile, instance) (scheduler_pending_pods{job="plimsoll-scheduler", queue=~"active|backoff|unschedulable"})
        ) > 0
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Profile {{ $labels.profile }} has had pods waiting for 15 minutes; now {{ $value }}.
        description: Find them with kubectl get pods -A --field-selector spec.schedulerName={{ $labels.profile }},spec.nodeName=

    - alert: PlimsollSchedulerNotFound
      expr: max by (nearest) (plimsoll_scheduler_not_found_pods) > 0
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: '{{ $value }} pod(s) name a scheduler that does not exist{{ with $labels.nearest }}; they may mean {{ . }}{{ end }}.'
        description: They stay Pending. Find them with kubectl get pods -A --field-selector spec.nodeName=,spec.schedulerName!=default-scheduler

    - alert: PlimsollProfileNotFound
      expr: max by (nearest) (plimsoll_profile_not_found_namespaces) > 0
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: '{{ $value }} namespace(s) are routed to a profile that does not exist{{ with $labels.nearest }}; they may mean {{ . }}{{ end }}.'
        description: Their new pods stay Pending. Find them with kubectl get namespaces -l plimsoll.dev/profile -L plimsoll.dev/profile

    # The operator's check also sees a guard that has no pod, or that the API server cannot reach.
    - alert: PlimsollGuardDown
      expr: |
        count(
          plimsoll_profile_condition{type="BindingsGuarded", reason!="GuardNotInstalled"} == 0
          or max(up{job="plimsoll-guard"}) == 0
        )
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: The binding guard should run, but is not checking bindings.
        description: Pods are still bound, but schedulers can overcommit nodes. See BindingsGuarded in kubectl describe schedulerprofiles

    - alert: PlimsollOperatorDown
      expr: absent(up{job="plimsoll-operator"} == 1)
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: The Plimsoll operator is down or cannot be scraped.
        description: Schedulers go on working, but changes to profiles wait, and the alerts on their state cannot fire.
