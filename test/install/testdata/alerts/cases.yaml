# For promtool test rules. Each value is a minute.
rule_files: [rules.yaml]
tests:
- name: a hand-over is not an outage
  interval: 1m
  input_series:
  - {series: 'plimsoll_profile_has_leader{profile="down"}', values: 1 0x10}
  - {series: 'plimsoll_profile_has_leader{profile="handed-over"}', values: 1 0 0 1x8}
  alert_rule_test:
  - {alertname: PlimsollNoLeader, eval_time: 2m}
  - alertname: PlimsollNoLeader
    eval_time: 4m
    exp_alerts:
    - exp_labels: {profile: down, severity: critical}
      exp_annotations:
        summary: No scheduler is placing the pods of profile down.
        description: Its new pods stay Pending. For the cause, run kubectl describe schedulerprofile down

- name: a stall outlasts a change of its reason and of the operator's pod
  interval: 1m
  input_series:
  - {series: 'plimsoll_profile_condition{profile="bad", type="Stalled", reason="InvalidSpec", pod="a"}', values: 1 1 1 stale}
  - {series: 'plimsoll_profile_condition{profile="bad", type="Stalled", reason="RolloutFailed", pod="b"}', values: _ _ _ 1x10}
  - {series: 'plimsoll_profile_condition{profile="good", type="Stalled", reason="Scheduling"}', values: 0x10}
  - {series: 'plimsoll_profile_condition{profile="good", type="Ready", reason="Scheduling"}', values: 1x10}
  alert_rule_test:
  - {alertname: PlimsollProfileStalled, eval_time: 4m}
  - alertname: PlimsollProfileStalled
    eval_time: 5m
    exp_alerts:
    - exp_labels: {profile: bad, severity: warning}
      exp_annotations:
        summary: Profile bad does not run as written, and will not without help.
        description: For the cause and the fix, run kubectl describe schedulerprofile bad

- name: only a scheduler that has looked can lack load metrics
  interval: 1m
  input_series:
  - {series: 'plimsoll_profile_condition{profile="blind", type="LoadMetricsAvailable", reason="SourceFailed"}', values: 0x15}
  - {series: 'plimsoll_profile_condition{profile="partial", type="LoadMetricsAvailable", reason="MetricsPartial"}', values: 1x15}
  - {series: 'plimsoll_profile_condition{profile="leaderless", type="LoadMetricsAvailable", reason="NotReported"}', values: 0x15}
  alert_rule_test:
  - {alertname: PlimsollLoadMetricsStale, eval_time: 9m}
  - alertname: PlimsollLoadMetricsStale
    eval_time: 10m
    exp_alerts:
    - exp_labels: {profile: blind, severity: warning}
      exp_annotations:
        summary: Profile blind has no fresh load measurement, and packs by requests instead.
        description: See LoadMetricsAvailable in kubectl describe schedulerprofile blind

- name: pods count once, in whichever queue, unless gated or another scheduler's
  interval: 1m
  input_series:
  - {series: 'scheduler_pending_pods{job="plimsoll-scheduler", profile="full", instance="leader", queue="unschedulable"}', values: 3x5 0 2x15}
  - {series: 'scheduler_pending_pods{job="plimsoll-scheduler", profile="full", instance="leader", queue="backoff"}', values: 0x5 3 1x15}
  - {series: 'scheduler_pending_pods{job="plimsoll-scheduler", profile="full", instance="standby", queue="active"}', values: 3x20}
  - {series: 'scheduler_pending_pods{job="plimsoll-scheduler", profile="gated", instance="a", queue="gated"}', values: 9x20}
  - {series: 'scheduler_pending_pods{job="plimsoll-scheduler", profile="bursty", instance="b", queue="active"}', values: 9x7 0 9x12}
  - {series: 'scheduler_pending_pods{job="kube-scheduler", instance="c", queue="unschedulable"}', values: 9x20}
  alert_rule_test:
  - {alertname: PlimsollPodsPending, eval_time: 14m}
  - alertname: PlimsollPodsPending
    eval_time: 15m
    exp_alerts:
    - exp_labels: {profile: full, severity: warning}
      exp_annotations:
        summary: Profile full has had pods waiting for 15 minutes; now 3.
        description: Find them with kubectl get pods -A --field-selector spec.schedulerName=full,spec.nodeName=

- name: an operator that fails its scrapes and then disappears is down
  interval: 1m
  input_series:
  - {series: 'up{job="plimsoll-operator"}', values: 1x11 0 0 stale}
  - {series: 'up{job="plimsoll-scheduler"}', values: 1x30}
  alert_rule_test:
  - {alertname: PlimsollOperatorDown, eval_time: 21m}
  - alertname: PlimsollOperatorDown
    eval_time: 22m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: The Plimsoll operator is down or cannot be scraped.
        description: Schedulers go on working, but changes to profiles wait, and the alerts on their state cannot fire.

