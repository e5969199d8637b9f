---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: schedulercheckpoints.plimsoll.dev
spec:
  group: plimsoll.dev
  names:
    kind: SchedulerCheckpoint
    listKind: SchedulerCheckpointList
    plural: schedulercheckpoints
    singular: schedulercheckpoint
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SchedulerCheckpoint holds what must outlive a scheduler's pods, such as the usage history.
          The leading replica writes it, and the SchedulerProfile owns it. Do not create or edit one.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          entries:
            additionalProperties:
              description: CheckpointEntry is the saved state of one part of a scheduler.
              properties:
                data:
                  description: data is a JSON list of the records, compressed with
                    gzip.
                  format: byte
                  maxLength: 1048576
                  type: string
                omittedRecords:
                  description: omittedRecords is the number of records that were left
                    out to keep data within its size limit.
                  format: int32
                  type: integer
                records:
                  description: records is the number of records in data.
                  format: int32
                  type: integer
                version:
                  description: version identifies the format of the records. A scheduler
                    discards a version that it does not know.
                  format: int32
                  type: integer
              required:
              - data
              - version
              type: object
            description: entries has the saved state of each part of the scheduler,
              by that part's name.
            maxProperties: 16
            type: object
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
        type: object
    served: true
    storage: true
