apiVersion: v1
kind: ConfigMap
metadata: {name: policy}
data:
  policy.cfg: |
    {"kind": "Policy", "apiVersion": "v1", "extenders": [{"urlPrefix": "http://disks.storage.example:8800", "filterVerb": "filter"}]}
