# Scraping and alerts for the Prometheus Operator, whose CRDs must be installed, and a Grafana dashboard. See docs/operate/monitoring.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
- scraper.yaml
- pod_monitor.yaml
- alerts.yaml

configMapGenerator:
- name: plimsoll-dashboard
  namespace: plimsoll-system
  files:
  - plimsoll.json=dashboard.json
  options:
    disableNameSuffixHash: true
    labels:
      app.kubernetes.io/name: plimsoll
      # The dashboard sidecar of Grafana's chart looks for this label.
      grafana_dashboard: "1"
