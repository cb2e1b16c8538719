# Made from operator/dagpod/model by `python -m dagpod.kube.crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backfills.dagpod.dev
spec:
  group: dagpod.dev
  scope: Namespaced
  names:
    kind: Backfill
    plural: backfills
    shortNames:
    - dagbf
    categories:
    - dagpod
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Succeeded
      type: string
      jsonPath: .status.conditions[?(@.type=="Succeeded")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Succeeded")].reason
    - name: Workflow
      type: string
      jsonPath: .spec.workflow
    - name: Runs
      type: integer
      jsonPath: .status.total
    - name: Passed
      type: integer
      jsonPath: .status.succeeded
    - name: Failed
      type: integer
      jsonPath: .status.failed
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Succeeded")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: Runs of a Workflow for each scheduled logical date in a range.
        required:
        - spec
        properties:
          spec:
            type: object
            required:
            - workflow
            - from
            - to
            properties:
              workflow:
                type: string
                minLength: 1
                maxLength: 253
                description: The Workflow's name, or its DAG id.
              from:
                type: string
                format: date-time
                description: The earliest logical date.
              to:
                type: string
                format: date-time
                description: The latest logical date, which is included.
              dryRun:
                type: boolean
                description: Only count and list in the status what would run. Set it to false to start.
              reprocess:
                type: string
                enum:
                - None
                - Failed
                - Completed
                description: 'Which dates that already have a run are run again. Completed means both failed and successful
                  ones. Default: "None".'
              maxActiveRuns:
                type: integer
                minimum: 1
                maximum: 1000000
                description: 'How many of its runs may run at once, apart from the Workflow''s own limit. Default: 10.'
              reverse:
                type: boolean
                description: Run the latest date first.
              conf:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: The conf of each run.
              cancel:
                type: boolean
                description: Start no more runs, and cancel those that have not ended.
            description: Runs of a Workflow for each scheduled logical date in a range.
            x-kubernetes-validations:
            - rule: self.from <= self.to
              message: from must not be after to
          status:
            type: object
            properties:
              observedGeneration:
                type: integer
                nullable: true
                description: The generation of the spec that this describes.
              conditions:
                type: array
                items:
                  type: object
                  required:
                  - type
                  - status
                  - reason
                  properties:
                    type:
                      type: string
                      description: The aspect, such as Ready.
                    status:
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      description: Whether it holds. Unknown stands for not yet.
                    reason:
                      type: string
                      description: The cause, in one word for programs.
                    message:
                      type: string
                      description: The cause, for people.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      nullable: true
                      description: When the status last changed.
                    observedGeneration:
                      type: integer
                      nullable: true
                      description: The generation of the spec that this describes.
                  description: One aspect of an object's state.
                description: Its state, with reasons.
              total:
                type: integer
                minimum: 0
                maximum: 1000000
                nullable: true
                description: How many runs it has in all.
              pending:
                type: integer
                minimum: 0
                maximum: 1000000
                nullable: true
                description: Runs that have not started.
              running:
                type: integer
                minimum: 0
                maximum: 1000000
                nullable: true
                description: Runs that are running.
              succeeded:
                type: integer
                minimum: 0
                maximum: 1000000
                nullable: true
                description: Runs that succeeded.
              failed:
                type: integer
                minimum: 0
                maximum: 1000000
                nullable: true
                description: Runs that failed.
              dates:
                type: array
                maxItems: 10
                items:
                  type: string
                  format: date-time
                description: 'For a dry run: the first few logical dates that would run.'
            description: What the operator has observed. Succeeded is Unknown until every run has ended.
        x-kubernetes-validations:
        - rule: '!has(oldSelf.status) || !has(oldSelf.status.pending) || (has(self.spec.workflow) ? has(oldSelf.spec.workflow)
            && self.spec.workflow == oldSelf.spec.workflow : !has(oldSelf.spec.workflow))'
          message: workflow cannot change once the Backfill has begun; make a new Backfill
        - rule: '!has(oldSelf.status) || !has(oldSelf.status.pending) || (has(self.spec.from) ? has(oldSelf.spec.from) &&
            self.spec.from == oldSelf.spec.from : !has(oldSelf.spec.from))'
          message: from cannot change once the Backfill has begun; make a new Backfill
        - rule: '!has(oldSelf.status) || !has(oldSelf.status.pending) || (has(self.spec.to) ? has(oldSelf.spec.to) && self.spec.to
            == oldSelf.spec.to : !has(oldSelf.spec.to))'
          message: to cannot change once the Backfill has begun; make a new Backfill
        - rule: '!has(oldSelf.status) || !has(oldSelf.status.pending) || (has(self.spec.dryRun) ? has(oldSelf.spec.dryRun)
            && self.spec.dryRun == oldSelf.spec.dryRun : !has(oldSelf.spec.dryRun))'
          message: dryRun cannot change once the Backfill has begun; make a new Backfill
        - rule: '!has(oldSelf.status) || !has(oldSelf.status.pending) || (has(self.spec.reprocess) ? has(oldSelf.spec.reprocess)
            && self.spec.reprocess == oldSelf.spec.reprocess : !has(oldSelf.spec.reprocess))'
          message: reprocess cannot change once the Backfill has begun; make a new Backfill
        - rule: '!has(oldSelf.status) || !has(oldSelf.status.pending) || (has(self.spec.reverse) ? has(oldSelf.spec.reverse)
            && self.spec.reverse == oldSelf.spec.reverse : !has(oldSelf.spec.reverse))'
          message: reverse cannot change once the Backfill has begun; make a new Backfill
        - rule: '!has(oldSelf.status) || !has(oldSelf.status.pending) || (has(self.spec.conf) ? has(oldSelf.spec.conf) &&
            self.spec.conf == oldSelf.spec.conf : !has(oldSelf.spec.conf))'
          message: conf cannot change once the Backfill has begun; make a new Backfill
