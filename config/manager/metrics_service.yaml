apiVersion: v1
kind: Service
metadata:
  name: plimsoll-operator-metrics
  namespace: plimsoll-system
  labels:
    app.kubernetes.io/component: operator
spec:
  selector:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/component: operator
  ports:
  - name: metrics
    port: 8443
    targetPort: metrics
