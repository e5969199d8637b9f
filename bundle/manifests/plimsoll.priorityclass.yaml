# Code generated from config/ by make bundle. DO NOT EDIT.
apiVersion: scheduling.k8s.io/v1
description: Keeps Plimsoll's operator, schedulers and binding guard running on a
  full cluster.
kind: PriorityClass
metadata:
  labels:
    app.kubernetes.io/name: plimsoll
  name: plimsoll
value: 1000000000