- name: a guard that is not installed is not down
  interval: 1m
  input_series:
  - {series: 'plimsoll_profile_condition{profile="a", type="BindingsGuarded", reason="GuardNotInstalled"}', values: 0x10}
  alert_rule_test:
  - {alertname: PlimsollGuardDown, eval_time: 10m}

- name: a guard that does not answer gives one alert for all profiles
  interval: 1m
  input_series:
  - {series: 'up{job="plimsoll-guard"}', values: 1x9 stale}
  - {series: 'plimsoll_profile_condition{profile="a", type="BindingsGuarded", reason="GuardActive"}', values: 1x9 stale}
  - {series: 'plimsoll_profile_condition{profile="a", type="BindingsGuarded", reason="GuardUnavailable"}', values: _x10 0x10}
  - {series: 'plimsoll_profile_condition{profile="b", type="BindingsGuarded", reason="GuardUnavailable"}', values: _x10 0x10}
  alert_rule_test:
  - {alertname: PlimsollGuardDown, eval_time: 14m}
  - alertname: PlimsollGuardDown
    eval_time: 15m
    exp_alerts: &guardDown
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: The binding guard should run, but is not checking bindings.
        description: Pods are still bound, but schedulers can overcommit nodes. See BindingsGuarded in kubectl describe schedulerprofiles

- name: a guard that fails its scrapes is down, with no operator to say so
  interval: 1m
  input_series:
  - {series: 'up{job="plimsoll-guard"}', values: 0x10}
  alert_rule_test:
  - {alertname: PlimsollGuardDown, eval_time: 5m, exp_alerts: *guardDown}

- name: a missing scheduler counts once while two operators report it, and not if its profile follows soon
  interval: 1m
  input_series:
  - {series: 'plimsoll_scheduler_not_found_pods{nearest="bin-packing", pod="a"}', values: 3x5}
  - {series: 'plimsoll_scheduler_not_found_pods{nearest="bin-packing", pod="b"}', values: _x4 3x5}
  - {series: 'plimsoll_scheduler_not_found_pods{nearest="zone-spread", pod="a"}', values: 9 9 9 stale}
  - {series: 'plimsoll_scheduler_not_found_pods{pod="a"}', values: 1x5 0x5}
  alert_rule_test:
  - {alertname: PlimsollSchedulerNotFound, eval_time: 4m}
  - alertname: PlimsollSchedulerNotFound
    eval_time: 5m
    exp_alerts:
    - &misspelt
      exp_labels: {nearest: bin-packing, severity: warning}
      exp_annotations:
        summary: 3 pod(s) name a scheduler that does not exist; they may mean bin-packing.
        description: They stay Pending. Find them with kubectl get pods -A --field-selector spec.nodeName=,spec.schedulerName!=default-scheduler
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: 1 pod(s) name a scheduler that does not exist.
        description: They stay Pending. Find them with kubectl get pods -A --field-selector spec.nodeName=,spec.schedulerName!=default-scheduler
  - {alertname: PlimsollSchedulerNotFound, eval_time: 7m, exp_alerts: [*misspelt]}

- name: a namespace that is routed to a missing profile needs no pod to raise an alert
  interval: 1m
  input_series:
  - {series: 'plimsoll_profile_not_found_namespaces{nearest="bin-packing"}', values: 2x10}
  - {series: plimsoll_profile_not_found_namespaces, values: 0x10}
  alert_rule_test:
  - {alertname: PlimsollProfileNotFound, eval_time: 4m}
  - alertname: PlimsollProfileNotFound
    eval_time: 5m
    exp_alerts:
    - exp_labels: {nearest: bin-packing, severity: warning}
      exp_annotations:
        summary: 2 namespace(s) are routed to a profile that does not exist; they may mean bin-packing.
        description: Their new pods stay Pending. Find them with kubectl get namespaces -l plimsoll.dev/profile -L plimsoll.dev/profile

- name: an overload outlasts a change of leader, and a peak is none
  interval: 1m
  input_series:
  - {series: 'plimsoll_nodes_overloaded{profile="hot", pod="a"}', values: 1x9 stale}
  - {series: 'plimsoll_nodes_overloaded{profile="hot", pod="b"}', values: _x10 2x30}
  - {series: 'plimsoll_nodes_overloaded{profile="peak", pod="c"}', values: 3x20 0x20}
  alert_rule_test:
  - {alertname: PlimsollNodesOverloaded, eval_time: 29m}
  - alertname: PlimsollNodesOverloaded
    eval_time: 30m
    exp_alerts:
    - exp_labels: {profile: hot, severity: warning}
      exp_annotations:
        summary: Profile hot has had nodes over 10 points above a load target for 30 minutes; now 2.
        description: Find them with kubectl top nodes. Add nodes, or set spec.rebalancing; if that is set, see status.rebalancing.
